"""The types, attributes and enums of a `.ksy` file and its imports, and how names find them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os.path import isfile
from pathlib import Path

from ...diagnostics import Location, suggest
from ...frozen import frozen
from ...names import identifiers
from ..source import SchemaFile, SchemaProblem, malformed, unsupported
from .tree import Tree, integer, read_tree

MAX_FILES = 256
_NAME = re.compile("[a-z][a-z0-9_]*")
_DOCS = ("doc", "doc-ref")
_ON_TYPES = (
    "meta",
    "params",
    "seq",
    "instances",
    "types",
    "enums",
    "to-string",
    *_DOCS,
)
_ON_META = (
    *("id", "title", "imports", "endian", "bit-endian", "encoding", "application"),
    *("file-extension", "xref", "tags", "license"),
    *("ks-version", "ks-debug", "ks-opaque-types"),
)
_ON_ATTRIBUTES = (
    *("type", "size", "size-eos", "contents", "enum", "encoding", "if", "valid"),
    *("repeat", "repeat-expr", "repeat-until", "process", "parent", "pad-right"),
    *("terminator", "include", "consume", "eos-error", *_DOCS),
)


@frozen
class Attribute:
    """An entry of `seq`, `params` or `instances`."""

    name: str
    at: Location
    keys: dict[str, Tree]

    @cached_property
    def length(self) -> int:
        """Of its expressions, in characters."""
        trees = [it for key, it in self.keys.items() if key not in _DOCS]
        return sum(len(it.content) for it in trees)

    def text(self, key: str) -> str:
        return self.keys[key].text if key in self.keys else ""

    def flag(self, key: str, default: bool = False) -> bool:
        return self.keys[key].truth if key in self.keys else default


@dataclass(frozen=True, eq=False)
class Enum:
    name: str
    members: dict[str, int]


@dataclass(eq=False)
class Type:
    name: str
    at: Location
    around: Type | None  # in the text of the schema
    files: dict[str, Type]  # the top-level types of all files
    doc: str = ""
    meta: dict[str, Tree] = field(default_factory=dict)  # with what it inherits
    params: list[Attribute] = field(default_factory=list)
    seq: list[Attribute] = field(default_factory=list)
    instances: dict[str, Attribute] = field(default_factory=dict)
    types: dict[str, Type] = field(default_factory=dict)
    enums: dict[str, Enum] = field(default_factory=dict)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each attribute's name in our expressions."""
        names = [it.name for it in (*self.params, *self.seq, *self.instances.values())]
        return dict(zip(names, identifiers(names)))

    @cached_property
    def outwards(self) -> list[Type]:
        return [self, *(self.around.outwards if self.around else ())]

    def with_inner(self) -> Iterator[Type]:
        yield self
        for it in self.types.values():
            yield from it.with_inner()

    def find_type(self, path: str, at: Location) -> Type:
        first, *others = path.split("::")
        scopes = [each for it in self.outwards for each in (it.types, {it.name: it})]
        known = (*scopes, self.files)
        found = next((it[first] for it in known if first in it), None)
        for name in others:
            found = found and found.types.get(name)
        if not found and "ks-opaque-types" in self.meta:
            raise unsupported(f"the opaque type `{path}`", at)
        if not found:
            help = suggest(path, (name for it in known for name in it))
            raise malformed(f"there is no type `{path}`", at, help)
        return found

    def find_enum(self, path: str, at: Location) -> Enum:
        owner, _, name = path.rpartition("::")
        owners = [self.find_type(owner, at)] if owner else self.outwards
        for it in owners:
            if name in it.enums:
                return it.enums[name]
        help = suggest(name, (name for it in owners for name in it.enums))
        raise malformed(f"there is no enum `{path}`", at, help)


def read_schema(file: SchemaFile) -> Type:
    files: dict[str, Type] = {}
    waiting, seen = [file], {file.path.resolve()}
    for it in waiting:
        tree = read_tree(it)
        meta = tree.entries["meta"].entries if "meta" in tree.entries else {}
        if "id" not in meta:
            raise malformed("a schema needs `meta` with an `id`", tree.at)
        name = _name(meta["id"].text, meta["id"].at)
        if name in files:
            raise malformed(f"two files have the id `{name}`", meta["id"].at)
        files[name] = _type(name, tree, None, files)
        for entry in meta["imports"].items if "imports" in meta else ():
            path = _imported(it.path, entry)
            if path.resolve() not in seen:
                seen.add(path.resolve())
                waiting.append(SchemaFile.read(path, entry.at))
            if len(seen) > MAX_FILES:
                message = f"the schema has more than {MAX_FILES} files"
                raise SchemaProblem("too-large", message, entry.at)
    return next(iter(files.values()))


def _imported(importer: Path, entry: Tree) -> Path:
    """`/common/x` starts at the nearest folder above that has it, as in Kaitai's gallery."""
    name = f"{entry.text.lstrip('/')}.ksy"
    is_absolute = entry.text.startswith("/")
    for folder in importer.resolve().parents if is_absolute else [importer.parent]:
        if isfile(folder / name):
            return folder / name
    help = "put it beside the schema" + (
        ", or in a folder above" if is_absolute else ""
    )
    raise SchemaProblem(
        "unreadable", f"cannot find the import `{name}`", entry.at, help
    )


def _name(text: str, at: Location) -> str:
    if not _NAME.fullmatch(text):
        help = "a name has small letters, digits and `_`, and starts with a letter"
        raise malformed(f"`{text}` is no name", at, help)
    return text


def _type(name: str, tree: Tree, around: Type | None, files: dict[str, Type]) -> Type:
    keys = dict.fromkeys(_ON_TYPES, Tree("", tree.at)) | tree.only(_ON_TYPES)
    meta = keys["meta"].only(_ON_META)
    it = Type(name, tree.at, around, files, keys["doc"].text)
    it.meta = (around.meta if around else {}) | meta
    it.params = _listed(keys["params"], ("type", "enum", *_DOCS))
    it.seq = _listed(keys["seq"], _ON_ATTRIBUTES)
    for key, each in keys["instances"].entries.items():
        own = each.only(("value", "pos", "io", *_ON_ATTRIBUTES))
        it.instances[key] = Attribute(_name(key, each.at), each.at, own)
    names = set()
    for attribute in (*it.params, *it.seq, *it.instances.values()):
        if attribute.name in names:
            raise malformed(f"`{name}` has `{attribute.name}` twice", attribute.at)
        names.add(attribute.name)
    for key, each in keys["enums"].entries.items():
        it.enums[key] = _enum(_name(key, each.at), each)
    for key, each in keys["types"].entries.items():
        it.types[key] = _type(_name(key, each.at), each, it, files)
    return it


def _listed(tree: Tree, known: tuple[str, ...]) -> list[Attribute]:
    found = []
    for number, it in enumerate(tree.items):
        keys = it.only(("id", *known))
        name = _name(keys["id"].text, it.at) if "id" in keys else f"_unnamed{number}"
        found.append(Attribute(name, it.at, keys))
    return found


def _enum(name: str, tree: Tree) -> Enum:
    members = {}
    for key, it in tree.entries.items():
        label = it.entries.get("id", it) if isinstance(it.content, dict) else it
        if (value := integer(key)) is None:
            raise malformed(f"`{key}` is no integer", it.at)
        if label.text in members:
            raise malformed(f"`{name}` has `{label.text}` twice", it.at)
        members[_name(label.text, it.at)] = value
    return Enum(name, members)
