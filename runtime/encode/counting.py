"""Fill in the counts of announced records, by reading ahead."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any

from .forms import Announcement, Encodable

_LOOKAHEAD = 100_000  # announced records. With more, the count stays as it is given.


def with_counts(
    known: Mapping[type, Encodable], records: Iterable[Any]
) -> Iterator[Any]:
    headers = {cls: it.announces for cls, it in known.items() if it.announces}
    return chain.from_iterable(_runs(headers, records)) if headers else iter(records)


def _runs(headers: dict[type, Announcement], records: Any) -> Iterator[Iterable[Any]]:
    run: list[Any] = []  # a header, and what has followed of its records
    count, it = 0, next(iter(headers.values()))

    def counted() -> list[Any]:
        if run and count <= _LOOKAHEAD:
            run[0] = with_value(run[0], it.path, count - it.adjust)
        return run

    for cls, group in groupby(records, type):
        if run and cls in it.counted:
            run += (more := list(islice(group, _LOOKAHEAD + 1 - count)))
            if (count := count + len(more)) <= _LOOKAHEAD:
                continue
        if run and cls in it.within and count <= _LOOKAHEAD:
            run += group  # noqa: B031
        elif cls in headers:
            for header in group:
                yield counted()
                run, count, it = [header], 0, headers[cls]
        else:
            yield counted()
            yield group  # noqa: B031
            run = []
    yield counted()


def with_value(record: Any, path: tuple[int, ...], value: int) -> Any:
    if not path:
        return value
    if not isinstance(record, tuple) or len(record) <= path[0]:
        return record  # packing it says what is wrong
    items = list(record)
    items[path[0]] = with_value(items[path[0]], path[1:], value)
    return tuple.__new__(type(record), items)
