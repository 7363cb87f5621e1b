"""Find a TIFF's real pages: not its thumbnails, masks or pyramid levels."""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

import cv2
import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, TiffPage

from feldpost.errors import UnreadableScanError
from feldpost.scans.colour import to_srgb
from feldpost.scans.formats import unread_message
from feldpost.scans.limits import MAX_PAGES, room_for
from feldpost.scans.raster import StoredPage
from feldpost.scans.tiff_page import stored_page

# It logs every odd tag; damage that matters is raised here.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_GLIMPSE_SIDE = 16
_LEVEL_DIFFERENCE = 4
"""Mean difference between the glimpses of a page and of its own smaller copy, at most, of 255."""


def stored_pages(stream: BinaryIO, long_side: int | None) -> Iterator[StoredPage]:
    stream.seek(0)
    # The flags switch off the special readings for microscopes' TIFF dialects.
    with tifffile.TiffFile(stream, name="scan.tif", is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        directories = _directories(tiff)
        if any(page.is_dng or page.photometric == PHOTOMETRIC.CFA for page in directories):
            raise UnreadableScanError(unread_message("camera raw"))
        pages = [page for page in directories if page.shape and not (page.is_reduced or page.is_mask)]
        pages = pages or [max(directories, key=lambda page: page.size)]
        for page in _without_smaller_copies(pages, stream):
            yield stored_page(page, stream, long_side)


def _directories(tiff: tifffile.TiffFile) -> list[TiffPage]:
    """Each directory, followed by its sub-directories: some writers put the full picture under a preview."""
    directories: list[Any] = []
    for count, page in enumerate(tiff.pages):
        if count == MAX_PAGES:
            raise UnreadableScanError(f"The TIFF has over {MAX_PAGES:,} pages, the limit. Split it.")
        directories += [page, *(page.pages or [])]
    # tifffile stops without an error where the chain of pages leaves the file.
    if not directories or any(_next_directory(tiff)):
        raise EOFError("its list of pages breaks off")
    return directories


def _next_directory(tiff: tifffile.TiffFile) -> bytes:
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return tiff.filehandle.read(tiff.tiff.offsetsize)


def _without_smaller_copies(pages: list[TiffPage], stream: BinaryIO) -> Iterator[TiffPage]:
    """Not every writer flags its thumbnails, and a back may be scanned coarser than its front: so look."""

    @cache
    def glimpse(index: int) -> np.ndarray:
        stored = stored_page(pages[index], stream, 8 * _GLIMPSE_SIDE)
        with room_for(stored):
            pixels = to_srgb(stored.read())
        return cv2.resize(pixels, (_GLIMPSE_SIDE, _GLIMPSE_SIDE), interpolation=cv2.INTER_AREA)

    for index, page in enumerate(pages):
        neighbours = [other for other in (index - 1, index + 1) if 0 <= other < len(pages)]
        larger = [other for other in neighbours if _is_scaled_down(page, pages[other])]
        if not any(_look_alike(glimpse(index), glimpse(other)) for other in larger):
            yield page


def _is_scaled_down(page: TiffPage, full: TiffPage) -> bool:
    scale = page.imagewidth / max(1, full.imagewidth)
    return scale <= 0.75 and abs(page.imagelength - scale * full.imagelength) <= 2


def _look_alike(glimpse: np.ndarray, other: np.ndarray) -> bool:
    return bool(cv2.absdiff(glimpse, other).mean() <= _LEVEL_DIFFERENCE)
