"""From the plan to source text."""
