"""The hatchling build hook, which `[tool.hatch.build.hooks.recordsmith]` turns on."""

from __future__ import annotations

import glob
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl


class RecordsmithHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "recordsmith"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        from .building import build_project

        if self.target_name == "sdist":
            return
        root = Path(self.root)
        for path in build_project(root / "pyproject.toml"):
            # An artifact is packaged even though version control ignores it.
            pattern = glob.escape(path.relative_to(root).as_posix())
            build_data["artifacts"].append(f"/{pattern}")


@hookimpl
def hatch_register_build_hook() -> type[RecordsmithHook]:
    return RecordsmithHook
