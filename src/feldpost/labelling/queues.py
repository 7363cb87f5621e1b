"""Which cards each view of the page holds, and in what order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from feldpost.collection.catalogue import Catalogue
from feldpost.collection.following import follow
from feldpost.collection.search import words_vector
from feldpost.collection.themes import theme_key
from feldpost.errors import UsageError
from feldpost.labelling import audit
from feldpost.labelling.suggestions import Suggestions
from feldpost.pretrained.encoder import Encoder

Kind = Literal[
    "useful",
    "surest",
    "labelled",
    "disputed",
    "turns",
    "backs",
    "themeless",
    "all",
    "search",
    "like",
    "audit",
]
LARGEST_PAGE = 200
_COUNTED: tuple[Kind, ...] = ("useful", "disputed", "turns", "backs", "themeless", "all", "audit")


class View(BaseModel):
    kind: Kind
    theme: str = ""
    words: str = ""
    like: list[str] = Field(default=[], max_length=LARGEST_PAGE)
    unlabelled: bool = False
    """Leave out the cards that have their themes."""

    @property
    def is_for_unlabelled(self) -> bool:
        return self.unlabelled or self.kind in ("useful", "surest", "audit")


@dataclass(frozen=True)
class Queues:
    """Made for one request: the suggestions may be a moment old, but the audit is always as of now."""

    suggestions: Suggestions
    catalogue: Catalogue
    encoder: Encoder

    def rows(self, view: View) -> np.ndarray:
        rows = self._of_kind(view)
        return rows[np.isin(rows, self.suggestions.useful)] if view.unlabelled else rows

    def counts(self) -> dict[str, int]:
        return {kind: len(self.rows(View(kind=kind))) for kind in _COUNTED}

    @cached_property
    def strata(self) -> list[audit.Stratum]:
        history = self.catalogue.history
        return (
            audit.strata(history.audit, self._answer, self._audited.__contains__, history.current_name)
            if history.audit
            else []
        )

    @cached_property
    def audit_cards(self) -> dict[int, str]:
        """The rows that wait in the audit, in its order, each with the theme that is being checked."""
        return {self._audited[card]: theme for card, theme in audit.next_cards(self.strata)}

    def audit_suggestion(self, row: int) -> list[str]:
        """The themes that the card was given when the sample was drawn."""
        history = self.catalogue.history
        given = history.audit.given if history.audit else {}
        themes = next(
            (given[card] for card, at in self._audited.items() if at == row and card in given), None
        )
        return [self.audit_cards[row]] if themes is None else [*map(history.current_name, themes)]

    @cached_property
    def _audited(self) -> dict[str, int]:
        """The row of each drawn card that is still in the collection."""
        history, index = self.catalogue.history, self.suggestions.index
        drawn = (
            [card for sample in history.audit.samples.values() for card in sample] if history.audit else []
        )
        return {
            card: index.rows[key]
            for card in drawn
            for key in [*follow(card, history, index.holdings).links][:1]
        }

    def _answer(self, card: str) -> audit.Answer:
        said = self.catalogue.annotation(self.suggestions.index.cards[self._audited[card]])
        is_open = said.partial and self.suggestions.several
        return () if said.side == "back" else None if is_open else said.themes

    def _of_kind(self, view: View) -> np.ndarray:
        now, index = self.suggestions, self.suggestions.index
        match view.kind:
            case "useful" | "surest":
                return self._suggested(view)
            case "labelled":
                return np.flatnonzero(now.given[:, self._column(view.theme)].any(axis=1))
            case "disputed":
                return self._disputed()
            case "turns":
                return np.flatnonzero([not card.shown.sure for card in index.cards])
            case "backs":
                return np.flatnonzero(~index.fronts)
            case "themeless":
                return np.flatnonzero([said.themes == () for said in now.annotations])
            case "all":
                return np.arange(len(index.cards))
            case "search":
                return index.closest(words_vector(self.encoder, view.words))[0]
            case "like":
                return self._like(view.like)
            case "audit":
                wanted = theme_key(view.theme)
                cards = self.audit_cards.items()
                return np.array([row for row, theme in cards if wanted in ("", theme_key(theme))], int)

    def _suggested(self, view: View) -> np.ndarray:
        """Not the audit's cards, which are judged as a sample, nor any that a waiting decision may mean."""
        now = self.suggestions
        meant = [now.index.rows[card.key] for each in self.catalogue.waiting for card in each.candidates]
        rows = now.useful[~np.isin(now.useful, [*self.audit_cards, *meant])]
        if view.theme:
            rows = rows[now.offered[rows][:, self._column(view.theme) * bool(now.model)].any(axis=1)]
        if view.kind == "surest":
            rows = rows[np.argsort(-now.probabilities[rows].max(axis=1, initial=0), kind="stable")]
        return rows

    def _disputed(self) -> np.ndarray:
        """People's disagreements, then the model's but for audited cards, where that would flatter it."""
        now, audited = self.suggestions, set(self._audited.values())
        rows = [now.index.rows[card.key] for card in self.catalogue.disagreements]
        return np.array([*dict.fromkeys([*rows, *(row for row in now.disputed if row not in audited)])], int)

    def _column(self, theme: str) -> list[int]:
        """Empty for a theme that is newer than the suggestions."""
        name, themes = self.catalogue.history.current_name, self.suggestions.themes
        return [at for at, each in enumerate(themes) if theme_key(name(each)) == theme_key(name(theme))]

    def _like(self, keys: list[str]) -> np.ndarray:
        index = self.suggestions.index
        rows = [index.rows[key] for key in keys if key in index.rows]
        if not index.fronts[rows].any():
            raise UsageError("Only picture sides can be compared. Choose one, then ask for more like it.")
        return index.closest(index.vectors[rows].sum(axis=0))[0]
