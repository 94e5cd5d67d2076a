"""The page of `inspect --html`, in a real browser where there is one."""

import gzip
import json
import re
import shlex
import shutil

import pytest

from support import EXAMPLES, ROOT, sample
from support.binary import field, structure, structures, tagged
from support.browser import started

MARKUP = b'</script><img src=x onerror="document.title=1"><!--'
NOTES = structures(
    tagged(
        "call",
        1,
        field("who", "rstring[4]"),
        field("seconds", "uint16", 'endian="big"'),
    ),
    tagged("&lt;b>note", 2, field("&lt;i>text", f"rstring[{len(MARKUP)}]")),
    '<sync confirm="0"><structure name="call"/></sync>',
)
CALL = b"\1ann\0\0\x2a"


CHOSEN = "tr.chosen .name"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with started(program, tmp_path_factory.mktemp("profile")) as it:
        yield it


@pytest.fixture
def show(cli, browser):
    """Opens the page for these arguments, in a small window."""

    def run(*arguments, status=0):
        cli("inspect", *arguments, "--html", "page.html", status=status)
        browser.open("page.html", 960, 600)
        return browser

    yield run
    assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded")
    assert len(browser.seen("Network.requestWillBeSent")) == 1


@pytest.fixture
def page(show):
    data = CALL + b"\2" + MARKUP + b"\xee\xee" + CALL
    return show(("s.xml", NOTES), ("<u>d.bin", data))


def byte(offset):
    return f'.bytes [data-offset="{offset}"]'


def title(page):
    return page.evaluate("document.querySelector('h2').textContent").replace(",", "")


def from_manual(name, number=0):
    text = (ROOT / "docs" / name).read_text("utf-8")
    return "s.xml", re.findall("```xml[^\n]*\n(<structures.*?)```", text, re.DOTALL)[
        number
    ].encode()


def test_a_click_chooses_and_the_pointer_only_lights(page):
    for _ in range(2):
        page.click(byte(6))
        assert page.texts("tr.lit td")[:3] == ["5", "seconds", "42"]
    assert page.texts(".bytes .lit") == ["00", "2a"]
    assert "".join(page.texts(".bytes .chosen")) == CALL.hex()
    page.point_at(byte(20))
    assert title(page).startswith("call")
    assert page.texts("#status")[0].startswith("Offset 20 (0x14): <b>note, <i>text =")
    page.point_at("#details tr:nth-child(3)")
    assert page.texts(".bytes .lit") == ["61", "6e", "6e", "00"]
    page.click("#details tr:nth-child(2)")
    assert page.texts(".bytes .caret") == ["01"]


def test_keys_work_from_the_start_and_reach_every_byte_and_field(page):
    assert (
        page.evaluate("getComputedStyle(document.activeElement).outlineStyle")
        == "solid"
    )
    page.press("Home", "ArrowDown", "ArrowDown")
    assert page.texts(CHOSEN) == ["who"]
    page.press(*["ArrowRight"] * 5)
    assert (page.texts(CHOSEN), page.texts(".bytes .caret")) == (["seconds"], ["2a"])
    page.press("ArrowDown", "ArrowDown")
    assert page.texts(CHOSEN) == ["<i>text"]
    page.press("PageDown")
    assert title(page).startswith("Drop")
    page.press("g", "0", "x", "2", "Enter", "ArrowLeft", "ArrowLeft", "ArrowLeft")
    assert (page.texts(CHOSEN), page.texts(".bytes .caret")) == (["tag"], ["01"])


def test_it_opens_at_the_first_drop_and_the_map_leads_back_to_it(page):
    assert title(page).startswith("Drop: no-match")
    assert "`tag` is 238 (0xee), not 1" in page.texts("#details td")
    assert [" ".join(it.split()) for it in page.texts("#legend small")] == [
        f"1 record, {1 + len(MARKUP)} bytes",
        "2 records, 14 bytes",
        "1 drop, 2 bytes",
    ]
    page.click("#map", 0.01)
    assert title(page).startswith("call")
    page.click("#map", (9 + len(MARKUP)) / (17 + len(MARKUP)))
    assert title(page).startswith("Drop")


def test_data_and_names_stay_text(page):
    page.click(byte(9))
    assert page.texts("tr.lit td")[1:3] == ["<i>text", f'"{MARKUP.decode()}"']
    assert page.texts("img, u, #details b, td i") == []
    assert page.evaluate("document.title").startswith("<u>d.bin")


def test_a_reason_keeps_its_spaces_and_backticks(show):
    document = structures(
        structure(
            "a", field("tag", "rstring", 'size="7"'), attributes="when=\"tag == 'A B'\""
        )
    )
    page = show(("s.xml", document), ("d.bin", b"A  `B` "))
    assert page.texts(".why") == ['`tag` is "A  `B` ", not "A B"']


