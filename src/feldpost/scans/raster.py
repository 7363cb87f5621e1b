"""What every format's reader hands over: a page's samples, reduced band by band, and how to read them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

Space = Literal["L", "RGB", "CMYK", "LAB"]
Size = tuple[int, int]

BAND_PIXELS = 2_000_000


@dataclass(frozen=True)
class Raster:
    """Samples of shape (height, width, channels): the channels of `space`, then alpha if there is one."""

    samples: np.ndarray
    space: Space
    white: float = 255
    profile: bytes | None = None
    premultiplied: bool = False
    orientation: int = 1


@dataclass(frozen=True)
class StoredPage:
    """A page known from its header alone, so that it can be refused before any work is done."""

    size: Size
    memory: int
    """Bytes that `read` needs at its peak."""
    read: Callable[[], Raster]


def reduction(size: Size, long_side: int | None) -> int:
    """The largest whole factor that leaves at least `long_side` pixels."""
    return max(1, max(size) // long_side) if long_side else 1


def result_memory(size: Size, factor: int, bytes_per_pixel: int) -> int:
    """Bytes for the reduced samples and for the sRGB pixels made from them."""
    return size[0] * size[1] // factor**2 * (bytes_per_pixel + 3)


def band_limits(size: Size) -> Iterator[tuple[int, int]]:
    """The first row, and the row past the last, of each band of a few megapixels."""
    width, height = size
    rows = max(1, BAND_PIXELS // width)
    return ((top, min(top + rows, height)) for top in range(0, height, rows))


def bands_of(samples: np.ndarray) -> Iterator[np.ndarray]:
    return (samples[top:bottom] for top, bottom in band_limits((samples.shape[1], len(samples))))


def reduce_bands(bands: Iterable[np.ndarray], size: Size, factor: int) -> tuple[np.ndarray, np.ndarray]:
    """Average boxes of `factor` x `factor` pixels, from bands of whole rows that come top to bottom.

    Also returns each channel's largest sample before averaging. A last, partial box is left out.
    """
    across, down = min(factor, size[0]), min(factor, size[1])
    width, height = size[0] // across, size[1] // down
    reduced, peaks, done = None, [], 0
    for rows in _in_multiples(bands, down):
        if reduced is None:
            reduced = np.empty((height, width, rows.shape[2]), rows.dtype)
        peaks.append(rows.max(axis=0).max(axis=0))
        count = len(rows) // down
        if not count:
            continue
        if factor > 1:
            boxes = rows[: count * down, : width * across]
            rows = cv2.resize(boxes, (width, count), interpolation=cv2.INTER_AREA).reshape(count, width, -1)
        reduced[done : done + count] = rows[:count]
        done += count
    if reduced is None or done < height:
        raise EOFError("its last rows are missing")
    return reduced, np.max(peaks, axis=0)


def _in_multiples(bands: Iterable[np.ndarray], step: int) -> Iterator[np.ndarray]:
    """Regroup bands so that each but the last has a multiple of `step` rows, and none is tiny."""
    held: list[np.ndarray] = []
    count = 0
    for band in bands:
        held.append(band)
        count += len(band)
        if count >= step and count * band.shape[1] >= BAND_PIXELS // 8:
            rows = np.concatenate(held) if len(held) > 1 else band
            count %= step
            yield rows[: len(rows) - count]
            held = [rows[-count:]] if count else []
    if held:
        yield np.concatenate(held)


def white_level(peak: float, bits: int) -> float:
    """The sample value that means white. Scanners store 12 bits in a 16-bit file without saying so."""
    if bits <= 8:
        return 2**bits - 1
    # Paper is bright, so the rarer depths are believed only when the picture nearly fills them.
    for used_bits, least_share in ((8, 0.75), (10, 0.75), (12, 0), (14, 0.75), (16, 0)):
        white = 2**used_bits - 1
        if used_bits < bits and least_share * white <= peak <= white:
            return white
    return 2**bits - 1
