"""Cut each card out of a scan: deskewed, at working size, not yet turned upright."""

import math
import struct
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from feldpost.errors import UnreadableScanError
from feldpost.scans.card import Pixels
from feldpost.scans.crop import find_cards
from feldpost.scans.decode import Page, decode
from feldpost.scans.miniature import SIDE, miniature
from feldpost.scans.outline import box, resized, side_lengths

# A JPEG decodes at 1/2, 1/4 or 1/8 of its size, so asking for a little less often saves a whole step.
_FIRST_DECODE = 0.85
_MOST_ENLARGEMENT = 1.35
_GIANT_SIDE = 8000
_LEAST_SIDE_FOR_MINIATURES = 600
"""In a smaller decoding, the last pixel that is rounded away shifts the whole picture."""
_NO_DETAIL = bytes(SIDE**2)
_PLACE = struct.Struct("<11i")


class Place(NamedTuple):
    """Where a card lies in its file."""

    page: int
    corners: tuple[int, ...]
    """x, y of the four corners, clockwise from the top left, in the full page after its EXIF orientation."""
    page_size: tuple[int, int]
    miniature: bytes
    """Of the whole page."""
    detail: bytes = b""
    """The miniature of the card within its edges, unless it fills the page."""

    def to_bytes(self) -> bytes:
        return (
            _PLACE.pack(self.page, *self.corners, *self.page_size)
            + self.miniature
            + (self.detail or _NO_DETAIL)
        )

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Place":
        numbers = _PLACE.unpack_from(packed)
        middle = _PLACE.size + SIDE**2
        detail = b"" if packed[middle:] == _NO_DETAIL else packed[middle:]
        return cls(numbers[0], numbers[1:9], numbers[9:], packed[_PLACE.size : middle], detail)

    @property
    def page_corners(self) -> tuple[int, ...]:
        width, height = self.page_size
        return 0, 0, width, 0, width, height, 0, height


class Cut(NamedTuple):
    pixels: Pixels
    place: Place


def cut_scan(source: Path | bytes, *, long_side: int = 800, crop: bool = True) -> list[Cut]:
    """Every card of every page in reading order, each scaled to exactly `long_side`."""
    cuts: list[Cut] = []
    too_small: dict[int, list[np.ndarray]] = {}
    needed_side = 0.0
    for page in decode(source, math.ceil(_FIRST_DECODE * long_side)):
        outlines = _outlines(page, crop)
        smallest_card = min(max(side_lengths(outline)) for outline in outlines)
        reduction = max(page.size) / max(page.pixels.shape[:2])
        if reduction > 1 and long_side * reduction / smallest_card > _MOST_ENLARGEMENT:
            too_small[page.number] = outlines
            needed_side = max(needed_side, _FIRST_DECODE * long_side * max(page.size) / smallest_card)
        else:
            cuts += _cut_page(page, outlines, long_side)
    if too_small:
        for page in decode(source, min(math.ceil(needed_side), _GIANT_SIDE)):
            cuts += _cut_page(page, too_small.get(page.number, []), long_side)
    if long_side < _LEAST_SIDE_FOR_MINIATURES:
        small = {page.number: miniature(page.pixels) for page in decode(source, _LEAST_SIDE_FOR_MINIATURES)}
        cuts = [Cut(pixels, place._replace(miniature=small[place.page])) for pixels, place in cuts]
    return sorted(cuts, key=lambda cut: cut.place.page)


def cut_pixels(pixels: Pixels, *, long_side: int = 800, crop: bool = True) -> list[Cut]:
    """As `cut_scan`, for a picture in memory."""
    page = Page(pixels, size=(pixels.shape[1], pixels.shape[0]), number=1)
    return _cut_page(page, _outlines(page, crop), long_side)


def cut_full_size(source: Path | bytes, page: int, corners: tuple[int, ...]) -> Pixels:
    """A card found earlier, at the scan's own resolution. Pages over 16,000 pixels long come reduced."""
    for decoded in decode(source, _GIANT_SIDE):
        if decoded.number == page:
            outline = np.reshape(corners, (4, 2)) / _reduction(decoded)
            return _straighten(decoded.pixels, outline, round(max(side_lengths(outline))))
    raise UnreadableScanError(f"The scan no longer has a page {page}. Sort it again.")


def _reduction(page: Page) -> np.ndarray:
    return np.divide(page.size, page.pixels.shape[1::-1])


def _outlines(page: Page, crop: bool) -> list[np.ndarray]:
    """Each card's corners in the page's full pixels."""
    if not crop:
        return [box(*page.size)]
    return [np.rint(outline * _reduction(page)) for outline in find_cards(page.pixels)]


def _cut_page(page: Page, outlines: list[np.ndarray], long_side: int) -> list[Cut]:
    small, cuts = miniature(page.pixels), []
    for outline in outlines:
        pixels = _straighten(page.pixels, outline / _reduction(page), long_side)
        place = Place(page.number, tuple(int(number) for number in outline.flat), page.size, small)
        rows, columns = (slice(side // 12, side - side // 12) for side in pixels.shape[:2])
        detail = b"" if place.corners == place.page_corners else miniature(pixels[rows, columns])
        cuts.append(Cut(pixels, place._replace(detail=detail)))
    return cuts


def _straighten(pixels: Pixels, outline: np.ndarray, long_side: int) -> Pixels:
    lengths = side_lengths(outline)
    scale = long_side / max(lengths)
    width, height = (max(1, round(length * scale)) for length in lengths)
    start = np.maximum(np.rint(outline.min(axis=0)), 0).astype(int)
    end = np.rint(outline.max(axis=0)).astype(int)
    region, outline = pixels[start[1] : end[1], start[0] : end[0]], outline - start
    region_size = np.array(region.shape[1::-1])
    if np.abs(outline - box(*region_size)).max() < 1:
        return resized(region, width, height)
    if scale < 0.8:  # A warp samples, so it would alias: average down first.
        smaller = np.ceil(region_size * scale).astype(int)
        region, outline = resized(region, *smaller), outline * smaller / region_size
    # Outlines run along pixel edges; OpenCV counts from pixel centres.
    warp = cv2.getPerspectiveTransform(
        (outline - 0.5).astype(np.float32), (box(width, height) - 0.5).astype(np.float32)
    )
    straight = cv2.warpPerspective(region, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(straight, np.uint8)
