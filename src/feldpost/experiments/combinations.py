"""Score every combination of members, and choose among them from the training cards alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from feldpost.experiments.scores import mean_and_noise
from feldpost.experiments.splits import Split
from feldpost.experiments.workbench import Recipe, Workbench, parameters_of
from feldpost.models.parts import WORDS

_STANDARD_ERRORS = 0.5
_NEGLIGIBLE_LOSS = 0.01


@dataclass(frozen=True)
class Combination:
    recipes: tuple[Recipe, ...]
    cost: float
    held_out: dict[str, float]
    losses: np.ndarray
    weights: np.ndarray
    tested: dict[str, float]
    """These four are its `Marks`."""

    @property
    def name(self) -> str:
        return str(parameters_of(self.recipes)["features"])

    @property
    def log_loss(self) -> float:
        return float(self.losses @ self.weights)


def score_combinations(
    bench: Workbench, recipes: Sequence[Recipe], split: Split, costs: Mapping[str, float]
) -> list[Combination]:
    found = []
    for size in range(1, len(recipes) + 1):
        for subset in combinations(recipes, size):
            cost = sum(costs[recipe.feature] for recipe in subset)
            found.append(Combination(subset, cost, *bench.marks(subset, split)))
    return found


def choose(bench: Workbench, candidates: Sequence[Combination], split: Split) -> Combination:
    """The cheapest that is within noise of the best.

    They are compared by log loss, card by card. On a few hundred cards, counts of right answers are too
    noisy: they cannot tell a member that adds two points from one that adds nothing.

    While a theme has no example, only a member that reads words can name it. The others would vote it
    down, and no held-out card could show the harm, so they are left out.
    """
    if not (bench.targets[split.train] == 1).any(axis=0).all():
        alone = [each for each in candidates if len(each.recipes) == 1]
        if readers := [each for each in alone if each.recipes[0].classifier == WORDS]:
            return readers[0]
    best = min(candidates, key=lambda each: each.log_loss)

    def within_noise(other: Combination) -> bool:
        gap, noise = mean_and_noise(other.losses - best.losses, best.weights)
        return gap <= max(_STANDARD_ERRORS * noise, _NEGLIGIBLE_LOSS)

    return min(filter(within_noise, candidates), key=lambda each: (each.cost, each.log_loss))
