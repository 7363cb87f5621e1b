"""Honest figures. Searching, choosing and calibrating are repeated inside each split's training cards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from feldpost.experiments.combinations import Combination, choose, score_combinations
from feldpost.experiments.scores import Tally, interval, spread
from feldpost.experiments.splits import Split
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.models.ensemble import fit_confidence, likeness_vectors


@dataclass(frozen=True)
class Outcome:
    """One split: all its combinations, the one chosen, and that one's answers for the test cards."""

    split: Split
    combinations: list[Combination]
    chosen: Combination
    predicted: np.ndarray
    confidence: np.ndarray
    ok: np.ndarray


def run_split(
    bench: Workbench, recipes: Sequence[Recipe], split: Split, costs: Mapping[str, float], precision: float
) -> Outcome:
    combinations = score_combinations(bench, recipes, split, costs)
    chosen = choose(bench, combinations, split)
    scores = bench.scores(chosen.recipes, split)
    train, test = (
        {recipe.feature: bench.vectors(recipe)[cards] for recipe in chosen.recipes}
        for cards in (split.train, split.test)
    )
    confidence = fit_confidence(scores[split.train], bench.targets[split.train], train, precision)
    probabilities = confidence.probabilities(scores[split.test])
    ok = np.array([not doubt for doubt in confidence.doubts(scores[split.test], likeness_vectors(test))])
    return Outcome(split, combinations, chosen, probabilities.argmax(axis=1), probabilities.max(axis=1), ok)


def pooled(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, np.ndarray]:
    """The test cards of all these splits, end to end, and the theme that each was given."""
    cards = np.array([card for outcome in outcomes for card in outcome.split.test], int)
    return cards, np.array([theme for outcome in outcomes for theme in outcome.predicted], int)


def shares_right(outcomes: Sequence[Outcome], targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cards that were ever tested, and how often each was right."""
    cards, predicted = pooled(outcomes)
    tested, at = np.unique(cards, return_inverse=True)
    return tested, np.bincount(at, targets[cards, predicted]) / np.bincount(at)


def metrics(outcomes: Sequence[Outcome], targets: np.ndarray) -> dict[str, Any]:
    """Figures over all test answers. A card that several splits tested narrows the intervals only once."""
    cards, predicted = pooled(outcomes)
    answers = Tally.of(predicted, targets[cards])
    tested, right = shares_right(outcomes, targets)
    distinct = Tally(right, targets[tested].argmax(axis=1))
    majority = Tally.of(np.full(len(cards), targets.sum(axis=0).argmax()), targets[cards])
    ok = np.concatenate([outcome.ok for outcome in outcomes])
    return {
        "accuracy": answers.accuracy,
        "accuracy_interval": _bounds(answers.accuracy, len(tested)),
        "class_average": answers.class_average,
        "class_average_interval": _bounds(answers.class_average, distinct.effective_cards),
        "majority_baseline": {"accuracy": majority.accuracy, "class_average": majority.class_average},
        "ok_share": float(ok.mean()),
        "ok_precision": float(answers.right[ok].mean()) if ok.any() else None,
        "cards_scored": len(tested),
    }


def _bounds(share: float, cards: float) -> dict[str, float]:
    return dict(zip(("low", "high"), interval(share, cards), strict=True))


def over_repeats(combinations: Sequence[Combination]) -> dict[str, float]:
    """Mean and deviation of one combination's test scores, given it once for each repeat."""
    figures: dict[str, float] = {}
    for name in ("accuracy", "class_average"):
        values = [getattr(combination.tested, name) for combination in combinations]
        figures |= {name: float(np.mean(values)), f"{name}_std": spread(values)}
    return figures


def confusion(outcomes: Sequence[Outcome], targets: np.ndarray) -> np.ndarray:
    """Counts of (true theme, given theme). A card that got one of its several themes is on the diagonal."""
    cards, predicted = pooled(outcomes)
    true = np.where(targets[cards, predicted], predicted, targets[cards].argmax(axis=1))
    counts = np.zeros((targets.shape[1],) * 2, int)
    np.add.at(counts, (true, predicted), 1)
    return counts


def worst_mistakes(
    outcomes: Sequence[Outcome], targets: np.ndarray, most: int
) -> list[tuple[int, int, float]]:
    """(card, given theme, confidence) of the wrong answers given most surely, each card once."""
    cards, predicted = pooled(outcomes)
    confidence = np.array([sure for outcome in outcomes for sure in outcome.confidence])
    worst: dict[int, tuple[int, int, float]] = {}
    for at in np.argsort(-confidence, kind="stable"):
        if not targets[cards[at], predicted[at]]:
            worst.setdefault(int(cards[at]), (int(cards[at]), int(predicted[at]), float(confidence[at])))
    return list(worst.values())[:most]
