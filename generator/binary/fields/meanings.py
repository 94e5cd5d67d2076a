"""What a stored value stands for: a decimal, a name, a time or an address."""

from __future__ import annotations

from dataclasses import dataclass

from ... import types
from ...canonical import Node, node, unless
from ...render import arrow_type
from .numbers import count_digits
from .storage import Constants, Storage

NANOSECONDS = {"d": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_YEARS_1_TO_9999 = range(-62_135_596_800 * 10**9, 253_402_300_800 * 10**9)
_INT64 = types.Integer(64, True).range

Value = bool | int | float | bytes


@dataclass(frozen=True)
class Meaning:
    """`value` takes the storage's Python value, and `array` its Arrow array."""

    def type(self, storage: Storage) -> types.Type:
        raise NotImplementedError

    def value(self, plain: str, storage: Storage, constants: Constants) -> str:
        raise NotImplementedError

    def array(self, plain: str, storage: Storage, constants: Constants) -> str:
        raise NotImplementedError

    def canonical(self) -> Node:
        raise NotImplementedError


@dataclass(frozen=True)
class Scaled(Meaning):
    scale: int

    def type(self, storage: Storage) -> types.Type:
        return types.FixedDecimal(
            max(count_digits(storage.range), self.scale), self.scale
        )

    def value(self, plain: str, storage: Storage, constants: Constants) -> str:
        step = constants.name("STEP", f'Decimal("1E-{self.scale}")')
        return f"exact_product({plain}, {step})"

    def array(self, plain: str, storage: Storage, constants: Constants) -> str:
        return f"scaled_array({plain}, {arrow_type(self.type(storage))})"

    def canonical(self) -> Node:
        return node("Scaled", scale=self.scale)


@dataclass(frozen=True)
class Enumerated(Meaning):
    members: tuple[tuple[int | str, str], ...]  # by plain value

    def type(self, storage: Storage) -> types.Type:
        return types.String()

    def value(self, plain: str, storage: Storage, constants: Constants) -> str:
        return (
            f"{constants.name('NAMES', f'EnumNames({dict(self.members)!r})')}[{plain}]"
        )

    def array(self, plain: str, storage: Storage, constants: Constants) -> str:
        kind = "NumberNames" if storage.domain == "int" else "TextNames"
        names = constants.name("NAMES", f"{kind}({dict(self.members)!r})")
        return f"{names}.apply({plain})"

    def canonical(self) -> Node:
        return node("Enumerated", members=self.members)


@dataclass(frozen=True)
class Counted(Meaning):
    """A count of time since an epoch."""

    unit: str
    epoch: int = 0  # in nanoseconds since 1970

    @property
    def valid(self) -> range:
        """The counts that the result's type can hold."""
        span = _INT64 if self.unit == "ns" else _YEARS_1_TO_9999
        step = NANOSECONDS[self.unit]
        return range(
            -((self.epoch - span[0]) // step), (span[-1] - self.epoch) // step + 1
        )

    def type(self, storage: Storage) -> types.Type:
        return types.Time("ns" if self.unit == "ns" else "us")

    def value(self, plain: str, storage: Storage, constants: Constants) -> str:
        if self.unit == "ns":
            return f"from_nanoseconds({plain}{f' + {self.epoch}' * bool(self.epoch)})"
        epoch = "UNIX_EPOCH"
        if self.epoch:
            source = f"UNIX_EPOCH + timedelta(microseconds={self.epoch // 1000})"
            epoch = constants.name("EPOCH", source)
        step = f"timedelta(microseconds={NANOSECONDS[self.unit] // 1000})"
        return f"{epoch} + {constants.name('TICK', step)} * {plain}"

    def array(self, plain: str, storage: Storage, constants: Constants) -> str:
        tick = 1 if self.unit == "ns" else 1000
        step, epoch = NANOSECONDS[self.unit] // tick, self.epoch // tick
        return f"counted_time_array({plain}, {arrow_type(self.type(storage))}, {step}, {epoch})"

    def canonical(self) -> Node:
        return node("Counted", unit=self.unit, epoch=unless(0, self.epoch))


@dataclass(frozen=True)
class Dotted(Meaning):
    """An IPv4 address."""

    def type(self, storage: Storage) -> types.Type:
        return types.String()

    def value(self, plain: str, storage: Storage, constants: Constants) -> str:
        return f"ipv4_text({plain})"

    def array(self, plain: str, storage: Storage, constants: Constants) -> str:
        return f"ipv4_array({plain})"

    def canonical(self) -> Node:
        return node("Dotted")


@dataclass(frozen=True)
class Codec:
    """All there is to know about one scalar."""

    storage: Storage
    meaning: Meaning | None = None
    null: Value | None = None  # the stored value that means None
    null_fill: int | None = None

    @property
    def nullable(self) -> bool:
        return self.null is not None or self.null_fill is not None

    @property
    def type(self) -> types.Type:
        plain = self.meaning.type(self.storage) if self.meaning else self.storage.type
        return types.optional(plain) if self.nullable else plain

    @property
    def valid_counts(self) -> range | None:
        """For a time: the stored values that are one, unless all are."""
        if not isinstance(self.meaning, Counted):
            return None
        stored, valid = self.storage.range, self.meaning.valid
        both = range(max(stored.start, valid.start), min(stored.stop, valid.stop))
        return None if both == stored else both

    @property
    def checked(self) -> bool:
        return self.storage.checked or self.valid_counts is not None

    def value(self, stored: str, constants: Constants) -> str:
        """Row text for the Python value of a stored value that is good and not null."""
        plain = self.storage.decoded(stored, constants)
        return (
            self.meaning.value(plain, self.storage, constants)
            if self.meaning
            else plain
        )

    def canonical(self) -> Node:
        return node(
            "Codec",
            storage=self.storage.canonical(),
            meaning=unless(None, self.meaning and self.meaning.canonical()),
            null=unless(None, self.null),
            null_fill=unless(None, self.null_fill),
        )
