"""The one decoder: any scan, as a path or as bytes, to pages of 8-bit sRGB."""

import io
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from feldpost.errors import FeldpostError, NotAPictureError, UnreadableScanError
from feldpost.scans import jpeg2000, single_page
from feldpost.scans.card import Pixels
from feldpost.scans.colour import to_srgb
from feldpost.scans.formats import HEAD_BYTES, format_of, looks_like_picture, unread_format, unread_message
from feldpost.scans.limits import MAX_FILE_BYTES, room_for
from feldpost.scans.raster import StoredPage

# EXIF orientation: whether rows and columns swap, and then OpenCV's code for the flip.
_ORIENTATIONS = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}
_NOT_A_PICTURE = "Not a picture."


@dataclass(frozen=True)
class Page:
    """One page, with its orientation tag applied. `size` is its full (width, height); `number` is from 1."""

    pixels: Pixels
    size: tuple[int, int]
    number: int


def decode(source: Path | bytes, long_side: int | None = None) -> Iterator[Page]:
    """Yield a file's pages, each reduced to between `long_side` and twice that, or whole if that is None.

    A bad file raises NotAPictureError or UnreadableScanError and nothing else, perhaps after some pages.
    """
    with _opened(source) as stream:
        format_name = "file"
        try:
            format_name = _identify(stream, source.name if isinstance(source, Path) else None)
            for number, stored in enumerate(_stored_pages(stream, format_name, long_side), 1):
                yield _page(stored, number)
        except FeldpostError:
            raise
        except MemoryError as error:
            raise UnreadableScanError("Memory ran out. Close other programs and try again.") from error
        # On damaged input the codecs raise errors of nearly every class.
        except Exception as error:
            raise UnreadableScanError(
                f"The {format_name} is truncated, damaged or of a rare kind "
                f"({str(error) or type(error).__name__}). Copy it again from its source, or save it anew."
            ) from error


def _opened(source: Path | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        mode = source.stat().st_mode
    except OSError as error:
        raise UnreadableScanError(
            f"It cannot be reached ({error.strerror}). If it is a link, check where it points."
        ) from error
    if stat.S_ISDIR(mode):
        raise UnreadableScanError("This folder cannot be listed. Ask for permission to read it.")
    if not stat.S_ISREG(mode):  # opening a pipe would wait for ever
        raise NotAPictureError("Not a picture, but a pipe or a device.")
    try:
        return source.open("rb")
    except OSError as error:
        if source.suffix and not looks_like_picture(source.name):  # such as a sheet that Excel has locked
            raise NotAPictureError(_NOT_A_PICTURE) from error
        raise UnreadableScanError(
            f"The file cannot be opened ({error.strerror}). Check its permissions and locks."
        ) from error


def _identify(stream: BinaryIO, name: str | None) -> str:
    """The content names the format. The name only decides whether unknown content is a failure or junk."""
    head = stream.read(HEAD_BYTES)
    format_name = format_of(head)
    if format_name is None and (not looks_like_picture(name) if name else head):
        raise NotAPictureError(_NOT_A_PICTURE)
    if not head:
        raise UnreadableScanError("The file is empty. Copy it again from its source.")
    if unread := unread_format(format_name, name or ""):
        raise UnreadableScanError(unread_message(unread))
    if format_name is None:
        raise UnreadableScanError(
            "The file is named like a picture but does not start like one. Copy it again from its source."
        )
    if stream.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
        raise UnreadableScanError(
            f"The file is over {MAX_FILE_BYTES / 1e9:g} GB, the limit. Save a smaller copy."
        )
    return format_name


def _stored_pages(stream: BinaryIO, format_name: str, long_side: int | None) -> Iterable[StoredPage]:
    if format_name == "TIFF":
        from feldpost.scans import tiff  # tifffile is slow to import

        return tiff.stored_pages(stream, long_side)
    if format_name == "JPEG 2000":
        return [jpeg2000.stored_page(stream, long_side)]
    return [single_page.stored_page(stream, format_name, long_side)]


def _page(stored: StoredPage, number: int) -> Page:
    with room_for(stored):
        raster = stored.read()
        swapped, flip = _ORIENTATIONS.get(raster.orientation, (False, None))
        pixels: np.ndarray = np.ascontiguousarray(to_srgb(raster))
        del raster
        if swapped:
            pixels = cv2.transpose(pixels)
        if flip is not None:
            cv2.flip(pixels, flip, dst=pixels)
    width, height = stored.size
    return Page(pixels, (height, width) if swapped else (width, height), number)
