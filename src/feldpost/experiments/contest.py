"""Is a new model worse than the present one?

Their headline scores may come from different cards. So they are compared card by card, on the cards that
both have tested under the same label, and each answer comes from a fit that never saw that card.
"""

import numpy as np

from feldpost.experiments.results import Scorecard
from feldpost.experiments.scores import NAMES, Tally, measure_for
from feldpost.models.targets import target_matrix

_MOST_MISSING = 0.2


def contest(new: Scorecard, present: Scorecard) -> tuple[bool, str]:
    """Whether the new model may take over, and the reason."""
    if not present.cards:
        return True, "the champion was never scored"
    at_place = {place: card for card, place in new.places.items()}
    now = {
        card: card if card in new.cards or card in new.places else at_place.get(present.places.get(card, ""))
        for card in present.cards
    }
    if (missing := list(now.values()).count(None)) > _MOST_MISSING * len(now):
        return (
            False,
            f"{missing} of the {len(now)} cards that the champion was scored on are not among its labels",
        )
    earlier = {there: card for card, there in now.items()}
    shared: dict[str, str | None] = {}
    for card, (label, _) in new.cards.items():
        if label and not set(label) & set(present.themes):
            shared[card] = None  # A theme that the present model cannot give.
        elif card in earlier and present.cards[earlier[card]][0] == label:
            shared[card] = earlier[card]
    if not shared:
        return False, "it shares no scored card with the champion, so they cannot be compared"
    several, labels = bool(new.given or present.given), [new.cards[card][0] for card in shared]
    ours, theirs = (
        _score(scorecard, list(cards), labels, several)
        for scorecard, cards in ((new, shared), (present, shared.values()))
    )
    figures = f"{NAMES[measure_for(several)]} {ours:.1%} against {theirs:.1%} on the same {len(shared)} cards"
    if ours < theirs - 1e-9:
        return False, f"it scores worse than the champion: {figures}"
    return True, figures


def _score(scorecard: Scorecard, cards: list[str | None], labels: list[list[str]], several: bool) -> float:
    hits = np.array([scorecard.cards[card][1] if card else 0.0 for card in cards])
    if not several:
        return Tally(hits, target_matrix(labels, sorted(set().union(*labels)))).class_average
    told = sum(scorecard.given.get(card or "", 1) for card in cards) + sum(map(len, labels))
    return float(2 * hits.sum() / max(told, 1e-9))
