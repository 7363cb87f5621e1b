"""The cards that a training run works on, as the stages hand them on."""

from typing import Literal

from pydantic import BaseModel

from feldpost.scans.scan import Origin
from feldpost.storage.documents import Document
from feldpost.storage.fingerprints import fingerprint


class Entry(BaseModel):
    file: str
    identity: str
    origin: Origin
    corners: tuple[int, ...]
    themes: tuple[str, ...] = ()
    batch: str = ""
    turn: int | None = None
    """A person's, until the orient stage has filled in the rest."""
    side: Literal["front", "back"] | None = None
    in_sample: bool = False


class Deck(Document):
    themes: dict[str, str]
    entries: list[Entry]
    problems: list[str]

    @property
    def labelled(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.themes]

    @property
    def sample(self) -> list[Entry]:
        """In an order that renaming the scans does not change."""
        return sorted((entry for entry in self.entries if entry.in_sample), key=lambda entry: entry.identity)

    @property
    def data_hash(self) -> str:
        cards = [(entry.identity, entry.themes, entry.batch, entry.turn) for entry in self.labelled]
        return fingerprint(sorted(cards), self.themes)
