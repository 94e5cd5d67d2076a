"""Which items `struct` packs together, and in which form."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ...encoding import ITEM, Each, Listed, Own, Packed, Piece, Term, Word, call
from ...expressions import Local
from ...fields.codec import Codec
from ...fields.integers import Bits, Int
from ...fields.orders import Switched
from ...fields.storage import Storage
from ...fields.text import Blob
from ...plan.layout import Loop, Nest, Run, Slot
from .body import Body
from .fills import packs_as_is


def _packed_as(codec: Codec) -> Storage:
    """An address is packed as the one integer that it is, however the parser unpacks it."""
    it = codec.storage
    if codec.writes_bytes:
        return Blob(it.size)
    if isinstance(it, Int) and not isinstance(it, Switched):
        return Int(it.size, it.signed, it.big)
    return it


def _has_own_code(it: Storage) -> bool:
    """Whether the item is a number that `struct` packs in one piece."""
    return len("".join(it.codes)) == 1


def pieces(body: Body, parts: Sequence[Slot | Loop]) -> list[Piece]:
    """Of a run. Bit fields that share bytes are one piece."""
    found: list[Piece] = []
    for _, sharing in groupby(parts, lambda part: part.offset):
        part, *others = sharing
        named = [it for it in (part, *others) if it.field.name]
        if isinstance(part, Loop):
            item = body.chunk(part) if named else None
            found.append((Blob(part.field.min_size), item))
        elif named and isinstance(bits := part.codec.storage, Bits):
            word: Term = Word([_shifted(body, it) for it in named])
            if not _has_own_code(bits.word):
                body.let(body.local("w", part), word)
                word = body.local("w", part)
            found.append((bits.word, word))
        else:
            found.append((_packed_as(part.codec), body.item(part) if named else None))
    return found


def _shifted(body: Body, it: Slot | Loop) -> Own:
    assert isinstance(it, Slot) and isinstance(it.codec.storage, Bits)
    return Own(it.codec.storage.shifted, [body.item(it)])


def alone(codec: Codec, item: Term) -> Term:
    """The bytes of one item."""
    storage = _packed_as(codec)
    if isinstance(storage, Int) and not _has_own_code(storage):
        return Own(storage.to_bytes, [item])
    return item if codec.writes_bytes else Packed([[(storage, item)]])


def scalar_list(slot: Slot, values: Term, count: Local) -> Term:
    codec, storage = slot.codec, _packed_as(slot.codec)
    if not (packs_as_is(codec) and _has_own_code(storage)):
        values = call(map, codec.writer, values)
    if bits := slot.field.bit_item:
        return Own(bits.packed, [values])
    if codec.writes_bytes:
        return call(bytes.join, b"", values)
    if _has_own_code(storage):
        return Listed([storage], values, count)
    return Each(alone(codec, ITEM), [ITEM], values)


def plain_records(loop: Loop, item: Nest, values: Local) -> Listed | None:
    """If the items are records of plain numbers, all in one byte order."""
    codecs = (it.codec for it in item.members if isinstance(it, Slot))
    plain = (it.storage for it in codecs if packs_as_is(it))
    storages = list(filter(_has_own_code, plain))
    whole = loop.stride and sum(it.size for it in storages) == loop.stride
    computes = any(
        isinstance(it, Run) and (it.rules or it.derived) for it in loop.steps
    )
    if not whole or computes or len({it.order for it in storages} - {""}) > 1:
        return None
    return Listed(storages, values)
