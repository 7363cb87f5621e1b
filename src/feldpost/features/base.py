"""What every feature is: a scikit-learn transformer from upright cards to vectors of one length."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from feldpost.errors import UsageError
from feldpost.scans.card import Card
from feldpost.storage.fingerprints import code_version, fingerprint
from feldpost.workers import map_cards


class Feature(TransformerMixin, BaseEstimator):
    """Subclass it in `features/<name>.py`; the constructor's arguments are its keys in `params.yaml`.

    What `fit` learns is kept in attributes that end in `_` and hold arrays or JSON values.
    """

    cost: ClassVar[float]
    """Rough milliseconds per card on one core; it breaks ties between combinations."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def fit(self, cards: Sequence[Card], y: Any = None) -> Self:
        """Learn from a bounded sample of upright cards, never from their labels."""
        return self

    def describe(self, card: Card) -> np.ndarray:
        """The card's vector."""
        raise NotImplementedError

    def describer(self) -> Callable[[Card], np.ndarray]:
        """`describe` through the cache, for the feature as it is fitted now."""
        return partial(self._remembered, fingerprint(self, code_version(type(self).__module__)))

    def _remembered(self, step: str, card: Card) -> np.ndarray:
        return card.remember(step, lambda: self.describe(card).astype(np.float32))

    def transform(self, cards: Sequence[Card]) -> np.ndarray:
        rows = list(map_cards(self.describer(), cards, f"Describing cards: {self.name}"))
        return np.stack(rows) if rows else np.zeros((0, 0), np.float32)


def feature_names() -> list[str]:
    """Every file in this folder but this one is a feature."""
    return [
        found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.name != "base"
    ]


def feature_class(name: str) -> type[Feature]:
    if name not in feature_names():
        raise UsageError(f"There is no feature {name!r}. Choose from: {', '.join(feature_names())}.")
    module = importlib.import_module(f"feldpost.features.{name}")
    return next(found for found in Feature.__subclasses__() if found.__module__ == module.__name__)
