"""The cards closest to some words, to other cards or to a picture."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from feldpost.errors import FeldpostError, UsageError
from feldpost.features.siglip import embedding_of
from feldpost.models.reader import Reader
from feldpost.models.verdict import Ruling
from feldpost.models.words import query_vector
from feldpost.pretrained.network import Network
from feldpost.review.collection import Collection

LONGEST_QUERY = 300


def checked_query(text: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= LONGEST_QUERY:
        raise UsageError(f"Say what to look for in 1 to {LONGEST_QUERY} characters, such as `a steam ship`.")
    return text


def words_vector(network: Network, text: str) -> np.ndarray:
    return query_vector(network, checked_query(text))


def picture_vector(reader: Reader, path: Path) -> np.ndarray:
    """Of the file's first card, cut and turned as the collection's are."""
    first = replace(reader, rulings=lambda *_: Ruling(side="front"), extras={})((path.name, path))[0]
    if not first.vectors:
        raise FeldpostError(f"{path} cannot be searched with: {first.verdict.message}")
    return embedding_of(first.vectors["siglip"][None])[0]


def closest(collection: Collection, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fronts' rows, the closest first, and each one's cosine with `vector`."""
    rows = np.flatnonzero(collection.fronts)
    if not len(rows):
        return rows, np.zeros(0)
    scores = (collection.vectors @ (vector / np.linalg.norm(vector)).astype(np.float32))[rows]
    order = np.argsort(-scores, kind="stable")
    return rows[order], scores[order]
