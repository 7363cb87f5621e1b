"""Which cards a model learns from, and which it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from feldpost.models.targets import folds


@dataclass(frozen=True)
class Split:
    name: str
    train: np.ndarray
    test: np.ndarray


def paper_splits(
    themes: np.ndarray, *, repeats: int = 5, share: float = 0.5, most: int | None = 30, seed: int = 0
) -> list[Split]:
    """Per theme, `share` of the cards but no more than `most` train, and the rest are scored."""
    splits = []
    for repeat in range(repeats):
        generator = np.random.default_rng([seed, repeat])
        trains = np.zeros(len(themes), bool)
        for theme in np.unique(themes):
            cards = generator.permutation(np.flatnonzero(themes == theme))
            trains[cards[: max(1, min(int(share * len(cards)), most or len(cards)))]] = True
        splits.append(Split(f"repeat {repeat + 1}", np.flatnonzero(trains), np.flatnonzero(~trains)))
    return splits


def fold_splits(targets: np.ndarray, count: int, seed: int) -> list[Split]:
    """Cross-validation, for several themes a card: a rare theme needs every card that it has."""
    dealt = folds(targets, max(2, count), seed)
    splits = [
        Split(f"fold {fold + 1}", np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold))
        for fold in np.unique(dealt)
    ]
    return [split for split in splits if len(split.train)]


def batch_splits(batches: Sequence[str], most: int = 8) -> list[Split]:
    """Leave out each batch in turn, or past `most` batches, each of that many groups of them.

    Cards without a batch always train.
    """
    names = sorted(set(batches) - {""})
    splits = []
    for first in range(min(most, len(names))):
        group = names[first::most]
        left_out = np.isin(batches, group)
        name = f"batch {group[0]}" + (f" and {len(group) - 1} more" if len(group) > 1 else "")
        splits.append(Split(name, np.flatnonzero(~left_out), np.flatnonzero(left_out)))
    return [split for split in splits if len(split.train)]


def all_cards(count: int) -> Split:
    """The split of the model that is deployed: it learns from every card, so none can score it."""
    return Split("all cards", np.arange(count), np.arange(0))
