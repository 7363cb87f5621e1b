"""Sitters, flowers, flags and ornaments, each about one unit across and drawn round its pen's origin."""

import numpy as np

from feldpost.demo.pen import INK, WHITE, Colour, Pen, mix
from feldpost.demo.scenery import GREENS

GOLD = (196, 154, 66)
PETALS = [(200, 58, 66), (232, 146, 156), (238, 196, 78), (126, 96, 170), (108, 144, 204), (246, 236, 226)]
_FLAG_COLOURS = [(184, 44, 44), (40, 62, 128), (226, 180, 58), (46, 112, 74)]
# Rows of fields: 0 and 1 are the flag's two colours, 2 is white.
_FLAG_PATTERNS = [
    [[0], [2], [1]],
    [[0, 2, 1]],
    [[0], [2], [0], [2], [0]],
    [[0, 2, 0, 0], [2, 2, 2, 2], [0, 2, 0, 0]],
]
_SKINS = [(238, 200, 172), (228, 184, 150), (208, 160, 124), (176, 126, 94)]
_HAIRS = [(58, 42, 34), (104, 66, 42), (160, 116, 64), (40, 34, 34)]
_MIRROR = np.array([-1, 1])


def _symmetric(half: list[tuple[float, float]]) -> np.ndarray:
    return np.vstack([half, half[::-1] * _MIRROR])


def sitter(pen: Pen) -> None:
    """Head and shoulders; the unit is the height of the head."""
    skin, hair, in_uniform = pen.pick(_SKINS), pen.pick(_HAIRS), pen.chance(0.5)
    cloth = pen.pick([(92, 100, 86), (62, 76, 110), (112, 98, 70)] if in_uniform else PETALS)
    head = pen.at(0, 0, tilt=pen.between(-7, 7))
    if not in_uniform:
        for angle in np.linspace(-0.7, np.pi + 0.7, 15):
            curl = mix(hair, INK, pen.between(0, 0.4))
            head.oval(0.38 * np.cos(angle), -0.06 - 0.42 * np.sin(angle), 0.16, 0.16, curl)
    pen.blob(_symmetric([(0.2, 0.58), (0.95, 0.8), (1.08, 1.7), (1.1, 5)]), cloth)
    pen.haze(0.55, 1.5, 0.45, 0.9, INK, 0.3)
    pen.blob(_symmetric([(0.16, 0.1), (0.16, 0.62), (0.26, 0.68), (0.06, 0.95)]), mix(skin, INK, 0.14))
    for side in (-1, 1):
        pen.line([(0.72 * side, 1.25), (0.68 * side, 1.8), (0.7 * side, 4)], mix(cloth, INK, 0.45), 0.015)
    if in_uniform:
        _tunic(pen, cloth)
    else:
        for x in np.linspace(-1, 1, 11):
            pen.oval(0.42 * x, 1.02 - 0.3 * x * x, 0.075, 0.09, WHITE)
    _face(head, skin, hair)
    if in_uniform:
        _cap_and_moustache(head, cloth, hair)
    else:
        _fringe_and_hat(head, cloth, hair)


