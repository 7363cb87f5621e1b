"""From a scan to its upright cards and their vectors. Nothing here knows the themes."""

import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import cv2
import numpy as np

from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.features.base import Feature
from feldpost.orientation.base import Orientation, Orienter
from feldpost.scans.card import Card
from feldpost.scans.cut import Place
from feldpost.scans.scan import Cutting, Scan
from feldpost.storage.fingerprints import fingerprint

Side = Literal["front", "back"]
BAD_SCAN = (NotAPictureError, UnreadableScanError, MemoryError, cv2.error)


class Framing(NamedTuple):
    """How a card is to be seen, as far as that is not left to the orienter."""

    turn: int | None = None
    side: Side | None = None
    whole: bool = False
    """The card is its whole page."""

    def over(self, seen: Orientation) -> Orientation:
        turn, sure = (seen.turn, seen.sure) if self.turn is None else (self.turn, True)
        return Orientation(turn, sure, self.side == "back" if self.side else seen.back)


@dataclass(slots=True, eq=False)
class Reading:
    """One card of one file, as it was read. It is never changed."""

    file: str
    digest: str
    number: int
    place: Place
    whole: bool
    seen: Orientation
    """By the orienter."""
    shown: Orientation
    """With the framing over it. A front is described in this turn."""
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = card_key(self.digest, self.place.page, self.place.corners)


def card_key(digest: str, page: int, corners: Sequence[int]) -> str:
    """Equal for the same outline on the same bytes, and so always the same picture."""
    return f"{digest}:{page}:{zlib.crc32(struct.pack('<8i', *corners)):08x}"


def failure(error: Exception) -> tuple[Literal["skipped", "failed"], str]:
    """The status and the message for one of `BAD_SCAN`."""
    if isinstance(error, NotAPictureError):
        return "skipped", str(error)
    return "failed", str(error) if isinstance(
        error, UnreadableScanError
    ) else f"could not be processed: {error!r}"


class Reader:
    def __init__(self, cutting: Cutting, orienter: Orienter, features: Sequence[Feature] = ()) -> None:
        self.cutting = cutting
        self.orienter = orienter
        self.features = {feature.name: feature for feature in features}
        self._describers: dict[str, Callable[[Card], np.ndarray]] = {f.name: f.describer() for f in features}

    @property
    def key(self) -> str:
        """Equal for readers that give the same readings and vectors."""
        steps = [[name, feature.cache_key] for name, feature in self.features.items()]
        return fingerprint(self.cutting.key, self.orienter, self.orienter.version, steps)

    def read(self, file: str, scan: Scan, framings: Mapping[int, Framing]) -> list[tuple[Reading, Card]]:
        """Each card, upright. `framings` go by the cards' numbers, and that under 0 is for all others."""
        cards = []
        for number, place in enumerate(scan.places, 1):
            framing = framings.get(number, framings.get(0, Framing()))
            card = (
                Scan(scan.source, self.cutting.whole).card(place.page) if framing.whole else scan.card(number)
            )
            seen = self.orienter.orient(card)
            reading = Reading(file, scan.digest, number, place, framing.whole, seen, framing.over(seen))
            cards.append((reading, card.turned(reading.shown.turn)))
        return cards

    def describe(self, upright: Card) -> dict[str, np.ndarray]:
        return {name: describe(upright) for name, describe in self._describers.items()}
