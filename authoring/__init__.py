"""Tools for the authors of definitions. They stand on the compiler, and are no part of it."""
