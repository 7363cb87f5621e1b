"""Is a new model worse than the present one?

Their headline scores may come from different cards. So they are compared card by card, on the cards that
both have tested under the same label, and each answer comes from a fit that never saw that card.
"""

import numpy as np

from feldpost.experiments.results import Scorecard
from feldpost.experiments.scores import Tally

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
    earlier, pairs = {now[card]: answer for card, answer in present.cards.items()}, {}
    for card, (label, right) in new.cards.items():
        if not set(label) & set(present.themes):
            pairs[card] = (label[0], right, 0.0)  # A theme that the present model cannot give.
        elif card in earlier and earlier[card][0] == label:
            pairs[card] = (label[0], right, earlier[card][1])
    if not pairs:
        return False, "it shares no scored card with the champion, so they cannot be compared"
    labels, *rights = zip(*pairs.values(), strict=True)
    themes = np.unique(labels, return_inverse=True)[1]
    ours, theirs = (Tally(np.array(right), themes) for right in rights)
    figures = f"class average {ours.class_average:.1%} against {theirs.class_average:.1%}"
    figures += f" on the same {len(pairs)} cards"
    if ours.class_average < theirs.class_average - 1e-9:
        return False, f"it scores worse than the champion: {figures}"
    return True, figures
