"""Files that only grow, a line at a time."""

import os
from collections.abc import Iterable
from pathlib import Path


def append_lines(path: Path, lines: Iterable[bytes], *, durable: bool) -> None:
    """Add each on a line of its own, even after a line that a kill or a full disk left unfinished."""
    content = b"".join(line + b"\n" for line in lines)
    with path.open("ab+") as journal:
        if journal.tell():
            journal.seek(-1, os.SEEK_END)
            content = content if journal.read(1) == b"\n" else b"\n" + content
        journal.write(content)
        if durable:
            journal.flush()
            os.fsync(journal.fileno())
