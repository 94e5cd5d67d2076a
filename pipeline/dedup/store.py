"""The keys of committed records: RocksDB, from each 128-bit key to the id of its file.

A key counts only while the ledger knows its file, so expiry and `forget` need not touch it.
RocksDB drops old keys as it compacts.
"""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import rocksdict

from ..arrays import Vector
from ..config.settings import Dedup
from ..disk import remove, sync
from .files import key_bytes
from .filter import KeyFilter

# Keys are stamped a little before their file commits, and must outlive its entry.
_GRACE = 3600
_YEAR = 365 * 86400
_RUNS = 12  # more make a question slower, and fewer take more merging
_RUNS_IN_A_HURRY = 32
_KEYS_FOR_A_TABLE = 20_000  # fewer go through the write-ahead log


@contextmanager
def _as_os_error() -> Iterator[None]:
    """rocksdict raises bare Exceptions."""
    try:
        yield
    except Exception as error:
        if type(error) is not Exception:
            raise
        codes = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE)
        code = next(
            (code for code in codes if os.strerror(code) in str(error)), errno.EIO
        )
        raise OSError(code, f"the key store: {error}") from None


def _options() -> rocksdict.Options:
    table = rocksdict.BlockBasedOptions()
    table.set_bloom_filter(10, False)
    # Filters and indexes compete for one cache, so that memory does not grow with the history.
    table.set_block_cache(rocksdict.Cache(16 << 20))
    table.set_cache_index_and_filter_blocks(True)
    table.set_index_type(rocksdict.BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    table.set_metadata_block_size(1024)  # questions are sparse: each reads one of these
    table.set_checksum_type(rocksdict.ChecksumType.xxh3())
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(table)
    options.set_compression_type(rocksdict.DBCompressionType.none())
    options.set_compaction_style(rocksdict.DBCompactionStyle.universal())
    merging = rocksdict.UniversalCompactOptions()
    merging.max_size_amplification_percent = 1 << 30  # see `KeyStore.expire`
    options.set_universal_compaction_options(merging)
    options.set_bytes_per_sync(1 << 20)  # or a commit waits for a whole merge's sync
    options.set_level_zero_file_num_compaction_trigger(_RUNS)
    options.set_max_background_jobs(4)  # small merges go on beside a large one
    options.set_level_zero_slowdown_writes_trigger(48)
    options.set_level_zero_stop_writes_trigger(64)
    options.set_write_buffer_size(16 << 20)
    options.set_max_open_files(256)
    options.set_keep_log_file_num(2)
    options.set_manifest_preallocation_size(1 << 16)
    return options


def stage_keys(stem: Path, entries: Iterable[Vector], count: int, file_id: int) -> Path:
    """Write sorted keys in the form that `KeyStore.insert` takes. This runs on a worker."""
    owner = file_id.to_bytes(8, "little")
    keys = chain.from_iterable(map(key_bytes, entries))
    if count < _KEYS_FOR_A_TABLE:
        path = stem.with_suffix(".keys")
        path.write_bytes(owner + b"".join(keys))
        sync(path)
        return path
    path = stem.with_suffix(".sst")
    # A store with a time to live expects each value to end with the time of its writing.
    value = owner + int(time.time()).to_bytes(4, "little")
    with _as_os_error():
        writer = rocksdict.SstFileWriter(_options())
        writer.open(str(path))
        previous = b""
        for key in keys:
            if key != previous:
                writer[key] = value
                previous = key
        writer.finish()
    # RocksDB has just evicted it from the page cache, and duplicates are mostly of recent keys.
    with path.open("rb") as table:
        while table.read(1 << 20):
            pass
    return path


class KeyStore:
    """Only the coordinator opens it."""

    def __init__(self, folder: Path, dedup: Dedup, lag: float) -> None:
        """Keys stay `lag` seconds longer than the clock asks for."""
        self._path = folder / "keys"
        self._lifetime = lifetime = dedup.keep + _GRACE
        self._open(lag)
        try:
            if not (folder / "filter").exists():
                self._build_filter(folder / "filter", dedup.memory, lifetime)
            self.filter = KeyFilter(folder / "filter", dedup.memory, lifetime)
        except BaseException:
            self.close()
            raise

    def _open(self, lag: float) -> None:
        self._lag, seconds = lag, self._lifetime + lag
        # RocksDB adds these to 32-bit times. With 0 it keeps keys for good.
        access = rocksdict.AccessType.with_ttl(
            int(seconds) if seconds <= _YEAR + _GRACE else 0
        )
        self._is_hurried, options = False, _options()
        families = {"default": options}  # or it would keep those of its last run
        with _as_os_error():
            self._store = rocksdict.Rdict(str(self._path), options, families, access)

    def expire(self, lag: float) -> None:
        if lag != self._lag:  # RocksDB takes its time to live only as it opens
            self.close()
            self._open(lag)
        self.filter.rotate(time.time() - lag)
        # Merging all keys whenever they have tripled gains nothing until some have expired.
        if self.filter.has_aged:
            self._set(
                "compaction_options_universal.max_size_amplification_percent", 200
            )

    def pace(self, running: int, waiting: int) -> None:
        """Merges take a core, so from a backlog of files until a lull they are put off."""
        if self._is_hurried != bool(running and (waiting or self._is_hurried)):
            self._is_hurried = not self._is_hurried
            runs = _RUNS_IN_A_HURRY if self._is_hurried else _RUNS
            self._set("level0_file_num_compaction_trigger", runs)

    def _set(self, option: str, value: int) -> None:
        with _as_os_error():
            self._store.set_options({option: str(value)})

    def close(self) -> None:
        if not hasattr(self, "_store"):
            return
        # Everything is durable already, so a last flush that fails loses nothing.
        with suppress(OSError), _as_os_error():
            self._store.close()
        del self._store

    @property
    def has_merging_to_do(self) -> bool:
        running = self._store.property_int_value("rocksdb.num-running-compactions")
        return bool(running or self._is_hurried)

    def owners(self, entries: Vector) -> Vector:
        """The id of the file that has each key, or 0."""
        with _as_os_error():
            values = self._store.get(key_bytes(entries))  # type: ignore[arg-type]
        nobody = bytes(8)
        return np.frombuffer(
            b"".join([value or nobody for value in values or ()]), "<i8"
        )

    def insert(self, paths: Iterable[Path]) -> None:
        """Durably, and safe to repeat: a table that is gone has been moved in."""
        batch = rocksdict.WriteBatch(raw_mode=True)
        moving = rocksdict.IngestExternalFileOptions()
        moving.set_move_files(True)  # it copies where it cannot link
        with _as_os_error():
            for path in filter(Path.exists, paths):
                if path.suffix == ".sst":
                    self._store.ingest_external_file([str(path)], moving)
                    continue
                data = path.read_bytes()
                owner = data[:8]
                for at in range(8, len(data), 16):
                    batch[data[at : at + 16]] = owner
            if not batch.is_empty():
                self._store.write(batch)
                self._store.flush_wal(True)

    def _build_filter(self, folder: Path, size: int, lifetime: float) -> None:
        partial = folder.with_suffix(".partial")
        remove(partial)
        filter, keys = KeyFilter(partial, size, lifetime), iter(self._store.keys())
        while data := b"".join(islice(keys, 1 << 16)):  # type: ignore[arg-type]
            filter.add(np.frombuffer(data, ">u8")[::2].astype(np.uint64))
        filter.save()
        partial.rename(folder)
        sync(folder.parent)
