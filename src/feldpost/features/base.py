"""What every feature is: a scikit-learn transformer from upright cards to vectors of one length."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from feldpost.scans.card import Card
from feldpost.storage.fingerprints import code_version, fingerprint
from feldpost.workers import map_in_order


class Feature(TransformerMixin, BaseEstimator):
    """Subclass it in `features/<name>.py`; the constructor's arguments are its keys in `params.yaml`.

    What `fit` learns is kept in attributes that end in `_` and hold arrays or JSON values.
    """

    cost: ClassVar[float]
    """Rough milliseconds per card on one core; it breaks ties between combinations."""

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
        name = type(self).__module__.rpartition(".")[2]
        return np.stack(list(map_in_order(self.describer(), cards, f"Describing cards: {name}")))
