"""Every block of the README and the manual runs and prints what it shows, and every link leads somewhere."""

import difflib
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import recordsmith
from recordsmith.pipeline.config.reading import load_config

from support import EXAMPLES, ROOT
from support.manual import FENCE, PAGES, Reader, blocks

DEFINITION = re.compile(r"<(structures|text|serializer)\b")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A reader's folder, whose modules Python finds, and forgets afterwards."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")
    before = set(sys.modules)
    yield tmp_path
    for name in set(sys.modules) - before:
        if str(tmp_path) in str(getattr(sys.modules[name], "__file__", "")):
            del sys.modules[name]


def check_what_it_saved(block):
    if "not-run" in block.marks:
        return
    if DEFINITION.match(block.text):
        found = recordsmith.validate(block.text.encode())
        assert [str(it) for it in found if it.level == "error"] == []
    if "pipeline.toml" in block.marks.values():
        load_config(Path("pipeline.toml"))


def compare(page, stale):
    shown = right = page.read_text("utf-8")
    for block, text in reversed(stale):
        right = right[: block.span[0]] + text + right[block.span[1] :]
    if os.environ.get("RECORDSMITH_REFRESH") and stale:
        page.write_text(right, "utf-8")
    changes = difflib.unified_diff(shown.splitlines(), right.splitlines(), n=1)
    assert not stale, "\n".join(changes)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_blocks(page, folder, request):
    names, stale = {}, []
    reader = Reader(names)
    for block in blocks(page):
        if block.language == "python" and "to_spark(" in block.text:
            compare(page, stale)  # without Java, the rest is skipped
            names["spark"] = request.getfixturevalue("spark")
        try:
            if (right := reader.follow(block)) != block.text:
                stale.append((block, right))
            check_what_it_saved(block)
        except Exception as error:
            error.add_note(f"in the block at {page.name}:{block.line}")
            raise
    compare(page, stale)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for target in re.findall(r"\]\((?!\w+://)([^)\s]+)\)", text):
        path, _, anchor = target.partition("#")
        yield Path(os.path.normpath(page.parent / path)) if path else page, anchor


def test_the_links():
    broken = [
        f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
        for page in [*PAGES, ROOT / "CHANGELOG.md", *EXAMPLES.glob("*/README.md")]
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) - {path for path, _ in links(readme)} == set()
