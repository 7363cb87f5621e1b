"""Read the formats that hold one picture: JPEG, PNG, WebP, AVIF, BMP, GIF and PNM."""

import importlib
import io
import logging
import math
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from feldpost.scans.limits import check_size
from feldpost.scans.raster import (
    Raster,
    Space,
    StoredPage,
    band_limits,
    bands_of,
    reduce_bands,
    reduction,
    result_memory,
    white_level,
)

# Odd metadata is no news to the user, and real damage is raised as well as logged.
warnings.filterwarnings("ignore", module=r"PIL\.")
logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)

_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "WebP": "WebP",
    "AVIF": "Avif",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PNM": "Ppm",
    "JPEG 2000": "Jpeg2K",
}
_PNG_DEPTH_AT = 24


def open_image(stream: BinaryIO, format_name: str) -> Any:
    """Read the header with that format's plugin alone.

    `Image.open` would try plugins that start other programs, and applies a process-wide pixel limit.
    """
    plugin = _PLUGINS[format_name]
    stream.seek(0)
    image = getattr(importlib.import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(stream)
    check_size(*image.size)
    return image


def stored_page(stream: BinaryIO, format_name: str, long_side: int | None) -> StoredPage:
    """Of an animation, or a JPEG with previews attached, this is the first picture."""
    file_bytes = stream.seek(0, io.SEEK_END)
    image = open_image(stream, format_name)
    size, area = image.size, image.width * image.height
    # Pillow keeps only the high byte of a deep colour, which leaves 4 bits of 12.
    if read_deep := _deep_reader(stream, image):
        pixel_bytes = 2 * (len(image.getbands()) + image.has_transparency_data)
        memory = (
            file_bytes + area * pixel_bytes + result_memory(size, reduction(size, long_side), pixel_bytes)
        )
        return StoredPage(size, memory, lambda: _with_metadata(read_deep(long_side), image.info))
    memory = 0
    if format_name == "JPEG":
        scale = reduction(size, long_side)
        image.draft(None, (max(1, size[0] // scale), max(1, size[1] // scale)))
        memory = _coefficient_memory(image, area)
    elif format_name in ("WebP", "AVIF"):
        memory = file_bytes + 12 * area  # the library's frame, its working copy and a copy for Pillow
    return StoredPage(size, memory + image_memory(image, long_side), partial(read_image, image, long_side))


def _coefficient_memory(jpeg: Any, area: int) -> int:
    """A progressive JPEG is held whole, two bytes a sample, however small the result."""
    sampling = [across * down for _, across, down, _ in jpeg.layer]
    return 2 * area * sum(sampling) // max(sampling) if jpeg.info.get("progressive") else 0


def image_memory(image: Image.Image, long_side: int | None) -> int:
    held = image.width * image.height * (1 if image.mode in ("1", "L", "P") else 4)
    return held + result_memory(image.size, reduction(image.size, long_side), 4)


def read_image(image: Image.Image, long_side: int | None) -> Raster:
    """Decode with Pillow, then let go of its copy."""
    try:
        image.load()
        space: Space = "CMYK" if image.mode == "CMYK" else "RGB"
        if image.mode in ("1", "L", "LA", "I", "I;16"):
            space = "L"
        samples, peaks = reduce_bands(_bands(image, space), image.size, reduction(image.size, long_side))
    finally:
        Image.Image.close(image)  # the subclass would close the caller's stream too
    white = 255 if samples.dtype == np.uint8 else white_level(peaks[0], 16)
    return _with_metadata(Raster(samples, space, white), image.info)


def _bands(image: Image.Image, space: Space) -> Iterator[np.ndarray]:
    mode = space + "A" * image.has_transparency_data
    for top, bottom in band_limits(image.size):
        band = image if bottom - top == image.height else image.crop((0, top, image.width, bottom))
        if image.mode.startswith("I"):
            yield np.atleast_3d(np.asarray(band, np.uint16))
        else:
            yield np.atleast_3d(np.asarray(band if band.mode == mode else band.convert(mode)))


def _deep_reader(stream: BinaryIO, image: Any) -> Callable[[int | None], Raster] | None:
    stream.seek(_PNG_DEPTH_AT)
    if image.format == "PNG" and stream.read(1) == b"\x10":
        return partial(_read_deep_png, stream)
    if image.format == "PPM" and image.tile[0].codec_name == "ppm" and image.tile[0].args[1] > 255:
        return partial(_read_deep_pnm, stream, image)
    return None


def _read_deep_png(stream: BinaryIO, long_side: int | None) -> Raster:
    import imagecodecs

    stream.seek(0)
    return deep_raster(imagecodecs.png_decode(stream.read()), 16, long_side)


def _read_deep_pnm(stream: BinaryIO, image: Any, long_side: int | None) -> Raster:
    shape = image.height, image.width, len(image.getbands())
    stream.seek(image.tile[0].offset)
    samples = np.frombuffer(stream.read(), ">u2", math.prod(shape)).reshape(shape)
    return deep_raster(samples.astype(np.uint16), image.tile[0].args[1].bit_length(), long_side)


def deep_raster(samples: np.ndarray, bits: int, long_side: int | None, is_cmyk: bool = False) -> Raster:
    """Reduce a picture of over 8 bits that was decoded whole."""
    samples = np.atleast_3d(samples)
    size = samples.shape[1], len(samples)
    space: Space = "CMYK" if is_cmyk else "RGB" if samples.shape[2] >= 3 else "L"
    reduced, peaks = reduce_bands(bands_of(samples), size, reduction(size, long_side))
    return Raster(reduced, space, white_level(peaks[: len(space)].max(), bits))


def _with_metadata(raster: Raster, info: dict[Any, Any]) -> Raster:
    orientation = 1
    if info.get("exif"):
        with suppress(SyntaxError, ValueError, struct.error):  # a broken EXIF block leaves the picture good
            exif = Image.Exif()
            exif.load(info["exif"])
            orientation = exif.get(ExifTags.Base.Orientation, 1)
    return replace(raster, profile=info.get("icc_profile"), orientation=orientation)
