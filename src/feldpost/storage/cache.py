"""Arrays kept by key, so that each card is paid for once. Deleting the cache changes only the run time."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

_per_thread = threading.local()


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
    """One SQLite file that threads and processes share: in `folder`, or else in the per-card cache."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder

    def get(self, key: str) -> np.ndarray | None:
        row = (
            _connection(self.folder)
            .execute("SELECT dtype, shape, data FROM arrays WHERE key = ?", (key,))
            .fetchone()
        )
        return None if row is None else np.frombuffer(row[2], row[0]).reshape(json.loads(row[1]))

    def put(self, key: str, array: np.ndarray) -> None:
        row = (key, array.dtype.str, json.dumps(array.shape), array.tobytes())
        _connection(self.folder).execute("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?, ?)", row)


def _connection(folder: Path | None) -> sqlite3.Connection:
    place = folder or os.environ.get("FELDPOST_CACHE")
    connections = vars(_per_thread)
    if f"at {place}" not in connections:
        connections[f"at {place}"] = _connect(folder or cache_folder())
    return connections[f"at {place}"]


def _connect(folder: Path) -> sqlite3.Connection:
    folder.mkdir(parents=True, exist_ok=True)
    # Switching to WAL does not wait for other connections, so openers take turns.
    with FileLock(folder / "arrays.lock"):
        connection = sqlite3.connect(folder / "arrays.sqlite", timeout=120, isolation_level=None)
        connection.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, dtype TEXT, shape TEXT, data BLOB)"
        )
    return connection
