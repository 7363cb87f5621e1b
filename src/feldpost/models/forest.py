"""A random forest that is grown by scikit-learn and kept as plain arrays."""

from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Ge
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_ROWS_AT_ONCE = 256


class Forest(ClassifierMixin, BaseEstimator):
    """The postcard paper's classifier.

    The product rule multiplies the themes' prior in once per member, which buries rare themes.
    `balanced` takes the prior out of the probabilities; without it this is the paper's forest.
    """

    def __init__(
        self, trees: Annotated[int, Ge(10)] = 200, balanced: bool = True, random_state: int = 0
    ) -> None:
        self.trees = trees
        self.balanced = balanced
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self._grow(X, y)
        return self

    def fit_held_out(self, X: np.ndarray, y: np.ndarray, cards: np.ndarray) -> np.ndarray:
        """Fit, and give each card's probabilities from the trees that drew none of its rows.

        `cards` numbers the card behind each row from 0; a card with several themes has several rows.
        """
        unseen = np.ones((cards.max() + 1, self.trees), bool)
        for tree, drawn in enumerate(self._grow(X, y)):
            unseen[cards[drawn], tree] = False
        first_rows = np.unique(cards, return_index=True)[1]
        return self._vote(np.asarray(X, np.float32)[first_rows], unseen)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float32, reset=False)
        return self._vote(rows, np.ones((len(rows), self.trees), bool))

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _grow(self, X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """Returns the rows that each tree drew."""
        from sklearn.ensemble import RandomForestClassifier

        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        forest = RandomForestClassifier(self.trees, random_state=self.random_state).fit(X, y)
        self.classes_, counts = np.unique(y, return_counts=True)
        self.weights_ = 1 / counts if self.balanced else np.ones(len(counts))
        return self._keep(forest)

    def _keep(self, forest: Any) -> list[np.ndarray]:
        trees = [grown.tree_ for grown in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
        # A leaf points at its row of `leaves_`, counted back from the end.
        leaf = children[:, 0] < 0
        self.children_ = (children + np.repeat(self.roots_, sizes)[:, None]).astype(np.int32)
        self.children_[leaf] = np.arange(-leaf.sum(), 0)[:, None]
        self.leaves_ = np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in trees])[
            leaf
        ].astype(np.float32)
        self.columns_ = np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        return forest.estimators_samples_

    def _vote(self, rows: np.ndarray, voting: np.ndarray) -> np.ndarray:
        votes = np.empty((len(rows), len(self.classes_)))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            shares = self.leaves_[self._reach_leaves(rows[part])] * voting[part, :, None]
            votes[part] = shares.sum(axis=1, dtype=np.float64) * self.weights_
        return self._shares(votes)

    def _shares(self, votes: np.ndarray) -> np.ndarray:
        votes[~votes.any(axis=1)] = 1  # Every tree drew this card.
        return votes / votes.sum(axis=1, keepdims=True)

    def _reach_leaves(self, rows: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots_, len(rows))
        walking = np.arange(len(nodes))
        while len(walking):
            at = nodes[walking]
            right = rows[walking // self.trees, self.columns_[at]] > self.thresholds_[at]
            nodes[walking] = self.children_[at, right.view(np.int8)]
            walking = walking[nodes[walking] >= 0]
        return nodes.reshape(len(rows), self.trees)


class YesNoForest(Forest):
    """One forest for all themes. `y` is (cards, themes) of 1, 0 and NaN, and a leaf has each theme's share.

    For answers of 0 and 1, a split that lowers the variance most also lowers the Gini impurity most.
    """

    def _grow(self, X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        from sklearn.ensemble import RandomForestRegressor

        asked = ~np.isnan(y)
        self.rates_ = (y == 1).sum(axis=0) / asked.sum(axis=0).clip(1)
        deviations = np.where(asked, y - self.rates_, 0)
        # A rare theme has as much say in a split as a common one, and who was asked has next to none.
        self.weights_ = np.append(deviations.std(axis=0) + 0.05, np.full(y.shape[1], 1e4))
        self.classes_ = np.arange(len(self.weights_))
        forest = RandomForestRegressor(self.trees, max_features="sqrt", random_state=self.random_state)
        forest.fit(validate_data(self, X, dtype=np.float32), np.hstack([deviations, asked]) / self.weights_)
        return self._keep(forest)

    def _shares(self, votes: np.ndarray) -> np.ndarray:
        """Among the leaves' cards that were asked."""
        deviations, asked = np.split(votes, 2, axis=1)
        return (self.rates_ + deviations / (asked + 1e-3)).clip(0, 1)
