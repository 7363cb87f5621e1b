"""The one decoder: any scan, as a path or as bytes, to pages of 8-bit sRGB."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.scans.card import Pixels
from feldpost.scans.find import looks_like_picture


@dataclass(frozen=True)
class Page:
    pixels: Pixels
    size: tuple[int, int]
    number: int


def decode(source: Path | bytes, long_side: int | None = None) -> Iterator[Page]:
    try:
        with Image.open(
            io.BytesIO(source) if isinstance(source, bytes) else source,
            formats=["JPEG", "PNG", "TIFF", "BMP", "WEBP", "JPEG2000"],
        ) as image:
            size = (
                image.size[::-1]
                if image.format != "TIFF" and image.getexif().get(274, 1) in (5, 6, 7, 8)
                else image.size
            )
            if long_side:
                factor = max(1, max(size) // long_side)
                image.draft(None, (image.width // factor, image.height // factor))
            upright = ImageOps.exif_transpose(image).convert("RGB")
            if long_side:
                upright = upright.reduce(max(1, max(upright.size) // long_side))
    except Exception as error:
        if isinstance(source, Path) and not looks_like_picture(source.name):
            raise NotAPictureError("not a picture") from error
        raise UnreadableScanError(str(error)) from error
    yield Page(np.array(upright), size, 1)