def _face(pen: Pen, skin: Colour, hair: Colour) -> None:
    jaw, eyes, shade = pen.between(0.27, 0.34), pen.between(0.145, 0.17), mix(skin, (86, 48, 40), 0.7)
    for side in (-1, 1):
        pen.oval(0.365 * side, 0.03, 0.045, 0.095, mix(skin, shade, 0.3))
    pen.blob(_symmetric([(0.2, -0.52), (0.39, -0.25), (0.37, 0.1), (jaw, 0.38), (0.1, 0.52)]), skin)
    pen.haze(0.26, 0.1, 0.14, 0.4, shade, 0.35)
    for side in (-1, 1):
        eye = pen.at(eyes * side, -0.04)
        eye.haze(0.04 * side, 0.2, 0.14, 0.12, (216, 110, 104), 0.35)
        eye.haze(0, -0.015, 0.15, 0.105, shade, 0.75)
        eye.oval(0, 0, 0.062, 0.026, mix(WHITE, skin, 0.5))
        eye.oval(0, -0.002, 0.029, 0.029, mix(hair, INK, 0.6))
        eye.line([(-0.068, 0), (-0.03, -0.027), (0.03, -0.027), (0.068, 0)], INK, 0.012)
        eye.line([(-0.075 * side, -0.085), (0.02 * side, -0.108), (0.095 * side, -0.078)], hair, 0.018)
    pen.haze(0.045, 0.08, 0.04, 0.14, shade, 0.45)
    pen.haze(0, 0.18, 0.1, 0.04, shade, 0.85)
    pen.haze(0, 0.37, 0.12, 0.04, shade, 0.4)
    pen.blob(_symmetric([(0.03, 0.265), (0.16, 0.29), (0.05, 0.345)]), mix(skin, (160, 52, 56), 0.7))
    pen.line([(-0.115, 0.288), (0, 0.303), (0.115, 0.288)], mix(shade, INK, 0.5), 0.008)


def _tunic(pen: Pen, cloth: Colour) -> None:
    pen.shape(_symmetric([(0, 0.66), (0.2, 0.56), (0.27, 0.76), (0, 0.95)]), mix(cloth, (150, 44, 40), 0.55))
    for y in np.arange(1.05, 3, 0.24):
        pen.oval(0, y, 0.035, 0.035, GOLD)
    for side in (-1, 1):
        pen.line([(0.34 * side, 0.72), (0.72 * side, 0.87)], GOLD, 0.05)
        pen.block(0.22 * side, 1.3, 0.55 * side, 1.42, mix(cloth, INK, 0.35))


def _cap_and_moustache(pen: Pen, cloth: Colour, hair: Colour) -> None:
    if pen.chance(0.7):
        pen.blob(_symmetric([(0.01, 0.2), (0.12, 0.22), (0.27, 0.19), (0.14, 0.29), (0.01, 0.26)]), hair)
    pen.blob(_symmetric([(0.2, -0.74), (0.58, -0.62), (0.38, -0.4), (0.38, -0.3)]), cloth)
    pen.block(-0.37, -0.45, 0.37, -0.33, mix(cloth, (150, 44, 40), 0.55))
    pen.blob(_symmetric([(0.2, -0.35), (0.46, -0.35), (0.2, -0.23)]), INK)
    pen.oval(0, -0.54, 0.045, 0.045, GOLD)


def _fringe_and_hat(pen: Pen, cloth: Colour, hair: Colour) -> None:
    for side in (-1, 1):
        pen.at(0.21 * side, -0.38, tilt=38 * side).oval(0, 0, 0.28, 0.12, hair)
    if pen.chance(0.55):
        hat = pen.at(0, -0.5, tilt=pen.between(-14, 14))
        hat.oval(0, 0, 0.8, 0.15, mix(cloth, INK, 0.45))
        hat.oval(0, -0.13, 0.42, 0.22, mix(cloth, INK, 0.3))
        for x in (0.02, 0.2, 0.36):
            blossom(hat.at(x, -0.08, 0.26), pen.pick(PETALS), 5)


def leaf(pen: Pen, colour: Colour) -> None:
    """Points up from the origin."""
    pen.blob(_symmetric([(0, 0), (0.3, -0.35), (0.06, -0.85), (0, -1.05)]), colour)
    pen.line([(0, 0), (0, -0.85)], mix(colour, WHITE, 0.3))


