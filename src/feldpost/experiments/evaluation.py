"""Honest figures. Searching, choosing and calibrating are repeated inside each split's training cards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from feldpost.experiments.combinations import Combination, choose, score_combinations
from feldpost.experiments.scores import (
    FIGURES,
    Counts,
    class_weights,
    figures,
    interval,
    right_cards,
    spread,
)
from feldpost.experiments.splits import Split
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.models.confidence import Judgement
from feldpost.models.ensemble import likeness_vectors, new_confidence
from feldpost.models.parts import WORDS
from feldpost.models.second_look import SecondLook
from feldpost.models.targets import rarest_themes


@dataclass(frozen=True)
class Outcome:
    """One split: all its combinations, the one chosen, and that one's answers for the test cards."""

    split: Split
    combinations: list[Combination]
    chosen: Combination
    judged: Judgement


def run_split(
    bench: Workbench,
    recipes: Sequence[Recipe],
    split: Split,
    costs: Mapping[str, float],
    precision: float,
    careful: Recipe | None = None,
) -> Outcome:
    """The test cards are judged as the deployed model would judge them."""
    combinations = score_combinations(bench, recipes, split, costs)
    chosen, train, test = choose(bench, combinations, split), split.train, split.test
    scores, targets = bench.scores(chosen.recipes, split), bench.targets[train]
    vectors = likeness_vectors({recipe.feature: bench.vectors(recipe) for recipe in chosen.recipes})
    confidence, fits = (
        new_confidence(bench.several, precision).fit(scores[train], targets, vectors[train]),
        None,
    )
    for words in (recipe for recipe in chosen.recipes if recipe.classifier == WORDS):
        relevance = bench.member_of(words).relevance(vectors[train], targets)
        fits = relevance.probabilities(vectors[test]) if relevance else None
    if not careful:
        return Outcome(split, combinations, chosen, confidence.judge(scores[test], vectors[test], fits))
    own = bench.scores([careful], split)
    second = SecondLook(None, None).calibrate(confidence, scores[train], own[train], targets, vectors[train])
    judged = second.revise(confidence, scores[test], vectors[test], fits, own[test].__getitem__)
    return Outcome(split, combinations, chosen, judged)


