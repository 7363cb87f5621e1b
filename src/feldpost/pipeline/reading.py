"""Reading a collection for a command that gives results: all of it, or a clear stop."""

import logging
from collections.abc import Sequence

from feldpost.collection.collection import Collection

_SHOWN = 10


def read_all(collection: Collection, description: str = "Reading scans") -> None:
    collection.decisions.require_whole()
    collection.ingest(description=description)
    collection.note_whereabouts()


def report(collection: Collection) -> None:
    """Say what may be missing, and which decisions need a person."""
    warn("Scans", [*filter(None, [collection.reach().remark])])
    damaged = [message for message, _ in collection.decisions.problems]
    warn("Decisions", [*damaged, *collection.catalogue().remarks()])


def warn(heading: str, lines: Sequence[str]) -> None:
    for line in (*lines[:_SHOWN], *[f"and {len(lines) - _SHOWN:,} more."] * (len(lines) > _SHOWN)):
        logging.getLogger("feldpost").warning("%s: %s", heading, line)
