"""Run the named benchmarks and print their rows."""

import sys
from importlib import import_module

for name in sys.argv[1:]:
    for row in import_module(f"benchmarks.bench_{name}").run():
        print(row, row.ratio, row.met, flush=True)
