"""What a feature has learned from some cards is kept, so that fitting it to them again costs nothing."""

from collections.abc import Callable, Sequence

import numpy as np

from feldpost.features.base import Feature
from feldpost.scans.card import Card
from feldpost.storage.fingerprints import code_version, fingerprint


def remember_fit(feature: Feature, cards: Sequence[Card], learn: Callable[[], np.ndarray]) -> np.ndarray:
    """`learn()`, kept in the cards' cache under the cards, the feature's settings and its code."""
    if not cards:
        return learn()
    seen = [(card.key, card.turn) for card in cards]
    key = fingerprint(seen, feature.get_params(), code_version(type(feature).__module__))
    return cards[0].cache.remember(f"fit/{key}", learn)
