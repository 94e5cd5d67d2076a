"""Print what a scan does with a detected record: checks first, then effects, then its fill.

Nothing has an effect until every check has passed, so a scan can stop at a record and run again.
"""

from __future__ import annotations

from ...code import Block, Code, when
from ..fields.storage import plus
from ..model import Action, Expect, Fill, SetVariable, Store, Submit, Total
from ..plan.layout import Slot
from ..plan.records import BlockCells, Record
from .walk import WalkPrinter

# Longer announced runs are not held back.
_LONGEST_HOLD = 1 << 20


class ScanPrinter(WalkPrinter):
    def checksum(self, slot: Slot) -> str:
        """The value that the field should have."""
        raise NotImplementedError

    def assign(self, action: SetVariable | Store) -> Code:
        raise NotImplementedError

    def submit(self) -> Code:
        raise NotImplementedError

    def may_start(self, first: str, stop: str) -> str:
        """A test that is true if a record may start in that range, or it is too early to tell."""
        raise NotImplementedError

    def starts(self, at: str) -> str:
        """A test of whether what is there looks like a record. Its bytes have arrived."""
        raise NotImplementedError

    def counter(self) -> str:
        return f"counts[{self.kind}]"

    def fails_checksum(self, slot: Slot) -> str:
        return f"{self.read(slot)} != {self.checksum(slot)}"

    def prepare(self) -> Code:
        """What comes before the walk."""
        return []

    def body(self, record: Record) -> Code:
        self.record = record
        code = self.prepare() + self.enter()
        if record is self.plan.frame:
            return code + self._unknown()
        walk, value_checks = self.walk()
        code += walk + self._announced_count() + self._checksums() + value_checks
        code += self._tail() + self._long() + self._hold()
        for block in self.plan.blocks:
            code += self._block_checks(block)
        return code + self.effects() + self.count_doubt() + self._leave()

    def _unknown(self) -> Code:
        length = self.record.structure.length
        if not (length and length.skip_types):
            return [self.stop("UNKNOWN", "size")]
        # Trials stop after one record, and for them an unknown one is never clean.
        doubt = f"stop == pos + 1 or {self.may_start('pos + 1', 'pos + size')}"
        return [Block(f"if {doubt}", self.stop("UNKNOWN", "size")), *self._leave()]

    def _announced_count(self) -> Code:
        expect = self.record.structure.expect
        if not (expect and expect.count.source):
            return []
        limits, source = expect.count, expect.count.source
        detail = self.fault("bad-length", f"has an impossible `{source.name}`")
        return [
            f"count = {plus(self.number(self.record.slot(source)), limits.adjust)}",
            Block(
                f"if not {limits.min} <= count <= {limits.max}",
                self.stop("IMPOSSIBLE", self.size, detail),
            ),
        ]

    def _checksums(self) -> Code:
        return [
            Block(
                f"if {self.fails_checksum(slot)}",
                self.stop(
                    "FAULT",
                    self.size,
                    self.fault("bad-checksum", f"fails its checksum `{slot.name}`"),
                ),
            )
            for slot in self.record.layout.slots.values()
            if slot.field.checksum
        ]

    def _tail(self) -> Code:
        structure = self.record.structure
        if not structure.length:
            return []
        used = self.lead if structure.fixed else "at - pos"
        rest = f"size - {used}" if structure.fixed else "pos + size - at"
        doubt = f"size != {used} and pos != excused"
        if structure.length.skip_tails:
            doubt += f" and {self.may_start(self.fields_end, f'{self.fields_end} + 1')}"
        return [Block(f"if {doubt}", self.stop("TAIL", "size", rest=rest))]

    def _long(self) -> Code:
        if self.record not in self.plan.unmeasured:
            return []
        test = f"size > cells[{self.plan.longest_cell}]"
        return [Block(f"if {test}", self.stop("LONG", "size"))]

    def count_doubt(self, times: str = "") -> Code:
        cell, record = self.plan.doubt_cell, self.record
        if cell is None:
            return []
        if record.doubt is not None:
            return [f"cells[{cell}] = {record.doubt}"]
        return [f"cells[{cell}] += {times or record.emits}"] if record.emits else []

    def _hold(self) -> Code:
        item = self.plan.held_size(self.record)
        if not item:
            return []
        arrived = f"pos + span + {self.plan.entry_search.width} <= end"
        followed = f"{arrived} and {self.starts('pos + span')}"
        doubt = (
            f"count and span <= {_LONGEST_HOLD} and pos != excused and not ({followed})"
        )
        return [
            f"span = {self.size} + count * {item}",
            Block(f"if {doubt}", self.stop("HELD", "span")),
        ]

    def _block_checks(self, cells: BlockCells) -> Code:
        block, state = cells.block, f"cells[{cells.open}]"
        if self.record.name == block.header and block.required:
            return [
                Block(
                    f"if {state} == 1",
                    self.stop("CHECK", fault=self.missing_trailer(cells)),
                )
            ]
        if self.record.name != block.trailer:
            return []
        checks: Code = []
        if block.header is not None:
            message = f"`{block.trailer}` comes without a `{block.header}`"
            detail = self.fault("missing-header", message, cells.open)
            checks.append(Block(f"if {state} == 0", self.stop("CHECK", fault=detail)))
        for cell, total in zip(cells.totals, block.totals):
            checks.append(self._total_check(cells, cell, total))
        return [when(f"{state} != EXCUSED", *checks)] if checks else []

    def _total_check(self, cells: BlockCells, cell: int, total: Total) -> Block:
        storage = total.target.codec.storage
        stated = plus(self.read(self.record.slot(total.target)), -total.adjust)
        difference = self.wrapped(
            f"({stated} - cells[{cell}])",
            64 if storage.checked else storage.stored_bits,
        )
        message = f"`{total.target.name}` of `{cells.block.trailer}`"
        if total.adjust:
            message += f", less {total.adjust},"
        detail = self.fault("trailer-mismatch", message, cells.open, cell)
        return Block(f"if {difference}", self.stop("CHECK", stated, detail))

    def wrapped(self, number: str, bits: int) -> str:
        return f"{number} & 0x{(1 << bits) - 1:X}"

    def missing_trailer(self, cells: BlockCells) -> str:
        message = f"the trailer `{cells.block.trailer}` is missing"
        return self.fault("missing-trailer", message, cells.open)

    def effects(self) -> Code:
        record = self.record
        code = [line for it in record.structure.actions for line in self._action(it)]
        if record in self.plan.announced:
            code.append(f"cells[{self.plan.announced_cell}] -= 1")
        for cells in self.plan.blocks:
            block = cells.block
            if record.name in (block.header, block.trailer):
                code.append(f"cells[{cells.open}] = {int(record.name == block.header)}")
                code += [f"cells[{cell}] = 0" for cell in cells.totals]
            elif block.header is None and record.name in block.members:
                code.append(f"cells[{cells.open}] = 1")
        for cell, term in record.totals:
            code.append(
                f"cells[{cell}] += {self.read(record.slot(term)) if term else 1}"
            )
        return code

    def _action(self, action: Action) -> Code:
        if isinstance(action, Submit):
            return self.submit() if self.record.table else []
        if isinstance(action, Expect):
            cell, kind = (
                self.plan.announced_cell or 0,
                self.plan.by_name[action.structure].kind,
            )
            return [f"cells[{cell}] = count", f"cells[{cell + 1}] = {kind}"]
        return self.assign(action)

    def _leave(self) -> Code:
        structure, kind = self.record.structure, self.kind
        code: Code = [f"{self.counter()} += 1"]
        length = structure.length
        whole = length and (length.skip_tails or self.record is self.plan.frame)
        if not structure.fixed:
            code.append(f"sizes[{kind}] += {'size' if whole else 'at - pos'}")
        elif whole:
            code.append(f"sizes[{kind}] += size - {self.lead}")
        code += [
            f"last = {kind}",
            "pos = after" if self.size == self.lead else "pos += size",
        ]
        return [
            *code,
            *(self._fill(structure.fill) if structure.fill else []),
            "continue",
        ]

    def _fill(self, fill: Fill) -> Code:
        after, unfinished = "end", "pos == end"
        if fill.align:
            after = f"min(end, pos + -(origin + pos) % {fill.align})"
            unfinished += f" and (origin + pos) % {fill.align}"
        if fill.byte is not None:
            after = self.fill_end(after, fill.byte)
        return [
            f"at = {after}",
            f"sizes[{self.kind}] += at - pos",
            "pos = at",
            Block(f"if {unfinished}", self.stop("FILLING")),
        ]

    def fill_end(self, limit: str, byte: int) -> str:
        return f"fill_end(data, pos, {limit}, {byte})"
