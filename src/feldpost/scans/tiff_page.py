"""Read one TIFF page strip by strip, so that memory follows the result's size and not the scan's."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from feldpost.errors import UnreadableScanError
from feldpost.scans.raster import (
    BAND_PIXELS,
    Raster,
    Size,
    Space,
    StoredPage,
    band_limits,
    bands_of,
    reduce_bands,
    reduction,
    result_memory,
    white_level,
)

_SPACES: dict[int, Space] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.YCBCR: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
    PHOTOMETRIC.ICCLAB: "LAB",
}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_ORIENTATION_TAG = 274


def stored_page(page: TiffPage, stream: BinaryIO, long_side: int | None) -> StoredPage:
    if page.photometric not in _SPACES or page.dtype is None:
        raise UnreadableScanError("The TIFF's colour model is not one that feldpost reads. Save it as RGB.")
    size = page.imagewidth, page.imagelength
    factor = reduction(size, long_side)
    pixel_bytes = page.samplesperpixel * page.dtype.itemsize
    memory = result_memory(size, factor, 3 if page.photometric == PHOTOMETRIC.PALETTE else pixel_bytes)
    if _needs_libtiff(page):
        memory += page.parent.filehandle.size + 8 * size[0] * size[1]
    elif not page.is_final:
        memory += _held_rows(page) * size[0] * pixel_bytes + max(page.databytecounts, default=0)
    return StoredPage(size, memory, partial(_read, page, stream, size, factor))


def _held_rows(page: TiffPage) -> int:
    """Decoded rows in memory at once: this strip and the last, and copies to join tiles or swap bytes."""
    if page.is_tiled:
        return 4 * page.tilelength
    return min(2 * page.rowsperstrip, page.imagelength) * (1 if page.bitspersample == 8 else 2)


def _needs_libtiff(page: TiffPage) -> bool:
    """tifffile converts YCbCr only inside interleaved JPEG."""
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG) and page.shaped[0] == 1
    return page.photometric == PHOTOMETRIC.YCBCR and not is_jpeg


def _read(page: TiffPage, stream: BinaryIO, size: Size, factor: int) -> Raster:
    _check_complete(page)
    orientation = page.tags.valueof(_ORIENTATION_TAG, 1)
    if _needs_libtiff(page):
        samples, _ = reduce_bands(bands_of(_by_libtiff(page, stream, orientation)), size, factor)
        return Raster(samples, "RGB", profile=page.iccprofile, orientation=orientation)
    space = _SPACES[page.photometric]
    planes = [reduce_bands(bands, size, factor) for bands in _planes(page, size)]
    samples = planes[0][0] if len(planes) == 1 else np.dstack([plane for plane, _ in planes])
    peak = np.concatenate([peaks for _, peaks in planes])[: len(space)].max()
    white = _white(page, float(peak))
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        np.subtract(samples.dtype.type(white), samples[..., 0], out=samples[..., 0])
    # Other extra channels, such as a scanner's infrared, are no part of the picture.
    alpha = next((extra for extra in page.extrasamples[:1] if extra in _ALPHAS), None)
    samples = samples[..., : len(space) + (alpha is not None)]
    return Raster(samples, space, white, page.iccprofile, alpha == EXTRASAMPLE.ASSOCALPHA, orientation)


def _by_libtiff(page: TiffPage, stream: BinaryIO, orientation: int) -> np.ndarray:
    """RGB as stored. libtiff applies an orientation's flips but not its quarter turn, so they are undone."""
    stream.seek(0)
    pixels = imagecodecs.tiff_decode(stream.read(), page.index, asrgb=True)
    down, across = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return pixels[::down, ::across, :3]


def _check_complete(page: TiffPage) -> None:
    ends = [start + count for start, count in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if not ends or not all(page.databytecounts) or max(ends) > page.parent.filehandle.size:
        raise EOFError("its picture data breaks off")


def _white(page: TiffPage, peak: float) -> float:
    bits = page.bitspersample
    if bits == 1 or page.photometric == PHOTOMETRIC.PALETTE:
        return 255
    if np.dtype(page.dtype).kind == "f" and peak < 128:
        return 1
    # Little ink or a dark Lab picture says nothing about the depth.
    if bits < 16 or page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
        return 2**bits - 1
    return white_level(peak, bits)


def _planes(page: TiffPage, size: Size) -> Iterator[Iterator[np.ndarray]]:
    """For each stored plane (one, unless the channels are stored apart), its bands of whole rows."""
    segments = page.segments(maxworkers=1, buffersize=BAND_PIXELS)
    for plane in range(page.shaped[0]):
        if page.is_final:
            stored = _uncompressed_rows(page, size, plane)
        else:
            stored = _decoded_rows(islice(segments, len(page.dataoffsets) // page.shaped[0]), size)
        yield (_averageable(page, band, plane) for band in chain.from_iterable(map(bands_of, stored)))


def _uncompressed_rows(page: TiffPage, size: Size, plane: int) -> Iterator[np.ndarray]:
    """Uncompressed pages are often one strip, however large."""
    file, dtype = page.parent.filehandle, np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
    row_samples = size[0] * page.shaped[-1]
    for top, bottom in band_limits(size):
        file.seek(page.dataoffsets[0] + (plane * size[1] + top) * row_samples * dtype.itemsize)
        rows = np.frombuffer(file.read((bottom - top) * row_samples * dtype.itemsize), dtype)
        yield rows.astype(page.dtype, copy=False).reshape(bottom - top, size[0], page.shaped[-1])


def _decoded_rows(segments: Iterator[Any], size: Size) -> Iterator[np.ndarray]:
    """Strips as they are; tiles joined side by side and cut to the page."""
    for top, row in groupby(segments, key=lambda segment: segment[1][2]):
        pieces = [piece[0] for piece, _, _ in row]
        yield (np.hstack(pieces) if len(pieces) > 1 else pieces[0])[: size[1] - top, : size[0]]


def _averageable(page: TiffPage, band: np.ndarray, plane: int) -> np.ndarray:
    """Samples whose mean is the mean colour, in a type that OpenCV resizes."""
    if page.photometric == PHOTOMETRIC.PALETTE:
        colours = np.asarray(page.colormap).T
        # Some writers fill the 16-bit palette with 8-bit values.
        colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
        return colours.take(band[..., 0], axis=0)
    if page.bitspersample == 1:
        return band.view(np.uint8) * np.uint8(255)
    if page.photometric == PHOTOMETRIC.CIELAB:
        is_signed = np.arange(plane, plane + band.shape[2]) % 3 > 0
        unsigned = np.dtype(f"u{band.itemsize}")
        return band.view(unsigned) ^ (is_signed << page.bitspersample - 1).astype(unsigned)
    if band.dtype in (np.uint8, np.uint16):
        return band
    return np.nan_to_num(band.astype(np.float32), posinf=0).clip(0)
