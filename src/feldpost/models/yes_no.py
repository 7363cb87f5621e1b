"""A member of the ensemble for several themes a card: each theme is a yes or no of its own."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from feldpost.models.forest import Forest, YesNoForest
from feldpost.models.member import Member
from feldpost.models.targets import prior_log_odds, theme_order
from feldpost.models.yes_no_probe import YesNoProbe


class YesNoMember(Member):
    """Scores are log-odds less the theme's prior, so that the product rule counts the prior only once.

    A forest answers all themes at once, and any other classifier is fitted once for each.
    """

    @property
    def reads_words(self) -> bool:
        return isinstance(self.classifier, YesNoProbe)

    def fit(self, vectors: np.ndarray, targets: np.ndarray) -> Self:
        self._start(targets)
        if self.reads_words:
            self.classifier_ = clone(self.classifier).fit(vectors, targets)
        elif isinstance(self.classifier, Forest):
            self._grow(vectors, targets)
        else:
            self.classifiers_ = [self._fit_one(vectors, answers) for answers in targets.T]
        return self

    def fit_held_out(self, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if isinstance(self.classifier, Forest):
            self._start(targets)
            return self._of_shares(self._grow(vectors, targets))
        return self._by_folds(vectors, targets)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        if not len(vectors):
            return np.zeros((0, self.theme_count_))
        if self.reads_words:
            return self.classifier_.decision_function(vectors) - self.prior_
        if isinstance(self.classifier, Forest):
            return self._of_shares(self.classifier_.predict_proba(vectors))
        evens = np.full(len(vectors), 0.5)
        each = [evens if one is None else one.predict_proba(vectors)[:, 1] for one in self.classifiers_]
        return self._log_odds(np.column_stack(each))

    def relevance(self, vectors: np.ndarray, targets: np.ndarray) -> None:
        """A no to every theme is an answer already."""

    def _start(self, targets: np.ndarray) -> None:
        self.theme_count_, self.columns_ = targets.shape[1], theme_order(targets)
        self.prior_ = prior_log_odds(targets)

    def _grow(self, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
        self.classifier_ = YesNoForest(**self.classifier.get_params())
        return self.classifier_.fit_held_out(vectors, targets[:, self.columns_], np.arange(len(vectors)))

    def _fit_one(self, vectors: np.ndarray, answers: np.ndarray) -> Any:
        """None for a theme that lacks a yes or a no: nothing can be learned of it."""
        asked = ~np.isnan(answers)
        if len(set(answers[asked])) < 2:
            return None
        classifier = clone(self.classifier)
        if centers := getattr(classifier, "centers", None):  # Fewer cards may have been asked for it.
            classifier.set_params(centers=min(centers, int(asked.sum())))
        return classifier.fit(vectors[asked], answers[asked].astype(int))

    def _of_shares(self, shares: np.ndarray) -> np.ndarray:
        log_odds = self._log_odds(shares)
        log_odds -= self.classifier.balanced * self._log_odds(self.classifier_.rates_)
        return log_odds[:, np.argsort(self.columns_)]

    def _log_odds(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log(probabilities + self.floor) - np.log(1 - probabilities + self.floor)
