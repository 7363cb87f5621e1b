"""What every way of turning cards upright offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator

from feldpost.scans.card import Card

OrientationMethod = Literal["auto", "network", "svm", "none"]


@dataclass(frozen=True)
class Orientation:
    turn: int = 0
    """Degrees clockwise that make the card upright; 0 when unsure."""
    sure: bool = True
    back: bool = False
    """Whether this is the address side."""


class Orienter(BaseEstimator):
    """Leaves every card as it was scanned; the methods that turn cards subclass it."""

    def fit(self, upright_cards: Sequence[Card], y: Any = None) -> Self:
        return self

    def orient(self, card: Card) -> Orientation:
        return Orientation()
