"""Run one area in this process, print its rows and keep them for the page."""

import json
import os
import sys
import time
from dataclasses import asdict
from importlib import import_module

from . import page
from .harness import SELECTION


def measure(area: str) -> None:
    started = time.monotonic()
    result = {
        "format": page.FORMAT,
        "title": area,
        "note": "",
        "rows": [],
        "complete": False,
    }
    try:
        module = import_module(f"benchmarks.areas.{area}")
        result |= {"title": module.TITLE, "note": getattr(module, "NOTE", "")}
        rows = []
        for row in module.run():
            rows.append(row)
            print("  ".join(filter(None, page.cells(row))), flush=True)
            result["rows"].append(asdict(row))
        if hasattr(module, "table") and not os.environ.get(SELECTION):
            result["table"] = module.table(rows)
        result["complete"] = True
    finally:
        print(f"{area}: {time.monotonic() - started:.0f} s", file=sys.stderr)
        if not os.environ.get(SELECTION):
            page.RESULTS.mkdir(parents=True, exist_ok=True)
            (page.RESULTS / f"{area}.json").write_text(json.dumps(result, indent=1))


if __name__ == "__main__":
    measure(sys.argv[1])
