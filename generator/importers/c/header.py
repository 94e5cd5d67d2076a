"""A header as clang reads it: its errors, its root struct, its places and comments."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_char_p
from functools import cache
from pathlib import Path
from typing import Any

from clang import cindex
from clang.cindex import Cursor, CursorKind, Type, TypeKind

from ...diagnostics import Location, Report, suggest
from ..options import ImportOptions
from ..source import SchemaFile, SchemaProblem, collecting, malformed, unsupported
from . import exhausted
from .includes import BUILT_IN, search_flags

_FLAGS = (
    *("-xc", "-std=gnu17", "-Wunknown-pragmas"),
    *("-fparse-all-comments", "-fretain-comments-from-system-headers"),
)
_PROBE = b"""enum {
    is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
#if __unix__ || _WIN32 || __APPLE__ || _AIX || __MVS__ || __rtems__ || __wasi__
    has_system = 1
#else
    has_system = 0
#endif
};"""
_BARE_TARGET = re.compile(r"[^-]*|.*-(none|unknown|elf|eabi|eabihf)")
# Other compilers obey these. Clang only warns, and would lay the struct out without them.
_LAYOUT_ATTRIBUTE = re.compile("scalar_storage_order|gcc_struct")
_LAYOUT_PRAGMA = re.compile(
    r"pragma\W+(scalar_storage_order|(un)?pack|((no)?member_|struct_)?align|options|enum"
    r"|bit_order|bitfield|reverse_bit|GCC optimize(?=.*(pack-struct|short-enums)))",
    re.IGNORECASE,
)
_PACKING_MACRO = re.compile(r"_\w*(pack(ed)?|PACK(ED)?)_*|(\w+_)?PACK(ED)?(_[A-Z_]*)?")
# Many a true tag has the word in it.
_PACKING_TAG = re.compile(r"(?i:(_+|\w*attr\w*_)packed_*)|PACKED(_STRUCT|_ATTR)?")
_NAMELESS_MEMBER = re.compile(r"(^|[{;])\s*((struct|union)\s+)?\w+\s*;")
_TYPES = (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL, CursorKind.ENUM_DECL)
_TRAILING_COMMENT = re.compile(r"\s*\w+\s*(?:\([^;]*\))?;\s*(/\*.*?\*/|//.*)")
_COMMENT_MARKS = re.compile(r"/\*+[!<]*|\*+/|^\s*(//+[!<]*|\*+(?!/))", re.MULTILINE)


def is_a(it: Cursor | Type, *kinds: Any) -> bool:
    """`.kind` raises for the kinds that the bindings do not know."""
    return any(it._kind_id == kind.value for kind in kinds)


def tag(declaration: Cursor) -> str | None:
    """A struct's own name or else its typedef's. Clang spells out where others are."""
    name: str = declaration.spelling
    return name if name and " " not in name else None


@cache
def _index() -> Any:
    # The bindings raise for a comment or a file name that is not UTF-8.
    text_of = cindex.conf.lib.clang_getCString
    text_of.restype = c_char_p
    text_of.errcheck = lambda text, *_: (text and text.decode(errors="replace")) or ""
    return cindex.Index.create()


def _parse(name: bytes, flags: list[str], content: bytes) -> Any:
    return _index().parse(
        name,
        list(map(os.fsencode, flags)),
        [(name, content), *BUILT_IN],
        cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )


class Header:
    def __init__(self, schema: SchemaFile, options: ImportOptions) -> None:
        self.schema, self.options = schema, options
        flags = [*_FLAGS, *search_flags(options.target)]
        if options.target is not None:
            flags.append(f"--target={options.target}")
        self.is_big_endian = self._is_big_endian(flags)
        flags += [f"-I{folder or '.'}" for folder in options.include]
        flags += [f"-D{macro or ' '}" for macro in options.define]
        if options.enums == "short":
            flags.append("-fshort-enums")
        name = os.fsencode(os.path.join(".", schema.path))  # not an option, like `-x.h`
        self._files = {name.decode(errors="replace"): schema}
        try:
            self._unit = _parse(name, flags, schema.content)
        except cindex.TranslationUnitLoadError:
            raise exhausted(schema) from None

    def _is_big_endian(self, flags: list[str]) -> bool:
        target = self.options.target or ""
        with suppress(cindex.TranslationUnitLoadError, ValueError):
            *_, enum = _parse(b"probe.h", flags, _PROBE).cursor.get_children()
            is_big_endian, has_system = (it.enum_value for it in enum.get_children())
            # Clang takes a system that it does not know, such as `win64`, for none.
            if has_system or _BARE_TARGET.fullmatch(target):
                return bool(is_big_endian)
        message = f"clang knows no target `{target}`"
        help = "such as `x86_64-linux-gnu`, `i686-windows-msvc` or `arm-none-eabi`"
        raise SchemaProblem("unknown-name", message, Location("--target"), help)

    def at(self, it: Any, below: int = 0) -> Location:
        """The line of a cursor or a diagnostic."""
        place = it.location
        if place.file is None:
            return Location("--define") if place.line else self.schema.at()
        name = place.file.name
        if name not in self._files:
            self._files[name] = SchemaFile(Path(name), b"")
            with collecting(Report()):  # ours have no text to quote
                self._files[name] = SchemaFile.read(Path(name))
        return self._files[name].at(place.line + below)

    def comment(self, cursor: Cursor) -> str | None:
        text = cursor.raw_comment
        # Clang looks only on the line of the name, and an attribute may have the next.
        if not text and not re.search("[;,{]", self.at(cursor).text):
            found = _TRAILING_COMMENT.match(self.at(cursor, below=1).text)
            text = found and found[1]
        return _COMMENT_MARKS.sub(" ", text or "").strip() or None

    def check(self, report: Report) -> None:
        """An error anywhere counts, as clang goes on by guessing."""
        for it in self._unit.diagnostics:
            with collecting(report):
                self._heed(it, report)
        for it in self._unit.cursor.get_children():
            if is_a(it, CursorKind.VAR_DECL):
                with collecting(report):
                    self.check_name(it)

    def _heed(self, diagnostic: Any, report: Report) -> None:
        at, said = self.at(diagnostic), diagnostic.spelling
        if diagnostic.severity >= cindex.Diagnostic.Error:
            message = said.partition(" with <angled> include")[0]
            raise malformed(message, at, self._help(message))
        match diagnostic.option:
            case "-Wignored-attributes":
                given = {it.partition("=")[0] for it in self.options.define}
                if "packed" in said and given & set(re.findall(r"\w+", at.text)):
                    construct = "`packed` here, where only Keil and IAR obey it"
                    raise unsupported(construct, at, "put it after the word `struct`")
                report.warning("unused-part", said, at)
            case "-Wmissing-declarations" if _NAMELESS_MEMBER.search(at.text):
                construct = "a member without a name, as with `-fms-extensions`"
                raise unsupported(construct, at, "give it a name")
            case "-Wunknown-attributes" if found := _LAYOUT_ATTRIBUTE.search(said):
                raise unsupported(f"the attribute `{found[0]}`", at)
            case "-Wunknown-pragmas" | "-Wignored-pragmas":
                if found := _LAYOUT_PRAGMA.search(f"{at.text} {said}"):
                    construct = f"this `#pragma {found[1]}`, which clang ignores"
                    raise unsupported(construct, at, said)

    def check_name(self, declared: Cursor) -> None:
        """Without the macro, `__packed` is good C: it names a variable, or is a tag."""
        name = declared.spelling
        if is_a(declared, *_TYPES):
            is_macro = bool(_PACKING_TAG.fullmatch(name))
        else:
            inner = (is_a(it, *_TYPES) for it in declared.get_children())
            is_macro = bool(_PACKING_MACRO.fullmatch(name)) and any(inner)
        if is_macro:
            message = f"`{name}` looks like a macro, but is not defined"
            help = f"add -D '{name}=__attribute__((packed))'"
            raise malformed(message, self.at(declared), help)

    def _help(self, message: str) -> str:
        if "file not found" in message:
            help = "name its folder with -I"
            if self.options.target:
                help += "; system headers must be those of the target's C library"
            return help
        if message.startswith("unknown type name"):
            return "include the header that declares it, or define it with -D"
        return ""

    def root(self) -> tuple[str, Cursor]:
        """The name and the declaration of the struct that the data holds."""
        named = {
            name: it
            for name, it in _named_records(self._unit.cursor)
            if it.is_definition()
        }
        wanted = " ".join((self.options.root or "").split())
        for name in (wanted, f"struct {wanted}", f"union {wanted}"):
            if name in named:
                return wanted.rpartition(" ")[2], named[name]
        own = {
            name.rpartition(" ")[2]: it
            for name, it in named.items()
            if self.at(it).file == str(self.schema.path)
        }
        if wanted:
            message = f"the header defines no struct or union `{wanted}`"
            names = [name.rpartition(" ")[2] for name in named]
            help = suggest(wanted, own) or suggest(wanted, names)
            raise SchemaProblem("unknown-name", message, Location("--root"), help)
        nested = {inner.hash for it in own.values() for inner in _held_records(it)}
        outer = {
            it.hash: (name, it) for name, it in own.items() if it.hash not in nested
        }
        if len(outer) == 1:
            return next(iter(outer.values()))
        message = "say with `--root` which struct the data holds"
        help = ", ".join(f"`{name}`" for name, _ in list(outer.values())[:20])
        help = f"the header has {help}" if help else "this file itself defines none"
        raise SchemaProblem("unknown-name", message, self.schema.at(), help)


def _named_records(parent: Cursor) -> Iterator[tuple[str, Cursor]]:
    for it in parent.get_children():
        if is_a(it, CursorKind.TYPEDEF_DECL):
            type = it.underlying_typedef_type.get_canonical()
            if is_a(type, TypeKind.RECORD):
                yield it.spelling, type.get_declaration()
        elif is_a(it, CursorKind.STRUCT_DECL, CursorKind.UNION_DECL):
            if (name := tag(it)) and it.is_definition():
                yield f"{'union' if is_union(it) else 'struct'} {name}", it
            yield from _named_records(it)


def _held_records(record: Cursor) -> Iterator[Cursor]:
    for member in record.type.get_fields():
        type = member.type.get_canonical()
        while is_a(type, TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
            type = type.get_array_element_type()
        if is_a(type, TypeKind.RECORD):
            yield (inner := type.get_declaration())
            if tag(inner) is None:
                yield from _held_records(inner)


def is_union(declaration: Cursor) -> bool:
    return is_a(declaration, CursorKind.UNION_DECL)
