"""One card of the collection, as the survey found it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from feldpost.catalogue.people import People
from feldpost.models.verdict import Ruling, Verdict

_UNSAID = Ruling()


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    path: Path
    verdict: Verdict
    """Without a theme."""
    cards_on_scan: int
    read_as: Ruling
    """The turn, side and crop that a person had given when the card was read."""
    vector: np.ndarray | None
    """None for a back."""

    @property
    def identity(self) -> str:
        return self.verdict.identity

    @property
    def number(self) -> int:
        return self.verdict.card or 1

    def ruling(self, people: People) -> Ruling:
        return people(self.path, self.identity, self.number, self.cards_on_scan)

    def is_misread(self, ruling: Ruling) -> bool:
        """Whether what a person says by now would give it another picture or side."""
        return (
            ruling.turn != self.read_as.turn
            or ruling.crop_rejected != self.read_as.crop_rejected
            or ruling.side not in (self.read_as.side, self.verdict.side)
        )


@dataclass(frozen=True, slots=True)
class Seen:
    """What one file gave."""

    path: Path
    digest: str
    """Of its content; empty if it could not be read that far."""
    items: tuple[Item, ...] = ()
    failure: str = ""


def stacked(items: Sequence[Item]) -> np.ndarray:
    """Their vectors, with zeros for a back. Row by row, since one long call would hold up the page."""
    width = next((len(item.vector) for item in items if item.vector is not None), 0)
    vectors = np.zeros((len(items), width), np.float32)
    for row, item in enumerate(items):
        if item.vector is not None:
            vectors[row] = item.vector
    return vectors


def rulings_of(items: Iterable[Item], people: People) -> list[Ruling]:
    """Nobody has spoken of most cards, and those cost next to nothing."""
    decided, listed = people.decisions.cards, {label.file for label in people.sheet.labels}
    return [
        item.ruling(people) if item.identity in decided or item.verdict.file in listed else _UNSAID
        for item in items
    ]
