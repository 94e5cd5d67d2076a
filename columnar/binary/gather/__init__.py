"""From the records that a scan found to batches. Plain columns are gathered together."""