def blossom(pen: Pen, colour: Colour, petals: int) -> None:
    """Few petals make a rose, many a daisy."""
    breadth, is_rose = 1.25 / petals, petals < 8
    for size in (1, 0.7, 0.42) if is_rose else (1,):
        for angle in np.linspace(0, 360, petals, endpoint=False) + pen.between(0, 90):
            petal = pen.at(0, 0, size, angle)
            petal.oval(0, -0.27, breadth, 0.24, mix(colour, (84, 34, 44), 0.5))
            petal.oval(0, -0.262, 0.92 * breadth, 0.228, mix(colour, WHITE, pen.between(0, 0.35) * size))
    pen.oval(0, 0, 0.1, 0.1, mix(colour, INK, 0.4) if is_rose else GOLD)


def bouquet(pen: Pen, count: int) -> None:
    green, colours = pen.pick(GREENS[:4]), [pen.pick(PETALS), pen.pick(PETALS)]
    petals = pen.pick([5, 6, 13])
    # A sunflower's spiral spreads the heads evenly.
    steps = np.arange(count) + 0.3
    spiral = 0.36 * np.sqrt(steps / count) * np.exp(1j * (2.4 * steps + pen.between(0, 6)))
    for head in spiral:
        x, y = head.real, head.imag - 0.12
        pen.line([(x, y), (0.4 * x, 0.2 + 0.3 * y), (0, 0.42), (-0.25 * x, 0.62)], green, 0.008)
        for _ in range(3):
            tilt = float(np.angle(head, deg=True)) + 90 + pen.between(-70, 70)
            leaf(pen.at(x, y, pen.between(0.18, 0.28), tilt), mix(green, INK, pen.between(0, 0.3)))
    for head in spiral[::-1]:
        size = pen.between(0.62, 0.85) / np.sqrt(count + 2)
        blossom(pen.at(head.real, head.imag - 0.12, size), pen.pick(colours), petals)
    for side in (-1, 1):
        pen.blob(
            np.multiply([(-0.02, 0.42), (0.16, 0.32), (0.17, 0.5)], (side, 1)), mix(colours[0], INK, 0.2)
        )


def flag(pen: Pen, side: int) -> None:
    """On a pole that stands on the origin, flying to the left (-1) or right (1)."""
    colours = [_FLAG_COLOURS[index] for index in pen.rng.permutation(4)[:2]]
    pattern = np.array(pen.pick(_FLAG_PATTERNS))
    phase, strips = pen.between(0, 6), 24
    for strip in range(strips):
        along = np.array([strip, strip + 1.3]) / strips
        x, top = (
            side * 0.56 * along,
            -0.96 + 0.035 * (np.sin(8 * along + phase) - np.sin(phase)) + 0.1 * along**2,
        )
        fold = 0.15 + 0.15 * np.cos(8 * along[0] + phase)
        for row, index in enumerate(pattern[:, strip * pattern.shape[1] // strips]):
            upper, lower = top + 0.4 * row / len(pattern), top + 0.4 * (row + 1) / len(pattern)
            corners = [(x[0], upper[0]), (x[1], upper[1]), (x[1], lower[1]), (x[0], lower[0])]
            pen.shape(corners, mix([*colours, WHITE][index], INK, fold))
    pen.line([(0, 0), (0, -1)], (96, 66, 42), 0.014)
    pen.oval(0, -1.01, 0.016, 0.03, GOLD)


def wreath(pen: Pen, colour: Colour) -> None:
    for side in (-1, 1):
        for angle in side * np.linspace(8, 150, 12):
            for splay in (-32, 24):
                leaf(
                    pen.at(0, 0, tilt=angle).at(0, 0.45, 0.15, splay - 90 * side),
                    mix(colour, INK, pen.between(0, 0.3)),
                )


def ornamental_frame(pen: Pen, colour: Colour) -> None:
    inset = 0.05 * min(1, pen.width)
    for gap, weight in ((inset, 0.005), (1.35 * inset, 0)):
        right, bottom = pen.width - gap, 1 - gap
        corners = [(gap, gap), (right, gap), (right, bottom), (gap, bottom)]
        pen.line([*corners, corners[0]], colour, weight)
    for x, y in corners:
        blossom(pen.at(x, y, 1.6 * inset), colour, 9)
