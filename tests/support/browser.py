"""Headless Chromium, for local pages."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --remote-debugging-pipe"""
KEY_CODES = {"Tab": 9, "Enter": 13}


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

    def open(self, path, width=1280, height=700):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        return self.call(
            "Runtime.evaluate",
            expression=expression,
            returnByValue=True,
            awaitPromise=True,
        )["result"].get("value")

    def texts(self, selector):
        """As they are rendered, so without spaces that collapse."""
        return self.evaluate(
            f"[...document.querySelectorAll({selector!r})].map(it => it.innerText)"
        )

    def box(self, selector):
        return self.evaluate(
            f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()"
        )

    def in_sight(self, selector):
        """Whether it is what shows at its own middle."""
        return self.evaluate(f"""{{
            const it = document.querySelector({selector!r}), box = it.getBoundingClientRect();
            it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))
        }}""")

    def point_at(self, selector, across=0.5):
        box = self.box(selector)
        place = {
            "x": box["x"] + box["width"] * across,
            "y": box["y"] + box["height"] / 2,
        }
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, selector, across=0.5):
        place = self.point_at(selector, across)
        for type in ("mousePressed", "mouseReleased"):
            self.call(
                "Input.dispatchMouseEvent",
                type=type,
                button="left",
                clickCount=1,
                **place,
            )

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            facts = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **facts)
            self.call("Input.dispatchKeyEvent", type="keyUp", **facts)


@contextmanager
def started(program, profile):
    flags = [*FLAGS.split(), f"--user-data-dir={profile}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(
        piped, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
