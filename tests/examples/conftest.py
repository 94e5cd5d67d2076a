import pytest

import recordsmith

from support import EXAMPLES


def read_rows(definition, source, options, on_drop):
    module = recordsmith.load(definition, **options)
    return [
        (module.TABLES[type(record)][0], record._asdict())
        for record in module.read(source, on_drop=on_drop)
    ]


def read_arrow(definition, source, options, on_drop):
    module = recordsmith.load_arrow(definition, **options)
    numbered = [
        (row.pop("_number"), name, row)
        for name, batch in module.batches(source, order=True, on_drop=on_drop)
        for row in batch.to_pylist()
    ]
    return [(name, row) for _, name, row in sorted(numbered)]


@pytest.fixture(params=[read_rows, read_arrow], ids=["rows", "arrow"])
def parse(request):
    """Gives the (table, values) of each record, and each drop's (offset, length, reason)."""

    def parse(definition, source, **options):
        drops = []
        records = request.param(EXAMPLES / definition, source, options, drops.append)
        return records, [(drop.offset, drop.length, drop.reason) for drop in drops]

    return parse
