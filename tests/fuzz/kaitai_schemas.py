"""Kaitai schemas with parts of others put in: the example, and the samples where they are present."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from support import EXAMPLES, ROOT

ODD = (None, "", 0, -1, 1 << 70, 1.5, True, [], {}, [[]], "_", "_io", "_root", "rest")
SIGNS = (
    "-",
    "/ 0",
    "%",
    "<<",
    "==",
    "?",
    ":",
    ".",
    "[",
    "]",
    "(",
    ")",
    ".to_i",
    "::",
    "'",
    "1e",
)


@cache
def _texts():
    folders = EXAMPLES, ROOT.parent / "shared" / "samples" / "schemas" / "kaitai"
    paths = sorted(it for folder in folders for it in folder.rglob("*.ksy"))
    return [it.read_bytes() for it in paths if it.stat().st_size < 6000]


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def changed(random):
    text = random.choice(_texts())
    schema = yaml.load(text, yaml.CSafeLoader)
    for _ in range(random.randint(1, 3)):
        donor = yaml.load(
            random.choice([text, random.choice(_texts())]), yaml.CSafeLoader
        )
        source, name = random.choice(list(_places(donor)))
        owner, key = random.choice(list(_places(schema)) or [([0], 0)])
        match random.randrange(6):
            case 0:
                del owner[key]
            case 1:
                owner[key] = random.choice(ODD)
            case 2:
                owner[key] = f"{owner[key]} {random.choice(SIGNS)} {source[name]}"
            case 3:
                owner[key] = source[name]
            case _ if isinstance(owner, dict):
                owner[name] = source[name]
    return yaml.dump(schema, Dumper=yaml.CSafeDumper, sort_keys=False).encode()


def imported(text, **options):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "a.ksy")).write_bytes(text)
        try:
            return import_schema(path, ImportOptions(**options)).document.encode()
        except recordsmith.DefinitionError:
            return None
