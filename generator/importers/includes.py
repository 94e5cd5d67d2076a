"""Put the files that an XML schema includes in their places."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from ..document import MAX_BYTES, Element
from .elements import required
from .source import SchemaFile, SchemaProblem, malformed, too_deep, unsupported

MAX_INCLUDES = 64
_MAX_DEPTH = 64


def expanded(schema: SchemaFile) -> Element:
    """Without namespaces: each version of a standard has its own, and many documents none."""
    sizes: list[int] = []

    def expand(it: Element, files: tuple[Path, ...], depth: int) -> Element:
        if depth > _MAX_DEPTH:
            raise too_deep("elements and includes are nested", _MAX_DEPTH, it.location)
        if (tag := it.tag.rpartition("}")[2]) != "include":
            children = [expand(inner, files, depth + 1) for inner in it.children]
            return replace(it, tag=tag, children=tuple(children))
        included = SchemaFile.read(_path(it, files), it.location)
        sizes.append(len(included.content))
        if len(sizes) > MAX_INCLUDES or sum(sizes) > MAX_BYTES:
            limits = f"{MAX_INCLUDES} files or {MAX_BYTES >> 20} MiB"
            message = f"the schema includes more than {limits}"
            raise SchemaProblem("too-large", message, it.location)
        return expand(included.xml, (*files, included.path), depth + 1)

    return expand(schema.xml, (schema.path,), 1)


def _path(include: Element, files: tuple[Path, ...]) -> Path:
    href, at = required(include, "href"), include.location
    if re.match(r"[A-Za-z][\w+.-]+:|[/\\]{2}", unquote(href)):
        help = "save the file beside the schema, and name it by its path"
        raise unsupported(f"the include of the URL `{href}`", at, help)
    if include.get("xpointer") or include.get("parse", "xml") != "xml":
        raise unsupported("an include of text or of a part of a file", at)
    path = files[-1].parent / unquote(href)
    if not os.path.isfile(path):
        raise SchemaProblem("unreadable", f"there is no file `{path}`", at)
    if any(map(path.samefile, files)):
        raise malformed(f"`{href}` includes itself", at)
    return path
