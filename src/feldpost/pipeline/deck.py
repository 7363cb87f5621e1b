"""The cards that a training run works on, as the stages hand them on."""

from typing import Literal

from pydantic import BaseModel

from feldpost.models.sorter import FEATURE_SAMPLE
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
    sample_rank: int | None = None
    """Its scan's place in the sample, if it has one."""
    is_copy: bool = False
    """Whether a labelled entry shows the same card."""


class Deck(Document):
    themes: dict[str, str]
    entries: list[Entry]
    problems: list[str]

    @property
    def labelled(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.themes]

    @property
    def sample(self) -> list[Entry]:
        """The cards that features learn from: the start of the sample."""
        first = (
            each
            for each in self.entries
            if each.sample_rank is not None and each.sample_rank < FEATURE_SAMPLE
        )
        return sorted(first, key=lambda entry: entry.identity)

    @property
    def unlabelled(self) -> list[Entry]:
        """The sample's cards that no split can test."""
        return [entry for entry in self.entries if not entry.themes and not entry.is_copy]

    @property
    def data_hash(self) -> str:
        cards = [(entry.identity, entry.themes, entry.batch, entry.turn) for entry in self.labelled]
        return fingerprint(sorted(cards), self.themes)
