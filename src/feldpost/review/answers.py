"""What the page is told: cards, pages of them, and the state of the whole."""

from dataclasses import asdict
from typing import Any

import numpy as np

from feldpost.collection.catalogue import Waiting
from feldpost.collection.themes import theme_key
from feldpost.labelling import audit
from feldpost.labelling.queues import Queues, View
from feldpost.labelling.state import ReviewState
from feldpost.labelling.suggestions import Suggestions
from feldpost.models.reader import Reading
from feldpost.models.words import PAPER_THEMES

Json = dict[str, Any]
_OFFERED = 3
_MOST_LISTED = 500
_MOST_DUPLICATES = 24
_MOST_WAITING = 100


class Answers:
    """For one request. What people have said is always as of now, even if the suggestions lag."""

    def __init__(self, review: ReviewState, suggestions: Suggestions) -> None:
        self.review, self.suggestions, self.index = review, suggestions, suggestions.index
        self.catalogue = review.collection.catalogue(self.index.holdings)
        self.history = self.catalogue.history
        self.queues = Queues(suggestions, self.catalogue, review.project.encoder)

    def page(self, view: View, passed: list[str], size: int) -> Json:
        """The view's first cards, leaving out those that the tab has already been through."""
        rows = self.queues.rows(view)
        rows = rows[~np.isin(rows, [self.index.rows.get(key, -1) for key in passed])]
        cards, looked_at = [], 0
        for row in rows:
            card = self.index.cards[row]
            looked_at += 1
            if not self.review.collection.is_current(card):
                self.review.look_again()
            elif not view.is_for_unlabelled or self.catalogue.annotation(card).themes is None:
                cards.append(self.card(card, view.kind == "audit"))
            if len(cards) == size:
                break
        if view.kind in ("useful", "audit"):  # The eye is quicker with one theme at a time.
            cards.sort(key=lambda card: [*map(theme_key, card["suggested"])])
        return {"cards": cards, "more": len(rows) - looked_at}

    def cards(self, keys: list[str]) -> list[Json]:
        return [self.card(card) for card in map(self.index.get, keys) if card]

    def card(self, card: Reading, in_audit: bool = False) -> Json:
        said, row = self.catalogue.annotation(card), self.index.rows[card.key]
        shown = said.framing.over(card.seen)
        offers: list[tuple[str, float | None]] = [*self._ranked(row)[:_OFFERED]]
        model, name = self.suggestions.model, self.history.current_name
        guessed = [*map(name, self.suggestions.offered_themes(row))]
        if (suggested := [*self.catalogue.suggested(card, guessed)]) != guessed:
            offers = [
                *((theme, None) for theme in suggested),
                *(each for each in offers if each[0] not in suggested),
            ]
        if in_audit and (drawn := self.history.audit):
            # No probability is shown, since it would sway the judge.
            suggested, model = self.queues.audit_suggestion(row), drawn.model
            offers = [(theme, None) for theme in suggested]
        return {
            "id": card.key,
            "file": card.file,
            "number": card.number if self.index.holdings.has_several(card) else None,
            "turn": shown.turn,
            "unsureTurn": not shown.sure,
            "whole": said.framing.whole,
            "side": "back" if shown.back else "front",
            "themes": said.themes,
            "source": "" if said.themes is None else "review" if said.source == "review" else "sheet",
            "date": said.date[:10],
            "author": said.author,
            "confirmed": said.confirmed,
            "disagreement": self.catalogue.disagreement(card),
            "contested": list(self.catalogue.contested(card)),
            "waits": self.catalogue.may_be_meant(card),
            "duplicates": len(self.index.holdings.duplicates_of(card)),
            "offers": offers,
            "suggested": suggested,
            "model": model,
        }

    def details(self, card: Reading) -> Json:
        holdings = self.index.holdings
        other = next(filter(None, map(holdings.other_sides.get, (card, *holdings.copies[card.key]))), None)
        return {
            "scores": self._ranked(self.index.rows[card.key]),
            "otherSide": other and self.card(other),
            "duplicates": [self.card(each) for each in holdings.duplicates_of(card)[:_MOST_DUPLICATES]],
        }

    def overview(self) -> Json:
        now, name = self.suggestions, self.history.current_name
        suggested = now.offered[self.queues.rows(View(kind="useful"))].sum(axis=0).tolist() or [0] * len(
            now.themes
        )
        themes = {
            theme_key(theme): {"name": theme, "description": description, "labelled": 0, "suggested": 0}
            for theme, description in self.catalogue.themes.items()
        }
        for theme, given, offered in zip(now.themes, now.given.sum(axis=0).tolist(), suggested, strict=True):
            if counted := themes.get(theme_key(name(theme))):
                counted["labelled"] += given
                counted["suggested"] += offered
        fronts = int(self.index.fronts.sum())
        problems = len(self.index.holdings.failures) + len(self._remarks()) + len(self._waiting())
        return {
            "themes": list(themes.values()),
            "counts": self.queues.counts() | {"problems": problems},
            "fronts": fronts,
            "decided": fronts - len(now.useful),
            "builtIn": PAPER_THEMES,
        }

    def audit(self) -> Json:
        if not (drawn := self.history.audit):
            return {"perTheme": audit.CARDS_PER_THEME}
        rows = audit.findings(drawn, self.queues.strata, self.catalogue.themes, self.history.current_name)
        return {
            "perTheme": audit.CARDS_PER_THEME,
            "model": drawn.model,
            "date": drawn.date.date().isoformat(),
            "findings": [asdict(row) for row in rows],
        }

    def problems(self) -> Json:
        failures = list(self.index.holdings.failures.items())
        return {
            "failed": len(failures),
            "failures": failures[:_MOST_LISTED],
            "remarks": self._remarks()[:_MOST_LISTED],
            "waits": len(self._waiting()),
            "waiting": [
                {
                    "id": each.id,
                    "files": each.files,
                    "said": each.annotation.in_words(),
                    "turn": each.annotation.turn,
                    "whole": each.annotation.crop_rejected,
                    "author": each.annotation.author,
                    "date": each.annotation.date[:10],
                    "cards": self.cards(
                        [*dict.fromkeys(card.key for card in each.candidates)][:_MOST_DUPLICATES]
                    ),
                }
                for each in self._waiting()[:_MOST_WAITING]
            ],
        }

    def _waiting(self) -> list[Waiting]:
        return self.catalogue.waiting if self.index.holdings.is_complete else []

    def _remarks(self) -> list[str]:
        holdings = self.index.holdings
        missing = self.review.collection.reach(self.catalogue).problem if holdings.is_complete else ""
        damaged = [message for message, _ in self.review.decisions.problems]
        disputes = [
            f"{card.file}: {words}. It is in Second look."
            for card, words in self.catalogue.disagreements.items()
        ]
        return [
            *filter(None, [missing]),
            *damaged,
            *disputes,
            *holdings.sources.sheet.problems,
            *holdings.label_problems,
        ]

    def _ranked(self, row: int) -> list[tuple[str, float]]:
        return [
            (self.history.current_name(theme), probability)
            for theme, probability in self.suggestions.ranked(row)
        ]
