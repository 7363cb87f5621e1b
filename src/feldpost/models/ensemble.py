"""The product rule over one member per feature, and how far to trust its answer."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from feldpost.features.base import EMBEDDING
from feldpost.models.confidence import Confidence, Judgement
from feldpost.models.member import Blend, Member
from feldpost.models.second_look import CAREFUL, SecondLook
from feldpost.models.verdict import Prediction
from feldpost.models.yes_no_confidence import YesNoConfidence
from feldpost.scans.card import Card

Vectors = Mapping[str, np.ndarray]
Pictures = Callable[[int], Card]
"""The upright card in a row, for a second look."""


class Ensemble(BaseEstimator):
    """From the cards' vectors, by feature, to their themes. Its members are fitted in place."""

    def __init__(
        self,
        themes: Sequence[str],
        members: Mapping[str, Member | Blend],
        target_precision: float = 0.95,
        several: bool = False,
        second_look: SecondLook | None = None,
    ) -> None:
        self.themes = themes
        self.members = members
        self.target_precision = target_precision
        self.several = several
        self.second_look = second_look

    def fit_held_out(self, vectors: Vectors, targets: np.ndarray) -> Judgement:
        """Fit, and judge each card by members that did not learn from it."""
        # On matrices this small more threads are slower, and would make the model depend on the machine.
        with threadpool_limits(1):
            each = [member.fit_held_out(vectors[name], targets) for name, member in self.members.items()]
            scores, likeness = np.sum(each, axis=0), likeness_vectors(vectors)
            self.confidence_ = new_confidence(self.several, self.target_precision)
            self.confidence_.fit(scores, targets, likeness)
            if (second := self.second_look) and second.member:
                own = second.member.fit_held_out(vectors[CAREFUL], targets)
                second.calibrate(self.confidence_, scores, own, targets, likeness)
        return self.confidence_.judge(scores, likeness)

    @property
    def words(self) -> Member | None:
        """The member that knows the themes by their words."""
        member = self.members.get(EMBEDDING)
        return member if isinstance(member, Member) and member.reads_words else None

    def scores(self, vectors: Vectors) -> np.ndarray:
        """The log of the product of the members' probabilities, or with several themes of their odds."""
        return np.sum([member.scores(vectors[name]) for name, member in self.members.items()], axis=0)

    def fits(self, embeddings: np.ndarray) -> np.ndarray | None:
        """The probabilities of `Relevance`, if the ensemble can tell where no theme fits."""
        relevance = self.words and getattr(self.words.classifier_, "relevance_", None)
        return relevance.probabilities(embeddings) if relevance else None

    def judge(self, vectors: Vectors, pictures: Pictures) -> Judgement:
        scores, likeness, second = self.scores(vectors), likeness_vectors(vectors), self.second_look
        fits = self.fits(likeness)
        if not second:
            return self.confidence_.judge(scores, likeness, fits)

        def own_scores(rows: np.ndarray) -> np.ndarray:
            assert second.member and second.feature
            return second.member.scores(second.feature.transform([*map(pictures, rows)]).astype(float))

        return second.revise(self.confidence_, scores, likeness, fits, own_scores)

    def predictions(self, vectors: Vectors, pictures: Pictures) -> list[Prediction]:
        judged, themes = self.judge(vectors, pictures), list(map(str, self.themes))
        ranked = np.argsort(-judged.probabilities, axis=1, kind="stable")

        def named(marks: np.ndarray) -> list[tuple[str, ...]]:
            in_order = np.take_along_axis(marks, ranked, axis=1)
            names = [themes[at] for at in ranked[in_order].tolist()]
            ends = np.cumsum(in_order.sum(axis=1)).tolist()
            return [tuple(names[start:end]) for start, end in zip([0, *ends], ends, strict=False)]

        marked = map(named, (judged.given, judged.likely, judged.unsure))
        rows = zip(*marked, judged.doubts, judged.probabilities, strict=True)
        return [Prediction(*row, themes) for row in rows]  # type: ignore[call-arg]


def new_confidence(several: bool, target_precision: float = 0.95) -> Confidence:
    return (YesNoConfidence if several else Confidence)(target_precision)


def stack(cards: Sequence[Vectors]) -> dict[str, np.ndarray]:
    """In double precision, in which the size of a batch no longer shows in a card's confidence."""
    return {name: np.array([card[name] for card in cards], float) for name in cards[0]}


def likeness_vectors(vectors: Vectors) -> np.ndarray:
    """The vectors in which a card counts as like or unlike the training cards."""
    every_cards = (rows for name, rows in vectors.items() if name != CAREFUL)
    return vectors[EMBEDDING] if EMBEDDING in vectors else max(every_cards, key=lambda rows: rows.shape[1])