def leaves(value, name=""):
    """The names and spellings of what `parse` gives."""
    if isinstance(value, dict):
        for key, it in value.items():
            yield from leaves(it, f"{name}.{key}".lstrip("."))
    elif value is not None and name != "_structure":
        yield name, value


def agrees(shown, value):
    if isinstance(value, str):  # also times, decimals and bytes
        value = value.replace("\x80", "\\x80")
        return shown in (f'"{value}"', value, f"0x{value}")
    return json.loads(shown) == value


# Steps through the records by key, unfolds their values, and reads what is rendered.
READ_RECORDS = """Array.from({length: 40}, (_, n) => {
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key: n ? "PageDown" : "Home", bubbles: true}));
    for (const it of document.querySelectorAll(".fold")) it.click();
    const rows = [...document.querySelectorAll(".field:not(.heads)")];
    const pairs = rows.map((row) => [".name", ".value"].map((it) => row.querySelector(it).innerText));
    const panel = document.getElementById("details");
    return [document.querySelector("h2").childNodes[1].data, Object.fromEntries(pairs), panel.scrollWidth <= panel.clientWidth];
})"""
TEXTS = structures(structure("a", field("text", "rstring", 'size="300"')))
LINE = b'10.0.0.1 - `ann` [10/Oct/2000:13:55:36 -0700] "GET /<b>  HTTP/1.0" 200 2326\n'
INPUTS = {
    "itch": lambda: (
        EXAMPLES / "itch50/structure.xml",
        sample("binary/itch50/framed.itch"),
    ),
    "bits": lambda: (
        EXAMPLES / "jpss/structure.xml",
        sample("binary/ccsds/jpss1_geolocation.bin"),
    ),
    "lists": lambda: (EXAMPLES / "segy/structure.xml", sample("binary/segy/small.sgy")),
    "capture": lambda: (
        EXAMPLES / "iex/structure.xml",
        sample("binary/iex/deep.pcap"),
        "--carrier",
        "pcap",
    ),
    "switch": lambda: (
        from_manual("unions.md"),
        ("d", bytes.fromhex("010203f5 03040007fffe 09012a")),
    ),
    "overlay": lambda: (
        from_manual("unions.md", 1),
        ("d", bytes.fromhex("0012345d f1f2f3f1")),
    ),
    "spaces": lambda: (("s.xml", TEXTS), ("d", b"`a`  b``" + MARKUP.ljust(292))),
    "log": lambda: ("clf", ("a.log", LINE)),
}


@pytest.mark.parametrize("name", INPUTS)
def test_the_rendered_text_is_the_output_of_parse(cli, show, name):
    arguments = INPUTS[name]()
    rows = list(map(json.loads, cli("parse", *arguments).splitlines()[:20]))
    emitted = {row.get("_structure", "Record") for row in rows}
    records = show(*arguments, "-n", 40).evaluate(READ_RECORDS)
    assert all(fits for _, _, fits in records)
    records = [it for it in records if it[0] in emitted]
    assert len(records) >= len(rows) > 0
    for row, (kind, shown, _) in zip(rows, records):
        assert kind == row.get("_structure", "Record")
        for key, value in leaves(row):
            assert agrees(shown[key], value), (key, shown[key], value)


def test_a_long_record_in_a_small_window(show):
    fields = [field(f"a_rather_long_name_of_field_{n}", "uint64") for n in range(60)]
    bits = field("high", "uint8", 'bits="3"'), field("low", "uint16", 'bits="13"')
    text = field("text", "rstring", 'size="300"')
    document = structures(structure("a", *bits, *fields, text))
    record = b"\xa1\x02" + b"\xff" * 480 + b"x" * 300
    page = show(("s.xml", document), ("d.bin", record * 200))
    page.press("ArrowDown", "ArrowDown")
    assert page.texts("tr.chosen :is(.place, .value, .type)") == [
        "0:3",
        "258",
        "uint16, 13 bits",
    ]
    assert page.texts("tr.chosen .bits") == ["...00001 00000010"]
    page.press("End", "ArrowUp", "ArrowUp")
    assert page.in_sight("tr.chosen") and page.in_sight(".bytes .caret")
    assert (
        page.evaluate(
            "document.querySelector('tr.chosen .value').getClientRects().length"
        )
        == 1
    )
    assert page.evaluate("document.querySelectorAll('*').length") < 1500
    page.press("ArrowDown")
    assert page.texts("tr.chosen .value")[0].endswith("x…")
    page.press("Enter")
    assert page.texts("tr.chosen .value") == [f'"{"x" * 300}"']
    top = "document.getElementById('hex').scrollTop = 0"
    page.evaluate(
        f"{top}; new Promise(it => requestAnimationFrame(() => setTimeout(it)))"
    )
    assert page.in_sight(byte(0))


