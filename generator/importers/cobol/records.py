"""Which items are the records of the file, and which `--when` chooses each record and view."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...diagnostics import Location, Report, suggest
from ..options import ImportOptions
from ..source import SchemaProblem
from .conditions import When, dotted
from .items import Area, Item, slack
from .names import Names, name_key, shown_views


@dataclass
class Record:
    item: Item  # a group
    whens: list[When] = field(default_factory=list)  # all must hold


@dataclass
class Choice:
    records: list[Record]  # in the order in which they are tried
    views: dict[Item, When]
    ends: dict[str, Record | int]  # by `start` and `end`; a number counts bytes
    size: int  # of the longest record


def with_roots(tops: list[Item], name: str) -> list[Item]:
    """Items that the copybook leaves to a program's level 01 get one."""
    loose = [it for it in tops if it.level not in (1, 77)]
    roots = [it for it in tops if it.level in (1, 77)]
    if not loose:
        return roots
    if len(loose) == 1 and loose[0].children and not loose[0].occurs:
        return [*loose, *roots]
    aliases = [alias for it in loose for alias in it.aliases]
    for it in loose:
        it.aliases = []
    return [Item(1, name, loose[0].at, children=loose, aliases=aliases), *roots]


def choose(roots: list[Item], options: ImportOptions, report: Report) -> Choice:
    whens: dict[Item, When] = {}
    for when in map(When.read, options.when):
        if whens.setdefault(_chosen(when, roots), when) is not when:
            message = f"`{when.name}` has two `--when`"
            raise SchemaProblem(
                "duplicate-name", message, when.at, "join them with `or`"
            )
    ends: dict[str, Record | int] = {}
    for place, flag, text in (
        ("start", "--header", options.header),
        ("end", "--trailer", options.trailer),
    ):
        if text and re.fullmatch("[0-9]{1,9}", text):
            ends |= {place: int(text)} if int(text) else {}
        elif text:
            root = _root(text, roots, flag)
            ends[place] = _record(root, whens)
            roots = [it for it in roots if it is not root]
    tested = [it for it in roots if it in whens]
    records = [_record(it, whens) for it in tested]
    if options.root:
        root = _root(options.root, roots, "--root")
        records += [] if root in tested else [_record(root, whens)]
    elif rest := _rest([it for it in roots if it not in tested], bool(tested), report):
        records.append(Record(_as_group(rest)))
    # Those that are left out are in the file all the same.
    sizes = [it.extent for it in roots if it.level != 77 and not options.root]
    size = max(
        sizes
        + [it.item.size for it in (*records, *ends.values()) if isinstance(it, Record)]
    )
    records = [it for record in records for it in _split(record, whens, report)]
    return Choice(records, whens, ends, size)


def _record(root: Item, whens: dict[Item, When]) -> Record:
    return Record(_as_group([root]), [whens[root]] if root in whens else [])


def _root(name: str, roots: list[Item], flag: str) -> Item:
    for it in roots:
        if name_key(it.name) == name_key(name):
            return it
    help = suggest(name, (it.title for it in roots))
    message = f"the copybook has no record `{name}`"
    raise SchemaProblem("unknown-name", message, Location(flag), help)


def _chosen(when: When, roots: list[Item]) -> Item:
    reference = dotted(name_key(when.name))
    found = [it for it in roots if (name_key(it.name),) == reference]
    views = {
        view
        for root in roots
        for group in root.walk()
        for area in group.areas
        for view in area.views
        if len(area.views) > 1
    }
    found += [
        it for root in roots for it in Names(root).matches(reference) if it in views
    ]
    if len(found) == 1:
        return found[0]
    if found:
        message = f"`{when.name}` is both at {found[0].at} and at {found[1].at}"
        raise SchemaProblem("bad-value", message, when.at, "write GROUP.NAME")
    message = f"`{when.name}` is neither a record nor a view of REDEFINES"
    help = suggest(when.name, sorted(it.title for it in (*roots, *views)))
    raise SchemaProblem("unknown-name", message, when.at, help)


def _rest(others: list[Item], has_tested: bool, report: Report) -> list[Item]:
    """The views of the record that needs no `--when`, if there is just one."""
    if has_tested or any(it.level != 77 for it in others):
        others = [it for it in others if it.level != 77]
    if not has_tested and others and all(it.redefines for it in others[1:]):
        return others
    if len(others) == 1:
        return others
    if has_tested:
        for it in others:
            _leave_out(it, report)
        return []
    if not others:
        message = "the copybook has no record but its header or trailer"
        raise SchemaProblem("no-structure", message, Location("--root"))
    listed = ", ".join(f"`{it.title}`" for it in others[:12])
    help = "pick one with `--root`, or tell them apart with `--when NAME=EXPRESSION`"
    message = f"the copybook has {len(others)} records: {listed}"
    raise SchemaProblem("ambiguous-schema", message, others[1].at, help)


def _leave_out(item: Item, report: Report) -> None:
    message = f"`{item.title}` has no `--when`, so it is left out"
    report.warning("unused-part", message, item.at)


def _as_group(views: list[Item]) -> Item:
    first, area = views[0], Area(views)
    if len(views) == 1 and first.areas and not first.occurs:
        return first
    return Item(1, first.title, first.at, areas=[area], size=area.size)


def _split(record: Record, whens: dict[Item, When], report: Report) -> Iterator[Record]:
    """Views that are known by their own fields become records, which can test those."""
    item = record.item
    area = next((it for it in item.areas if _looks_ahead(it, item, whens)), None)
    if not area:
        yield record
        return
    at = item.areas.index(area)
    before, after = item.areas[:at], item.areas[at + 1 :]
    others = [it for it in shown_views(area) if it not in whens]
    for view in others[1:]:
        _leave_out(view, report)
    for view in (*(it for it in area.views if it in whens), *others[:1]):
        own = view.areas if view.areas and not view.occurs else [Area([view])]
        gap = area.size - view.extent
        areas = [*before, *own, *slack(gap if after else 0, view.at, ""), *after]
        variant = replace(item, name=view.title, at=view.at, areas=areas, aliases=[])
        variant.comment, variant.size = view.comment, sum(it.size for it in areas)
        yield Record(
            variant, record.whens + ([whens.pop(view)] if view in whens else [])
        )


def _looks_ahead(area: Area, record: Item, whens: dict[Item, When]) -> bool:
    references = [it for v in area.views if v in whens for it in whens[v].references]
    if not references:
        return False
    names = Names(record)
    start = names.order[area.views[0]]

    def is_earlier(it: Item) -> bool:
        return names.order[names.lines[it][-2] if it.level == 88 else it] < start

    found = [list(names.matches(it)) for it in references]
    return any(it and not any(map(is_earlier, it)) for it in found)
