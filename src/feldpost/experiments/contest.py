"""Is a new model worse than the present one?

Their headline scores may come from different cards. So they are compared card by card, on the cards that
both have tested under the same label, and each answer comes from a fit that never saw that card.
"""

import numpy as np

from feldpost.experiments.results import Scorecard
from feldpost.experiments.scores import Tally

_ONE_SIDED_95 = 1.645
_MOST_LOSS = 0.02


def contest(new: Scorecard, present: Scorecard) -> tuple[bool, str]:
    """Whether the new model may take over, and the reason."""
    if not present.cards:
        return True, "the champion was never scored"
    pairs = {}
    for card, (label, right) in new.cards.items():
        if not set(label) & set(present.themes):
            pairs[card] = (label[0], right, 0.0)  # A theme that the present model cannot give.
        elif card in present.cards and present.cards[card][0] == label:
            pairs[card] = (label[0], right, present.cards[card][1])
    if not pairs:
        return False, "it shares no scored card with the champion, so they cannot be compared"
    labels, *rights = zip(*pairs.values(), strict=True)
    themes = np.unique(labels, return_inverse=True)[1]
    ours, theirs = (Tally(np.array(right), themes) for right in rights)
    gain, noise = ours.mean_and_noise(ours.right - theirs.right)
    figures = f"class average {ours.class_average:.1%} against {theirs.class_average:.1%}"
    figures += f" on the same {len(pairs)} cards"
    if gain < -min(_ONE_SIDED_95 * noise, _MOST_LOSS) - 1e-9:
        return False, f"it scores worse than the champion: {figures}"
    return True, f"{figures}{', which is within noise' if gain < -1e-9 else ''}"
