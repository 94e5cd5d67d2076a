"""Which extra brings a package that is missing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

_EXTRAS = {
    **dict.fromkeys(("numba", "numpy", "pyarrow"), "arrow"),
    **dict.fromkeys(("dask", "distributed"), "dask"),
    "rocksdict": "pipeline",
    "asn1tools": "asn1",
    **dict.fromkeys(("fsspec", "aiohttp"), "urls"),
    "clang": "c",
    "yaml": "kaitai",
}


def advice(module: str, for_pipeline: bool = False) -> str | None:
    extra = _EXTRAS.get(module.partition(".")[0])
    if for_pipeline and extra == "arrow":
        extra = "pipeline"
    return (
        extra and f"this needs {module}: install recordsmith with the extra [{extra}]"
    )


@contextmanager
def naming_extras() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if message := advice(error.name or ""):
            raise ModuleNotFoundError(message, name=error.name) from None
        raise
