"""The page of `inspect --html`, in a real browser where there is one."""

import json
import os
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest

from support import EXAMPLES
from support.binary import field, structures, tagged

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --window-size=1280,700 --remote-debugging-pipe"""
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


class Browser:
    """Chromium, driven through its DevTools pipe: JSON messages that end in a NUL."""

    def __init__(self, process):
        self.process, self.numbers, self.session, self.events = (
            process,
            count(1),
            {},
            [],
        )
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        text = b"".join(iter(lambda: self.process.stdout.read(1) or b"\0", b"\0"))
        assert text, "the browser has ended"
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": next(self.numbers), "method": method, "params": params}
        self.process.stdin.write(json.dumps(message | self.session).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != message["id"]:
            pass
        return answer["result"]

    def seen(self, method):
        return [it["params"] for it in self.events if it.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)[
            "result"
        ]["value"]

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({selector!r})].map(it => it.textContent)"
        )

    def point_at(self, selector, click=False):
        box = self.evaluate(
            f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()"
        )
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for type in ("mousePressed", "mouseReleased") * click:
            self.call(
                "Input.dispatchMouseEvent",
                type=type,
                button="left",
                clickCount=1,
                **place,
            )


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(
        piped, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


@pytest.fixture
def page(cli, browser):
    data = ("<u>d.bin", CALL + b"\2" + MARKUP + b"\xee\xee" + CALL)
    cli("inspect", ("s.xml", NOTES), data, "--html", "page.html")
    browser.open("page.html")
    yield browser
    assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded")
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def byte(offset):
    return f'.bytes [data-offset="{offset}"]'


def test_bytes_and_fields_light_each_other(page):
    page.point_at(byte(6), click=True)
    assert page.texts("tr.lit td")[:3] == ["5", "seconds", "42"]
    assert page.texts(".bytes .lit") == ["00", "2a"]
    page.point_at(byte(20))
    page.point_at("#details tr:nth-child(3)")
    assert page.texts(".bytes .lit") == ["61", "6e", "6e", "00"]


def test_it_opens_at_the_first_drop_and_the_map_leads_back_to_it(page):
    assert page.texts("h2")[0].startswith("Drop: no-match")
    assert "tag is 238 (0xee), not 1" in page.texts("#details td")
    assert page.texts("#legend span") == [
        f"<b>note1 record, {1 + len(MARKUP)} bytes",
        "call2 records, 14 bytes",
        "drop1 drop, 2 bytes",
    ]
    for control in (".alarm", "button"):
        page.point_at(byte(0), click=True)
        assert page.texts("h2")[0].startswith("call")
        page.point_at(control, click=True)
        assert page.texts("h2")[0].startswith("Drop")


def test_data_and_names_stay_text(page):
    page.point_at(byte(9))
    assert page.texts("tr.lit td")[1:3] == ["<i>text", f'"{MARKUP.decode()}"']
    assert page.texts("img, u, #details b, td i") == []
    assert page.evaluate("document.title").startswith("<u>d.bin")


def sizes(content):
    return {name or kind: size for kind, name, size, _ in content["kinds"]}


def test_the_map_covers_more_than_the_hex_view(page_content):
    document = structures(
        tagged("call", 1, field("n", "uint16"), attributes='align="4"')
    )
    content = page_content(
        ("s.xml", document), ("d.bin", b"\1ab\0" * 5000 + b"\2\2"), "-n", 4
    )
    assert len(content["entries"]) == 4
    assert sizes(content) == {"call": 15_000, "padding": 5000, "drop": 2}
    assert content["drops"] == [[20_000, 20_002]]
    edges = [edge for start, end, _ in content["slices"] for edge in (start, end)]
    assert (edges[0], edges[-1], edges[2::2]) == (0, 20_002, edges[1:-1:2])


def test_the_map_of_the_example(page_content):
    calls = EXAMPLES / "cdr/calls.bin"
    exact = sizes(page_content(EXAMPLES / "cdr/structure.xml", calls))
    assert sum(exact.values()) == calls.stat().st_size
    assert exact["padding"] > 0
    assert sizes(page_content(EXAMPLES / "cdr/structure.xml", calls, "-n", 1)) == exact
