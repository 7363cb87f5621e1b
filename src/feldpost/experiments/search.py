"""The Optuna search over feature subsets, classifiers, codebook sizes and RBF centre counts.

Each split gets a search of its own that sees only its training cards, so its test cards can score the
search as a whole. A trial's sampler is seeded by the trial's number and its members' scores are cached,
so a search that was killed, or that gets a larger budget, quickly retraces its steps and goes on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna

from feldpost.experiments.splits import Split
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.models.member import fewest_training_cards
from feldpost.models.parts import WITH_CENTERS, WORDS
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import watched

optuna.logging.set_verbosity(optuna.logging.WARNING)


@dataclass(frozen=True)
class Space:
    configured: tuple[Recipe, ...]
    """The members as the settings give them."""
    classifiers: tuple[str, ...]
    codebook_sizes: tuple[int, ...]
    rbf_centers: tuple[int, ...]
    seed: int = 0


@dataclass(frozen=True)
class Trial:
    recipes: tuple[Recipe, ...]
    figures: dict[str, float]
    """On the split's training cards, each held out in turn."""
    score: float
    """The one of them that the search raises."""


class Search:
    def __init__(self, bench: Workbench, space: Space, split: Split) -> None:
        self.bench, self.space, self.split = bench, space, split
        self.trials: list[Trial] = []
        self.study = optuna.create_study(direction="maximize")
        members = [bench.key(part) for recipe in space.configured for part in recipe.parts]
        alternatives = [Recipe(space.configured[0].feature, name) for name in space.classifiers]
        others = [bench.member_of(part) for recipe in alternatives for part in recipe.parts]
        self.key = fingerprint(space, members, others, split.train)

    def best_recipes(self) -> list[Recipe]:
        """A member for each feature: the best trial's, or the configured one if that trial left it out."""
        best = max(self.trials, key=lambda trial: trial.score).recipes if self.trials else ()
        by_feature = {recipe.feature: recipe for recipe in (*self.space.configured, *best)}
        return list(by_feature.values())

    def importances(self) -> dict[str, float]:
        if len({trial.score for trial in self.trials}) < 2:
            return {}
        return {
            name: float(share) for name, share in optuna.importance.get_param_importances(self.study).items()
        }

    def ask(self) -> tuple[optuna.Trial, tuple[Recipe, ...]]:
        number = len(self.trials)
        if number <= len(self.space.classifiers):
            self.study.enqueue_trial(
                self._all_features(self.space.classifiers[number - 1] if number else None)
            )
        seed = np.random.default_rng([self.space.seed, number]).integers(2**31)
        self.study.sampler = optuna.samplers.TPESampler(
            seed=int(seed), multivariate=False, constant_liar=False
        )
        trial = self.study.ask()
        return trial, self._suggest(trial)

    def tell(self, trial: optuna.Trial, recipes: tuple[Recipe, ...]) -> None:
        figures = self.bench.marks(recipes, self.split).held_out
        self.study.tell(trial, figures[self.bench.measure])
        self.trials.append(Trial(recipes, figures, figures[self.bench.measure]))

    def _all_features(self, classifier: str | None) -> dict[str, Any]:
        """The search starts with the configured members, and then with each other classifier on them all."""
        parameters: dict[str, Any] = {}
        for recipe in self.space.configured:
            parameters |= {f"use {recipe.feature}": True}
            parameters |= {f"{recipe.feature} classifier": classifier or recipe.classifier}
            parameters |= recipe.sizes
        return parameters

    def _suggest(self, trial: optuna.Trial) -> tuple[Recipe, ...]:
        *others, last = self.space.configured
        subset = [each for each in others if _pick(trial, f"use {each.feature}", [True, False])]
        if not subset or _pick(trial, f"use {last.feature}", [True, False]):
            subset.append(last)
        return tuple(self._suggest_member(trial, recipe) for recipe in subset)

    def _suggest_member(self, trial: optuna.Trial, configured: Recipe) -> Recipe:
        space, feature = self.space, configured.feature
        alternatives = () if configured.classifier == WORDS else space.classifiers
        classifier = _pick(trial, f"{feature} classifier", [configured.classifier, *alternatives])
        codebook_size = centers = None
        if configured.codebook_size:
            codebook_size = _pick(trial, "codebook_size", [configured.codebook_size, *space.codebook_sizes])
        if classifier in WITH_CENTERS:
            most = fewest_training_cards(len(self.split.train))
            possible = [count for count in space.rbf_centers if count <= most]
            named = [each.rbf_centers for each in space.configured if each.rbf_centers]
            centers = _pick(trial, "rbf_centers", [*possible, *named] or [None])
        return Recipe(feature, classifier, codebook_size, centers)


def _pick(trial: optuna.Trial, name: str, choices: Sequence[Any]) -> Any:
    distinct = list(dict.fromkeys(choices))
    return trial.suggest_categorical(name, distinct) if len(distinct) > 1 else distinct[0]


def run_searches(bench: Workbench, space: Space, splits: Sequence[Split], trials: int) -> list[Search]:
    """The searches go in step, so that the members which a round of trials lacks are fitted side by side."""
    searches = [Search(bench, space, split) for split in splits]
    for _ in watched(range(trials), trials, "Searching"):
        asked = [(search, *search.ask()) for search in searches]
        bench.prepare((recipe, search.split) for search, _, recipes in asked for recipe in recipes)
        for search, trial, recipes in asked:
            search.tell(trial, recipes)
    return searches