class Tested(NamedTuple):
    """The test cards of some splits end to end, so a card may come several times."""

    cards: np.ndarray
    targets: np.ndarray
    judged: Judgement
    several: bool

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], bench: Workbench) -> "Tested":
        cards = np.array([card for outcome in outcomes for card in outcome.split.test], int)
        none = bench.targets[:0] == 1
        parts = [Judgement(none, none, none, none, np.zeros(0, object)), *(each.judged for each in outcomes)]
        judged = Judgement(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(cards, bench.targets[cards], judged, bench.several)

    @property
    def counts(self) -> Counts:
        return Counts.of(self.judged.given, self.targets)

    @property
    def distinct(self) -> np.ndarray:
        return np.unique(self.cards)

    def by_card(self, values: np.ndarray) -> np.ndarray:
        """The mean over the times that each distinct card was tested."""
        _, at, times = np.unique(self.cards, return_inverse=True, return_counts=True)
        means = np.zeros((len(times), values.shape[1]))
        np.add.at(means, at, values / times[at, None])
        return means


def metrics(tested: Tested) -> dict[str, Any]:
    """Figures over all test answers. A card that several splits tested narrows the intervals only once."""
    targets, judged, several, counts = tested.targets, tested.judged, tested.several, tested.counts
    found, distinct = figures(judged.given, targets, several), Counts(*map(tested.by_card, counts))
    cards, weights = len(distinct.true), class_weights(distinct.true.round())
    bounds = {
        "accuracy": interval(found["accuracy"], cards),
        "class_average": interval(found["class_average"], 1 / max(weights @ weights, 1e-9)),
    }
    for name, distances in zip(("micro_f1", "macro_f1"), distinct.f1_spread(), strict=True):
        bounds[name] = tuple((found[name] + distances).clip(0, 1).round(12).tolist())
    sizes = counts.true.sum(axis=0)
    commonest = np.broadcast_to(np.arange(len(sizes)) == sizes.argmax(), targets.shape)
    ok, sure = judged.doubts == "", counts.given & ~judged.unsure
    return {
        **found,
        **{f"{name}_interval": {"low": low, "high": high} for name, (low, high) in bounds.items()},
        "wholly_right": float(counts.wholly_right.mean()),
        "majority_baseline": figures(commonest, targets, several),
        "ok_share": float(ok.mean()),
        "ok_precision": _mean(right_cards(judged.given, targets, several)[ok]),
        "sure_theme_share": _mean(sure[counts.given]),
        "sure_theme_precision": _mean(counts.true[sure]),
        "cards_scored": cards,
    }


def theme_scores(tested: Tested) -> list[dict[str, float | None]]:
    """Each theme's precision, recall and F1, for the themes as they are exported."""
    counts, rows = tested.counts, []
    pooled = zip(*(each.sum(axis=0).tolist() for each in counts), strict=True)
    cards = zip(*(tested.by_card(each).sum(axis=0).tolist() for each in counts[1:]), strict=True)
    for (hits, given, true), (given_cards, true_cards) in zip(pooled, cards, strict=True):
        precision, recall = _estimate(hits, given, given_cards), _estimate(hits, true, true_cards)
        # F1 is 2J / (1 + J), where J is the share of hits among the cards that have the theme or got it.
        either = given + true - hits
        jaccard = _estimate(hits, either, either * (given_cards + true_cards) / max(1, given + true))
        f1 = [share and 2 * share / (1 + share) for share in jaccard]
        estimates = {"precision": precision, "recall": recall, "f1": f1}
        row = {name: each[0] for name, each in estimates.items()}
        for name, (_, low, high) in estimates.items():
            row |= {f"{name}_low": low, f"{name}_high": high}
        rows.append({name: share and round(share, 4) for name, share in row.items()})
    return rows


def _estimate(hits: int, answers: int, cards: float) -> Sequence[float | None]:
    return (hits / answers, *interval(hits / answers, cards)) if answers else (None, None, None)


def _mean(marks: np.ndarray) -> float | None:
    return float(marks.mean()) if len(marks) else None


def over_repeats(combinations: Sequence[Combination]) -> dict[str, float]:
    """Mean and deviation of one combination's test scores, given it once for each repeat."""
    found: dict[str, float] = {}
    for name in FIGURES:
        values = [combination.tested[name] for combination in combinations]
        found |= {name: float(np.mean(values)), f"{name}_std": spread(values)}
    return found


def confusion(tested: Tested) -> np.ndarray:
    """Counts of (true theme, given theme), with a last row and column for none.

    With one theme a card, a card that got one of its themes is on the diagonal. With several, each theme
    is a hit, or else counts against none.
    """
    (hits, given, true), themes = tested.counts, tested.targets.shape[1]
    counts = np.diag([*hits.sum(axis=0), 0])
    if tested.several:
        counts[:-1, -1], counts[-1, :-1] = (true & ~hits).sum(axis=0), (given & ~hits).sum(axis=0)
    elif len(true):
        wrong, answers = ~hits.any(axis=1), np.where(given.any(axis=1), given.argmax(axis=1), themes)
        np.add.at(counts, (rarest_themes(true)[wrong], answers[wrong]), 1)
    return counts


def worst_mistakes(tested: Tested, most: int) -> list[tuple[int, np.ndarray, float]]:
    """(card, given themes, confidence in the error) of the surest wrong answers, each card once."""
    judged, counts = tested.judged, tested.counts
    errors = np.where(counts.given, judged.probabilities, tested.several * (1 - judged.probabilities))
    confidence = (errors * (counts.given != counts.true)).max(axis=1, initial=0)
    wrong = np.flatnonzero(~right_cards(judged.given, tested.targets, tested.several))
    worst: dict[int, tuple[int, np.ndarray, float]] = {}
    for at in wrong[np.argsort(-confidence[wrong], kind="stable")]:
        card, given = int(tested.cards[at]), np.flatnonzero(judged.given[at])
        worst.setdefault(card, (card, given, float(confidence[at])))
    return list(worst.values())[:most]
