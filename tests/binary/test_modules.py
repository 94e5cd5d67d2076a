"""Generated files as users meet them: alone, in a package, under linters and with hostile text."""

import bz2
import gzip
import importlib
import io
import lzma
import shutil
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

import recordsmith

from support import EXAMPLES, meters
from support.binary import field, mapping, structures, tagged
from support.randomized import random_documents

GOOD = meters.OPENER + meters.M7 + meters.M812
RECORDS = [("M7", 300), ("M812", 5)]
PYTHONS = [
    Path(sys.executable),
    *sorted(Path.home().glob(".pyenv/versions/3.1[0-9].*/bin/python")),
]


@pytest.fixture(params=("rows", "arrow"))
def read(request):
    """Yields tuples from either back end. `read.error` is its DataError."""
    companion = recordsmith.load_arrow(meters.DOCUMENT, mapping=meters.MAPPING)

    def read(source, **options):
        if request.param == "rows":
            yield from companion.rows.read(source, **options)
        else:
            for _, batch in companion.batches(source, **options):
                yield from zip(*batch.to_pydict().values())

    read.error = companion.rows.DataError
    return read


def test_bytes_files_and_empty_input(read, tmp_path):
    (tmp_path / "a.bin").write_bytes(GOOD)
    for source in (
        GOOD,
        bytearray(GOOD),
        io.BytesIO(GOOD),
        tmp_path / "a.bin",
        str(tmp_path / "a.bin"),
    ):
        assert list(read(source)) == RECORDS
    assert list(read(b"")) == []


def test_every_good_record_comes_before_the_error(read):
    records = []
    with pytest.raises(read.error) as caught:
        records.extend(read(meters.RUN))
    assert records == RECORDS
    assert isinstance(caught.value, ValueError)
    assert [(drop.offset, drop.length) for drop in caught.value.drops] == [
        (13, 2),
        (24, 2),
    ]
    assert list(read(meters.RUN, on_drop=lambda drop: None)) == RECORDS


