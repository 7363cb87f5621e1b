"""The cards closest to some words, to other cards or to a picture."""

from pathlib import Path

import numpy as np

from feldpost.collection.catalogue import Catalogue
from feldpost.collection.collection import Collection
from feldpost.errors import FeldpostError, UsageError
from feldpost.features.base import EMBEDDING
from feldpost.models.reader import BAD_SCAN, Reader, Reading, failure
from feldpost.pretrained.encoder import Encoder
from feldpost.scans.scan import Scan

LONGEST_QUERY = 300


class Index:
    """The distinct cards and their embeddings, a row each. Files with the same bytes hold one card."""

    def __init__(self, collection: Collection, catalogue: Catalogue) -> None:
        self.holdings = catalogue.holdings
        self.cards = [_telling(copies, catalogue) for copies in self.holdings.copies.values()]
        self.rows = {card.key: row for row, card in enumerate(self.cards)}
        self.fronts = np.array([not card.shown.back for card in self.cards], bool)
        self.vectors = collection.vectors(self.cards)

    def get(self, key: str) -> Reading | None:
        return self.cards[self.rows[key]] if key in self.rows else None

    def closest(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fronts' rows, the closest first, and each one's cosine with `vector`."""
        rows = np.flatnonzero(self.fronts)
        if not len(rows):
            return rows, np.zeros(0)
        scores = (self.vectors @ (vector / np.linalg.norm(vector)).astype(np.float32))[rows]
        order = np.argsort(-scores, kind="stable")
        return rows[order], scores[order]


def _telling(copies: list[Reading], catalogue: Catalogue) -> Reading:
    """The copy that stands for all: one that the sheet labels, or else one with another side."""
    if len(copies) == 1:
        return copies[0]
    holdings = catalogue.holdings
    return min(
        copies,
        key=lambda card: (
            not getattr(holdings.labels.get(card), "themes", None),
            card not in holdings.other_sides,
        ),
    )


def words_vector(encoder: Encoder, text: str) -> np.ndarray:
    text = " ".join(text.split())
    if not 0 < len(text) <= LONGEST_QUERY:
        raise UsageError(f"Say what to look for in 1 to {LONGEST_QUERY} characters, such as `a steam ship`.")
    return encoder.embed_query(text)


def picture_vector(reader: Reader, path: Path) -> np.ndarray:
    """Of the file's first card, cut and turned as the collection's are."""
    try:
        (_, upright), *_ = reader.read(path.name, Scan(path, reader.cutting), {})
        return reader.describe(upright)[EMBEDDING]
    except BAD_SCAN as error:
        raise FeldpostError(f"{path} cannot be searched with: {failure(error)[1]}") from error
