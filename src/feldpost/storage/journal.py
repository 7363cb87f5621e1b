"""Files that only grow, one JSON value a line."""

import json
import os
from pathlib import Path
from typing import Any


def append_line(path: Path, value: Any, *, durable: bool) -> None:
    """Add `value` on a line of its own, even after a line that a kill or a full disk left unfinished."""
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab+") as journal:
        if journal.tell():
            journal.seek(-1, os.SEEK_END)
            line = line if journal.read(1) == b"\n" else "\n" + line
        # A file name that is not Unicode holds lone surrogates; this writes them as JSON escapes.
        journal.write(line.encode(errors="backslashreplace"))
        if durable:
            journal.flush()
            os.fsync(journal.fileno())


def parse_line(line: bytes) -> Any:
    """The line's value, or None for a blank or torn line."""
    try:
        return json.loads(line)
    except ValueError:
        return None
