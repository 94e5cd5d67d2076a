"""Kaitai's own test cases and formats: each gives the expected values, or is refused by line."""

import re
from ast import literal_eval

import yaml

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from support import sample


def _definition(path, **options):
    """None if it is refused."""
    try:
        return import_schema(path, ImportOptions(**options)).document.encode()
    except recordsmith.DefinitionError as error:
        errors = [it for it in error.diagnostics if it.level == "error"]
        assert all(it.location.line and it.code != "bad-schema" for it in errors), error
        return None


def _actual(value, path):
    for name, index, cast in re.findall(r"(\w+)(?![\w<])|\[(\d+)\]|as<(.*?)>", path):
        if cast:
            value = getattr(value, cast.rpartition("::")[2], value)
        elif index:
            value = value[int(index)]
        elif name in ("size", "length") and not hasattr(value, name):
            value = len(value)
        else:
            value = getattr(value, name)
    is_no_case = isinstance(value, tuple) and set(value) == {None}
    return None if is_no_case else value


def _literal(text):
    if re.fullmatch(r"[-+*, ()\[\]0-9a-fx]+", text):
        return eval(text)  # sums, and nothing else
    return literal_eval(text)


def _expected(value, actual):
    if isinstance(value, str):
        text = re.sub(r"\.as<.*>$", "", value)
        if "::" in text:
            return text.rpartition("::")[2]
        words = {"null": None, "true": True, "false": False}
        value = words[text] if text in words else _literal(text)
    if isinstance(actual, bytes):
        return bytes(value)
    return str(value) if isinstance(actual, str) else value  # an unknown member


def _passes(path):
    case = yaml.safe_load(path.read_text())
    document = _definition(path.with_suffix(".ksy"), whole=True)
    if document is None:
        return False
    drops = []
    data = path.parent / "data" / case["data"]
    records = list(recordsmith.load(document).read(data, on_drop=drops.append))
    if "exception: EndOfStreamError" in path.read_text():
        assert (records, drops[0].reason) == ([], "truncated")
        return True
    (record,) = records
    for it in case["asserts"]:
        if it["actual"].endswith(("._parent", "._root")):  # no values, but links
            continue
        actual = _actual(record, it["actual"])
        assert actual == _expected(it["expected"], actual), (path.name, it)
    return True


def test_half_of_the_cases_pass_and_none_is_wrong():
    cases = sorted(sample("schemas/kaitai/tests").glob("*.kst"))
    assert len(cases) == 129
    assert sum(map(_passes, cases)) >= 65


def test_formats_import():
    formats = sorted(sample("schemas/kaitai/formats").rglob("*.ksy"))
    assert len(formats) == 53
    assert sum(_definition(it) is not None for it in formats) >= 20
