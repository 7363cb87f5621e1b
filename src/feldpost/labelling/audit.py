"""How right a model is on this collection, from a random sample of each theme that it suggests.

The suggestions are frozen when the sample is drawn. An answer counts only once every card drawn before it
has one too, so neither skipping hard cards nor labelling doubtful ones elsewhere can tilt the result.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile, zip_longest
from typing import Any, NamedTuple

import numpy as np

from feldpost.collection.actions import Audit
from feldpost.collection.records import Record
from feldpost.collection.themes import theme_key
from feldpost.errors import FeldpostError
from feldpost.experiments.scores import interval

CARDS_PER_THEME = 50
Answer = Sequence[str] | None
"""A card's themes as a person judged them; None if nobody has."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Stratum:
    """The cards that the model gave one theme."""

    theme: str
    size: int
    answers: list[set[str]]
    """The theme keys of the cards that count."""
    waiting: list[str]
    """The drawn cards that have no answer yet."""

    def hits(self, theme: str) -> int:
        return sum(theme_key(theme) in answer for answer in self.answers)

    def count(self, theme: str) -> Estimate:
        """How many of its cards have that theme: those seen, and Wilson's interval for the others."""
        seen, hits = len(self.answers), self.hits(theme)
        if seen == self.size:
            return Estimate(hits, hits, hits)
        value, unseen = self.size * hits / seen, self.size - seen
        low, high = interval(hits / seen, seen * self.size / unseen)
        fewest, most = math.floor(self.size * low + 1e-6), math.ceil(self.size * high - 1e-6)
        return Estimate(value, max(hits, fewest), min(hits + unseen, most))


@dataclass(frozen=True)
class Finding:
    theme: str
    labelled: int
    suggested: int
    checked: int
    waiting: int
    precision: Estimate | None
    count: Estimate | None
    """The cards that really have the theme; None until every suggested theme has had a check."""


def draw(records: Iterable[Record], generator: np.random.Generator) -> dict[str, Any]:
    """The `labelled`, `sizes` and `samples` of an audit, with the cards by their keys."""
    labelled: Counter[str] = Counter()
    suggested: defaultdict[str, list[str]] = defaultdict(list)
    by_a_person_last = sorted(records, key=lambda record: record.source != "model")
    for record in {each.key: each for each in by_a_person_last if each.theme}.values():
        if record.source == "model":
            suggested[record.theme].append(record.key)
        else:
            labelled.update(record.themes)
    if not suggested:
        raise FeldpostError("There is nothing to audit: no card has a theme that only the model gave it.")
    samples = {
        theme: [cards[at] for at in generator.permutation(len(cards))[:CARDS_PER_THEME]]
        for theme, cards in sorted(suggested.items())
    }
    return {
        "labelled": dict(labelled),
        "sizes": {theme: len(suggested[theme]) for theme in samples},
        "samples": samples,
    }


def strata(
    audit: Audit, answer: Callable[[str], Answer], exists: Callable[[str], bool], name: Callable[[str], str]
) -> list[Stratum]:
    """The audit as it stands. Cards that have left the collection are passed over; `name` follows renames."""
    found = []
    for theme, drawn in audit.samples.items():
        answers = {card: answer(card) for card in drawn if exists(card)}
        counted = takewhile(lambda themes: themes is not None, answers.values())
        keys = [set(map(theme_key, themes or ())) for themes in counted]
        waiting = [card for card, themes in answers.items() if themes is None]
        if answers:
            found.append(Stratum(name(theme), audit.sizes[theme] - len(drawn) + len(answers), keys, waiting))
    return found


def next_cards(parts: Sequence[Stratum]) -> list[tuple[str, str]]:
    """The waiting cards with their suggestions, the least checked theme first."""
    queues = [[None] * len(part.answers) + [(card, part.theme) for card in part.waiting] for part in parts]
    return [card for card in chain.from_iterable(zip_longest(*queues)) if card]


def findings(
    audit: Audit, parts: Sequence[Stratum], themes: Iterable[str], name: Callable[[str], str]
) -> list[Finding]:
    rows = []
    for theme in {theme_key(each): each for each in (*(part.theme for part in parts), *themes)}.values():
        key = theme_key(theme)
        own = [part for part in parts if theme_key(part.theme) == key]
        labelled = sum(cards for old, cards in audit.labelled.items() if theme_key(name(old)) == key)
        size, right, count = sum(part.size for part in own), _total(own, theme), _total(parts, theme)
        rows.append(
            Finding(
                theme,
                labelled,
                size,
                sum(len(part.answers) for part in own),
                sum(len(part.waiting) for part in own),
                Estimate(*(cards / size for cards in right)) if right and size else None,
                Estimate(*(cards + labelled for cards in count)) if count else None,
            )
        )
    return sorted(rows, key=lambda row: theme_key(row.theme))


def _total(parts: Sequence[Stratum], theme: str) -> Estimate | None:
    """The strata are sampled independently, so their distances to each bound add in quadrature."""
    if not all(part.answers for part in parts):
        return None
    value, low, high = np.reshape([part.count(theme) for part in parts], (-1, 3)).T
    total = float(value.sum())
    return Estimate(
        total, total - float(np.linalg.norm(value - low)), total + float(np.linalg.norm(high - value))
    )
