"""Show data beside a definition, and say why it does not match."""
