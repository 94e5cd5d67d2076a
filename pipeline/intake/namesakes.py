"""Compare an input with the earlier files of its name. This runs on a worker."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

_BLOCK = 1 << 18


class Namesake(NamedTuple):
    id: int
    size: int
    digest: str
    archived: Path


class Comparison(NamedTuple):
    digest: str
    is_duplicate: bool = False
    warning: str = ""
    beginning: Namesake | None = None


@dataclass(frozen=True)
class Namesakes:
    latest: tuple[Namesake, ...] = ()  # from its own folder
    digests: frozenset[str] = frozenset()  # of all that have its size
    refuses: str = "nothing"  # or the same "content", or the same "name"

    def compare(self, path: Path) -> Comparison:
        size = path.stat().st_size
        shorter = sorted(
            (n for n in self.latest if n.size < size), key=lambda n: n.size
        )
        *beginnings, digest = digests_at(path, [*(n.size for n in shorter), size])
        if digest in self.digests:
            return Comparison(digest, self.refuses != "nothing")
        if self.refuses != "nothing" and any(
            0 < size < n.size and starts_with(n.archived, size, digest)
            for n in self.latest
        ):
            return Comparison(digest, True, "it is the beginning of an earlier file")
        if found := [n for n, start in zip(shorter, beginnings) if n.digest == start]:
            return Comparison(digest, beginning=found[-1])
        if self.refuses == "name" and self.latest:
            return Comparison(
                digest, True, "its name is taken, but its content differs"
            )
        return Comparison(digest)


def digests_at(path: Path, sizes: Iterable[int]) -> Iterator[str]:
    """The SHA-256 of the file's first bytes, for each of these rising numbers of them."""
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        for size in sizes:
            for block in blocks_until(stream, size):
                digest.update(block)
            yield digest.hexdigest()


def blocks_until(stream: IO[bytes], end: int) -> Iterator[bytes]:
    while block := stream.read(min(end - stream.tell(), _BLOCK)):
        yield block


def starts_with(path: Path, size: int, digest: str) -> bool:
    with suppress(OSError):  # the archive is the operator's to clear
        return list(digests_at(path, [size])) == [digest]
    return False
