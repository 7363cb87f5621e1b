"""Score every combination of members, and choose among them from the training cards alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from feldpost.experiments.scores import Tally
from feldpost.experiments.splits import Split
from feldpost.experiments.workbench import Recipe, Workbench, parameters_of


@dataclass(frozen=True)
class Combination:
    recipes: tuple[Recipe, ...]
    cost: float
    held_out: Tally
    """On the split's training cards: what choosing may look at."""
    tested: Tally
    """On its test cards: what choosing may not."""

    @property
    def name(self) -> str:
        return str(parameters_of(self.recipes)["features"])


def score_combinations(
    bench: Workbench, recipes: Sequence[Recipe], split: Split, costs: Mapping[str, float]
) -> list[Combination]:
    found = []
    for size in range(1, len(recipes) + 1):
        for subset in combinations(recipes, size):
            scores = bench.scores(subset, split)
            cost = sum(costs[recipe.feature] for recipe in subset)
            tallies = (bench.tally(scores, cards) for cards in (split.train, split.test))
            found.append(Combination(subset, cost, *tallies))
    return found


def choose(bench: Workbench, candidates: Sequence[Combination], split: Split) -> Combination:
    """The cheapest within one standard error of the best.

    While a theme has no example, only a member that reads words can name it. The others would vote it
    down, and no held-out card could show the harm, so they are left out.
    """
    if not bench.targets[split.train].any(axis=0).all():
        alone = [each for each in candidates if len(each.recipes) == 1]
        if readers := [each for each in alone if bench.member_of(each.recipes[0]).reads_words]:
            return readers[0]
    best = max(candidates, key=lambda each: each.held_out.class_average).held_out
    good = [each for each in candidates if each.held_out.class_average >= best.class_average - best.noise]
    return min(good, key=lambda each: (each.cost, -each.held_out.class_average))
