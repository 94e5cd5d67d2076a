"""Run the benchmarks, each area in a process of its own, and write docs/performance.md."""

import argparse
import os
import subprocess
import sys

from . import page
from .harness import BUILD, ROOT, SELECTION


def main() -> int:
    known = page.areas()
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "areas", nargs="*", help=f"rerun only these, of: {', '.join(known)}"
    )
    parser.add_argument(
        "-k",
        metavar="TEXT",
        default="",
        help="run only cases whose name holds this, and keep nothing",
    )
    parser.add_argument(
        "--page", action="store_true", help="only write the page, from the kept results"
    )
    arguments = parser.parse_args()
    if unknown := [area for area in arguments.areas if area not in known]:
        parser.error(f"no area {unknown[0]!r}; there are {', '.join(known)}")

    environment = {"RECORDSMITH_CACHE": str(BUILD / "cache"), **os.environ}
    environment |= {SELECTION: arguments.k, "NUMBA_BOUNDSCHECK": "0"}
    failed = []
    for area in [] if arguments.page else arguments.areas or known:
        command = [sys.executable, "-m", "benchmarks.area", area]
        if not arguments.k:
            (page.RESULTS / f"{area}.json").unlink(missing_ok=True)
        if subprocess.run(command, cwd=ROOT, env=environment).returncode:
            failed.append(area)
    if not arguments.k:
        try:
            page.write()
        except page.MissingFigure as error:
            print(f"{page.PAGE.name} is left as it was:\n{error}", file=sys.stderr)
            failed.append("the page")
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


sys.exit(main())
