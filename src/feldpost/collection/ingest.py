"""Reading one file for the collection. It may run on another machine."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from feldpost.models.reader import BAD_SCAN, Framing, Reader, Reading, failure
from feldpost.models.verdict import Status
from feldpost.scans.duplicates import duplicate_signature
from feldpost.scans.find import ScanFile
from feldpost.scans.scan import Scan, stamp_of
from feldpost.scans.thumbnails import QUALITIES, thumbnail

SIGNATURE = "(signature)"


class Ingested(NamedTuple):
    """What one file gave."""

    stamp: str
    """Empty if the file is to be looked at again."""
    digest: str
    cards: tuple[Reading, ...] = ()
    status: Status = "ok"
    message: str = ""


class Job(NamedTuple):
    file: ScanFile
    framings: Mapping[int, Framing]
    known_digest: str = ""
    """If the file still has it, there is nothing to read."""


class Result(NamedTuple):
    scan: Ingested
    vectors: list[dict[str, np.ndarray]]
    """For each card."""
    thumbnails: list[dict[int, bytes]]
    """For each card, by their long side."""


def ingest(reader: Reader, is_remote: bool, job: Job) -> Result:
    digest = ""
    try:
        scan = Scan(job.file.path, reader.cutting)
        stamp = scan.stamp * scan.is_settled
        if (digest := scan.digest) == job.known_digest:
            return Result(Ingested(stamp, digest), [], [])
        cards = reader.read(job.file.name, scan, job.framings)
        vectors = [
            {SIGNATURE: duplicate_signature(upright.turned(-upright.turn))}
            | ({} if card.shown.back else reader.describe(upright))
            for card, upright in cards
        ]
        # While the scan is decoded anyway; and another machine's cache is of no use to the one that asks.
        is_drawn = reader.features and (scan.is_decoded or is_remote)
        thumbnails = [
            {side: thumbnail(upright, side) for side in QUALITIES} for _, upright in cards if is_drawn
        ]
        return Result(Ingested(stamp, digest, tuple(card for card, _ in cards)), vectors, thumbnails)
    except BAD_SCAN as error:
        (status, message), (stamp, is_settled) = failure(error), stamp_of(job.file.path)
        return Result(
            Ingested(
                stamp * (is_settled and bool(digest or status == "skipped")), digest, (), status, message
            ),
            [],
            [],
        )


def picture_key(card: Reading) -> str:
    return f"{card.key}/{'whole' if card.whole else 'cut'}/{card.shown.turn}"
