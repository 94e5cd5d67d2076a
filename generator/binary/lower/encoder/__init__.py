"""Lower the plan to the record program of an encoder."""
