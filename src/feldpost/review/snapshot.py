"""A survey in one file of the cache, so that a restart need not ask the cache card by card."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from feldpost.models.verdict import Ruling, Verdict
from feldpost.review.item import Item, Seen, stacked
from feldpost.scans.scan import digest_of
from feldpost.storage.atomic import replacing

_ruling = cache(Ruling)


@dataclass
class Snapshot:
    scans: dict[str, Seen] = field(default_factory=dict)
    grouped: str = ""
    """A fingerprint of the cards among which duplicates were last looked for."""

    def write(self, path: Path, version: str) -> None:
        """Files that gave no card are left out, so that each start tries them again."""
        scans = {name: seen.items for name, seen in self.scans.items() if seen.items}
        rows = {name: [_row(item) for item in items] for name, items in scans.items()}
        vectors = stacked([item for items in scans.values() for item in items if item.vector is not None])
        text = json.dumps({"version": version, "grouped": self.grouped, "scans": rows})
        with replacing(path) as scratch:
            np.savez(scratch, text=np.frombuffer(text.encode(), np.uint8), vectors=vectors)

    @classmethod
    def read(cls, path: Path, version: str, paths: Mapping[str, Path]) -> "Snapshot":
        """The part of it that is about `paths`; nothing if it is missing, damaged or of another version."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                kept = json.loads(arrays["text"].tobytes())
                if kept["version"] != version:
                    return cls()
                vectors = iter(arrays["vectors"])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return cls()
        scans = {}
        for name, rows in kept["scans"].items():
            place, items = paths.get(name, path), []
            for fields, turn, side, crop_rejected in rows:
                verdict = Verdict(*fields)
                verdict.corners, verdict.other_themes = tuple(verdict.corners), ()
                vector = next(vectors) if verdict.side == "front" else None
                items.append(
                    Item(place, verdict, len(rows), _ruling(None, turn, side, crop_rejected), vector)
                )
            if name in paths:
                scans[name] = Seen(place, digest_of(items[0].identity), tuple(items))
        return cls(scans, kept["grouped"])


def _row(item: Item) -> list[object]:
    return [[*vars(item.verdict).values()], item.read_as.turn, item.read_as.side, item.read_as.crop_rejected]
