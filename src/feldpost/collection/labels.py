"""What a label sheet says, and which cards it says it of."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from feldpost.collection.anchors import card_at
from feldpost.collection.annotations import Annotation, combined
from feldpost.models.reader import Reading

KEPT = "column:"
"""Among a card's fields, this leads the heading of each of the sheet's own columns."""


class Column(NamedTuple):
    heading: str
    role: str = ""


@dataclass(frozen=True)
class Label:
    file: str
    """The scan's name exactly as found on disk."""
    themes: tuple[str, ...]
    card: int | None = None
    """None for all the scan's cards."""
    id: str = ""
    batch: str = ""
    turn: int | None = None
    rows: tuple[int, ...] = ()
    """Empty if a folder's name gave the themes."""
    page: int | None = None
    corners: tuple[int, ...] = ()
    alone: bool = True
    """No other row is about the same page."""
    partial: bool = False
    fields: Mapping[str, str] = field(default_factory=dict)
    """By role, such as `title`, and under `KEPT`."""

    def annotation(self, number: int, cards_on_scan: int) -> Annotation:
        is_shared = self.card is None and cards_on_scan > 1
        fields = {"id": self.id and self.id + f"-{number}" * is_shared, "batch": self.batch, **self.fields}
        return Annotation(
            file=self.file,
            themes=self.themes or None,
            partial=self.partial,
            turn=self.turn,  # type: ignore[arg-type]
            fields={name: text for name, text in fields.items() if text},
            source="folder" if is_shared or not self.rows else "sheet",
        )


@dataclass
class LabelSheet:
    labels: list[Label] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    """The `file` of each row that found no scan."""
    columns: list[Column] = field(default_factory=list)
    taken_for: dict[str, str] = field(default_factory=dict)
    """By heading, in words."""

    @cached_property
    def by_file(self) -> Mapping[str, list[Label]]:
        """A row for the whole file comes first, so that a card's own row beats it."""
        by_file = defaultdict(list)
        for label in sorted(self.labels, key=lambda label: label.card is not None):
            by_file[label.file].append(label)
        return dict(by_file)

    def annotations(
        self, name: str, cards: Sequence[Reading], is_renumbered: Callable[[Reading], bool]
    ) -> tuple[dict[Reading, Annotation], list[str]]:
        """For the cards of one scan, and what to say of rows that fit none of them for certain."""
        said: defaultdict[Reading, list[Annotation]] = defaultdict(list)
        problems = []
        for label in self.by_file.get(name, ()):
            meant = cards if label.card is None else _meant(label, cards, is_renumbered)
            if isinstance(meant, str):
                problems.append(f"row {', '.join(map(str, label.rows[:3]))}: {meant}")
                continue
            for card in meant:
                said[card].append(label.annotation(card.number, len(cards)))
        return {card: combined(each, str) if each[1:] else each[0] for card, each in said.items()}, problems

    def renamed(self, names: Mapping[str, str]) -> "LabelSheet":
        """For files that go by other names; `names` gives the sheet's name for each."""
        labels = [replace(each, file=new) for new, old in names.items() for each in self.by_file.get(old, ())]
        return LabelSheet(labels, self.problems)


def _meant(
    label: Label, cards: Sequence[Reading], is_renumbered: Callable[[Reading], bool]
) -> Sequence[Reading] | str:
    """A card's number depends on how its scan is cut, so a row's page and corners count for more."""
    assert label.card
    numbered = cards[label.card - 1] if label.card <= len(cards) else None
    # On a scan of one page, `page` may well be that of an album.
    page = 1 if cards[-1].place.page == 1 else label.page
    on_page = [card for card in cards if card.place.page == page]
    if label.corners and on_page:
        outline = np.reshape(label.corners, (4, 2)) / on_page[0].place.page_size
        is_only = label.alone and len(on_page) == 1 and (label.card == 1 or page != 1)
        found = on_page[0] if is_only else card_at(outline, False, on_page)
    elif label.page and cards[-1].place.page > 1:
        is_only = label.alone and len(on_page) == 1
        found = on_page[0] if is_only else numbered if on_page[1:] and numbered in on_page else None
    elif numbered:
        found = None if is_renumbered(numbered) else numbered
    else:
        return f"there is no card {label.card} on {label.file!r}, which holds {len(cards)}."
    if found:
        return [found]
    advice = (
        "Clear `card` to mean the whole scan."
        if len(cards) == 1
        else "Give `card` and `page` as `sort` does now."
    )
    return f"card {label.card} of {label.file!r} is another when cut another way, and is not used. {advice}"
