"""The modules that printed text draws on. The generator itself needs neither Numba nor pyarrow."""

from ..code import Library

STRUCT = Library("struct")
CODECS = Library("codecs")
DATETIME = Library("datetime")
ITERTOOLS = Library("itertools")
TYPING = Library("typing")
KERNELS = Library("recordsmith.columnar.kernels")


def runtime(module: str) -> Library:
    return Library(f"recordsmith.runtime.{module}")


def columnar(module: str) -> Library:
    return Library(f"recordsmith.columnar.binary.{module}")


FRAMING = runtime("binary.framing")
RULES = runtime("binary.rules")
CHARACTERS = runtime("binary.values.characters")
READING = columnar("reading")
NUMBERS = columnar("numbers")
SPELLING = columnar("spelling")
FOUND = columnar("found")
FORMS = runtime("encode.forms")
STREAM = runtime("encode.stream")
