"""Cards as they are handed over: each with its identifier, its themes and where those come from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from feldpost.catalogue.decisions import Decision, Decisions
from feldpost.catalogue.labels import Label, LabelSheet
from feldpost.models.verdict import Verdict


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
    verdicts: Sequence[Verdict],
    scans: Path,
    sheet: LabelSheet,
    decisions: Decisions,
    *,
    model: str,
    include_suggested: bool,
) -> list[Record]:
    """One record for each card. It has themes if a person gave or accepted them, or if suggestions count."""
    cards = [verdict for verdict in verdicts if verdict.status in ("ok", "review")]
    on_scan = Counter(card.file for card in cards)
    labels = [sheet.of(card.file, card.card, on_scan[card.file]) for card in cards]
    today = datetime.now(UTC).date().isoformat()
    records = []
    for card, label, identifier in zip(cards, labels, _identifiers(cards, labels, on_scan), strict=True):
        said = decisions.said(card.identity, label)
        record = _without_themes(card, scans, identifier, label, said)
        # A row for a file that holds a card's two sides speaks of the front.
        meant_for_front = label and label.card is None and on_scan[card.file] > 1 and said.source == "sheet"
        if said.side == "back" or (record.side == "back" and (said.themes is None or meant_for_front)):
            pass
        elif said.themes is not None:
            record = replace(record, themes=said.themes, source=said.source, confidence=said.confidence)
            record.model, record.date = said.model, said.date[:10] if said.source == "review" else today
        elif include_suggested and card.theme and card.source not in ("sheet", "review"):
            themes = tuple(dict.fromkeys(map(decisions.current_name, (card.theme, *card.other_themes))))
            record = replace(record, themes=themes, source="model", confidence=card.confidence)
            record.model, record.date = model, today
        records.append(record)
    return records


def _without_themes(
    card: Verdict, scans: Path, identifier: str, label: Label | None, said: Decision
) -> Record:
    return Record(
        path=scans / card.file,
        file=card.file,
        identifier=identifier,
        card=card.card or 1,
        page=card.page or 1,
        corners=card.corners,
        turn=(card.turn or 0) if said.turn is None else said.turn,
        side=said.side or card.side or "front",
        other_side=card.other_side,
        batch=label.batch if label else "",
        stated_turn=said.turn,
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
