"""Large collections whose cards are stated and not read, which spares an hour of the network."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from unittest.mock import patch

import cv2
import numpy as np

from feldpost.collection.ingest import SIGNATURE, Ingested, Job, Result
from feldpost.features.base import EMBEDDING
from feldpost.models.reader import Reader, Reading
from feldpost.orientation.base import Orientation
from feldpost.scans.cut import Place
from feldpost.scans.miniature import SIDE
from feldpost.scans.scan import Scan, stamp_of
from feldpost.scans.signature import signature


def reading(file: str, digest: str) -> Reading:
    """An upright front, on a page that looks like no other."""
    blocks = np.random.default_rng(int(digest[:8], 16)).integers(0, 256, (4, 4), np.uint8)
    place = Place(1, (0, 0, 96, 0, 96, 64, 0, 64), (96, 64), cv2.resize(blocks, (SIDE, SIDE)).tobytes())
    return Reading(file, digest, 1, place, False, Orientation(), Orientation())


@contextmanager
def embeddings_from(vectors: dict[str, np.ndarray]) -> Iterator[None]:
    """Within it, a collection takes each file for one card with this embedding."""
    blank = signature(np.zeros((64, 96, 3), np.uint8))

    def ingest(_reader: Reader, _is_remote: bool, job: Job) -> Result:
        digest = Scan(job.file.path).digest
        scan = Ingested(stamp_of(job.file.path)[0], digest, (reading(job.file.name, digest),))
        return Result(scan, [{EMBEDDING: vectors[job.file.name], SIGNATURE: blank}], [])

    def apart(signatures: Iterable[np.ndarray]) -> np.ndarray:
        return np.arange(len(list(signatures)))

    with patch.multiple("feldpost.collection.collection", ingest=ingest, group_duplicates=apart):
        yield
