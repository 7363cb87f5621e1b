"""What every feature is: a scikit-learn transformer from upright cards to vectors of one length."""

import importlib
import pkgutil
import re
import uuid
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from feldpost.errors import UsageError
from feldpost.scans.card import Card
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_cards

EMBEDDING = "siglip"
"""The feature that holds the encoder's embedding, and so can be compared with words."""


class Feature(TransformerMixin, BaseEstimator):
    """Subclass it in `features/<name>.py`; the constructor's arguments are its keys in `params.yaml`.

    What `fit` learns is kept in attributes that end in `_` and hold arrays or JSON values.
    """

    cost: ClassVar[float]
    """Rough milliseconds per card on one core; it breaks ties between combinations."""

    version: ClassVar[int]
    """Raise it when `describe` gives other vectors. A class that names none is cached only while it lives."""

    @property
    def name(self) -> str:
        """That of its file in this package, or else that of its class: `edge_density` for EdgeDensity."""
        package, _, module = type(self).__module__.rpartition(".")
        if package == __package__ and feature_class(module) is type(self):
            return module
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__).lower()

    @property
    def cache_key(self) -> str:
        """What its vectors are cached under, as it is set and fitted now."""
        return fingerprint(self, _versions(type(self)))  # type: ignore[arg-type]

    def fit(self, cards: Sequence[Card], y: Any = None) -> Self:
        """Learn from a bounded sample of upright cards, never from their labels."""
        return self

    def describe(self, card: Card) -> np.ndarray:
        """The card's vector."""
        raise NotImplementedError

    def describer(self) -> Callable[[Card], np.ndarray]:
        """`describe` through the cache, for the feature as it is fitted now."""
        return partial(self._remembered, self.cache_key)

    def _remembered(self, step: str, card: Card) -> np.ndarray:
        return card.remember(step, lambda: self.describe(card).astype(np.float32))

    def transform(self, cards: Sequence[Card]) -> np.ndarray:
        rows = list(map_cards(self.describer(), cards, f"Describing cards: {self.name}"))
        return np.stack(rows) if rows else np.zeros((0, 0), np.float32)


@cache
def _versions(kind: type[Feature]) -> list[tuple[str, object]]:
    """A subclass's own code is not covered by its parent's version."""
    lineage = [each for each in kind.__mro__ if issubclass(each, Feature) and each is not Feature]
    return [
        (f"{each.__module__}.{each.__qualname__}", vars(each).get("version", uuid.uuid4().hex))
        for each in lineage
    ]


def feature_names() -> list[str]:
    """Every file in this folder but this one is a feature."""
    return [
        found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.name != "base"
    ]


@cache
def feature_class(name: str) -> type[Feature]:
    if name not in feature_names():
        raise UsageError(f"There is no feature {name!r}. Choose from: {', '.join(feature_names())}.")
    module = importlib.import_module(f"feldpost.features.{name}")
    return next(found for found in Feature.__subclasses__() if found.__module__ == module.__name__)
