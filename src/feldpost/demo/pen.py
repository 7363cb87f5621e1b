"""Smooth shapes and lettering on a picture, in a frame of reference that can be moved, scaled and tilted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike

from feldpost.scans.card import Pixels

Colour = tuple[float, ...]
Option = TypeVar("Option")

WHITE = (250, 246, 235)
INK = (48, 38, 36)
_SUBPIXEL_BITS = 4


def mix(first: Colour, second: Colour, share: float) -> Colour:
    return tuple(a + (b - a) * share for a, b in zip(first, second, strict=True))


def mottle(rng: np.random.Generator, size: Sequence[int], cells: tuple[int, int]) -> np.ndarray:
    """Smooth noise of about unit spread; `size` and `cells` are rows, columns."""
    coarse = rng.standard_normal(cells, dtype=np.float32)
    return cv2.resize(coarse, (size[1], size[0]), interpolation=cv2.INTER_CUBIC)


@dataclass(frozen=True)
class Pen:
    pixels: Pixels
    rng: np.random.Generator
    origin: complex
    unit: complex
    """One step to the right, in pixels; y points down."""

    @classmethod
    def on(cls, pixels: Pixels, rng: np.random.Generator) -> "Pen":
        """A pen for which the picture is 1 high and `width` wide."""
        return cls(pixels, rng, 0, pixels.shape[0])

    @property
    def width(self) -> float:
        return self.pixels.shape[1] / self.pixels.shape[0]

    def at(self, x: float, y: float, size: float = 1, tilt: float = 0) -> "Pen":
        unit = self.unit * size * np.exp(1j * np.radians(tilt))
        return replace(self, origin=self.origin + complex(x, y) * self.unit, unit=unit)

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[Option]) -> Option:
        return options[int(self.rng.integers(len(options)))]

    def shape(self, points: ArrayLike, colour: Colour) -> None:
        cv2.fillPoly(self.pixels, [self._placed(points)], colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def blob(self, points: ArrayLike, colour: Colour) -> None:
        """A shape with its corners rounded off."""
        ring = np.asarray(points, float)
        for _ in range(3):
            step = np.roll(ring, -1, axis=0) - ring
            ring = np.hstack([ring + 0.25 * step, ring + 0.75 * step]).reshape(-1, 2)
        self.shape(ring, colour)

    def block(self, left: float, top: float, right: float, bottom: float, colour: Colour) -> None:
        self.shape([(left, top), (right, top), (right, bottom), (left, bottom)], colour)

    def oval(self, x: float, y: float, across: float, down: float, colour: Colour) -> None:
        centre = self.origin + complex(x, y) * self.unit
        axes = (2 * across * abs(self.unit), 2 * down * abs(self.unit))
        tilt = float(np.angle(self.unit, deg=True))
        cv2.ellipse(self.pixels, ((centre.real, centre.imag), axes, tilt), colour, -1, cv2.LINE_AA)

    def line(self, points: ArrayLike, colour: Colour, weight: float = 0) -> None:
        thickness = max(1, round(weight * abs(self.unit)))
        cv2.polylines(
            self.pixels, [self._placed(points)], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    def haze(self, x: float, y: float, across: float, down: float, colour: Colour, strength: float) -> None:
        """A patch of colour that fades out towards its rim."""
        centre = self.origin + complex(x, y) * self.unit
        reach_x, reach_y = across * abs(self.unit), down * abs(self.unit)
        left, top = max(0, int(centre.real - reach_x)), max(0, int(centre.imag - reach_y))
        patch = self.pixels[
            top : max(0, int(centre.imag + reach_y)), left : max(0, int(centre.real + reach_x))
        ]
        if patch.size:
            dx = (np.arange(patch.shape[1], dtype=np.float32) + float(left - centre.real)) / float(reach_x)
            dy = (np.arange(patch.shape[0], dtype=np.float32) + float(top - centre.imag)) / float(reach_y)
            cover = strength * np.maximum(1 - dx**2 - dy[:, None] ** 2, 0) ** 2
            paint = cv2.add(np.zeros_like(patch), np.array(colour, float))
            patch[:] = cv2.blendLinear(paint, patch, cover, 1 - cover)

    def wash(self, top: float, bottom: float, upper: Colour, lower: Colour) -> None:
        """Fill the picture's whole width with a gradient."""
        rows = self.pixels[round(top * len(self.pixels)) : round(bottom * len(self.pixels))]
        column = np.linspace(upper, lower, len(rows)).astype(np.uint8)[:, None]
        rows[:] = cv2.repeat(column, 1, rows.shape[1])

    def write(self, text: str, x: float, y: float, span: float, colour: Colour, font: int) -> None:
        """Level lettering, `span` wide and centred on x, y."""
        (natural_width, natural_height), _ = cv2.getTextSize(text, font, 1, 1)
        scale = span * abs(self.unit) / natural_width
        start = self.origin + complex(x, y) * self.unit - scale * complex(natural_width, -natural_height) / 2
        corner = (round(start.real), round(start.imag))
        cv2.putText(self.pixels, text, corner, font, scale, colour, max(1, round(1.5 * scale)), cv2.LINE_AA)

    def _placed(self, points: ArrayLike) -> np.ndarray:
        placed = np.ascontiguousarray(points, float).view(complex) * self.unit + self.origin
        return (placed.view(float) * 2**_SUBPIXEL_BITS).astype(np.int32)
