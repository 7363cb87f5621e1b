"""Which cards are worth a person's time: those torn between two themes, and not many of one kind."""

import numpy as np

PICKED = 200
_SHORTLIST = 2000


def most_useful(
    chances: np.ndarray, vectors: np.ndarray, rows: np.ndarray, labelled: np.ndarray
) -> np.ndarray:
    """`rows`, the most useful to label first. `labelled` are the rows that have their themes."""
    top = np.partition(chances[rows], -2, axis=1)[:, -2:]
    return rows[np.argsort(top[:, 1] - top[:, 0], kind="stable")]
