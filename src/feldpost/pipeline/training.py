"""A project's upright cards, features, members and splits, as its settings define them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from feldpost.errors import FeldpostError
from feldpost.experiments.splits import Split, all_cards, batch_splits, fold_splits, paper_splits
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.features.base import EMBEDDING, Feature, feature_class
from feldpost.models import parts, saved
from feldpost.models.member import Member
from feldpost.models.second_look import CAREFUL, SecondLook
from feldpost.models.targets import Label, strata, target_matrix
from feldpost.pipeline.project import Project
from feldpost.pipeline.training_set import Example, TrainingSet, cards_of
from feldpost.pretrained.encoder import Encoder
from feldpost.scans.card import Card


class Training:
    def __init__(self, project: Project) -> None:
        self.project, self.settings = project, project.settings
        self.examples = TrainingSet.read(project.work / "upright.json")
        self.several = self.examples.several
        self._features: dict[tuple[str, int | None], tuple[Feature, np.ndarray]] = {}
        self._classifiers: dict[tuple[str, str, int | None], Any] = {}

    @cached_property
    def recipes(self) -> tuple[Recipe, ...]:
        """The members as configured. With no labels there is only the one that reads words."""
        recipes = tuple(self._configured(name) for name in self.settings.features)
        usable = tuple(
            recipe for recipe in recipes if self.examples.labelled or recipe.classifier == parts.WORDS
        )
        if not usable:
            raise FeldpostError(
                "No card is labelled, and only the feature siglip can do without. Add it to `features` in "
                "params.yaml, or label some cards with `feldpost review`."
            )
        return usable

    @cached_property
    def themes(self) -> dict[str, str]:
        """A theme with no example is kept only if some member can know it by its words."""
        used = {theme for entry in self.examples.labelled for theme in entry.themes}
        reads_words = any(recipe.classifier == parts.WORDS for recipe in self.recipes)
        themes = {name: words for name, words in self.examples.themes.items() if reads_words or name in used}
        if len(themes) < 2:
            raise FeldpostError("Only one theme has labelled cards. Label cards of another, or use siglip.")
        return themes

    @cached_property
    def labels(self) -> list[Label]:
        def answers(entry: Example) -> Label:
            unasked = set(entry.unasked or ())
            return {theme: theme in entry.themes for theme in self.themes if theme not in unasked}

        return [answers(entry) if self.several else entry.themes for entry in self.examples.labelled]

    @cached_property
    def targets(self) -> np.ndarray:
        return target_matrix(self.labels, list(self.themes), self.several)

    @cached_property
    def repeats(self) -> list[Split]:
        protocol = self.settings.evaluation
        if self.several:
            return fold_splits(self.targets, protocol.repeats, protocol.seed)
        splits = paper_splits(strata(self.targets), **protocol.model_dump())
        return [split for split in splits if len(split.test)]

    @cached_property
    def batches(self) -> list[Split]:
        return batch_splits([entry.batch for entry in self.examples.labelled])

    @cached_property
    def final(self) -> Split:
        return all_cards(len(self.targets))

    @cached_property
    def bench(self) -> Workbench:
        return Workbench(self.targets, self._vectors, self.member, self.several)

    def cards(self, examples: Sequence[Example]) -> list[Card]:
        return cards_of(self.project, examples)

    def load(self, folder: Path, encoder: Callable[[], Encoder] | None = None) -> Any:
        """What an earlier stage saved, with the network where the project keeps it now."""
        part = saved.load(folder)
        if "network" in part.get_params():
            part.set_params(network=encoder() if encoder else self.project.encoder)
        return part

    def new_feature(self, name: str, **changes: Any) -> Feature:
        arguments = self.settings.arguments(name, feature_class(name))
        return parts.make_feature(name, arguments | changes, self.project.encoder)

    def compute_feature(self, name: str, **changes: Any) -> tuple[Feature, np.ndarray]:
        feature = self.new_feature(name, **changes).fit(
            self.cards(self.examples.sample or self.examples.labelled)
        )
        return feature, feature.transform(self.cards(self.examples.labelled))

    def feature(self, name: str, codebook_size: int | None = None) -> tuple[Feature, np.ndarray]:
        """The feature stage's work, unless the search asks for another codebook."""
        if (name, codebook_size) not in self._features:
            folder = self.project.work / "features" / name
            found = self.load(folder), np.load(folder / "vectors.npy")
            if codebook_size not in (None, getattr(found[0], "codebook_size", None)):
                found = self.compute_feature(name, codebook_size=codebook_size)
            self._features[name, codebook_size] = found
        return self._features[name, codebook_size]

    def member(self, recipe: Recipe) -> Member:
        if recipe.feature == CAREFUL:
            return clone(self._second_look.member)
        key = (recipe.classifier, recipe.feature, recipe.rbf_centers)
        if key not in self._classifiers:
            arguments = self._classifier_arguments(recipe.classifier)
            arguments |= {"centers": recipe.rbf_centers} if recipe.rbf_centers else {}
            self._classifiers[key] = parts.make_classifier(
                recipe.classifier, arguments, recipe.feature, self.themes, self.project.encoder, self.several
            )
        member = parts.member_class(self.several)(self._classifiers[key], self.settings.ensemble.floor)
        return member.with_unlabelled(self._unlabelled) if member.reads_words else member

    def _vectors(self, name: str, codebook_size: int | None) -> np.ndarray:
        if name == CAREFUL and self._second_look.feature:
            return self._second_look.feature.transform(self.cards(self.examples.labelled))
        return self.feature(name, codebook_size)[1]

    @cached_property
    def _second_look(self) -> SecondLook:
        return parts.make_second_look(self.themes, self.project.encoder, self.several)

    @cached_property
    def _unlabelled(self) -> np.ndarray:
        return self.new_feature(EMBEDDING).transform(self.cards(self.examples.unlabelled))

    def _classifier_arguments(self, name: str) -> dict[str, Any]:
        return self.settings.arguments(name, parts.CLASSIFIERS[name]) if name in parts.CLASSIFIERS else {}

    def _configured(self, name: str) -> Recipe:
        classifier = self.settings.classifiers.get(name, parts.usual_classifier(name))
        codebook_size = getattr(self.new_feature(name), "codebook_size", None)
        return Recipe(name, classifier, codebook_size, self._classifier_arguments(classifier).get("centers"))
