"""Print each meter's total."""

import sys
from collections import Counter

from . import readings


def main() -> None:
    totals: Counter[str] = Counter()
    for reading in readings.read(sys.argv[1]):
        totals[reading.meter] += reading.watt_hours
    for meter, watt_hours in sorted(totals.items()):
        print(meter, watt_hours)
