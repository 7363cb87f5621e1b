"""Which cards an export hands over: how sure their themes must be, and whether only the changed ones go."""

import json
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from feldpost.collection.records import Record
from feldpost.formats.exports.edition import Edition
from feldpost.storage.atomic import write_atomically
from feldpost.storage.fingerprints import fingerprint


def only_sure(record: Record) -> Record:
    """Without the suggested themes that a person should check."""
    if record.source != "model" or not record.unsure_themes:
        return record
    if themes := tuple(theme for theme in record.themes if theme not in record.unsure_themes):
        return replace(record, theme=themes[0], other_themes=themes[1:], themes=themes)
    return replace(record, theme="", other_themes=(), themes=(), source="", model="", model_confidence=None)


class _Handed(NamedTuple):
    digest: str
    themes: list[str]


class Handovers:
    """What one format last handed over for each identifier."""

    def __init__(self, path: Path, records: Sequence[Record], edition: Edition) -> None:
        self._path, self._records = path, records
        stored = json.loads(path.read_bytes()) if path.exists() else {}
        self._earlier = {identifier: _Handed(*each) for identifier, each in stored.items()}
        items: defaultdict[str, list[Record]] = defaultdict(list)
        for record in (record for record in records if not record.is_held):
            items[record.identifier].append(record)
        self._now = {identifier: _handed(cards, edition) for identifier, cards in items.items()}

    def changed(self) -> list[Record]:
        """With the other cards of their scans, which share a sidecar."""
        earlier = self._earlier
        items = {
            name
            for name, now in self._now.items()
            if name not in earlier or now.digest != earlier[name].digest
        }
        files = {record.file for record in self._records if record.identifier in items}
        return [record for record in self._records if record.file in files]

    def withdrawn(self) -> dict[str, list[str]]:
        """By identifier, the themes that were handed over and are given no longer."""
        shared = ((name, self._earlier[name].themes) for name in self._now if name in self._earlier)
        gone = {
            name: [theme for theme in themes if theme not in self._now[name].themes]
            for name, themes in shared
        }
        return {name: themes for name, themes in gone.items() if themes}

    def note(self, failed_files: Container[str]) -> None:
        failed = {record.identifier for record in self._records if record.file in failed_files}
        done = {name: now for name, now in self._now.items() if name not in failed}
        write_atomically(self._path, json.dumps(self._earlier | done))


def _handed(cards: Sequence[Record], edition: Edition) -> _Handed:
    """A suggestion's date and confidence move with every model, and are no change."""
    themes = sorted({theme for card in cards for theme in card.themes})
    fields = [{name: text for name, text in card.fields.items() if name != "id"} for card in cards]
    seen = [
        (sorted(card.themes), card.source == "model", card.turn, card.side, card.corners) for card in cards
    ]
    scans = [(card.file, card.key) for card in cards]
    return _Handed(fingerprint(scans, seen, fields, edition.base_url, [*map(edition.uri_of, themes)]), themes)
