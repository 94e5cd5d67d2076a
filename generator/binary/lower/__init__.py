"""From the plan to the record program, once for all emitters."""
