"""Refuse to run where the history would no longer find what has been delivered.

A key is hashed together with the names of its columns, its table and its group.
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .. import disk
from ..config.code import active_version
from ..config.settings import Config, Dedup
from ..errors import PipelineError
from .ledger import Ledger
from .objects import ObjectStore

_MARK = ".history"


def with_known_key_order(config: Config, ledger: Ledger) -> Config:
    known = ledger.fact("dedup", {}).get("key", [])
    if config.dedup and set(known) == set(config.dedup.key):
        return replace(config, dedup=replace(config.dedup, key=tuple(known)))
    return config


def check_outputs(config: Config, ledger: Ledger, store: ObjectStore | None) -> None:
    """The outputs carry a mark of the state that they were written with."""
    path = config.output.directory / _MARK
    if store:
        found = store.read(_MARK)
    else:
        found = path.read_bytes() if path.exists() else None
    if found is None and (ledger.fact("totals") or not _has_statistics(config)):
        _mark_outputs(config, ledger, store)
    elif found != _mark(ledger):
        raise PipelineError(
            f"{store.url if store else path.parent} was written with another state than"
            f" {config.state}, so what it got before would pass again: restore that state,"
            f" or {_consent(config)}"
        )


def check_keys(
    config: Config, ledger: Ledger, tables: Iterable[str], now: float
) -> None:
    """`tables` are those that the readers give."""
    if not (dedup := config.dedup):
        return
    known = ledger.fact("dedup")
    present = {dedup.history_of(table): table for table in filter(dedup.covers, tables)}
    if known and _has_keys_at(now, dedup, ledger):
        if set(known["key"]) != set(dedup.key):
            raise _refusal(config, f"[dedup]: `key` was {', '.join(known['key'])}")
        if known["groups"] != _groups(config):
            raise _refusal(config, "[groups] has changed")
        _check_tables(config, known["tables"], known["tables"], present)
    if known != (settings := _settings(config, dedup, present)):
        ledger.set_fact("dedup", settings)


def check_given_tables(
    config: Config, ledger: Ledger, reader: str, tables: set[str]
) -> None:
    """Tables that the user's code names show only in a file. Call it within its commit."""
    if not (tables and (dedup := config.dedup)):
        return
    present = {dedup.history_of(table): table for table in tables}
    known, latest = ledger.fact("keyed_tables", []), ledger.fact("latest_tables", {})
    code = [active_version(), *map(str, config.hooks)]
    old_code, expected = latest.get(reader, (code, []))
    if old_code != code and _has_keys_at(time.time(), dedup, ledger):
        _check_tables(config, known, expected, present)
    if (old_code, expected) != (code, sorted(present)):
        ledger.set_fact("keyed_tables", sorted({*known, *present}))
        ledger.set_fact("latest_tables", latest | {reader: (code, sorted(present))})


def accept_changes(config: Config, ledger: Ledger, store: ObjectStore | None) -> None:
    _mark_outputs(config, ledger, store)
    if config.dedup:
        ledger.set_fact("dedup", _settings(config, config.dedup, []))
        ledger.set_fact("latest_tables", {})


def _has_keys_at(now: float, dedup: Dedup, ledger: Ledger) -> bool:
    last = ledger.last_commit()
    return last is not None and last > now - dedup.keep


def _check_tables(
    config: Config, known: list[str], expected: list[str], present: dict[str, str]
) -> None:
    """A table that comes as another goes may be that one, under a new name."""
    gone = sorted(set(expected) - set(present))
    new = sorted(present[name] for name in set(present) - set(known))
    if gone and new:
        raise _refusal(
            config,
            f"the table `{gone[0]}` is gone and `{new[0]}` is new",
            f"if it is the same, add `formerly = {{ {json.dumps(new[0])} = {json.dumps(gone[0])} }}`"
            " to [dedup]",
        )


def _refusal(config: Config, change: str, cure: str = "undo that") -> PipelineError:
    return PipelineError(
        f"{config.path.name}: {change}, so duplicates of earlier records would pass:"
        f" {cure}, or {_consent(config)}"
    )


def _consent(config: Config) -> str:
    return f"accept this with `recordsmith forget {config.path.name} --history changed`"


def _settings(config: Config, dedup: Dedup, tables: Iterable[str]) -> dict[str, Any]:
    return {"key": list(dedup.key), "groups": _groups(config), "tables": sorted(tables)}


def _groups(config: Config) -> list[str | None]:
    pattern = config.group_pattern
    return [pattern.pattern if pattern else None, config.group_column]


def _has_statistics(config: Config) -> bool:
    logs = (config.output.directory / "statistics").rglob("*_statistics.jsonl")
    return any(log.stat().st_size for log in logs)


def _mark(ledger: Ledger) -> bytes:
    return hashlib.sha256(ledger.seed).hexdigest().encode()


def _mark_outputs(config: Config, ledger: Ledger, store: ObjectStore | None) -> None:
    if store:
        store.write(_MARK, _mark(ledger))
    else:
        disk.write_whole(config.output.directory / _MARK, _mark(ledger))
