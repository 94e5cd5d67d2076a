"""The compiler: XML, then a checked model, then a plan, then source text."""
