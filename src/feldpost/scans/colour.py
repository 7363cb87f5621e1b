"""Samples of any depth and colour space to 8-bit sRGB."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from feldpost.scans.card import Pixels
from feldpost.scans.raster import Raster, Space, bands_of

Transform = ImageCms.ImageCmsTransform | None


def to_srgb(raster: Raster) -> Pixels:
    """Transparent parts become white, like the paper or the lid behind a card."""
    samples = raster.samples
    transform = _transform(raster.space, None if raster.space == "LAB" else raster.profile)
    is_plain = raster.space == "RGB" and samples.shape[2] == 3 and samples.dtype == np.uint8
    if is_plain and raster.white == 255 and transform is None:
        return samples
    pixels = np.empty((*samples.shape[:2], 3), np.uint8)
    for band, target in zip(bands_of(samples), bands_of(pixels), strict=True):
        target[:] = _convert_band(band, raster, transform)
    return pixels


def _convert_band(band: np.ndarray, raster: Raster, transform: Transform) -> Pixels:
    channels = len(raster.space)
    colours, opacity = band[..., :channels], None
    if band.shape[2] > channels:
        alpha = band[..., channels:].astype(np.float32)
        opacity = np.minimum(alpha / raster.white, 1)
        if raster.premultiplied:
            colours = colours / np.maximum(opacity, 1e-6)
    pixels = _through_profile(colours, raster, transform)
    if opacity is None:
        return pixels
    return _to_bytes(pixels * opacity + 255 * (1 - opacity), 255)


def _to_bytes(colours: np.ndarray, white: float) -> np.ndarray:
    return cv2.convertScaleAbs(colours, alpha=255 / white).reshape(colours.shape)


def _through_profile(colours: np.ndarray, raster: Raster, transform: Transform) -> Pixels:
    if raster.space == "L":
        grey = _toned(colours, raster.white, transform) if transform else _to_bytes(colours, raster.white)
        return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)
    colours = _to_bytes(colours, raster.white)
    if raster.space == "RGB" and transform is None:
        return colours
    if raster.space == "LAB":
        colours = colours ^ np.array([0, 128, 128], np.uint8)  # Pillow takes a and b as signed bytes
    image = Image.frombytes(raster.space, (colours.shape[1], len(colours)), colours.tobytes())
    return np.asarray(transform.apply(image) if transform else image.convert("RGB"))


def _toned(grey: np.ndarray, white: float, transform: ImageCms.ImageCmsTransform) -> np.ndarray:
    """Apply a grey profile as a table at the samples' own depth, which keeps a linear scan's shadows."""
    ramp = np.arange(256, dtype=np.uint8)
    curve = np.asarray(transform.apply(Image.fromarray(ramp[None])))[0, :, 1]
    if grey.dtype.kind == "f":
        grey, white = np.minimum(grey * (65535 / white), 65535).astype(np.uint16), 65535
    table = np.rint(np.interp(np.linspace(0, 255, int(white) + 1), ramp, curve)).astype(np.uint8)
    return table.take(grey, mode="clip")


@lru_cache(maxsize=16)
def _transform(space: Space, profile: bytes | None) -> Transform:
    """None where there is nothing to apply: no profile, a broken or unfitting one, or sRGB by any name."""
    if not profile and space != "LAB":
        return None
    flags = ImageCms.Flags.BLACKPOINTCOMPENSATION
    if space in ("L", "LAB"):  # LittleCMS's shortcut for these is off by up to 20 levels
        flags |= ImageCms.Flags.NOOPTIMIZE
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile) if profile else ImageCms.createProfile("LAB")),
            ImageCms.createProfile("sRGB"),
            space,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            flags,
        )
    except (ImageCms.PyCMSError, OSError):
        return None
    return None if space == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    levels = np.arange(0, 256, 17, dtype=np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    return bool(cv2.absdiff(np.asarray(transform.apply(Image.fromarray(colours))), colours).max() <= 1)
