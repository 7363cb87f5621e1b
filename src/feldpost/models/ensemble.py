"""The product rule over one member per feature, and how far to trust its answer."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from feldpost.features.base import EMBEDDING
from feldpost.models.confidence import Confidence
from feldpost.models.member import Blend, Member
from feldpost.models.verdict import Prediction

Vectors = Mapping[str, np.ndarray]


class Ensemble(BaseEstimator):
    """From the cards' vectors, by feature, to their themes. Its members are fitted in place."""

    def __init__(
        self, themes: Sequence[str], members: Mapping[str, Member | Blend], target_precision: float = 0.95
    ) -> None:
        self.themes = themes
        self.members = members
        self.target_precision = target_precision

    def fit_held_out(self, vectors: Vectors, targets: np.ndarray) -> np.ndarray:
        """Fit, and give each card's probabilities from members that did not learn from it."""
        # On matrices this small more threads are slower, and would make the model depend on the machine.
        with threadpool_limits(1):
            each = [member.fit_held_out(vectors[name], targets) for name, member in self.members.items()]
        self.confidence_ = fit_confidence(np.sum(each, axis=0), targets, vectors, self.target_precision)
        return self.confidence_.probabilities(np.sum(each, axis=0))

    def scores(self, vectors: Vectors) -> np.ndarray:
        """The logarithm of the product of the members' probabilities."""
        return np.sum([member.scores(vectors[name]) for name, member in self.members.items()], axis=0)

    def probabilities(self, vectors: Vectors) -> np.ndarray:
        return self.confidence_.probabilities(self.scores(vectors))

    def predictions(self, vectors: Vectors) -> list[Prediction]:
        scores = self.scores(vectors)
        probabilities, further = self.confidence_.probabilities(scores), self.confidence_.further(scores)
        doubts = self.confidence_.doubts(scores, likeness_vectors(vectors))
        themes = list(map(str, self.themes))
        ranked = np.argsort(-probabilities, axis=1, kind="stable")
        return [
            Prediction(tuple(themes[at] for at in order[: 1 + others].tolist()), doubt, row, themes)
            for order, others, doubt, row in zip(
                ranked, further.sum(axis=1), doubts, probabilities, strict=True
            )
        ]


def stack(cards: Sequence[Vectors]) -> dict[str, np.ndarray]:
    """In double precision, in which the size of a batch no longer shows in a card's confidence."""
    return {name: np.array([card[name] for card in cards], float) for name in cards[0]}


def likeness_vectors(vectors: Vectors) -> np.ndarray:
    """The vectors in which a card counts as like or unlike the training cards."""
    return (
        vectors[EMBEDDING] if EMBEDDING in vectors else max(vectors.values(), key=lambda rows: rows.shape[1])
    )


def fit_confidence(
    held_out: np.ndarray, targets: np.ndarray, vectors: Vectors, target_precision: float
) -> Confidence:
    return Confidence(target_precision).fit(held_out, targets, likeness_vectors(vectors))


def target_matrix(labels: Sequence[Sequence[str]], themes: Sequence[str]) -> np.ndarray:
    """(cards, themes) of booleans."""
    return np.array([[theme in given for theme in themes] for given in labels], bool).reshape(-1, len(themes))
