"""Where each item lies: sizes, the areas that REDEFINES shares, and the slack bytes of SYNC."""

from __future__ import annotations

from ...diagnostics import Report
from ..options import ImportOptions
from ..source import SchemaProblem, collecting, malformed, unsupported
from .items import Area, Item, slack
from .pictures import Pictures

MAX_RECORD = 16 << 20
_SLACK = "Slack bytes for SYNC"


def areas_of(items: list[Item]) -> list[Area]:
    areas: list[Area] = []
    names: set[str] = set()  # of the last area's views
    for it in items:
        if not it.redefines:
            areas.append(Area([]))
            names = set()
        elif it.redefines not in names:
            message = f"`{it.title}` redefines `{it.redefines}`, which is not the item before it at its level"
            raise malformed(message, it.at)
        areas[-1].views.append(it)
        names.add(it.title.upper())
    return areas


class Layout:
    def __init__(
        self, pictures: Pictures, options: ImportOptions, report: Report
    ) -> None:
        self._pictures, self._report = pictures, report
        self._is_gnu = options.dialect == "gnucobol"
        occurs = options.occurs or ("unpadded" if options.has_rdw else "padded")
        self._tables_shrink = occurs != "padded"
        self._boundaries: dict[Item, int] = {}  # of synchronized items that have one

    def lay_out(self, record: Item) -> None:
        self._store(record, "", "", False)
        if not self._report.errors:
            self._place(record, 0)
        if self._boundaries and self._tables_shrink:
            self._check_moving(record)

    def _check_moving(self, record: Item) -> None:
        """Slack is fixed, so a table before it must shrink by whole boundaries."""
        steps: set[int] = set()
        for it in record.walk():
            if any(step % self._boundaries.get(it, 1) for step in steps):
                raise unsupported("SYNC after a table that varies", it.at)
            if it.depends:
                steps.add(it.size % 8)

    def _store(self, item: Item, usage: str, sign: str, is_synchronized: bool) -> None:
        usage, sign = item.usage or usage, item.sign or sign
        is_synchronized |= item.is_synchronized
        for child in item.children:
            self._store(child, usage, sign, is_synchronized)
        if not item.children:
            with collecting(self._report):
                stored = self._pictures.stored(item, usage, sign)
                item.size, item.form = stored.size, stored.form
                item.is_operand = stored.is_operand
                if is_synchronized and stored.boundary > 1:
                    self._boundaries[item] = stored.boundary

    def _place(self, item: Item, start: int) -> None:
        item.offset = end = start
        for area in areas_of(item.children):
            # Slack follows the elementary item before, so it is outside a group that
            # starts with a synchronized item.
            gap = -end % self._first_boundary(area.views[0])
            for view in area.views:
                if (end + gap) % self._first_boundary(view):
                    message = f"`{view.title}` is synchronized, but what it redefines is not aligned"
                    raise malformed(message, view.at)
                self._place(view, end + gap)
            item.areas += [*slack(gap, area.views[0].at, _SLACK), area]
            end += gap + area.size
        if item.children:
            item.size = end - start
            self._finish_group(item)
        if item.extent > MAX_RECORD:
            message = f"`{item.title}` has more than {MAX_RECORD >> 20} MiB"
            raise SchemaProblem("too-large", message, item.at)

    def _finish_group(self, group: Item) -> None:
        if not self._boundaries:
            return
        boundary = self._largest_boundary(group)
        shared = [view for it in group.areas if it.views[1:] for view in it.views]
        for it in [group] if group.occurs else shared:
            if self._is_gnu and self._largest_boundary(it) > 1:
                what = "GnuCOBOL's SYNC in a table or in REDEFINES"
                raise unsupported(what, it.at, "write its slack bytes as FILLER")
        if group.occurs:
            gap = -group.size % boundary
            group.areas += slack(gap, group.at, _SLACK)
            group.size += gap

    def _largest_boundary(self, item: Item) -> int:
        return max(self._boundaries.get(it, 1) for it in item.walk())

    def _first_boundary(self, item: Item) -> int:
        while item.children:
            item = item.children[0]
        return self._boundaries.get(item, 1)
