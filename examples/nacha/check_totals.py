"""Check the control records of a NACHA file: `python check_totals.py FILE`."""

import sys
from collections import Counter
from pathlib import Path

import recordsmith

nacha = recordsmith.load(Path(__file__).with_name("text.xml"))


def compare(title, control, sums):
    sums["hash"] %= 10**10
    stated = control._asdict()
    for name, total in sums.items():
        if stated[name] != total:
            sys.exit(
                f"{title}: `{name}` is {stated[name]}, but the records give {total}"
            )
    print(f"{title}: {control.debits} in debits, {control.credits} in credits")


def check(path):
    names = ("count", "hash", "debits", "credits")
    batch, file = Counter(dict.fromkeys(names, 0)), Counter(batches=0)
    record = None
    for record in nacha.read(path):
        match record:
            case nacha.EntryRecord(code=code, bank=bank, amount=amount):
                side = "credits" if code % 10 < 5 else "debits"
                batch.update({"count": 1, "hash": int(bank), side: amount})
            case nacha.AddendaRecord():
                batch["count"] += 1
            case nacha.BatchControlRecord():
                compare(f"batch {record.batch}", record, batch)
                file.update(batch, batches=1)
                batch = Counter(dict.fromkeys(names, 0))
            case nacha.FileControlRecord():
                compare("file", record, file)
    if not isinstance(record, nacha.FileControlRecord):
        sys.exit("the file does not end with its control record")


if __name__ == "__main__":
    try:
        check(sys.argv[1])
    except nacha.DataError as error:
        sys.exit(str(error))
