"""The product rule over one member per feature, and how far to trust its answer."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from feldpost.models.confidence import Confidence
from feldpost.models.member import Blend, Member
from feldpost.models.reader import Reading

Vectors = Mapping[str, np.ndarray]


class Ensemble(BaseEstimator):
    """From the cards' vectors, by feature, to their themes. Its members are fitted in place."""

    def __init__(
        self, themes: Sequence[str], members: Mapping[str, Member | Blend], target_precision: float = 0.95
    ) -> None:
        self.themes = themes
        self.members = members
        self.target_precision = target_precision

    def fit(self, vectors: Vectors, targets: np.ndarray) -> Self:
        # On matrices this small more threads are slower, and would make the model depend on the machine.
        with threadpool_limits(1):
            held_out = [member.fit_held_out(vectors[name], targets) for name, member in self.members.items()]
        self.confidence_ = fit_confidence(np.sum(held_out, axis=0), targets, vectors, self.target_precision)
        return self

    def scores(self, vectors: Vectors) -> np.ndarray:
        """The logarithm of the product of the members' probabilities."""
        return np.sum([member.scores(vectors[name]) for name, member in self.members.items()], axis=0)

    def probabilities(self, vectors: Vectors) -> np.ndarray:
        return self.confidence_.probabilities(self.scores(vectors))

    def judge(self, readings: Sequence[Reading]) -> None:
        """Give each front its theme. A person's theme stands, beside the model's confidence in it."""
        fronts = [reading for reading in readings if reading.vectors]
        if not fronts:
            return
        vectors = stack(fronts, list(self.members))
        scores = self.scores(vectors)
        probabilities = self.confidence_.probabilities(scores)
        doubts = self.confidence_.doubts(scores, likeness_vectors(vectors))
        further = self.confidence_.further(scores)
        for reading, chances, doubt, also in zip(fronts, probabilities, doubts, further, strict=True):
            verdict, ruling = reading.verdict, reading.ruling
            if ruling.themes is not None:
                verdict.source, themes = ruling.source, ruling.themes or ("",)
            else:
                best, *rest = np.argsort(-chances, kind="stable").tolist()
                themes = (self.themes[best], *(self.themes[index] for index in rest if also[index]))
                verdict.source = "model"
                verdict.message = "; ".join(filter(None, (verdict.message, doubt)))
                verdict.status = "review" if verdict.message else "ok"
            verdict.theme, verdict.other_themes = str(themes[0]), tuple(map(str, themes[1:]))
            if themes[0] in self.themes:
                verdict.confidence = round(float(chances[self.themes.index(themes[0])]), 4)


def stack(readings: Sequence[Reading], features: Sequence[str]) -> dict[str, np.ndarray]:
    """In double precision, in which the size of a batch no longer shows in a card's confidence."""
    return {name: np.array([reading.vectors[name] for reading in readings], float) for name in features}


def likeness_vectors(vectors: Vectors) -> np.ndarray:
    """The vectors in which a card counts as like or unlike the training cards."""
    return vectors["siglip"] if "siglip" in vectors else max(vectors.values(), key=lambda rows: rows.shape[1])


def fit_confidence(
    held_out: np.ndarray, targets: np.ndarray, vectors: Vectors, target_precision: float
) -> Confidence:
    return Confidence(target_precision).fit(held_out, targets, likeness_vectors(vectors))


def target_matrix(labels: Sequence[Sequence[str]], themes: Sequence[str]) -> np.ndarray:
    """(cards, themes) of booleans."""
    return np.array([[theme in given for theme in themes] for given in labels], bool).reshape(-1, len(themes))
