"""Users' names never meet each other, or ours, in generated code."""

import ast
import builtins
import re
from functools import cache
from random import Random

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main
from recordsmith.generator import compiler
from recordsmith.generator.binary.sample.streams import Sampler

from support import ROOT
from support.agreement import SCALE, comparable
from support.binary import check, computed, field, structure, structures, tagged
from support.randomized import random_actions, random_containers, random_documents
from support.randomized.endings import random_endings
from support.randomized.mixtures import random_mixture
from support.randomized.renaming import Renaming

AWKWARD = [
    *("a", "A", "a_b", "a-b", "a.b", "a b", "a_", "_a", "f_a", "1", "class", "class_"),
    *("None", "len", "list", "str", "count", "Record", "Any", "ARecord", "_number"),
    # Python or `upper` makes some of these alike, and `\w` does not match the last two.
    *("ﬁ", "fi", "ß", "ss", "µ", "μ", "\u0390", "\u03aa\u0301", "नाम", "a·b"),
]
MAKERS = (
    random_mixture,
    lambda seed: (random_endings(seed)[0], None),
    random_containers,
    random_documents,
    lambda seed: (random_actions(seed), None),
)


def documents(seed):
    return MAKERS[seed % len(MAKERS)](seed // len(MAKERS))


def unformatted(document, **options):
    return compiler.generate(document, recordsmith.Options(**options), pretty=False)


@cache
def harvest():
    """The names that a module makes for itself, whole and without their first word."""
    source = unformatted(random_mixture(0)[0], encoder=True).source
    own = ast.parse(source.partition("# What is particular")[2].partition("\n")[2])
    names = {it.id for it in ast.walk(own) if isinstance(it, ast.Name)}
    names |= {it.strip("_").partition("_")[2] for it in names}
    return sorted(it for it in names if it and not re.search(r"\d\d", it))


def command(name, folder, document, data):
    paths = folder / "a.xml", folder / "a.bin"
    for path, content in zip(paths, (document, data)):
        path.write_bytes(content)
    return CliRunner().invoke(main, [name, *map(str, paths)], catch_exceptions=False)


def results(document, mapping, seed, old_names):
    """Of the parser, the encoder and the sampler. `old_names` translates text in records."""

    def plain(value):
        if isinstance(value, tuple | list):
            return list(map(plain, value))
        return comparable(
            old_names.get(value, value) if isinstance(value, str) else value
        )

    module = recordsmith.load(document, encoder=True, all_structures=True)
    options = recordsmith.Options(encoder=True, all_structures=True)
    data = b"".join(
        Sampler(compiler.check(document, options).plan, module, seed).chunks(12)
    )
    found, drops = [data], []
    for it in module, recordsmith.load(document, mapping=mapping):
        for stream in data, data[: len(data) // 2] + data[len(data) // 2 + 1 :]:
            found.append(plain([*it.read(stream, on_drop=drops.append)]))
    return found, [it[:3] for it in drops]


@pytest.mark.parametrize("seed", range(3 * SCALE))
def test_other_names_change_no_value(seed, tmp_path):
    (document, mapping), random = documents(seed), Random(seed)
    pool = [*AWKWARD, *random.sample(harvest(), 30)]
    renaming = Renaming(document, mapping, pool, random)
    shown = {**renaming.names["enum"], **renaming.names["structure"]}
    found = results(renaming.document, renaming.mapping, seed, {})
    assert found == results(document, mapping, seed, shown)
    inspected = command("inspect", tmp_path, renaming.document, found[0][0])
    assert inspected.exit_code == 0, inspected.output


@cache
def defined_in(folder):
    """The names that a module may copy in."""
    texts = (it.read_text("utf-8") for it in (ROOT / folder).rglob("*.py"))
    return set(re.findall(r"(?m)^(?:def |class )?(\w+)(?=[(:]| =)", "\n".join(texts)))


def assert_runtime_is_out_of_reach(document, **options):
    """No name of the runtime has the form of one that is made of a user's, here a `zq`."""
    made = unformatted(document, serializer=True, arrow=True, **options)
    for source, folder in (made.source, "runtime"), (made.arrow_source, "columnar"):
        code = re.sub(r"#.*|'.*?'", "", source.rpartition("# What is particular")[2])
        names = {it for it in re.findall(r"\w+", code) if "zq" in it.lower()}
        shape = re.compile(
            r"(.*?)zq(?:.*zq)?(?:_?size|_?\d)*(.*?)[_\d]*", re.IGNORECASE
        )
        ends = {shape.fullmatch(it).groups() for it in names} - {("", "")}
        forms = re.compile("|".join(map(".+".join, ends)))
        ours = {*defined_in("runtime"), *defined_in(folder), *vars(builtins)}
        assert {*filter(forms.fullmatch, ours)} <= {
            "with_value"
        }  # `with` gives `with_`


@pytest.mark.parametrize("seed", range(3 * SCALE))
def test_no_name_of_the_runtime_can_be_made_of_a_users(seed):
    renaming = Renaming(*documents(seed), [f"zq{n}" for n in range(300)], Random(seed))
    assert_runtime_is_out_of_reach(renaming.document, encoder=True)


def adaptive(names):
    fields = "".join(f'<field name="{it}" type="uint8"/>' for it in names[1:])
    inner = f'<field name="{names[0]}" type="tuple">{fields}</field>'
    return f'<text globalDelimiter=",">{inner}{fields}</text>'.encode()


def test_nor_for_text():
    assert_runtime_is_out_of_reach(adaptive(["zq1", "zq2"]))


def test_text_and_payloads_take_any_names():
    names = [*dict.fromkeys([*AWKWARD, "data", "at", "value", "n", "raw", "with"])]
    module = recordsmith.load(adaptive(names), serializer=True)
    numbers = [*range(2 * len(names) - 2)]
    (record,) = module.read(",".join(map(str, numbers)).encode())
    assert [*record[0], *record[1:]] == numbers
    assert module.deserialize(module.Serializer().serialize(record)) == record


def test_a_variable_with_marks_in_its_name_is_read():
    variable = '<variable name="नाम" type="uint8" value="5"/>'
    document = structures(variable, tagged("a", 1, computed("b", "नाम + tag")))
    check("rows", document, "01", [("a", 1, 6)])


@pytest.mark.parametrize(
    "names", [("\u0390", "\u03aa\u0301"), ("ipv6", "list"), ("wire", "Any")]
)
def test_structures_keep_clear_of_each_other_and_of_the_runtime(names):
    parts = (tagged(it, n, field("a", "ipv6")) for n, it in enumerate(names))
    document, data = structures(*parts), bytes(17) + b"\1" + bytes(16)
    found = check("rows", document, data, [(it, n, "::") for n, it in enumerate(names)])
    assert found["counts"] == dict.fromkeys(names, 1)
    module = recordsmith.load(document, serializer=True)
    for record in module.read(data):
        payload = module.Serializer().serialize(record)
        assert repr(module.deserialize(payload, type(record))) == repr(record)


def test_an_expression_reads_the_structure_that_has_its_very_name():
    def box(name, stream, size):
        body = f'<field name="body" records="{stream}" size="{size}"/>'
        return structure(name, "<action/>", field("n", "uint8"), body)

    document = structures(
        box("a-b", "item", 1),
        box("a_b", "a-b", 2),
        structure("item", field("x", "uint8"), computed("n", "a_b.n")),
    )
    check("rows", document, "01 02 03", [("item", 3, 1)])


def test_an_outer_field_hides_the_name_of_a_nested_structure():
    inner = structure("size", field("data", "blob", 'size="size"'))
    outer = tagged("a", 1, field("size", "uint8"), '<field name="b" structure="size"/>')
    check("rows", structures(inner, outer), "01 01 ff", [("a", 1, 1, (b"\xff",))])


def test_a_field_may_be_named_like_a_part_of_its_class():
    inner = structure("नाम", field("x", "uint8"))
    outer = tagged("a", 1, field("न", "uint8"), '<field name="b" structure="नाम"/>')
    check("rows", structures(inner, outer), "01 02 03", [("a", 1, 2, (3,))])


def test_json_lines_refuse_a_field_that_would_hide_the_structures_name(tmp_path):
    document = structures(tagged("a", 1, field("_structure", "uint8")))
    result = command("parse", tmp_path, document, b"\1\2")
    assert result.exit_code == 2
    assert "`a` has a field `_structure`" in result.output


def test_inspect_takes_a_field_that_is_named_like_its_class(tmp_path):
    inner = structure("b", field("x", "uint8"))
    outer = tagged("a", 1, '<field name="BRecord" structure="b"/>')
    assert (
        command("inspect", tmp_path, structures(inner, outer), b"\1\2").exit_code == 0
    )


def test_a_field_cannot_have_the_dotted_name_of_a_view():
    overlay = '<field name="u"><view name="v" type="int8"/><view name="w" type="uint8"/></field>'
    document = structures(tagged("a", 1, field("u.v", "uint8"), overlay))
    (problem,) = recordsmith.validate(document)
    assert "`u.v` names two things" in str(problem)


def test_the_encoder_tells_a_dotted_name_from_a_nested_one():
    inner = structure("p", field("k", "uint8"), field("x", "blob", 'size="a_b"'))
    listed = '<field name="a" structure="p" count="2"/>'
    document = structures(inner, structure("r", field("a.b", "uint8"), listed))
    module = recordsmith.load(document, encoder=True)
    assert module.encode_all(module.read(b"\1abcd")) == b"\1abcd"
