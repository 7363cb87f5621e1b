"""Cards as they are handed over: each with its identifier, its themes and where those come from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from feldpost.catalogue.labels import Label
from feldpost.catalogue.people import People
from feldpost.models.verdict import Ruling, Verdict


@dataclass
class Record:
    path: Path
    """The scan."""
    file: str
    identifier: str
    """The label sheet's `id`, which scans of one item may share, or else a unique one from the file name."""
    card: int = 1
    page: int = 1
    corners: tuple[int, ...] = ()
    turn: int = 0
    side: str = "front"
    other_side: str = ""
    themes: tuple[str, ...] = ()
    source: Literal["sheet", "review", "model", ""] = ""
    confidence: float | None = None
    model: str = ""
    """With `confidence`: the model that suggested the theme, whether or not a person then accepted it."""
    date: str = ""
    """The day of the decision in review, or else of the hand-over."""
    batch: str = ""
    stated_turn: int | None = None
    """The turn, if a person gave it."""


def build_records(
    verdicts: Sequence[Verdict], people: People, *, model: str, include_suggested: bool
) -> list[Record]:
    """One record for each card. It has themes if a person gave or accepted them, or if suggestions count."""
    cards = [verdict for verdict in verdicts if verdict.status in ("ok", "review")]
    people.rename_themes(cards)
    on_scan = Counter(card.file for card in cards)
    paths = {name: Path(path) for path, name in people.names.items()}
    labels = [people.label(paths[card.file], card.card or 1, on_scan[card.file]) for card in cards]
    today = datetime.now(UTC).date().isoformat()
    records = []
    for card, label, identifier in zip(cards, labels, _identifiers(cards, labels, on_scan), strict=True):
        ruling = people(paths[card.file], card.identity, card.card or 1, on_scan[card.file])
        record = _without_themes(card, paths[card.file], identifier, label, ruling)
        # A row for a file that holds a card's two sides speaks of the front.
        meant_for_front = label and label.card is None and on_scan[card.file] > 1
        if ruling.side == "back" or (record.side == "back" and (not ruling.themes or meant_for_front)):
            pass
        elif ruling.themes is not None:
            record.themes, record.source, record.date = ruling.themes, ruling.source, today
            if ruling.source == "review":
                said = people.decisions.cards[card.identity]
                record.confidence, record.model, record.date = said.confidence, said.model, said.date[:10]
        elif include_suggested and card.theme and card.source not in ("sheet", "review"):
            record.themes, record.source = (card.theme, *card.other_themes), "model"
            record.confidence, record.model, record.date = card.confidence, model, today
        records.append(record)
    return records


def _without_themes(
    card: Verdict, path: Path, identifier: str, label: Label | None, ruling: Ruling
) -> Record:
    return Record(
        path=path,
        file=card.file,
        identifier=identifier,
        card=card.card or 1,
        page=card.page or 1,
        corners=card.corners,
        turn=(card.turn or 0) if ruling.turn is None else ruling.turn,
        side=ruling.side or card.side or "front",
        other_side=card.other_side,
        batch=label.batch if label else "",
        stated_turn=ruling.turn,
    )


def _identifiers(cards: list[Verdict], labels: list[Label | None], on_scan: Counter[str]) -> list[str]:
    """The whole path goes in, so that `box1/001` stays as it is when `box2/001.tif` arrives."""
    stems = [
        card.file.removesuffix(PurePosixPath(card.file).suffix) + f"-{card.card}" * (on_scan[card.file] > 1)
        for card in cards
    ]
    given = [label.id if label else "" for label in labels]
    taken = Counter(stated or stem for stated, stem in zip(given, stems, strict=True))
    return [
        stated or (stem if taken[stem] == 1 else f"{card.file}#{card.card or 1}")
        for card, stated, stem in zip(cards, given, stems, strict=True)
    ]
