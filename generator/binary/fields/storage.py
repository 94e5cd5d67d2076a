"""What a field type is: one class, whose abstract methods are the parts that it must have.

A field's bytes give its *stored* value, which conditions see. That gives its *plain* value, and a
`Meaning` may make another of that. Methods that take and give `str` print source text.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple

from ... import types
from ...canonical import Node
from ...code import Code
from ...document import Element
from ...frozen import frozen
from .writing import Writer

Domain = Literal["int", "float", "bool", "bytes", ""]
Value = bool | int | float | bytes
Pins = dict[int, frozenset[int]]  # by offset, the bytes that can stand there
Sampler = Callable[[int], Any]  # takes the size in bytes, where that varies
MOST_PINS = 16


class Spelling(NamedTuple):
    """A value of the attribute `type`."""

    name: str
    size: int = 0  # 0 where the field gives it
    attributes: tuple[str, ...] = ()  # besides those that any field can have
    in_variables: bool = False


class Declaration(NamedTuple):
    """A `<field>` or `<variable>`, with what all types read in the same way."""

    element: Element
    name: str
    size: int
    big: bool
    encoding: str
    settings: Mapping[str, str]  # its attributes, over the document's defaults


class BitForm(NamedTuple):
    first: int
    width: int
    signed: bool
    big: bool


@frozen
class Storage(ABC):
    size: int  # in bytes; 0 where it varies
    # Whether `array` gives the type's default for an absent value.
    zero_is_default: ClassVar[bool] = False

    # In a definition

    @classmethod
    @abstractmethod
    def spellings(cls) -> Iterator[Spelling]: ...

    @classmethod
    @abstractmethod
    def declared(cls, it: Declaration) -> Storage: ...

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def type(self) -> types.Type: ...

    @abstractmethod
    def canonical(self) -> Node: ...

    def details(self) -> Iterator[str]:
        """Its settings in words, but for the byte order."""
        yield from ()

    @property
    def byte_order(self) -> str:
        """In words; empty where it plays no part."""
        return ""

    @property
    def domain(self) -> Domain:
        """What conditions and variables take the stored value for; empty if they cannot."""
        return ""

    @property
    def checked(self) -> bool:
        """Whether some bytes are no value."""
        return False

    @property
    def range(self) -> range:
        """The values of an integer."""
        return range(0)

    @property
    def stored_bits(self) -> int:
        return 8 * self.size

    @property
    def advance(self) -> int:
        """The bytes from this field's offset to the next one's."""
        return self.size

    def narrowed(self) -> tuple[int, Storage]:
        """The offset and form of just the bytes that hold the value."""
        return 0, self

    # Values, for tools

    @abstractmethod
    def read(self, raw: bytes) -> Any:
        """The stored value."""

    def plain(self, stored: Any) -> Any:
        return stored

    @abstractmethod
    def sampler(self, random: Random) -> Sampler:
        """Of stored values."""

    # Rows: `struct` unpacks `codes` into items

    @property
    def order(self) -> str:
        """The `struct` byte order that `codes` need, if any."""
        return ""

    @property
    def codes(self) -> list[str]:
        return [f"{self.size}s"]

    @abstractmethod
    def stored(self, items: Sequence[str]) -> str: ...

    def decoded(self, stored: str) -> str:
        """The plain value."""
        return stored

    # Arrow

    @abstractmethod
    def array(self, places: str) -> str:
        """The column of plain values at some `Places`."""

    @property
    def bit_form(self) -> BitForm | None:
        """For what is a column as soon as its bits are in place: a `Gatherer` is quicker."""
        return None

    def text_form(self, has_holes: bool) -> list[str] | None:
        """The options of a `Gatherer`'s `TextAt`, if that can stand in for `array`."""
        return None

    # Encoding

    # Whether the writer gives the field's bytes, or else a number that `struct` packs.
    writes_bytes: ClassVar[bool] = True

    @abstractmethod
    def writer(self) -> Writer:
        """Of plain values."""

    @property
    def repeats(self) -> bool:
        """Whether it has so few values that the writer should remember them."""
        return False

    def quick_write(self, value: str, item: str, written: str) -> Code:
        """Set `item` by a shorter way for usual values, and to `written` for the others."""
        return [f"{item} = {written}"]


class Comparable(Storage):
    """Conditions can test it, where it has a `domain`."""

    @property
    @abstractmethod
    def domain(self) -> Domain: ...

    @abstractmethod
    def literal(self, text: str, what: str) -> Value:
        """The stored value that a document's text stands for."""

    @abstractmethod
    def load(self, at: str) -> str:
        """Kernel text for the stored value."""

    @abstractmethod
    def pins(self, value: Any, mask: int | None) -> Pins:
        """What a search can rely on where the field has this stored value."""


class Fallible(Storage):
    """Some bytes are no value."""

    @property
    def checked(self) -> bool:
        return True

    @property
    @abstractmethod
    def fault(self) -> str:
        """What is wrong then, to follow the field's name."""

    @abstractmethod
    def is_bad(self, stored: Any) -> bool: ...

    @abstractmethod
    def bad(self, stored: str) -> str:
        """The test in rows."""

    @abstractmethod
    def load_bad(self, at: str, size: str) -> str:
        """The test in kernels."""


class Meaning(ABC):
    """What a plain value stands for: a decimal, a name, a time or an address."""

    repeats: ClassVar[bool] = False

    @abstractmethod
    def type(self, storage: Storage) -> types.Type: ...

    @abstractmethod
    def canonical(self) -> Node: ...

    @abstractmethod
    def details(self) -> Iterator[str]: ...

    @abstractmethod
    def meant(self, plain: Any) -> Any: ...

    @abstractmethod
    def value(self, plain: str, storage: Storage) -> str:
        """Row text for `meant`."""

    @abstractmethod
    def array(self, plain: str, storage: Storage) -> str: ...

    @abstractmethod
    def writer(self, plain: Writer, storage: Storage) -> Writer: ...

    def literal(self, text: str, storage: Comparable, what: str) -> Value:
        return storage.literal(text, what)

    def valid(self, storage: Storage) -> range | None:
        """The stored integers that stand for something, unless all do."""
        return None

    def sampler(self, random: Random, values: range) -> Sampler:
        """Of stored integers."""
        return lambda _: random.randrange(values.start, values.stop)


def order_words(big: bool) -> str:
    return "big endian" if big else "little endian"


def literal_pins(literal: bytes) -> Pins:
    return {at: frozenset([byte]) for at, byte in enumerate(literal[:MOST_PINS])}


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
