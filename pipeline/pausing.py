"""Hold a pipeline between files. A pause lasts until it is lifted, across restarts."""

from __future__ import annotations

from . import disk
from .config.settings import Config


def is_paused(config: Config) -> bool:
    return (config.state / "paused").exists()


def pause(config: Config) -> None:
    disk.make_folder(config.state)
    (config.state / "paused").touch()
    disk.sync(config.state)


def resume(config: Config) -> None:
    if is_paused(config):
        (config.state / "paused").unlink(missing_ok=True)
        disk.sync(config.state)
