"""COPY statements, which bring in the words of other copybooks of the same folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..source import SchemaFile, SchemaProblem, malformed, too_deep
from .cursor import Cursor
from .words import Word, read_words

MAX_WORDS = 1_000_000  # each counts again for each COPY and replacement that it passes
MAX_DEPTH = 16
_LONGEST_WORD = 10_000
_SUFFIXES = ("", ".cpy", ".cbl", ".cob", ".copy", ".cobol", ".copybook", ".cpb", ".txt")
_IN_A_NAME = r"[\w-]"


@dataclass
class _Replacement:
    old: list[Word]
    new: list[Word]
    part: str  # LEADING, TRAILING, or empty

    def __post_init__(self) -> None:
        old = self.old[0].text
        # Colons and parentheses end a word, which is how `:TAG:-NAME` gets its prefix.
        opens = re.match(_IN_A_NAME, old[0]) and self.part != "TRAILING"
        closes = re.match(_IN_A_NAME, old[-1]) and self.part != "LEADING"
        before = f"(?<!{_IN_A_NAME})" if opens or self.part == "LEADING" else ""
        after = f"(?!{_IN_A_NAME})" if closes or self.part == "TRAILING" else ""
        self._within = re.compile(before + re.escape(old) + after, re.I)

    def at(self, words: list[Word], start: int) -> tuple[list[Word], int] | None:
        """The new words and how many they stand for, if it applies there."""
        first, count = words[start], len(self.old)
        found = words[start : start + count]
        if [it.upper for it in found] == [it.upper for it in self.old]:
            return [replace(first, text=it.text) for it in self.new], count
        if count > 1 or len(self.new) > 1 or first.text[-1] in "'\".":
            return None
        new = "".join(it.text for it in self.new)
        if not (places := len(self._within.findall(first.text))):
            return None
        if len(first.text) + places * len(new) > _LONGEST_WORD:
            message = f"this word grows past {_LONGEST_WORD:,} characters"
            raise SchemaProblem("too-large", message, first.at)
        text = self._within.sub(lambda _: new, first.text)
        return [replace(first, text=text)] if text else [], 1


class Library:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, Path] = {}
        self._read: dict[Path, list[Word]] = {}
        self._work = 0

    def words(self, file: SchemaFile) -> list[Word]:
        self._read[file.path] = list(read_words(file))
        return list(self._expanded((file.path,)))

    def _expanded(self, open_files: tuple[Path, ...]) -> Iterator[Word]:
        cursor = Cursor(self._read[open_files[-1]])
        while not cursor.is_done:
            word = cursor.next()
            self._count(1, word)
            if word.upper == "COPY":
                yield from self._copied(cursor, open_files)
            else:
                yield word

    def _count(self, work: int, word: Word) -> None:
        self._work += work
        if self._work > MAX_WORDS:
            message = f"with its copies, the copybook has over {MAX_WORDS:,} words"
            raise SchemaProblem("too-large", message, word.at)

    def _copied(self, cursor: Cursor, open_files: tuple[Path, ...]) -> Iterator[Word]:
        name = cursor.word("the name of a copybook")
        if cursor.take("OF", "IN"):
            cursor.word("the name of a library")
        cursor.take("SUPPRESS")
        replacements = list(_replacements(cursor)) if cursor.take("REPLACING") else []
        cursor.expect(".")
        path = self._find(name)
        if path in open_files:
            raise SchemaProblem("cycle", f"`{path.name}` copies itself", name.at)
        if len(open_files) > MAX_DEPTH:
            raise too_deep("COPY is nested", MAX_DEPTH, name.at)
        if path not in self._read:
            self._read[path] = list(read_words(SchemaFile.read(path, name.at)))
        words, start = list(self._expanded((*open_files, path))), 0
        tests = sum(len(it.old) for it in replacements)
        while start < len(words):
            results = filter(None, (it.at(words, start) for it in replacements))
            new, count = next(results, ([words[start]], 1))
            self._count(len(new) + tests, name)
            yield from new
            start += count

    def _find(self, name: Word) -> Path:
        if not self._files:
            files = sorted(it for it in self._folder.iterdir() if it.is_file())
            self._files = {it.name.lower(): it for it in files}
        stem = name.text.strip("'\"")
        for suffix in _SUFFIXES:
            if path := self._files.get(stem.lower() + suffix):
                return path
        message = f"there is no copybook `{stem}` in the same folder"
        raise SchemaProblem("unreadable", message, name.at, "put it beside this one")


def _replacements(cursor: Cursor) -> Iterator[_Replacement]:
    while cursor.peek() != ".":
        part = cursor.take("LEADING", "TRAILING")
        if not (old := _operand(cursor)):
            raise malformed("REPLACING has nothing to replace", cursor.at)
        cursor.expect("BY")
        yield _Replacement(old, _operand(cursor), part)


def _operand(cursor: Cursor) -> list[Word]:
    if not cursor.take("=="):
        return [cursor.word("a word or `==`")]
    words = []
    while not cursor.take("=="):
        words.append(cursor.next("`==`"))
    return words
