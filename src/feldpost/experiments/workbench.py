"""Each member's scores on each split, computed once. Scoring a combination is then a sum."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from feldpost.experiments.scores import class_weights, figures, log_losses, measure_for
from feldpost.experiments.splits import Split
from feldpost.models.confidence import Confidence
from feldpost.models.member import BLEND, BLENDED, VERSION, Member
from feldpost.models.yes_no_confidence import YesNoConfidence
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_in_order


@dataclass(frozen=True)
class Recipe:
    """One member: a feature, its classifier, and the settings that a search varies where they apply."""

    feature: str
    classifier: str
    codebook_size: int | None = None
    rbf_centers: int | None = None

    @property
    def parts(self) -> list["Recipe"]:
        return [replace(self, classifier=name) for name in BLENDED] if self.classifier == BLEND else [self]

    @property
    def sizes(self) -> dict[str, int]:
        sizes = {"codebook_size": self.codebook_size, "rbf_centers": self.rbf_centers}
        return {name: size for name, size in sizes.items() if size is not None}


def parameters_of(recipes: Sequence[Recipe]) -> dict[str, str | int]:
    """A combination's settings, under the names that its run is logged with."""
    return {
        "features": "+".join(recipe.feature for recipe in recipes),
        "classifiers": "+".join(recipe.classifier for recipe in recipes),
        **{name: size for recipe in recipes for name, size in recipe.sizes.items()},
    }


class Marks(NamedTuple):
    """What a combination earns on one split."""

    held_out: dict[str, float]
    """On the split's training cards: what choosing may look at."""
    losses: np.ndarray
    """The log loss of each of those cards."""
    weights: np.ndarray
    tested: dict[str, float]
    """On its test cards: what choosing may not look at."""


class Workbench:
    """`vectors_of(feature, codebook_size)` has a row per card, and `member_of(recipe)` is not yet fitted."""

    def __init__(
        self,
        targets: np.ndarray,
        vectors_of: Callable[[str, int | None], np.ndarray],
        member_of: Callable[[Recipe], Member],
        several: bool = False,
    ) -> None:
        self.targets, self.several = targets, several
        self.measure = measure_for(several)
        self.member_of = member_of
        self._vectors_of = cache(vectors_of)
        self._scores: dict[tuple[Recipe, str], np.ndarray] = {}
        self._keys: dict[Recipe, str] = {}

    def vectors(self, recipe: Recipe) -> np.ndarray:
        return self._vectors_of(recipe.feature, recipe.codebook_size)

    def key(self, recipe: Recipe) -> str:
        """A fingerprint of all that the recipe's scores depend on, but for the split."""
        if recipe not in self._keys:
            self._keys[recipe] = fingerprint(
                self.vectors(recipe), self.targets, self.member_of(recipe), VERSION
            )
        return self._keys[recipe]

    def prepare(self, wanted: Iterable[tuple[Recipe, Split]], description: str | None = None) -> None:
        """Compute, on all cores, those of these scores that are missing."""
        missing = {(part, split.name): (part, split) for recipe, split in wanted for part in recipe.parts}
        jobs = [(self.key(job[0]), *job) for name, job in missing.items() if name not in self._scores]
        if jobs:
            results = map_in_order(lambda job: self._remembered(*job), jobs, description)
            for scores, (_, recipe, split) in zip(results, jobs, strict=True):
                self._scores[recipe, split.name] = scores

    def scores(self, recipes: Sequence[Recipe], split: Split) -> np.ndarray:
        """(cards, themes), summed over the members. No card is scored by a fit that saw it.

        Training cards are held out in turn, and test cards get the fit on all training cards.
        """
        self.prepare((recipe, split) for recipe in recipes)
        blends = [recipe.parts for recipe in recipes]
        return np.sum(
            [self._scores[part, split.name] / len(parts) for parts in blends for part in parts], axis=0
        )

    def marks(self, recipes: Sequence[Recipe], split: Split) -> Marks:
        scores, train = self.scores(recipes, split), split.train
        if self.several:
            confidence = YesNoConfidence().calibrate(scores[train], self.targets[train])
            given, weights = confidence.given(scores), np.full(len(train), 1 / len(train))
            losses = confidence.losses(scores[train], self.targets[train])
        else:
            given, weights = Confidence().given(scores), class_weights(self.targets[train])
            losses = log_losses(scores[train], self.targets[train], weights)
        held_out, tested = (
            figures(given[cards], self.targets[cards], self.several) if len(cards) else {}
            for cards in (train, split.test)
        )
        return Marks(held_out, losses, weights, tested)

    def _remembered(self, key: str, recipe: Recipe, split: Split) -> np.ndarray:
        place = f"scores/{key}/{fingerprint(split.train, split.test)}"
        return DiskCache().remember(place, lambda: self._compute(recipe, split))

    def _compute(self, recipe: Recipe, split: Split) -> np.ndarray:
        vectors, member = self.vectors(recipe), self.member_of(recipe)
        scores = np.zeros(self.targets.shape)
        scores[split.train] = member.fit_held_out(vectors[split.train], self.targets[split.train])
        scores[split.test] = member.scores(vectors[split.test])
        return scores
