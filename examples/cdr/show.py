"""Print the calls in a file. Needs the generated module `cdr` on the import path."""

import sys

import cdr

calls = cdr.read(sys.argv[1])
for call in calls:
    print(call)
metrics = calls.metrics
print(
    f"{metrics.n_tuples_sent_total} records from {metrics.n_bytes_received_total} bytes,",
    f"{metrics.n_bytes_dropped_total} dropped",
)
