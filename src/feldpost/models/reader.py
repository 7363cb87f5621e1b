"""The one way from a file to its upright cards and their vectors. Nothing here knows the themes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.models.verdict import Ruling, Verdict
from feldpost.orientation.base import Orientation, Orienter
from feldpost.scans.card import Card
from feldpost.scans.scan import Origin, Place, Scan, Source, identity

Rulings = Callable[[Source, str, int, int], Ruling]
"""Given a scan, a card's identity, its number and how many cards the scan holds."""

UNSURE_TURN = "not sure which way up it is"


@dataclass(frozen=True)
class Found:
    """A card as it lies on its scan."""

    number: int
    identity: str
    place: Place
    origin: Origin
    card: Card
    ruling: Ruling


def cards_on(scan: Scan, rulings: Rulings | None = None) -> list[Found]:
    """The scan's cards. Where a person rejected the crop, the card is its whole page."""
    found = []
    places = scan.places()
    for number, place in enumerate(places, 1):
        name = identity(scan.digest, number)
        ruling = rulings(scan.source, name, number, len(places)) if rulings else Ruling()
        cut_from, at = scan, number
        if ruling.crop_rejected:
            cut_from = Scan(scan.source, scan.long_side, crop=False)
            at, place = next(pair for pair in enumerate(cut_from.places(), 1) if pair[1].page == place.page)
        found.append(Found(number, name, place, cut_from.origin(at), cut_from.card(at), ruling))
    return found


def orient(orienter: Orienter, card: Card, ruling: Ruling) -> Orientation:
    """The orienter's view of a card, overruled wherever a person has spoken."""
    seen = orienter.orient(card.turned(ruling.turn or 0))
    if ruling.turn is not None:
        seen = replace(seen, turn=ruling.turn, sure=True)
    return replace(seen, back=ruling.side == "back") if ruling.side else seen


@dataclass
class Reading:
    """A verdict that still lacks its theme, and what is needed to give it one."""

    verdict: Verdict
    ruling: Ruling = field(default_factory=Ruling)
    vectors: dict[str, np.ndarray] = field(default_factory=dict)
    """By feature; empty for a back and for a file that gave no card."""
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reader:
    long_side: int
    crop: bool
    orienter: Orienter
    describers: Mapping[str, Callable[[Card], np.ndarray]]
    rulings: Rulings | None = None
    extras: Mapping[str, Callable[[Card], object]] = field(default_factory=dict)
    """More to take from each upright card, backs too, while it is decoded anyway."""

    def __call__(self, named: tuple[str, Source]) -> list[Reading]:
        """At least one reading for any file, whatever is wrong with it."""
        name, source = named
        try:
            scan = Scan(source, self.long_side, self.crop)
            return [self._read(name, found) for found in cards_on(scan, self.rulings)]
        except NotAPictureError as error:
            return [Reading(Verdict(name, "skipped", message=str(error)))]
        except UnreadableScanError as error:
            return [Reading(Verdict(name, "failed", message=str(error)))]
        except (MemoryError, cv2.error) as error:
            return [Reading(Verdict(name, "failed", message=f"could not be processed: {error!r}"))]

    def _read(self, name: str, found: Found) -> Reading:
        seen = orient(self.orienter, found.card, found.ruling)
        upright = found.card.turned(seen.turn)
        verdict = Verdict(
            name,
            "ok" if seen.sure else "review",
            card=found.number,
            turn=seen.turn,
            corners=found.place.corners,
            side="back" if seen.back else "front",
            message="" if seen.sure else UNSURE_TURN,
            page=found.place.page,
            identity=found.identity,
        )
        vectors = {} if seen.back else {key: describe(upright) for key, describe in self.describers.items()}
        extras = {key: take(upright) for key, take in self.extras.items()}
        return Reading(verdict, found.ruling, vectors, extras)
