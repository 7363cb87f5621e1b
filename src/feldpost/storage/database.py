"""SQLite as feldpost uses it."""

import sqlite3
from pathlib import Path


def connect(path: Path | None, schema: str, version: int = 0) -> sqlite3.Connection:
    """A connection that threads may take turns on. With no path, the database ends with it.

    It keeps a rollback journal. WAL needs memory that all users share, which hosts with one home folder lack.
    These databases hold only what can be made again, so one of another `version` is replaced.
    """
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path or "", timeout=120, isolation_level=None, check_same_thread=False)
    try:
        ((found,),) = connection.execute("PRAGMA user_version")
        if path and found not in (0, version):
            connection.close()
            path.unlink()
            return connect(path, schema, version)
        connection.executescript(f"{schema}; PRAGMA journal_mode = {'TRUNCATE' if path else 'OFF'}")
        if found != version:
            connection.execute(f"PRAGMA user_version = {version}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
