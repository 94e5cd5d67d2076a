"""From the lines of a copybook, in fixed or free form, to its words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, count

from ...diagnostics import Location
from ..source import SchemaFile, SchemaProblem, malformed, unsupported

_LONGEST_CONTINUED = 10_000
_INDICATOR, _MARGIN = 6, 72
_CLAUSE = (
    r"(?:PIC(?:TURE)?|USAGE|COMP(?:UTATIONAL)?(?:-\w)?|BINARY|PACKED-DECIMAL|OCCURS|"
    r"DEPENDING|REDEFINES|SIGN|LEADING|TRAILING|SEPARATE|SYNC(?:HRONIZED)?|VALUES?)(?![\w-])"
)
_ENTRY = r"\d\d?\s+(?!\d\d?\s)[\w:(]|(?:COPY|FD)\s"
_STARTS_EARLY = re.compile(rf" {{0,{_INDICATOR}}}(?:{_ENTRY})", re.I)
_NUMBERED = re.compile(r"\d{6}[ *].*[A-Za-z]")
_IS_CODE = re.compile(rf"\s+(?:{_ENTRY}|{_CLAUSE})", re.I)
_HAS_CLAUSE = re.compile(rf"(?<![\w-]){_CLAUSE}|\.\s*(?:$|\*>)", re.I)
_FORM = re.compile(r"(?:>>\s*|\$\s*SET\s.*)SOURCE.*?(FREE|FIXED|VARIABLE)", re.I)
_FOR_THE_LISTING = re.compile(r"(?:EJECT|SKIP[123]|TITLE\s+(['\"]).*\1)\s*\.?", re.I)
_WORD = re.compile(
    r"""\*>(?P<comment>.*)
    | (?:[XNZGHB]|NX)?(?:'(?:[^']|'')*'|"(?:[^"]|"")*")
    | (?P<open>['"])
    | ==
    | (?:(?!\*>|==|[.,;](?:[\s'"]|$|\*>|==))[^\s'"])+
    | \.""",
    re.I | re.X,
)


@dataclass
class Word:
    text: str
    at: Location
    comment: str = ""  # those above its line if it is the first, and beside if the last

    @property
    def upper(self) -> str:
        return self.text.upper()


@dataclass
class _Line:
    code: str
    at: Location
    comment: str


def read_words(file: SchemaFile) -> Iterator[Word]:
    for line in _lines(file):
        words: list[Word] = []
        for match in _WORD.finditer(line.code):
            if match["open"]:
                raise malformed("this literal has no closing quote", line.at)
            if match["comment"] is None:
                words.append(Word(match[0], line.at, "" if words else line.comment))
            elif words:
                words[-1].comment += f" {_prose(match['comment'])}"
        yield from words


def _lines(file: SchemaFile) -> list[_Line]:
    """Those with code. A continued line is one."""
    if b"\0" in file.content or (b"@@" in file.content and b" " not in file.content):
        help = "convert it, as with `iconv -f UTF-16` or `iconv -f IBM037 | fold -w 80`"
        raise malformed("the copybook is not in UTF-8 or ASCII", file.at(), help)
    lines: list[_Line] = []
    comments: list[str] = []
    for number, indicator, code in _areas(file):
        bare = code.strip()
        if bare.startswith("*") and not (lines and _awaits_picture(lines[-1], bare)):
            indicator = "*"
        # In `-INC ADDRESS`, column 7 only happens to have the mark of a debugging line.
        is_debugging = indicator in "Dd" and not re.match("[-A-Za-z]", code)
        if indicator in "*/":
            comments.append(_prose(code))
        elif is_debugging or not bare or _FOR_THE_LISTING.fullmatch(bare):
            continue
        elif indicator == "$" or bare.startswith((">>", "$SET", "$IF")):
            raise unsupported(f"the directive `{bare.split()[0]}`", file.at(number))
        elif indicator == "-" and lines:
            _continue(lines[-1], code.lstrip())
        elif indicator.isspace():
            lines.append(_Line(code, file.at(number), " ".join(comments)))
            comments = []
        else:
            message = f"column 7 has `{indicator}`, which is no indicator"
            help = "in fixed form, code starts in column 8"
            raise malformed(message, file.at(number), help)
    return lines


def _awaits_picture(before: _Line, code: str) -> bool:
    is_due = re.search(r"\sPIC(TURE)?(\s+IS)?$", before.code.rstrip()[-40:], re.I)
    return bool(is_due and re.match(r"\*[*,(][^\s]*[9)]", code))


def _areas(file: SchemaFile) -> Iterator[tuple[int, str, str]]:
    """The number, indicator and code of each line that is not blank."""
    numbers = list(compress(count(1), map(str.strip, file.lines)))
    texts = [file.lines[it - 1].rstrip("\x1a").expandtabs() for it in numbers]
    forms = [_FORM.search(it, 0, 200) for it in texts]
    form = next((it[1].upper() for it in forms if it), "")
    is_numbered = any(map(_NUMBERED.match, texts))
    starts_early = any(map(_STARTS_EARLY.match, texts))
    is_free = form == "FREE" or (starts_early and not (form or is_numbered))
    margin = None if form == "VARIABLE" or any(map(_is_wide, texts)) else _MARGIN
    for number, text, sets_form in zip(numbers, texts, forms):
        sequence, rest = text[:_INDICATOR], text[_INDICATOR:]
        if sets_form:
            continue
        if is_free:
            is_marked = not sequence.strip() and rest.startswith(("- ", "/"))
            yield (number, rest[0], rest[1:]) if is_marked else (number, " ", text)
        elif sequence.lstrip().startswith("*") and _is_comment(text, file.at(number)):
            yield number, "*", text
        else:
            text = text[:margin].ljust(_MARGIN)
            yield number, text[_INDICATOR], text[_INDICATOR + 1 :]


def _is_wide(text: str) -> bool:
    """Whether code goes on where fixed form has the line's identification."""
    head = text[_INDICATOR:_MARGIN]
    if len(text) <= _MARGIN or "*>" in head or head.lstrip().startswith(("*", "/")):
        return False
    if text.lstrip().startswith("*") or head.rstrip().endswith("."):
        return False
    cut_word = head.rpartition(" ")[2]
    found = _HAS_CLAUSE.finditer(cut_word + text[_MARGIN:])
    return any(it.end() > len(cut_word) for it in found)


def _is_comment(text: str, at: Location) -> bool:
    """Of a line with `*` in its sequence area, where that may also mark a change."""
    if text.lstrip().startswith("*>") or not _IS_CODE.match(text, _INDICATOR):
        return True
    if text[:_INDICATOR].strip() == "*":
        message = "this line is a comment in free form, but code in fixed form"
        raise malformed(message, at, "move the `*` to column 7, or remove it")
    return False


def _continue(line: _Line, code: str) -> None:
    if len(line.code) > _LONGEST_CONTINUED:
        message = f"this line is continued past {_LONGEST_CONTINUED:,} characters"
        raise SchemaProblem("too-large", message, line.at)
    if code[0] in "'\"" and any(it["open"] for it in _WORD.finditer(line.code)):
        line.code += code[1:]
    else:
        line.code = line.code.rstrip() + code


def _prose(comment: str) -> str:
    """Without rules and frames. Code that is commented out describes nothing."""
    text = re.sub(r"[-*=_#]{3,}", " ", comment).strip(" *>")
    return "" if re.match(rf"\d\d\s+\S+(\.|\s+{_CLAUSE})", text) else text
