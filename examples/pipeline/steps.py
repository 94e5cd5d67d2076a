"""The pipeline's own logic. Each function gets an Arrow batch."""

import pyarrow as pa
import pyarrow.compute as pc


def validate(batch, file):
    """A reason for each row that is to be rejected, and null for the others."""
    known = file.lookups["subscribers"].contains(batch["caller"])
    return pc.if_else(known, None, "unknown subscriber")


def rate(batch, file):
    batch = file.lookups["subscribers"].join(batch, on="caller")
    minutes = pc.divide(pc.add(batch["seconds"], 59), 60)
    cents = pc.multiply(minutes, batch["cents_a_minute"])
    return batch.drop_columns(["cents_a_minute"]).append_column("cents", cents)


def add_up(batch, state, file):
    """Sees each record once, after dedup. `state` is committed with the file."""
    groups = pa.table(batch).group_by("subscriber", use_threads=False)
    for row in groups.aggregate([("cents", "sum"), ("id", "count")]).to_pylist():
        bill = state.setdefault(row["subscriber"], {"calls": 0, "cents": 0})
        bill["calls"] += row["id_count"]
        bill["cents"] += row["cents_sum"]