@pytest.mark.parametrize("suffix, codec", [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_input_whole_and_cut(read, tmp_path, suffix, codec):
    path, packed = tmp_path / f"a.bin.{suffix}", codec.compress(GOOD)
    path.write_bytes(packed * 2)
    assert list(read(path)) == RECORDS * 2
    path.write_bytes(packed + packed[:-3])
    records = []
    with pytest.raises(read.error):
        records.extend(read(path, on_drop=lambda drop: None))
    assert records[:2] == RECORDS


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """A folder with a module for each example and for large random definitions."""
    folder = tmp_path_factory.mktemp("generated")
    cdr = EXAMPLES / "cdr"
    documents = {"cdr": (cdr / "structure.xml", cdr / "mapping.xml")}
    documents |= {f"random{seed}": random_documents(seed, rich=True) for seed in (2, 5)}
    for name, (document, rules) in documents.items():
        result = recordsmith.generate(document, mapping=rules, name=name, arrow=True)
        (folder / f"{name}.py").write_text(result.source, "utf-8")
        (folder / f"{name}_arrow.py").write_text(result.arrow_source, "utf-8")
    sized = field("n", "uint16"), field("text", "rstring", 'sizeField="n"')
    many = structures(*(tagged(f"s{n}", n, *sized) for n in range(20)))
    (folder / "many.py").write_text(recordsmith.generate(many).source, "utf-8")
    return folder


@pytest.mark.parametrize("python", PYTHONS, ids=lambda path: path.parent.parent.name)
def test_a_module_needs_nothing_but_python(generated, python):
    script = (
        "import sys; sys.path.append('.'); import cdr, random2, random5;"
        "[list(m.read(bytes(range(256)), on_drop=id)) for m in (random2, random5)];"
        "print([record.id for record in cdr.read(sys.stdin.buffer)])"
    )
    data = (EXAMPLES / "cdr" / "calls.bin").read_bytes()
    command = [python, "-I", "-S", "-W", "error", "-c", script]
    result = subprocess.run(command, input=data, cwd=generated, capture_output=True)
    assert (result.stderr, result.stdout) == (b"", b"%r\n" % list(range(1001, 1008)))


@pytest.mark.parametrize(
    "command",
    [
        "ruff check --isolated --target-version py310 --select E4,E7,E9,F,B,UP --ignore B905 .",
        "mypy --strict --python-version 3.10 cdr.py random2.py random5.py many.py",
    ],
    ids=("ruff", "mypy"),
)
def test_modules_pass_the_checkers(generated, command):
    result = subprocess.run(
        [sys.executable, "-m", *command.split()],
        cwd=generated,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_same_documents_give_the_same_text(generated, tmp_path):
    for name in ("structure.xml", "mapping.xml"):
        shutil.copy(EXAMPLES / "cdr" / name, tmp_path)
    again = recordsmith.generate(
        tmp_path / "structure.xml",
        mapping=tmp_path / "mapping.xml",
        name="cdr",
        arrow=True,
    )
    assert again.source == (generated / "cdr.py").read_text("utf-8")
    assert again.arrow_source == (generated / "cdr_arrow.py").read_text("utf-8")


def test_a_companion_in_a_package_feeds_polars_and_duckdb(generated, monkeypatch):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    (generated / "billing").mkdir()
    (generated / "billing" / "__init__.py").touch()
    for name in ("cdr.py", "cdr_arrow.py"):
        shutil.copy(generated / name, generated / "billing")
    monkeypatch.syspath_prepend(generated)
    companion, path = (
        importlib.import_module("billing.cdr_arrow"),
        EXAMPLES / "cdr" / "calls.bin",
    )
    assert companion.rows.__name__ == "billing.cdr"
    assert polars.from_arrow(companion.read(path))["duration"].sum() == 980
    totals = duckdb.from_arrow(companion.read(path)).aggregate("count(*), max(callee)")
    assert totals.fetchall() == [(7, "611")]


def test_a_companion_refuses_a_foreign_row_module(generated, tmp_path, monkeypatch):
    (tmp_path / "mixed_up").mkdir()
    shutil.copy(generated / "cdr_arrow.py", tmp_path / "mixed_up")
    shutil.copy(generated / "random2.py", tmp_path / "mixed_up" / "cdr.py")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"cdr\.py"):
        importlib.import_module("mixed_up.cdr_arrow")


HOSTILE = [
    '"""; raise SystemExit #',
    "'); raise SystemExit('",
    "a\nraise SystemExit\r#",
    "{{ 7 * 7 }}{% raw %}{0}%s",
    "back\\",
    "\\N{x}\\x",
    "\u202e\u2028ﬁ²",
    "from recordsmith.runtime.x import y",
]


def hostile_document():
    parts = []
    for number, text in enumerate(HOSTILE):
        name, size = quoteattr(text), len(text.encode())
        parts.append(
            f'<variable name={name} type="rstring" value={name}/>'
            f'<group name={name}><condition><cmp op="equal"><variable name={name}/><variable name={name}/></cmp></condition></group>'
            f"<structure name={name} group={name} description={name}>"
            f'<condition><cmp op="equal"><field name={name}/><variable name={name}/></cmp></condition>'
            f"<action><set value={name} as={name}/><submit/></action>"
            f'<field name={name} type="rstring" size="{size}" description={name}/>'
            f'<field name="e" type="uint8"><enum value="{number}" name={name}/></field>'
            f'<field name="t" type="rstring" size="1" trim={quoteattr(ascii(text))} null={quoteattr(text[0])}/>'
            "</structure>"
        )
    return structures(*parts, attributes=f"description={quoteattr(' '.join(HOSTILE))}")


@pytest.mark.parametrize("way", ("loaded", "formatted"))
def test_hostile_text_stays_text(way, tmp_path):
    source = hostile_document()
    if way == "formatted":
        text = recordsmith.generate(source).source
        assert "\u202e" not in text
        source = tmp_path / "hostile.py"
        source.write_text(text, "utf-8")
    module = recordsmith.load(source)
    data = b"".join(text.encode() + bytes([n, 0]) for n, text in enumerate(HOSTILE))
    found = [(module.TABLES[type(record)][0], *record) for record in module.read(data)]
    assert found == [(text, text, text, "") for text in HOSTILE]


def test_hostile_text_stays_text_in_arrow():
    data = b"".join(text.encode() + bytes([n, 0]) for n, text in enumerate(HOSTILE))
    tables = recordsmith.load_arrow(hostile_document()).tables(data)
    found = {name: table.to_pylist() for name, table in tables.items()}
    assert found == {text: [{text: text, "e": text, "t": ""}] for text in HOSTILE}


def test_hostile_mappings_stay_text():
    rules = mapping(
        '<attribute name="tag"/>',
        *(
            f"<attribute name={quoteattr(t)}><from constant={quoteattr(t)}/></attribute>"
            for t in HOSTILE
        ),
    )
    module = recordsmith.load(structures(tagged("a", 1)), mapping=rules)
    assert list(module.read(b"\1")) == [(1, *HOSTILE)]


def test_names_that_python_cannot_use_get_documented_ones():
    names = {
        "a-b": "a_b",
        "a b": "a_b_2",
        "1st": "f_1st",
        "_x": "f_x",
        "class": "class_",
    }
    module = recordsmith.load(
        structures(tagged("add_order", 1, *(field(n, "uint8") for n in names)))
    )
    assert module.AddOrderRecord._fields == ("tag", *names.values())


def test_names_do_not_clash_with_the_generated_code():
    names = [
        "self",
        "data",
        "pos",
        "end",
        "int",
        "str",
        "bytes",
        "len",
        "tuple",
        "count",
        "index",
        "list",
        "datetime",
        "Decimal",
        "Parser",
        "any",
        "Any",
    ]
    fields = [field(name, "uint8") for name in names]
    fields += [
        field("text", "rstring", 'sizeField="pos"'),
        field("day", "uint8", 'unit="d"'),
    ]
    variables = [f'<variable name="{name}" type="uint8" value="0"/>' for name in names]
    stores = "".join(f'<store field="{name}" as="{name}"/>' for name in names)
    kinds = [
        tagged(name, n, f"<action>{stores}<submit/></action>", *fields)
        for n, name in enumerate(("any", "Any", "_", "record"))
    ]
    module = recordsmith.load(structures(*variables, *kinds))
    data = b"".join(bytes([n, *range(len(names))]) + b"hi\0" for n in range(4))
    records = list(module.read(data))
    assert [record[:-1] for record in records] == [
        (n, *range(len(names)), "hi") for n in range(4)
    ]
    assert len({type(record) for record in records}) == 4
