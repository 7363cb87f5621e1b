"""One export of a project: which cards go, with which of its settings, and what to say of it."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from feldpost.collection.records import Record
from feldpost.collection.themes import theme_key
from feldpost.errors import UsageError
from feldpost.formats.exports import FORMATS, Edition, Summary, export
from feldpost.formats.exports.changes import Handovers, only_sure
from feldpost.formats.themes import read_theme_uris
from feldpost.labelling.handover import Handover
from feldpost.pipeline.project import Project

_WHOLE_FORMATS = ("collectionbuilder", "site")
_ADDRESS = re.compile(r"https?://[^\s/?#;\"<>]+[^\s?#;\"<>]*")


@dataclass(frozen=True)
class Order:
    format: str
    out: Path | None = None
    cards: Literal["decided", "sure", "all"] = "decided"
    changed: bool = False
    base_url: str = ""
    backs: bool = False

    def __post_init__(self) -> None:
        if self.changed and self.format in _WHOLE_FORMATS:
            raise UsageError(f"A {self.format} export always lists every card, so it takes no --changed.")
        if self.base_url and self.format not in ("site", "omeka"):
            raise UsageError("--base-url is for the formats site and omeka.")
        if self.base_url and not _ADDRESS.fullmatch(self.base_url):
            raise UsageError(
                f"--base-url {self.base_url} is no folder's address, such as https://example.org/cards/."
            )
        if self.backs and self.format != "site":
            raise UsageError("--backs is for the format site.")


def carry_out(order: Order, project: Project, handover: Handover) -> Summary | None:
    """None if only changes were asked for, and there are none."""
    edition = _edition(order, project, handover)
    cards = [_with_rights(card, project.settings.export.rights) for card in handover.cards]
    cards = [*map(only_sure, cards)] if order.cards == "sure" else cards
    usual = Path(FORMATS[order.format])
    if order.changed and usual.suffix:  # The last such file may not have been imported yet.
        usual = usual.with_stem(f"{usual.stem}-changed-{datetime.now():%Y-%m-%d-%H%M%S}")
    out = order.out or project.root / "exports" / usual
    out = out / usual if usual.suffix and out.is_dir() else out
    if order.format in _WHOLE_FORMATS:
        return export(order.format, cards, out, edition)

    handovers = Handovers(project.root / ".feldpost" / "exported" / f"{order.format}.json", cards, edition)
    withdrawn = handovers.withdrawn() if order.format == "omeka" else {}
    cards = handovers.changed() if order.changed else cards
    if order.changed and not (any(card.themes for card in cards) if order.format == "omeka" else cards):
        summary = Summary(out, 0, 0, 0, 0) if withdrawn else None
    else:
        summary = export(order.format, cards, out, edition)
    if summary:
        summary.notes += [
            f"{identifier} no longer has {'; '.join(themes)}. Append removes nothing, so do that in Omeka."
            for identifier, themes in withdrawn.items()
        ]
        handovers.note(summary.failed_files)
    return summary


def _edition(order: Order, project: Project, handover: Handover) -> Edition:
    settings, name = project.settings.export, handover.collection.decisions.history.current_name
    uris = read_theme_uris(project.root / project.settings.data.themes)
    # Of two themes that were merged, the one that kept its name keeps its URI.
    renamed_first = sorted(uris, key=lambda theme: theme_key(name(theme)) == theme_key(theme))
    return Edition(
        is_whole=handover.is_whole,
        columns=handover.collection.sources.sheet.columns,
        uris={theme_key(name(theme)): uris[theme] for theme in renamed_first},
        base_url=order.base_url and order.base_url.rstrip("/") + "/",
        title=settings.title or "",
        language=settings.language or "",
        backs=order.backs,
        public=settings.public,
    )


def _with_rights(card: Record, usual: str | None) -> Record:
    return replace(card, fields={"rights": usual, **card.fields}) if usual else card
