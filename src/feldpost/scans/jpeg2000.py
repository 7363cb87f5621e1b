"""Read JPEG 2000, decoding only the resolution levels that are needed."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

from feldpost.scans.raster import Raster, StoredPage, reduction, result_memory
from feldpost.scans.single_page import deep_raster, image_memory, open_image, read_image

_START_OF_CODESTREAM = b"\xff\x4f"
_SIZE_MARKER, _CODING_MARKER = 0xFF51, 0xFF52


def stored_page(stream: BinaryIO, long_side: int | None) -> StoredPage:
    file_bytes = stream.seek(0, io.SEEK_END)
    image = open_image(stream, "JPEG 2000")
    size, channels = image.size, len(image.getbands())
    profile = _profile_before_codestream(stream)
    bits, levels, tile_area = _coding(stream)
    area = size[0] * size[1]
    tile_samples = min(tile_area, area) * channels

    def read_whole() -> Raster:
        import imagecodecs

        stream.seek(0)
        samples = imagecodecs.jpeg2k_decode(stream.read(), planar=False)
        return replace(deep_raster(samples, bits, long_side, image.mode == "CMYK"), profile=profile)

    # Pillow rounds deep colours to 8 bits with an overflow that turns white black.
    if bits > 8 and channels > 1:
        memory = 2 * file_bytes + 6 * area * channels
        memory += result_memory(size, reduction(size, long_side), 2 * channels)
        return StoredPage(size, memory, read_whole)

    skipped = min(levels, reduction(size, long_side).bit_length() - 1)
    # Pillow's own `reduce` rounds the size where OpenJPEG rounds it up, and then fails on most sizes.
    image._size = (-(-size[0] >> skipped), -(-size[1] >> skipped))
    tile = image.tile[0]
    image.tile = [tile._replace(extents=(0, 0, *image.size), args=(tile.args[0], skipped, *tile.args[2:]))]
    # A tile's coded bytes and its list of code blocks are held whole, its samples at the reduced size.
    memory = file_bytes * min(tile_area, area) // area + tile_samples // 6 + 6 * tile_samples // 4**skipped
    memory += image_memory(image, long_side)
    return StoredPage(size, memory, lambda: replace(read_image(image, long_side), profile=profile))


def _profile_before_codestream(stream: BinaryIO) -> bytes | None:
    """Walk the JP2 boxes, if any, to just inside the codestream; Pillow does not read the ICC profile."""
    stream.seek(0)
    profile = None
    while stream.read(2) != _START_OF_CODESTREAM:
        start = stream.seek(-2, io.SEEK_CUR)
        length, kind = struct.unpack(">I4s", stream.read(8))
        if length == 1:
            (length,) = struct.unpack(">Q", stream.read(8))
        if kind in (b"jp2h", b"jp2c"):
            continue
        if length < 8:
            raise ValueError("it holds no picture data")
        # Methods 2 and 3 embed a profile; method 1 names a standard space.
        if kind == b"colr" and stream.read(3)[0] in (2, 3):
            profile = profile or stream.read(start + length - stream.tell())
        stream.seek(start + length)
    return profile


def _coding(stream: BinaryIO) -> tuple[int, int, int]:
    """Bits per sample, wavelet levels and a tile's area, from the main header (ISO 15444-1, A.5.1, A.6.1)."""
    segments: dict[int, bytes] = {}
    while _CODING_MARKER not in segments:
        marker, length = struct.unpack(">HH", stream.read(4))
        segments[marker] = stream.read(max(0, length - 2))
    tile_width, tile_height = struct.unpack_from(">II", segments[_SIZE_MARKER], 18)
    return (segments[_SIZE_MARKER][36] & 0x7F) + 1, segments[_CODING_MARKER][5], tile_width * tile_height
