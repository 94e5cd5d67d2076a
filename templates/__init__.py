"""Jinja templates. They print a plan and decide nothing."""