def test_drops_are_counted_from_where_the_user_is(show):
    page = show(("s.xml", NOTES), ("d.bin", (CALL + b"\xee") * 4))
    assert page.in_sight("#next") and page.in_sight("#previous")
    assert page.texts("#count") == ["Drop 1 of 4"]
    page.click(byte(17))
    page.click("#next")
    assert (page.texts("#count"), title(page)[-9:]) == (["Drop 3 of 4"], "offset 23")
    page.click("#previous")
    assert page.texts("#count") == ["Drop 2 of 4"]
    page.press("n", "n", "n")
    assert page.texts("#count, #status") == ["Drop 4 of 4", "No drop comes after this"]


def test_the_map_of_a_large_file_leads_to_its_drops(cli, show):
    data = CALL * 30_000 + b"\xee" + CALL * 30_000 + (b"\xee" + CALL) * 1100
    page = show(("s.xml", NOTES), ("my d.bin", data), "-n", 5, "--all-structures")
    page.click("#map", 210_500 / len(data))
    assert title(page) == "Drop: no-match1 byte at offset 210000"
    assert page.texts(".bytes .chosen, #count") == ["Drop 1 of 1,101", "ee"]
    page.click("#map", 0.25)
    page.point_at("#legend")
    assert re.search(r"--offset 10\d{4}$", page.texts(".command")[0])
    # The page has the bytes of the first drops, lists more, and says how to see the rest.
    clicks = "for (let n = 0; n < 500; n++) document.getElementById('next').click()"
    page.evaluate(clicks)
    assert page.texts(".command")[0].endswith(f"{420_001 + 498 * 8} --first-drop")
    page.evaluate(clicks)
    page.press("n")
    assert "lists 1,000 of 1,101 drops" in page.texts("#details")[0]
    command = shlex.split(page.texts(".command")[0])
    assert command[:2] == ["recordsmith", "inspect"] and "--all-structures" in command
    cli(*command[1:])
    page.open("page.html")
    assert title(page).endswith(f"offset {420_001 + 999 * 8}")
    assert page.texts("#count") == ["Drop 1,001 of 1,101"]


def test_a_bad_line_is_marked_at_its_column(show):
    page = show("clf", ("a.log", LINE + LINE.replace(b" 200 ", b" x00 ")))
    assert page.texts("pre") == [LINE.decode().strip().replace(" 200 ", " x00 ")]
    assert page.texts("mark") == ["x"]
    assert page.texts("#details :is(b, img)") == []


def test_a_cut_archive_says_so_and_a_drop_of_no_bytes_has_a_mark(show):
    data = (EXAMPLES / "tutorial/readings.bin").read_bytes()[:57]
    cut = "d.gz", gzip.compress(data)[:-8]
    page = show(EXAMPLES / "tutorial/structure.xml", cut, status=1)
    assert "cannot be read past offset 57" in page.texts("#problem")[0]
    page.press("Home")
    page.click(".empty")
    assert title(page) == "Drop: missing-trailer0 bytes at offset 57"


def test_a_record_leads_to_its_container_and_a_computed_field_to_its_bytes(show):
    twice = b'<field name="twice" value="celsius * 2"/><field name="station" value'
    name, document = from_manual("containers.md")
    document = document.replace(b'<field name="station" value', twice)
    page = show((name, document), ("d.bin", b"\xb1\x0cOSLO\0\4\4\1\0\x2a"))
    page.press("End", *["ArrowDown"] * 4)
    assert page.texts("tr.chosen .type") == ["computed as `celsius * 2`"]
    assert page.texts(".bytes .lit") == ["00", "2a"]
    page.click(".within button")
    assert title(page) == "block8 bytes at offset 0"


def test_no_data(show):
    page = show(("s.xml", NOTES), ("d.bin", b""))
    page.press("End", "ArrowDown", "ArrowRight", "n")
    page.click("#map")
    assert page.texts("#details") == ["The data is empty."]


def sizes(content):
    return {name or kind: size for kind, name, size, _ in content["kinds"]}


def test_the_map_covers_more_than_the_hex_view(page_content):
    document = structures(
        tagged("call", 1, field("n", "uint16"), attributes='align="4"')
    )
    content = page_content(
        ("s.xml", document), ("d.bin", b"\1ab\0" * 5000 + b"\2\2"), "-n", 4
    )
    assert [it["start"] for it in content["entries"]] == [
        0,
        3,
        4,
        7,
        19_996,
        19_999,
        20_000,
    ]
    assert sizes(content) == {"call": 15_000, "padding": 5000, "drop": 2}
    assert [it[:3] for it in content["drops"]] == [[1, 20_000, 20_002]]
    edges = [edge for start, end, _ in content["slices"] for edge in (start, end)]
    assert (edges[0], edges[-1], edges[2::2]) == (0, 20_002, edges[1:-1:2])


def test_the_map_of_the_example(page_content):
    calls = EXAMPLES / "cdr/calls.bin"
    exact = sizes(page_content(EXAMPLES / "cdr/structure.xml", calls))
    assert sum(exact.values()) == calls.stat().st_size
    assert exact["padding"] > 0
    assert sizes(page_content(EXAMPLES / "cdr/structure.xml", calls, "-n", 1)) == exact
