"""What every way of turning cards upright offers."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Self

from sklearn.base import BaseEstimator

from feldpost.scans.card import Card

OrientationMethod = Literal["auto", "network", "svm", "none"]


class Orientation(NamedTuple):
    turn: int = 0
    """Degrees clockwise that make the card upright; 0 when unsure."""
    sure: bool = True
    back: bool = False
    """Whether this is the address side."""


class Orienter(BaseEstimator):
    """Leaves every card as it was scanned; the methods that turn cards subclass it."""

    version: ClassVar[int] = 1
    """Raise it in a subclass whose `orient` gives other answers."""

    def fit(self, upright_cards: Sequence[Card], y: Any = None) -> Self:
        return self

    def orient(self, card: Card) -> Orientation:
        return Orientation()
