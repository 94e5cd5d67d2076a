"""Print the encoder that `--encoder` adds to the row module of a binary definition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import assert_never

from ... import types
from ...code import PRELUDE, Block, Code, helper, link, plus, source_text, when
from ...names import identifier
from ...render import literal, render
from ..encoding import (
    Call,
    Computed,
    Counted,
    Each,
    Encoding,
    Filled,
    If,
    InCase,
    Let,
    Listed,
    Loaded,
    Own,
    Packed,
    Piece,
    Refuse,
    Scalar,
    Slice,
    Step,
    Term,
    Unpack,
    Unrivalled,
    View,
    Word,
    Write,
)
from ..expressions import Expression, Fact, FieldRef, Item, Local, Relation, Variable
from ..fields.codec import Codec, is_nan
from ..fields.endings import Terminated
from ..fields.integers import Int
from ..fields.storage import Fallible
from ..fields.text import Blob, Text, Utf16
from ..fields.writing import Writer
from ..libraries import FORMS, ITERTOOLS, STREAM, STRUCT, runtime
from ..plan.layout import Loop, Slot, anchor_name
from ..plan.records import Record
from ..plan.uses import list_of
from ..program import Assign, Choice, Keep
from .detection import Chooser
from .kinds import kind_text
from .python import (
    Read,
    filled_test,
    item_start,
    kept,
    load,
    python_text,
    struct_method,
    targets,
)

_UNIONS = runtime("encode.unions")
_CAUGHT = f"except {_UNIONS.MISFITS} as error"


def render_encoder(it: Encoding) -> str:
    text = render(
        "binary/encoder.py.j2",
        **vars(it),
        term=_Emitter({}).term,
        body=lambda own: source_text(_Emitter(own.reads).code(own.steps), 1),
        detector=lambda choices: source_text(_detector(it, choices), 1),
        prelude=PRELUDE,
    )
    return link(text, prefix="_enc_")


def _detector(encoding: Encoding, choices: Sequence[Choice]) -> Code:
    def leaf(record: Record, it: Read) -> str:
        if isinstance(it, FieldRef):
            return load(it.codec.storage, "pos", record.slot(it).offset)
        if isinstance(it, Item):
            loop = list_of(record.layout, slot := record.slot(it.term))
            text = partial(python_text, leaf=partial(leaf, record))
            start = item_start(loop, "pos", it.index, text)
            return load(slot.codec.storage, start, slot.offset)
        if isinstance(it, Fact):
            return filled_test(record.layout.slots[it.path], "pos")
        if isinstance(it, Variable):
            return f"cells[{encoding.plan.cell(it)}]"
        assert isinstance(it, Local)
        return it.name

    return Chooser(
        lambda tag: load(tag.storage, "pos", tag.offset),
        lambda record, test: python_text(test, partial(leaf, record)),
        lambda record: [f"return {kind_text(record)}"],
        f"return {STREAM.TOO_EARLY}",
        f"return {STREAM.NONE_MATCHES}",
    ).code(choices)


class _Emitter:
    """For one function."""

    def __init__(self, reads: Mapping[Expression, Term]) -> None:
        self._reads = reads

    def code(self, steps: Sequence[Step]) -> Code:
        return [line for it in steps for line in self._step(it)]

    def _step(self, it: Step) -> Code:
        term = self.term
        match it:
            case Assign(target, value, op):
                return [f"{term(target)} {op}= {term(value)}"]
            case Keep(variable):
                return [f"{term(variable)} = {kept(it, term(variable), term)}"]
            case Let(target, value, kind):
                names = term(target) + (f": {term(kind)}" if kind else "")
                return [f"{names} = {term(value)}" if target else term(value)]
            case Unpack(fields, value):
                return [f"{targets([*map(term, fields)]) or '()'} = {term(value)}"]
            case Write(codec, value, item):
                written = codec.writer.applied(value.name)
                if codec.is_plain and not codec.lenient:
                    return codec.storage.quick_write(value.name, item.name, written)
                return [f"{item.name} = {written}"]
            case If(test, steps):
                code = self.code(steps)
                return [when(term(test), *code)] if code else []
            case Refuse(test, error):
                return [Block(f"if {term(test)}", f"raise {term(error)}")]
            case InCase(switch, value, steps):
                explained = f"{_UNIONS.misfit_in_case}({switch!r}, {value.name}, error)"
                caught = Block(_CAUGHT, f"raise {explained} from None")
                return [Block("try", *self.code(steps)), caught]
            case Unrivalled(detector, record):
                found = f"(rival := {detector}(data, 0, len(data), True, cells))"
                wrong = f"raise {FORMS.Mistaken}(*_RIVALS[rival])"
                return [Block(f"if 0 <= {found} < {kind_text(record)}", wrong)]
        assert_never(it)

    def term(self, it: Term) -> str:
        if isinstance(it, Expression):
            return python_text(it, self._leaf)
        if isinstance(it, Computed):
            return self._computed(it)
        if isinstance(it, tuple):
            return f"({targets([*map(self.term, it)])})"
        if isinstance(it, types.Tuple):
            return it.python
        if isinstance(it, Writer):
            return it.name
        if callable(it):
            return it.__name__ if it.__module__ == "builtins" else helper(it)
        return literal(it)

    def _leaf(self, it: Read) -> str:
        if isinstance(it, Local):
            return it.name
        text = self.term(source := self._reads[it])
        return f"({text})" if isinstance(source, Relation) else text

    def _computed(self, it: Computed) -> str:
        term = self.term
        match it:
            case Call(function, arguments, keywords):
                texts = [*map(term, arguments)]
                texts += (f"{name}={term(value)}" for name, value in keywords.items())
                owner, _, name = getattr(function, "__qualname__", "").rpartition(".")
                callee = f"{texts.pop(0)}.{name}" if owner else term(function)
                return f"{callee}({', '.join(texts)})"
            case Own(method, arguments):
                return method(*map(term, arguments))
            case Slice(start, stop):
                ends = (term(end) if end else "" for end in (start, stop))
                return f"data[{':'.join(ends)}]" if start or stop else "data"
            case Loaded(slot, data, start, offset):
                if start:
                    return load(slot.codec.storage, term(start), offset, term(data))
                return slot.codec.storage.stored([term(data)])
            case Filled(slot, data):
                return filled_test(slot, "0", data.name)
            case Counted(Local(name)):
                other = f"{FORMS.as_list}({name})"
                return f"len({name} if type({name}) is list else {other})"
            case Word(parts):
                return " | ".join(map(term, parts))
            case Packed():
                return self._packed(it)
            case Listed(storages, values, count):
                order = max(each.order for each in storages)
                codes = "".join(each.codes[0] for each in storages)
                if count:
                    return f'{STRUCT.pack}(f"{order or "<"}{{{count.name}}}{codes}", *{term(values)})'
                pack = struct_method("pack", order, codes, "pack")
                return f'b"".join({ITERTOOLS.starmap}({pack}, {term(values)}))'
            case Each(of, names, values):
                return f'b"".join([{term(of)} for {", ".join(map(term, names))} in {term(values)}])'
            case View():
                return self._view(it)
        assert_never(it)

    def _packed(self, it: Packed) -> str:
        hint, texts = f"pack_{identifier(it.name)}" if it.name else "pack", []
        for part in it.parts:
            if isinstance(part, list):
                texts += self._run(part, hint)
            else:
                texts.append(self.term(part))
        if len(texts) > 3:
            return f'b"".join(({", ".join(texts)}))'
        return " + ".join(texts) or 'b""'

    def _run(self, pieces: list[Piece], hint: str) -> list[str]:
        """A call for each change of byte order."""
        calls: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        for storage, item in pieces:
            order, codes, items = "", [f"{storage.size}x"], []
            if item is not None:
                order, codes, items = storage.order, storage.codes, [self.term(item)]
                items = storage.split(*items) if isinstance(storage, Int) else items
            if order and calls[-1][0] not in ("", order):
                calls.append(("", [], []))
            before, all_codes, all_items = calls[-1]
            calls[-1] = (before or order, all_codes + codes, all_items + items)
        return [
            f"{struct_method(hint, order, ''.join(codes), 'pack')}({', '.join(items)})"
            for order, codes, items in calls
            if codes
        ]

    def _view(self, it: View) -> str:
        seen = [*map(_stored, it.seen), *([self.term(it.rest)] if it.rest else [])]
        arguments = [repr(it.name), self.term(it.data)]
        arguments.append(f"lambda data: ({targets(seen)})")
        if bad := " or ".join(map(_is_bad, it.doubted)):
            applies = f"{self.term(it.applies)} and " if it.applies else ""
            arguments.append(f"lambda data: {applies}({bad})")
        if places := ", ".join(map(_placed, it.placed)):
            arguments.append(f"places=lambda data: [{places}]")
        return f"{_UNIONS.View}({', '.join(arguments)})"


def _over(loops: Sequence[Loop]) -> tuple[str, str]:
    """Where an item lies, and the clauses that go through all."""
    base, clauses = "0", ""
    for it in loops:
        start, stop = it.offset, it.offset + it.extent.min * it.stride
        places = f"range({plus(base, start)}, {plus(base, stop)}, {it.stride})"
        base = anchor_name(it.item_anchor)
        clauses += f" for {base} in {places}"
    return base, clauses


def _stored(it: Scalar) -> str:
    (slot, loops), bits = it, it[0].field.bit_item
    base, clauses = _over(loops[:-1] if bits else loops)
    if bits:
        start, count = plus(base, loops[-1].offset), loops[-1].extent.min
        value = bits.unpacked("data", start, str(count))
    else:
        value = load(storage := slot.codec.storage, base, slot.offset)
        value = storage.decoded(value) if isinstance(storage, Utf16) else value
        value = _unless_null(slot, base, value)
    return f"[{value}{clauses}]" if clauses else value


def _unless_null(slot: Slot, base: str, value: str) -> str:
    codec = slot.codec
    stored = load(codec.storage, base, slot.offset)
    tests = [f"{stored} == {literal(it)}" for it in codec.nulls if not is_nan(it)]
    tests += [filled_test(slot, base)] if codec.null_fills else []
    tests += [_no_value(codec, stored)] if codec.lenient and codec.checked else []
    return f"(None if {' or '.join(tests)} else {value})" if tests else value


def _no_value(codec: Codec, stored: str) -> str:
    if valid := codec.valid_counts:
        return f"not {valid[0]} <= {stored} <= {valid[-1]}"
    assert isinstance(codec.storage, Fallible)
    return codec.storage.bad(stored)


def _placed(it: Scalar) -> str:
    slot, (base, clauses) = it[0], _over(it[1])
    storage, mark = slot.codec.storage, b""
    own = storage if isinstance(storage, Text | Blob) else Blob(storage.size)
    raw = load(own, base, slot.offset)
    pads: list[tuple[bytes, ...]] = [(), ()]
    if isinstance(storage, Text):
        pads = [(pad,) if pad else () for pad in (storage.trim_start, storage.trim)]
        mark = b"\0"
    elif isinstance(storage, Utf16):
        raw = f"{storage.decoded(raw)}.encode({storage.encoding!r}, 'surrogatepass')"
        texts, order = (storage.trim_start, storage.trim), -1 if storage.big else 1
        pads = [(pad.encode(), b"\0")[::order] if pad else () for pad in texts]
        mark = b"\0\0"
    mark = storage.terminator if isinstance(storage, Terminated) else mark
    facts = [plus(base, slot.offset), str(storage.size), _unless_null(slot, base, raw)]
    facts += map(repr, (*pads, mark)) if any(pads) or mark else ()
    placed = f"{runtime('encode.fitting').Placed}({', '.join(facts)})"
    return f"*({placed}{clauses})" if clauses else placed


def _is_bad(it: Scalar) -> str:
    slot, (base, clauses) = it[0], _over(it[1])
    codec, stored = slot.codec, load(slot.codec.storage, base, slot.offset)
    tests = [_no_value(codec, stored)]
    tests += [f"{stored} != {null!r}" for null in codec.nulls]
    if codec.null_fills:
        tests.append(f"not {filled_test(slot, base)}")
    return f"{'any' if clauses else ''}({' and '.join(tests)}{clauses})"
