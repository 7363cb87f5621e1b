"""Which cards each view of the page holds, and in what order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from feldpost.catalogue.people import People
from feldpost.catalogue.themes import theme_key
from feldpost.errors import UsageError
from feldpost.pretrained.network import Network
from feldpost.review import audit
from feldpost.review.search import closest, words_vector
from feldpost.review.suggestions import Suggestions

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
class Views:
    """Made for one request: the suggestions may be a moment old, but the audit is always as of now."""

    suggestions: Suggestions
    people: People
    network: Network

    def rows(self, view: View) -> np.ndarray:
        rows = self._of_kind(view)
        return rows[np.isin(rows, self.suggestions.useful)] if view.unlabelled else rows

    def counts(self) -> dict[str, int]:
        return {kind: len(self.rows(View(kind=kind))) for kind in _COUNTED}

    @cached_property
    def strata(self) -> list[audit.Stratum]:
        drawn, rows = self.people.decisions.audit, self.suggestions.collection.rows
        name = self.people.decisions.current_name
        return audit.strata(drawn, self._answer, rows.__contains__, name) if drawn else []

    @cached_property
    def audit_cards(self) -> dict[int, str]:
        """The rows that wait in the audit, in its order, each with the theme that is being checked."""
        rows = self.suggestions.collection.rows
        return {rows[identity]: theme for identity, theme in audit.next_cards(self.strata)}

    def _answer(self, identity: str) -> audit.Answer:
        collection = self.suggestions.collection
        ruling = collection.items[collection.rows[identity]].ruling(self.people)
        return () if ruling.side == "back" else ruling.themes

    def _of_kind(self, view: View) -> np.ndarray:
        now, collection = self.suggestions, self.suggestions.collection
        match view.kind:
            case "useful" | "surest":
                return self._suggested(view)
            case "labelled":
                return np.flatnonzero(now.given[:, self._column(view.theme)].any(axis=1))
            case "disputed":
                return self._disputed()
            case "turns":
                return np.flatnonzero([item.verdict.status == "review" for item in collection.items])
            case "backs":
                return np.flatnonzero(~collection.fronts)
            case "themeless":
                return np.flatnonzero([ruling.themes == () for ruling in now.rulings])
            case "all":
                return np.arange(len(collection.items))
            case "search":
                return closest(collection, words_vector(self.network, view.words))[0]
            case "like":
                return self._like(view.like)
            case "audit":
                wanted = theme_key(view.theme)
                cards = self.audit_cards.items()
                return np.array([row for row, theme in cards if wanted in ("", theme_key(theme))], int)

    def _suggested(self, view: View) -> np.ndarray:
        """The audit's cards are kept out, so that they are judged once, and as a random sample."""
        now = self.suggestions
        rows = now.useful[~np.isin(now.useful, list(self.audit_cards))]
        if view.theme:
            rows = rows[np.isin(now.best(rows), self._column(view.theme))]
        if view.kind == "surest":
            rows = rows[np.argsort(-now.chances[rows].max(axis=1, initial=0), kind="stable")]
        return rows

    def _disputed(self) -> np.ndarray:
        """Without the audit's cards: rethinking only the answers that the model dislikes would flatter it."""
        drawn, now = self.people.decisions.audit, self.suggestions
        sampled = {identity for sample in drawn.samples.values() for identity in sample} if drawn else set()
        return np.array(
            [row for row in now.disputed if now.collection.items[row].identity not in sampled], int
        )

    def _column(self, theme: str) -> list[int]:
        """Empty for a theme that is newer than the suggestions."""
        name, themes = self.people.decisions.current_name, self.suggestions.themes
        return [at for at, each in enumerate(themes) if theme_key(name(each)) == theme_key(name(theme))]

    def _like(self, identities: list[str]) -> np.ndarray:
        collection = self.suggestions.collection
        rows = [collection.rows[identity] for identity in identities if identity in collection.rows]
        if not collection.fronts[rows].any():
            raise UsageError("Only picture sides can be compared. Choose one, then ask for more like it.")
        return closest(collection, collection.vectors[rows].sum(axis=0))[0]
