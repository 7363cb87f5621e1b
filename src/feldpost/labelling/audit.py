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
ALL, NONE = "(all cards)", "(no theme)"
"""The samples that are no theme's. The first is drawn only with several themes a card."""
_CARDS_OF_ALL = 150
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
    given: Sequence[set[str]] = ()
    """The theme keys that the model gave the cards that count."""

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
    """The `labelled`, `sizes`, `samples` and `given` of an audit, with the cards by their keys."""
    labelled: Counter[str] = Counter()
    suggested: defaultdict[str, list[str]] = defaultdict(list)
    by_a_person_last = sorted(records, key=lambda record: record.source != "model")
    cards = {each.key: each for each in by_a_person_last if each.source}
    for record in cards.values():
        if record.source != "model":
            labelled.update(record.themes)
        for theme in (*record.themes, ALL) if record.source == "model" else ():
            suggested[theme].append(record.key)
    if not suggested.keys() - {ALL}:
        raise FeldpostError("There is nothing to audit: no card has a theme that only the model gave it.")
    if all(len(cards[key].themes) < 2 for key in suggested[ALL]):  # The themes' samples do not overlap.
        suggested[NONE] = [key for key in suggested.pop(ALL) if not cards[key].themes]
    samples = {
        theme: [
            keys[at]
            for at in generator.permutation(len(keys))[: _CARDS_OF_ALL if theme == ALL else CARDS_PER_THEME]
        ]
        for theme, keys in sorted(suggested.items())
        if keys
    }
    drawn = chain(*samples.values()) if ALL in samples else samples.get(NONE, ())
    return {
        "labelled": dict(labelled),
        "sizes": {theme: len(suggested[theme]) for theme in samples},
        "samples": samples,
        "given": {key: list(cards[key].themes) for key in drawn},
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
        given = [{theme_key(name(each)) for each in audit.given.get(card, ())} for card in answers]
        if answers:
            size = audit.sizes[theme] - len(drawn) + len(answers)
            found.append(Stratum(name(theme), size, keys, waiting, given[: len(keys)]))
    return found


def next_cards(parts: Sequence[Stratum]) -> list[tuple[str, str]]:
    """The waiting cards with their suggestions, the least checked theme first."""
    queues = [[None] * len(part.answers) + [(card, part.theme) for card in part.waiting] for part in parts]
    cards: dict[str, str] = {}
    for card, theme in filter(None, chain.from_iterable(zip_longest(*queues))):
        cards.setdefault(card, theme)
    return list(cards.items())


def findings(
    audit: Audit, parts: Sequence[Stratum], themes: Iterable[str], name: Callable[[str], str]
) -> list[Finding]:
    rows = []
    for theme in {theme_key(each): each for each in (*(part.theme for part in parts), *themes)}.values():
        key = theme_key(theme)
        own = [part for part in parts if theme_key(part.theme) == key]
        labelled = sum(cards for old, cards in audit.labelled.items() if theme_key(name(old)) == key)
        size, right = sum(part.size for part in own), _total(own, theme)
        # Where the themes' samples overlap, the sample of all cards speaks for those not given this theme.
        others = [_without(part, key, size) for part in parts if part.theme == ALL]
        count = _total([*own, *(part for part in others if part.size > 0)] if others else parts, theme)
        if theme in (ALL, NONE):
            right = count = None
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


def _without(everything: Stratum, key: str, given: int) -> Stratum:
    pairs = zip(everything.answers, everything.given, strict=True)
    answers = [answer for answer, themes in pairs if key not in themes]
    return Stratum(ALL, max(everything.size - given, len(answers)), answers, [])


def _total(parts: Sequence[Stratum], theme: str) -> Estimate | None:
    """The strata are sampled independently, so their distances to each bound add in quadrature."""
    if not all(part.answers for part in parts):
        return None
    value, low, high = np.reshape([part.count(theme) for part in parts], (-1, 3)).T
    total = float(value.sum())
    return Estimate(
        total, total - float(np.linalg.norm(value - low)), total + float(np.linalg.norm(high - value))
    )
