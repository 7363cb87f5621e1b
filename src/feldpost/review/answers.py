"""What the page is told: cards, pages of them, and the state of the whole."""

from dataclasses import asdict
from typing import Any

import numpy as np

from feldpost.catalogue.themes import theme_key
from feldpost.models.words import PAPER_THEMES
from feldpost.review import audit
from feldpost.review.collection import strays
from feldpost.review.desk import Desk
from feldpost.review.item import Item
from feldpost.review.suggestions import Suggestions
from feldpost.review.views import View, Views

Json = dict[str, Any]
_OFFERED = 3
_MOST_LISTED = 500
_MOST_DUPLICATES = 24


class Answers:
    """For one request. What people have said is always as of now, even if the suggestions lag."""

    def __init__(self, desk: Desk, suggestions: Suggestions) -> None:
        self.desk = desk
        self.people = desk.people
        self.suggestions = suggestions
        self.collection = suggestions.collection
        self.views = Views(suggestions, self.people, desk.survey.project.network)

    def page(self, view: View, passed: list[str], size: int) -> Json:
        """The view's first cards, leaving out those that the tab has already been through."""
        rows = self.views.rows(view)
        rows = rows[~np.isin(rows, [self.collection.rows.get(identity, -1) for identity in passed])]
        cards, looked_at = [], 0
        for row in rows:
            item = self.collection.items[row]
            looked_at += 1
            if not self.desk.survey.is_current(item):
                self.desk.look_again()
            elif not view.is_for_unlabelled or item.ruling(self.people).themes is None:
                cards.append(self.card(item, view.kind == "audit"))
            if len(cards) == size:
                break
        if view.kind in ("useful", "audit"):  # The eye is quicker with one theme at a time.
            cards.sort(key=lambda card: [theme_key(theme) for theme, _ in card["offers"][:1]])
        return {"cards": cards, "more": len(rows) - looked_at}

    def cards(self, identities: list[str]) -> list[Json]:
        return [self.card(item) for item in map(self.collection.get, identities) if item]

    def card(self, item: Item, in_audit: bool = False) -> Json:
        ruling, verdict, row = item.ruling(self.people), item.verdict, self.collection.rows[item.identity]
        decision = self.people.decisions.cards.get(item.identity)
        offers: list[tuple[str, float | None]] = [*self._ranked(row)[:_OFFERED]]
        model = self.suggestions.model
        if in_audit and (drawn := self.people.decisions.audit):
            # No chance is shown, since it would sway the judge.
            offers, model = [(self.views.audit_cards[row], None)], drawn.model
        return {
            "id": item.identity,
            "file": verdict.file,
            "number": item.number if item.cards_on_scan > 1 else None,
            "turn": (verdict.turn or 0) if ruling.turn is None else ruling.turn,
            "unsureTurn": verdict.status == "review" and ruling.turn is None,
            "whole": ruling.crop_rejected,
            "side": ruling.side or verdict.side,
            "themes": ruling.themes,
            "source": ruling.source if ruling.themes is not None else "",
            "date": decision.date[:10] if decision else "",
            "confirmed": bool(decision and decision.confirmed),
            "duplicates": len(self.collection.duplicates(item)),
            "offers": offers,
            "model": model,
        }

    def details(self, item: Item) -> Json:
        other = self.collection.other_side(item)
        return {
            "scores": self._ranked(self.collection.rows[item.identity]),
            "otherSide": other and self.card(other),
            "duplicates": [self.card(each) for each in self.collection.duplicates(item)[:_MOST_DUPLICATES]],
        }

    def overview(self) -> Json:
        now, name = self.suggestions, self.people.decisions.current_name
        best = now.best(self.views.rows(View(kind="useful")))
        suggested = np.bincount(best[best >= 0], minlength=len(now.themes)).tolist()
        themes = {
            theme_key(theme): {"name": theme, "description": description, "labelled": 0, "suggested": 0}
            for theme, description in self.people.themes().items()
        }
        for theme, given, offered in zip(now.themes, now.given.sum(axis=0).tolist(), suggested, strict=True):
            if counted := themes.get(theme_key(name(theme))):
                counted["labelled"] += given
                counted["suggested"] += offered
        fronts = int(self.collection.fronts.sum())
        problems = len(self.collection.failures()) + len(self._remarks())
        return {
            "themes": list(themes.values()),
            "counts": self.views.counts() | {"problems": problems},
            "fronts": fronts,
            "decided": fronts - len(now.useful),
            "builtIn": PAPER_THEMES,
        }

    def audit(self) -> Json:
        decisions = self.people.decisions
        if not (drawn := decisions.audit):
            return {"perTheme": audit.CARDS_PER_THEME}
        rows = audit.findings(drawn, self.views.strata, self.people.themes(), decisions.current_name)
        return {
            "perTheme": audit.CARDS_PER_THEME,
            "model": drawn.model,
            "date": drawn.date[:10],
            "findings": [asdict(row) for row in rows],
        }

    def problems(self) -> Json:
        failures = list(self.collection.failures().items())
        return {
            "failed": len(failures),
            "failures": failures[:_MOST_LISTED],
            "remarks": self._remarks()[:_MOST_LISTED],
        }

    def _remarks(self) -> list[str]:
        decisions = self.people.decisions
        torn = [
            f"{decisions.path.name}, line {line}: cut short or damaged, and not used."
            for line in decisions.damaged_lines
        ]
        gone = strays(decisions, self.collection.rows) if self.desk.shows_all else []
        return self.people.sheet.problems + torn + gone

    def _ranked(self, row: int) -> list[tuple[str, float]]:
        return [
            (self.people.decisions.current_name(theme), chance)
            for theme, chance in self.suggestions.ranked(row)
        ]
