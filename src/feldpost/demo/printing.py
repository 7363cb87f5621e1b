"""Make a drawing look printed on card and a century old."""

from collections.abc import Callable

import cv2
import numpy as np

from feldpost.demo.pen import INK, Colour, Pen, mix, mottle
from feldpost.scans.card import Pixels

_PAPERS = [(238, 228, 204), (232, 218, 188), (240, 234, 218), (226, 210, 178)]
_SERIES = ["Souvenir Series", "Art Edition", "Collotype Series", "Chromo Series", "Album Series"]
_LUMA = np.array([0.3, 0.59, 0.11])
_SEPIA, _GREY = (62, 38, 22), (36, 38, 38)


def print_card(subject: Callable[[Pen], None], size: tuple[int, int], rng: np.random.Generator) -> Pixels:
    """A card of the given height and width, with or without a border."""
    card = np.empty((*size, 3), np.uint8)
    pen = Pen.on(card, rng)
    paper = pen.pick(_PAPERS)
    pen.wash(0, 1, paper, paper)
    border = pen.pick([0, 18, 24, 30])
    foot = pen.pick([50, 58]) if border else pen.pick([0, 46])
    window = card[border : size[0] - foot, border : size[1] - border]
    picture = np.empty_like(window)
    subject(Pen.on(picture, rng))
    window[:] = _faded(Pen.on(picture, rng), paper)
    if foot:
        _caption(pen, 1 - 0.52 * foot / size[0])
    if pen.chance(0.2):
        _postmark(pen.at(pen.between(0.75, 0.9) * pen.width, pen.between(0.1, 0.2), 48 / size[0]))
    _stain(pen)
    return _grained(card, rng)


def _faded(pen: Pen, paper: Colour) -> np.ndarray:
    """In colour, hand-tinted, sepia or grey, with its blacks lifted."""
    saturation, ink = pen.pick([(1, INK), (1, INK), (0.85, _SEPIA), (0.5, _SEPIA), (0, _SEPIA), (0, _GREY)])
    darkest = np.array(mix(ink, paper, pen.between(-0.18, 0.04)))
    tint = saturation * np.eye(3) + (1 - saturation) * _LUMA
    gain = (paper - darkest) / 245
    faded = cv2.transform(pen.pixels, np.column_stack([gain[:, None] * tint, darkest]))
    return cv2.GaussianBlur(faded, (3, 3), pen.between(0.5, 0.9))


def _caption(pen: Pen, y: float) -> None:
    # The words say nothing of the theme, or a model that reads would need no picture.
    text = f"{pen.pick(_SERIES)}  No. {pen.rng.integers(10, 990)}"
    font = cv2.FONT_HERSHEY_COMPLEX | pen.pick([0, cv2.FONT_ITALIC])
    span = 10 * len(text) / len(pen.pixels)
    pen.write(text, pen.between(0.38, 0.62) * pen.width, y, span, pen.pick([INK, (150, 56, 48)]), font)


def _postmark(pen: Pen) -> None:
    ink, angles = (84, 74, 90), np.linspace(0, pen.between(5, 6.3), 40) + pen.between(0, 6)
    for radius in (1, 0.72):
        pen.line(radius * np.column_stack([np.cos(angles), np.sin(angles)]), ink)
    day, month, year = pen.rng.integers((1, 1, 10), (29, 13, 19))
    pen.write(f"{day}.{month}.{year}", 0, 0, 1.15, ink, cv2.FONT_HERSHEY_SIMPLEX)


def _stain(pen: Pen) -> None:
    for radius in [*pen.rng.uniform(0.06, 0.2, 3), *pen.rng.uniform(0.004, 0.014, 12)]:
        strength = pen.between(0.05, 0.25) if radius > 0.05 else pen.between(0.2, 0.55)
        pen.haze(pen.between(0, pen.width), pen.between(0, 1), radius, radius, (156, 112, 58), strength)


def _grained(card: Pixels, rng: np.random.Generator) -> Pixels:
    size = card.shape[:2]
    grain = rng.uniform(1.5, 3.5) * mottle(rng, size, (size[0] // 2, size[1] // 2))
    grain += 2.2 * mottle(rng, size, (size[0] // 30, size[1] // 30))
    return np.asarray(cv2.add(card, cv2.merge([grain.astype(np.int16)] * 3), dtype=cv2.CV_8U), np.uint8)
