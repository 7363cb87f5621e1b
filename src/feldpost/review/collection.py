"""The surveyed cards at one moment, laid out for arithmetic and look-up."""

from collections import defaultdict
from collections.abc import Container, Mapping

import numpy as np

from feldpost.catalogue.decisions import Decisions
from feldpost.catalogue.people import People
from feldpost.review.item import Item, Seen, stacked


class Collection:
    """One row per card. Files with the same bytes hold one card, since they share their decisions."""

    def __init__(self, scans: Mapping[str, Seen], people: People) -> None:
        self.scans = scans
        firsts: dict[str, Item] = {}
        self._groups: defaultdict[int, list[Item]] = defaultdict(list)
        for item in (item for seen in scans.values() for item in seen.items):
            first = firsts.setdefault(item.identity, item)
            if first is not item and item.ruling(people).themes and not first.ruling(people).themes:
                firsts[item.identity] = item
            if item.verdict.duplicate_group:
                self._groups[item.verdict.duplicate_group].append(item)
        self.items = list(firsts.values())
        self.rows = {identity: row for row, identity in enumerate(firsts)}
        self.fronts = np.array([item.vector is not None for item in self.items], bool)
        self.vectors = stacked(self.items)

    def get(self, identity: str) -> Item | None:
        return self.items[self.rows[identity]] if identity in self.rows else None

    def duplicates(self, item: Item) -> list[Item]:
        group = self._groups.get(item.verdict.duplicate_group or 0, ())
        return [other for other in group if (other.path, other.number) != (item.path, item.number)]

    def other_side(self, item: Item) -> Item | None:
        seen = self.scans.get(item.verdict.other_side)
        others = (other for other in seen.items if other.verdict.side != item.verdict.side) if seen else ()
        return min(others, key=lambda other: abs(other.number - item.number - 0.5), default=None)

    def failures(self) -> dict[str, str]:
        return {name: seen.failure for name, seen in self.scans.items() if seen.failure}


def strays(decisions: Decisions, identities: Container[str]) -> list[str]:
    """What to say of each decided card that no scan holds any more."""
    return [
        f"{card.file} was given {'; '.join(card.themes)!r} in review, but is gone or has other content now. "
        "The decision applies again if the file comes back as it was."
        for identity, card in decisions.cards.items()
        if card.themes and identity not in identities
    ]
