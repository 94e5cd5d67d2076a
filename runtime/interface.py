"""What every generated module offers, text or binary. Type code that takes any parser with it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol


class Records(Protocol):
    def __iter__(self) -> Iterator[Any]: ...

    def __next__(self) -> Any: ...

    @property
    def metrics(self) -> Any: ...

    @property
    def lists(self) -> Iterator[list[Any]]: ...

    def close(self) -> None: ...


class Feedable(Protocol):
    def feed(self, chunk: bytes, **inputs: Any) -> list[Any]: ...

    def punctuate(self) -> list[Any]: ...

    def finish(self) -> list[Any]: ...

    def checkpoint(self) -> bytes: ...

    @classmethod
    def restore(cls, checkpoint: bytes, **options: Any) -> Feedable: ...

    @property
    def metrics(self) -> Any: ...


class ParserModule(Protocol):
    TABLES: dict[type, tuple[str, str]]
    TAGGED: bool

    @property
    def Parser(self) -> type[Feedable]: ...

    @property
    def DataError(self) -> type[ValueError]: ...

    def read(self, source: Any, **options: Any) -> Records: ...
