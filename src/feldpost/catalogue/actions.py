"""The file of a person's actions: JSON lines that are only ever appended, by any number of processes."""

import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from feldpost.errors import FeldpostError
from feldpost.storage.journal import append_line, parse_line

FORMAT = 1
_FIELDS: dict[str, dict[str, type]] = {
    "cards": {"changes": list},
    "add_theme": {"name": str, "description": str},
    "rename_theme": {"old": str, "new": str},
    "audit": {"model": str, "labelled": dict, "sizes": dict, "samples": dict},
    "undo": {"action": str},
}
_REMEMBERED_BYTES = 4096
Action = dict[str, Any]


@dataclass(frozen=True)
class Change:
    """What a person decided about one card. Fields left at None stay as they were."""

    identity: str
    file: str = ""
    themes: tuple[str, ...] | None = None
    """All of the card's themes; empty for "none of them"."""
    add_theme: str | None = None
    """One more theme, beside those that the card has by then."""
    turn: int | None = None
    side: Literal["front", "back"] | None = None
    crop_rejected: bool | None = None
    suggested: str = ""
    """The theme that the model offered, with its `confidence` and the version of that `model`."""
    confidence: float | None = None
    model: str = ""
    confirmed: bool = False
    """The themes were given at a second look, so the model is not to dispute them again."""


class ActionLog:
    """Reads each line once. Not for several threads: `Decisions` takes turns for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged_lines: list[int] = []
        self._position = 0
        self._lines = 0
        self._last_bytes = b""
        self._inode: int | None = None

    def lock(self) -> FileLock:
        """Held by a writer from reading the latest actions until its own is on disk."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self.path.with_name(f".{self.path.name}.lock"), timeout=60)

    def append(self, kind: str, fields: dict[str, Any]) -> str:
        date = datetime.now(UTC).isoformat(timespec="seconds")
        action = {"format": FORMAT, "id": uuid.uuid4().hex[:16], "date": date, "kind": kind, **fields}
        append_line(self.path, action, durable=True)
        return action["id"]

    def read_on(self) -> tuple[bool, list[Action]]:
        """Whether the file was replaced (as git does) and read from its start, and the actions read."""
        inode, content = self._read_from(self._position - len(self._last_bytes))
        replaced = self._inode is not None and (
            inode != self._inode or not content.startswith(self._last_bytes)
        )
        if replaced:
            self._position, self._lines, self._last_bytes, self.damaged_lines = 0, 0, b"", []
            inode, content = self._read_from(0)
        *lines, unfinished = content[len(self._last_bytes) :].split(b"\n")
        actions = [self._parse(line) for line in lines]
        self.damaged_lines += [
            number
            for number, (line, action) in enumerate(zip(lines, actions, strict=True), self._lines + 1)
            if action is None and line.strip()
        ]
        # A last line with no line end counts if it is whole, and is looked at again next time.
        actions.append(self._parse(unfinished))
        finished = content[: len(content) - len(unfinished)]
        self._position += len(finished) - len(self._last_bytes)
        self._lines += len(lines)
        self._last_bytes, self._inode = finished[-_REMEMBERED_BYTES:], inode
        return replaced, [action for action in actions if action]

    def _read_from(self, position: int) -> tuple[int | None, bytes]:
        try:
            with self.path.open("rb") as file:
                file.seek(position)
                return self.path.stat().st_ino, file.read()
        except FileNotFoundError:
            return None, b""

    def _parse(self, line: bytes) -> Action | None:
        match parse_line(line):
            case {"format": int(version)} if version > FORMAT:
                raise FeldpostError(
                    f"{self.path} was written by a newer feldpost (format {version}; this one reads "
                    f"{FORMAT}). Upgrade feldpost to use these decisions."
                )
            case {"format": int(), "id": str(), "date": str(), "kind": str(kind)} as action if (
                kind in _FIELDS
            ):
                if all(isinstance(action.get(name), type_) for name, type_ in _FIELDS[kind].items()):
                    try:
                        return {**action, "changes": [Change(**each) for each in action.get("changes", ())]}
                    except TypeError:
                        return None
        return None
