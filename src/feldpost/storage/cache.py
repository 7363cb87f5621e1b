"""Arrays kept by key, so that each card is paid for once. Deleting the cache changes only the run time."""

import atexit
import json
import os
import re
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from feldpost.errors import FeldpostError, UsageError
from feldpost.storage.database import connect, is_damage

FILE = "cache.sqlite"
_USUAL_GIGABYTES = "20"
_DATED_AT_ONCE = 2000
_SCHEMA = """
PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF; PRAGMA cache_size = -16000;
CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, day INT, layout TEXT, checksum INT, data BLOB);
CREATE INDEX IF NOT EXISTS least_recently_used ON arrays (day);
"""


def cache_folder() -> Path:
    return Path(os.environ.get("FELDPOST_CACHE") or user_cache_path("feldpost")).absolute()


class Cache:
    """Holds arrays in memory for as long as it lives."""

    def __init__(self) -> None:
        self._arrays: dict[str, np.ndarray] = {}

    def get(self, key: str) -> np.ndarray | None:
        return self._arrays.get(key)

    def put(self, key: str, array: np.ndarray) -> None:
        self._arrays[key] = array

    def remember(self, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """The array under `key`, computed if it is missing. Treat it as read-only."""
        array = self.get(key)
        if array is None:
            array = compute()
            self.put(key, array)
        return array


class DiskCache(Cache):
    """One SQLite file that threads, processes and hosts share: in `folder`, or else in the per-card cache.

    Nothing waits for the disk, so a power cut can damage it. Each array has a checksum for that reason, and
    a damaged file is started afresh.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def get(self, key: str) -> np.ndarray | None:
        file = self._file
        for day, layout, checksum, data in file.run(
            "SELECT day, layout, checksum, data FROM arrays WHERE key = ?", key
        ):
            if isinstance(data, bytes) and checksum == _checksum(key, layout, data):
                if day != _today():
                    file.note_use(key)
                dtype, shape = _parsed(layout)
                return np.frombuffer(data, dtype).reshape(shape)
        return None

    def put(self, key: str, array: np.ndarray) -> None:
        file, layout, data = self._file, json.dumps([array.dtype.str, array.shape]), array.tobytes()
        row = key, _today(), layout, _checksum(key, layout, data), data
        file.run("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?, ?, ?)", *row)
        file.shrink_to_limit()

    def __reduce__(self) -> tuple[Any, ...]:
        return DiskCache, (self.folder,)

    @cached_property
    def _file(self) -> "_File":
        return _open(self.folder, os.environ.get("FELDPOST_CACHE"), os.environ.get("FELDPOST_CACHE_GB"))


class _File:
    def __init__(self, path: Path, most_bytes: float) -> None:
        self.path, self.most_bytes = path, most_bytes
        self._per_thread = threading.local()
        self._writing = threading.Lock()
        self._used: list[str] = []
        atexit.register(self._date_used)

    def run(self, statement: str, *values: Any) -> list[Any]:
        """Threads read side by side. To write they take turns here, where waiting needs no polling."""
        own = vars(self._per_thread)
        for last_try in (False, True):
            try:
                if statement.startswith("SELECT") and "connection" in own:
                    return own["connection"].execute(statement, values).fetchall()
                with self._writing:
                    own["connection"] = own.get("connection") or connect(self.path, _SCHEMA)
                    return own["connection"].execute(statement, values).fetchall()
            except (sqlite3.DatabaseError, OSError) as error:
                if last_try:
                    raise FeldpostError(
                        f"The cache {self.path} cannot be used ({error}). Check that its disk has room "
                        "and is not read-only. The file is safe to delete."
                    ) from error
                own.clear()  # It may have been deleted meanwhile.
                if is_damage(error):
                    self.path.unlink(missing_ok=True)
        raise AssertionError

    def note_use(self, key: str) -> None:
        """Dates are written in batches, and only once the cache is half full: they slow reading."""
        self._used.append(key)
        if len(self._used) >= _DATED_AT_ONCE:
            self._date_used()

    def _date_used(self) -> None:
        used, self._used = self._used, []
        with suppress(FeldpostError, OSError):  # A cache that cannot be written can still be read.
            if used and self.path.stat().st_size > self.most_bytes / 2:
                keys = "SELECT value FROM json_each(?)"
                self.run(f"UPDATE arrays SET day = ? WHERE key IN ({keys})", _today(), json.dumps(used))

    def shrink_to_limit(self) -> None:
        """Drop the arrays that have gone unused the longest."""
        while self.run("PRAGMA page_count")[0][0] * 16384 > self.most_bytes:
            self._date_used()
            oldest = "SELECT rowid FROM arrays ORDER BY day, rowid LIMIT 4"
            if not self.run(f"DELETE FROM arrays WHERE rowid IN ({oldest}) RETURNING 1"):
                return


@cache
def _open(folder: Path | None, _moved_to: str | None, gigabytes: str | None) -> _File:
    gigabytes = gigabytes or _USUAL_GIGABYTES
    if not re.fullmatch(r"\d*\.?\d+", gigabytes):
        raise UsageError(f"FELDPOST_CACHE_GB is {gigabytes!r}; give a number of gigabytes, such as 5 or 0.5.")
    return _File((folder or cache_folder()) / FILE, float(gigabytes) * 1e9)


@lru_cache(1000)
def _parsed(layout: str) -> tuple[np.dtype, list[int]]:
    dtype, shape = json.loads(layout)
    return np.dtype(dtype), shape


def _checksum(key: str, layout: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{key}{layout}".encode()))


def _today() -> int:
    return int(time.time() // 86_400)
