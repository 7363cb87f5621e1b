"""What people have said about one collection, in its sheets and in review."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from feldpost.catalogue.decisions import Decisions
from feldpost.catalogue.labels import Label, LabelSheet
from feldpost.catalogue.themes import theme_key
from feldpost.models.verdict import Ruling, Verdict
from feldpost.scans.scan import Source


@dataclass
class People:
    """Called as a reader's `rulings`. Labels go by a scan's place in the collection, decisions by content."""

    sheet: LabelSheet
    decisions: Decisions
    listed_themes: dict[str, str]
    names: dict[str, str]
    """The name that the sheet knows each scan by, keyed by the scan's absolute path."""
    gives_themes: bool = True
    """Off when cards are sorted into other themes than the collection's. Turns, sides and crops hold."""

    def __call__(self, source: Source, identity: str, number: int, cards_on_scan: int) -> Ruling:
        said = self.decisions.said(identity, self.label(source, number, cards_on_scan))
        themes = said.themes if self.gives_themes else None
        # A sheet often gives both sides of a card its theme; in review a person saw the very picture.
        side = said.side or ("front" if said.themes and said.source == "review" else None)
        return Ruling(themes, said.turn, side, said.crop_rejected, said.source or "sheet")

    def label(self, source: Source, number: int, cards_on_scan: int) -> Label | None:
        name = self.names.get(os.fspath(source)) if isinstance(source, Path) else None
        return self.sheet.of(name, number, cards_on_scan) if name else None

    def rename_themes(self, verdicts: Iterable[Verdict]) -> None:
        """A model that was trained before a theme was renamed still gives the old name."""
        for verdict in verdicts:
            if verdict.theme and self.gives_themes:
                names = map(self.decisions.current_name, (verdict.theme, *verdict.other_themes))
                first, *others = dict.fromkeys(names)
                verdict.theme, verdict.other_themes = first, tuple(others)

    def themes(self) -> dict[str, str]:
        """Every theme that is listed or in use, by its current name, with its description."""
        used = [theme for label in self.sheet.labels for theme in label.themes]
        used += [theme for card in self.decisions.cards.values() for theme in card.themes or ()]
        described = [*self.listed_themes.items(), *self.decisions.themes.items()]
        themes: dict[str, tuple[str, str]] = {}
        for theme, description in [*described, *((theme, "") for theme in dict.fromkeys(used))]:
            name = self.decisions.current_name(theme)
            name, known = themes.get(theme_key(name), (name, ""))
            themes[theme_key(name)] = name, description or known
        return dict(themes[key] for key in sorted(themes))
