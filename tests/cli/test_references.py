"""The XSDs and the page of codes say what the checker does."""

import ast
import re

import pytest
from lxml import etree

from recordsmith.generator import schemas

from support import EXAMPLES, ROOT

DOCUMENTS = sorted(
    it
    for it in (*EXAMPLES.rglob("*.xml"), *ROOT.glob("generator/formats/*.xml"))
    if it.parent.name not in ("sbe", "xtce")  # schemas to import
)


def schema_for(root):
    name = etree.QName(root)
    suffix = "" if name.namespace else "-no-namespace"
    return etree.XMLSchema(file=str(schemas.FOLDER / f"{name.localname}{suffix}.xsd"))


def test_the_xsds_are_current():
    stored = {path.name: path.read_text("utf-8") for path in schemas.FOLDER.iterdir()}
    assert stored == schemas.schemas(), "run python -m recordsmith.generator.schemas"


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: "/".join(path.parts[-2:]))
def test_the_xsds_accept_our_documents(path):
    root = etree.parse(path).getroot()
    schema_for(root).assertValid(root)


@pytest.mark.parametrize("namespace", ["", schemas.NAMESPACE])
@pytest.mark.parametrize(
    ("content", "valid"),
    [
        (
            '<structure name="a"><field name="b" type="int8">\n</field></structure>',
            True,
        ),
        ('<structure name="a" colour="red"/>', False),
        ('<structure name="a">text</structure>', False),
        ("<structure/>", False),
        ("<record/>", False),
    ],
)
def test_the_xsds_find_mistakes(namespace, content, valid):
    root = etree.fromstring(f'<structures xmlns="{namespace}">{content}</structures>')
    assert schema_for(root).validate(root) == valid


def codes_in_source():
    """Slugs that are the first argument of a report or of a `Problem`."""
    for path in (ROOT / "generator").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(function, [ast.Constant(str(code)), _, *_]):
                    reports = re.search(
                        r"(error|warn(ing)?|Problem)$", ast.unparse(function)
                    )
                    if reports and re.fullmatch("[a-z0-9-]+", code):
                        yield code


def test_every_code_is_documented():
    page = (ROOT / "docs/diagnostics.md").read_text("utf-8").partition("\n## ")[2]
    documented = re.findall(r"^\| `([a-z0-9-]+)` \|", page, re.MULTILINE)
    assert sorted(documented) == sorted(set(codes_in_source()))
