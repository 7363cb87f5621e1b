"""How a card is known again after its scan has been saved anew or cut another way.

The page is known by its miniature, and the card by its outline on that page and a miniature of its own.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import cv2
import numpy as np
from pydantic import Field, PositiveInt

from feldpost.models.reader import Reading, card_key
from feldpost.scans.miniature import SIDE, as_squares, differences, standardised

_MOST_DIFFERENCE = 8.0
"""Grey levels. Saving anew seldom moves a miniature by more than 4, and two real backs differ by over 10."""
_DETAIL_DIFFERENCE, _DETAIL_PER_PERCENT = 5.0, 25.0
"""A card's own miniature may differ by the first, and by the second for each 1% that a corner has moved."""
_LEAST_RESEMBLANCE = 0.7
_MOST_BRIGHTENING = 30
_LEAST_CONTRAST = 6
_MOST_STRETCH = 0.02
_LEAST_OVERLAP, _LEAST_INSIDE = 0.8, 0.9
_QUARTERS = np.kron(np.eye(4, dtype=np.float32), np.full((SIDE // 4, 1), 4 / SIDE, np.float32))
_BLOCK_MEANS = np.kron(_QUARTERS, _QUARTERS)
Miniature = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]{342}==$")]
Pixel = Annotated[int, Field(ge=-(2**31), lt=2**31)]


@dataclass(frozen=True)
class Anchor:
    """One place at which the card with this lasting id has been."""

    card: str
    digest: str
    page: Pixel
    corners: Annotated[tuple[Pixel, ...], Field(min_length=8, max_length=8)]
    size: tuple[PositiveInt, PositiveInt]
    miniature: Miniature
    detail: Miniature | None = None
    alone: bool = True
    """No other card was on its page."""
    turned: Literal[0, 90, 180, 270] = 0
    """How far this page is turned, clockwise, from the one that the log's turns speak of."""
    alike: bool = False
    """Some other page looked the same, so looks alone do not prove that a page is this one."""

    @classmethod
    def of(cls, card_id: str, card: Reading, **facts: Any) -> "Anchor":
        place = card.place
        miniature, detail = (b64encode(each).decode() for each in (place.miniature, place.detail))
        return cls(
            card_id,
            card.digest,
            place.page,
            place.corners,
            place.page_size,
            miniature,
            detail or None,
            **facts,
        )

    @cached_property
    def key(self) -> str:
        return card_key(self.digest, self.page, self.corners)

    def fits(self, card: Reading, turn: int) -> bool:
        """On a large scanner bed, two cards in one spot differ too little in the page's miniature."""
        if not (self.detail and card.place.detail):
            return True
        own, other = as_squares([b64decode(self.detail), card.place.detail])
        outline = np.reshape(card.place.corners, (4, 2)) / card.place.page_size
        apart = np.abs(self._outline(turn)[:, None] - outline) / (np.ptp(outline, axis=0) + 1e-9)
        allowed = _DETAIL_DIFFERENCE + _DETAIL_PER_PERCENT * 100 * apart.max(axis=2).min(axis=1).max()
        return bool(differences(np.rot90(own, -turn // 90), other[None])[0] <= allowed)

    def resembles(self, card: Reading) -> bool:
        """Loosely, as a page does after it was trimmed or retouched."""
        own, other = standardised(as_squares([b64decode(self.miniature), card.place.miniature]))[0]
        return any(np.mean(np.rot90(own, quarter) * other) > _LEAST_RESEMBLANCE for quarter in range(4))

    def among(self, cards: Sequence[Reading], turn: int = 0) -> Reading | None:
        """This card among those of its page, which is now turned by so many degrees."""
        return card_at(self._outline(turn), self.alone, cards)

    def _outline(self, turn: int) -> np.ndarray:
        outline = np.reshape(self.corners, (4, 2)) / self.size
        for _ in range(turn // 90):
            outline = np.stack([1 - outline[:, 1], outline[:, 0]], axis=1)
        return outline


def card_at(outline: np.ndarray, alone: bool, cards: Sequence[Reading]) -> Reading | None:
    """The card of one page that has about this outline, which is given in shares of the page's sides."""
    for card in cards:
        own = np.reshape(card.place.corners, (4, 2)) / card.place.page_size
        shapes = [(1000 * each).astype(np.float32) for each in (outline, own)]
        areas = [cv2.contourArea(shape) for shape in shapes]
        shared = _shared_area(*shapes)
        # Cutting a lone card more or less closely leaves it the same card.
        is_only = alone and len(cards) == 1 and shared > _LEAST_INSIDE * min(areas)
        if is_only or shared > _LEAST_OVERLAP * (sum(areas) - shared):
            return card
    return None


def _shared_area(first: np.ndarray, second: np.ndarray) -> float:
    """By drawing them: OpenCV's exact intersection fails where edges coincide, as they mostly do here."""
    masks = np.zeros((2, 500, 500), np.uint8)
    for mask, shape in zip(masks, (first, second), strict=True):
        cv2.fillConvexPoly(mask, np.rint(shape.clip(-1e4, 1e4) / 2).astype(np.int32), 1)
    return 4.0 * np.count_nonzero(masks[0] & masks[1])


class Likeness(NamedTuple):
    difference: float
    digest: str
    page: int
    turn: int


class Pages:
    """Finds the pages that look like an anchor's. It is given one card of each."""

    def __init__(self, cards: Sequence[Reading]) -> None:
        self._cards = cards

    def like(self, anchor: Anchor) -> list[Likeness]:
        """The likest first. Each page comes once, unturned if it fits that way."""
        square = as_squares([b64decode(anchor.miniature)])[0]
        turned = np.stack([np.rot90(square, -quarter) for quarter in range(4)])
        found: dict[int, Likeness] = {}
        for quarter, rows in enumerate(self._shortlists(turned)):
            if not len(rows):
                continue
            stretch = anchor.size[quarter % 2] / anchor.size[1 - quarter % 2]
            places = [self._cards[row].place for row in rows]
            squares = as_squares([place.miniature for place in places])
            sizes = np.reshape([place.page_size for place in places], (-1, 2))
            apart = differences(turned[quarter], squares)
            fits = apart <= _MOST_DIFFERENCE
            fits &= np.abs(squares.mean(axis=(1, 2)) - square.mean()) <= _MOST_BRIGHTENING
            fits &= np.abs(sizes[:, 0] / sizes[:, 1] / stretch - 1) <= _MOST_STRETCH
            for at in np.flatnonzero(fits).tolist():
                card = self._cards[rows[at]]
                found.setdefault(
                    rows[at], Likeness(float(apart[at]), card.digest, card.place.page, 90 * quarter)
                )
        return sorted(found.values())

    def prepare(self) -> None:
        """Build the index now, so that no decision has to wait for it."""
        self._shortlists(np.eye(SIDE, dtype=np.float32)[None])

    def has_double(self, anchor: Anchor) -> bool:
        is_blank = as_squares([b64decode(anchor.miniature)]).std() < _LEAST_CONTRAST
        return bool(is_blank) or any(each[1:3] != (anchor.digest, anchor.page) for each in self.like(anchor))

    def _shortlists(self, turned: np.ndarray) -> Sequence[Sequence[int]]:
        """Means of blocks differ no more than their points do, so this misses no page."""
        if len(self._cards) < 100:
            return [range(len(self._cards))] * len(turned)
        coarse, contrast = _coarse(turned)
        return self._tree.query_ball_point(coarse, 2 * _MOST_DIFFERENCE / (contrast + 1), p=np.inf)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(_coarse(as_squares([card.place.miniature for card in self._cards]))[0])


def _coarse(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    plain, contrast = standardised(squares)
    return plain.reshape(len(plain), -1) @ _BLOCK_MEANS, contrast
