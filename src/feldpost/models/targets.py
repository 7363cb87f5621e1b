"""Labels as (cards, themes) matrices. Nothing here depends on the themes' order, and so on their spelling.

With one theme a card they are booleans. With several they are 1 for yes, 0 for no and NaN for not asked.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

Label = Sequence[Any] | Mapping[Any, bool]
"""A card's themes, or a yes or no for each theme that was asked."""
ThemesPerCard = Literal["auto", "one", "several"]
FOLDS = 5
_SHARE_WITH_SEVERAL, _FEWEST_WITH_SEVERAL = 0.1, 3


def themes_in(label: Label) -> list[Any]:
    return [theme for theme in label if label[theme]] if isinstance(label, Mapping) else list(label)


def takes_several(setting: str, labels: Iterable[Label]) -> bool:
    """A few cards that sit between two themes do not make a collection one of several themes a card."""
    if setting != "auto":
        return setting == "several"
    counts = [count for label in labels if (count := len(themes_in(label)))]
    return sum(count > 1 for count in counts) >= max(_FEWEST_WITH_SEVERAL, _SHARE_WITH_SEVERAL * len(counts))


def target_matrix(labels: Sequence[Label], themes: Sequence[Any], several: bool = False) -> np.ndarray:
    """A list of themes says no to the others, but for those that no card has: nobody looked for them.

    A theme that was only added to the cards that have it does not show where it ends, and is unasked.
    """
    yes = np.array([[theme in given for theme in themes] for given in map(themes_in, labels)], bool)
    yes = yes.reshape(-1, len(themes))
    if not several:
        return yes
    used = yes.any(axis=0)
    asked = [[theme in each for theme in themes] if isinstance(each, Mapping) else used for each in labels]
    is_asked = np.array(asked, bool).reshape(yes.shape)
    is_one_sided = (is_asked & ~yes).sum(axis=0) < np.minimum(yes.sum(axis=0) / 2, (~is_asked).sum(axis=0))
    return np.where(is_asked & ~is_one_sided, yes, np.nan)


def theme_order(targets: np.ndarray) -> np.ndarray:
    """The themes in the order of their first cards."""
    return np.lexsort(targets[::-1] != 1) if len(targets) else np.arange(targets.shape[1])


def rarest_themes(targets: np.ndarray) -> np.ndarray:
    """For each card, the rarest of its themes; for a card with none, the rarest of all."""
    order = theme_order(targets)
    order = order[np.argsort((targets == 1).sum(axis=0)[order], kind="stable")]
    return order[(targets[:, order] == 1).argmax(axis=1)]


def strata(targets: np.ndarray) -> np.ndarray:
    """A number for each card, equal for those with the same rarest theme."""
    numbers = np.argsort(theme_order(targets))[rarest_themes(targets)]
    return np.where((targets == 1).any(axis=1), numbers, targets.shape[1])


def folds(targets: np.ndarray, count: int = FOLDS, seed: int = 0) -> np.ndarray:
    """Deal each theme's cards round the folds, shuffled, so that even a theme of two is spread."""
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    dealt = np.empty(len(targets), int)
    dealt[shuffled[np.argsort(strata(targets)[shuffled], kind="stable")]] = np.arange(len(targets)) % count
    return dealt


def prior_log_odds(targets: np.ndarray) -> np.ndarray:
    """How common each theme is among the cards that were asked, as if one more had it and five had not."""
    return np.log((targets == 1).sum(axis=0) + 1) - np.log((targets == 0).sum(axis=0) + 5)


def in_turns(themes: np.ndarray) -> np.ndarray:
    """The places of each theme's first card, then of each theme's second, and so on."""
    by_theme = np.argsort(themes, kind="stable")
    ranks = np.empty(len(themes), int)
    ranks[by_theme] = np.arange(len(themes)) - np.searchsorted(themes[by_theme], themes[by_theme])
    return np.argsort(ranks, kind="stable")
