"""From words to items: the clauses of each entry, and the tree that level numbers give."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...diagnostics import Report
from ..source import collecting, malformed, unsupported
from .cursor import Cursor
from .items import Item, Occurs, Reference
from .pictures import USAGES
from .words import Word

_NO_EFFECT = ("IS", "GLOBAL", "EXTERNAL", "VOLATILE", "JUST", "JUSTIFIED", "RIGHT")
_REFUSED = {
    *("TYPEDEF", "TYPE", "SAME", "LIKE", "GROUP-USAGE", "DYNAMIC", "ANY", "BASED"),
    *("DISPLAY-1", "UTF-8", "OBJECT", "BIT", "CONSTANT", "BYTE-LENGTH", "POINTER-32"),
    *("PROCEDURE-POINTER", "FUNCTION-POINTER", "PROGRAM-POINTER"),
}
_OPENERS = {
    *("PIC", "PICTURE", "USAGE", "REDEFINES", "RENAMES", "OCCURS", "VALUE", "VALUES"),
    *("SIGN", "LEADING", "TRAILING", "SYNC", "SYNCHRONIZED", "SYNCHRONISED", "BLANK"),
    *("ASCENDING", "DESCENDING", "INDEXED", "DEPENDING", "DATE", "."),
    *_NO_EFFECT,
}
_NAME = re.compile(r"[\w:(#@$][-\w:()#@$]*")
_LITERAL = re.compile(
    r"\w{0,2}['\"].*|[-+]?[.,]?\d[-+\d.,E]*"
    r"|ZERO(E?S)?|(SPACE|QUOTE|NULL|(LOW|HIGH)-VALUE)S?"
)
_SECTION = re.compile(
    r"(FILE|WORKING-STORAGE|LOCAL-STORAGE|LINKAGE) SECTION|DATA DIVISION"
)


def read_items(words: list[Word], report: Report) -> list[Item]:
    """Those that are in no group."""
    tops: list[Item] = []
    open_groups: list[Item] = []
    for entry in _entries(words):
        with collecting(report):
            item = _item(entry)
            if item and not report.errors:  # after a lost entry, the tree means nothing
                _place(item, open_groups, tops)
    return tops


def _entries(words: list[Word]) -> Iterator[list[Word]]:
    entry: list[Word] = []
    for word in words:
        entry.append(word)
        if entry[0].upper == "EXEC":  # the SQL in what DCLGEN writes
            is_include = len(entry) == 4 and entry[2].upper == "INCLUDE"
            if is_include and word.upper not in ("SQLCA", "SQLDA"):
                help = f"write `COPY {word.text}.`, or remove it"
                raise unsupported("EXEC SQL INCLUDE", word.at, help)
            entry = [] if word.upper == "END-EXEC" else entry
        elif word.text == ".":
            if len(entry) > 1:
                yield entry
            entry = []
    if entry:
        yield entry


def _place(item: Item, open_groups: list[Item], tops: list[Item]) -> None:
    if item.level in (66, 88):
        if not open_groups:
            raise malformed(f"level {item.level} must follow an item", item.at)
        if item.level == 66:
            open_groups[0].aliases.append(item)
        else:
            open_groups[-1].conditions.append(item)
        return
    while open_groups and (open_groups[-1].level >= item.level or item.level == 77):
        open_groups.pop()
    if open_groups and open_groups[-1].picture:
        message = f"`{open_groups[-1].title}` has a picture, so it can hold no item"
        raise malformed(message, item.at, "check the level numbers")
    (open_groups[-1].children if open_groups else tops).append(item)
    open_groups.append(item)


def _item(entry: list[Word]) -> Item | None:
    cursor, at = Cursor(entry), entry[0].at
    if cursor.peek() in ("FD", "SD", "78") or _SECTION.fullmatch(
        " ".join(it.upper for it in entry[:2])
    ):
        return None
    if cursor.peek() == "REPLACE":
        raise unsupported("REPLACE", at, "use COPY with REPLACING")
    if not re.fullmatch("[0-9][0-9]?", cursor.peek()):
        help = (
            "a copybook has only data description entries, such as `05 NAME PIC X(8).`"
        )
        raise cursor.unexpected("a level number", help)
    level = cursor.number("a level number")
    if not (1 <= level <= 49 or level in (66, 77, 88)):
        raise malformed(f"there is no level {level}", at)
    is_named = not cursor.take("FILLER") and not _opens_clause(cursor.peek(), True)
    comment = " ".join(it.comment for it in entry).strip()
    item = Item(level, _name(cursor).text if is_named else "", at, comment)
    seen: set[str] = set()
    while cursor.peek() != ".":
        at, clause = cursor.at, _clause(cursor, item)
        if clause and clause in seen:
            raise malformed(f"`{item.title}` has {clause} twice", at)
        seen.add(clause)
    for number, clause in ((66, "RENAMES"), (88, "VALUE")):
        if level == number and not (item.name and seen - {""} == {clause}):
            raise malformed(f"level {level} takes a name and {clause}", item.at)
    if item.renames and level != 66:
        raise malformed("RENAMES needs level 66", item.at)
    return item


def _opens_clause(word: str, may_be_name: bool = False) -> bool:
    """Real copybooks name items by words that only some compilers reserve."""
    if may_be_name and word in ("DATE", "INDEX", "POINTER", "NATIONAL", "RIGHT"):
        return False
    return word in _OPENERS or _usage_name(word) in USAGES


def _usage_name(word: str) -> str:
    return word.replace("COMPUTATIONAL", "COMP")


def _clause(cursor: Cursor, item: Item) -> str:
    """Reads one, and gives its name."""
    if cursor.take("PIC", "PICTURE"):
        cursor.take("IS")
        item.picture = _picture(cursor)
        return "PICTURE"
    if cursor.take("USAGE") or _usage_name(cursor.peek()) in USAGES:
        item.usage = _usage(cursor)
        return "USAGE"
    if cursor.take("SIGN") or cursor.peek() in ("LEADING", "TRAILING"):
        cursor.take("IS")
        item.sign = cursor.expect("LEADING", "TRAILING").lower()
        if cursor.take("SEPARATE"):
            item.sign += "-separate"
            cursor.take("CHARACTER")
        return "SIGN"
    if cursor.take("OCCURS"):
        item.occurs = _occurs(cursor)
        return "OCCURS"
    if cursor.take("REDEFINES"):
        item.redefines = _name(cursor).upper
        return "REDEFINES"
    if cursor.take("RENAMES"):
        item.renames = (_reference(cursor),)
        if cursor.take("THRU", "THROUGH"):
            item.renames += (_reference(cursor),)
        return "RENAMES"
    if cursor.take("VALUE", "VALUES"):
        cursor.take("IS", "ARE")
        item.values = list(_values(cursor, item.level == 88))
        return "VALUE"
    if cursor.take("SYNC", "SYNCHRONIZED", "SYNCHRONISED"):
        item.is_synchronized = True
        cursor.take("LEFT", "RIGHT")
    elif cursor.take("BLANK"):
        cursor.take("WHEN")
        cursor.expect("ZERO", "ZEROS", "ZEROES")
        item.is_blank_when_zero = True
    elif cursor.take("ASCENDING", "DESCENDING", "INDEXED"):
        while cursor.take("KEY", "IS", "BY") or _is_key(cursor.peek()):
            if _is_key(cursor.peek()):
                cursor.next()
    elif cursor.take("DATE"):
        cursor.expect("FORMAT")
        cursor.take("IS")
        cursor.word("a date pattern")
    elif not cursor.take(*_NO_EFFECT):
        _refuse(cursor)
        help = "is a period missing before it?" if cursor.peek().isdigit() else ""
        raise cursor.unexpected("a clause or a period", help)
    return ""


def _is_key(word: str) -> bool:
    return not (_opens_clause(word) or word.isdigit() or _is_refused(word))


def _is_refused(word: str) -> bool:
    return word in _REFUSED or bool(re.fullmatch(r"COMP-\w", _usage_name(word)))


def _refuse(cursor: Cursor) -> None:
    if _is_refused(cursor.peek()) or cursor.peek().startswith(("FLOAT-", "BINARY-")):
        raise unsupported(f"`{cursor.peek()}`", cursor.at)


def _name(cursor: Cursor) -> Word:
    if not _NAME.fullmatch(cursor.peek()):
        raise cursor.unexpected("a name")
    return cursor.next()


def _reference(cursor: Cursor) -> Reference:
    names = [_name(cursor).upper]
    while cursor.take("OF", "IN"):
        names.append(_name(cursor).upper)
    return tuple(names)


def _picture(cursor: Cursor) -> str:
    parts = [cursor.word("a picture").upper]
    # Some generators write `X (10)` or `X( 10 )`.
    while cursor.peek().startswith(("(", ")")) or parts[-1].endswith("("):
        parts.append(cursor.word("`)`").upper)
    return "".join(parts)


def _usage(cursor: Cursor) -> str:
    cursor.take("IS")
    if _usage_name(cursor.peek()) not in USAGES:
        _refuse(cursor)
        raise cursor.unexpected("a usage")
    usage = _usage_name(cursor.next().upper)
    if usage.startswith("BINARY-") and cursor.take("SIGNED", "UNSIGNED") == "UNSIGNED":
        usage += " UNSIGNED"
    return usage


def _occurs(cursor: Cursor) -> Occurs:
    at, least = cursor.at, 0
    most = cursor.number("the number of occurrences")
    if has_range := cursor.take("TO"):
        if cursor.peek() == "UNBOUNDED":
            raise unsupported("`UNBOUNDED`", at, "give the greatest number")
        least, most = most, cursor.number("the greatest number of occurrences")
    cursor.take("TIMES")
    if most < max(least, 1):
        raise malformed(f"a table cannot have at most {most} occurrences", at)
    if cursor.take("DEPENDING"):
        cursor.take("ON")
        return Occurs(least, most, _reference(cursor))
    if has_range:
        raise cursor.unexpected("`DEPENDING`")
    return Occurs(most, most)


def _values(cursor: Cursor, is_list: bool) -> Iterator[tuple[str, str]]:
    while True:
        first = _literal(cursor)
        yield first, _literal(cursor) if cursor.take("THRU", "THROUGH") else first
        goes_on = cursor.peek() == "ALL" or _LITERAL.fullmatch(cursor.peek())
        if not (is_list and goes_on):
            break
    if cursor.peek() in ("WHEN", "FALSE"):
        while cursor.take("WHEN", "SET", "TO", "FALSE", "IS"):
            pass
        _literal(cursor)


def _literal(cursor: Cursor) -> str:
    repeated = "ALL " if cursor.take("ALL") else ""
    if cursor.take("LENGTH"):
        cursor.take("OF")
    text = repeated + cursor.word("a value").text
    while cursor.take("&"):
        text += " & " + cursor.word("a value").text
    return text
