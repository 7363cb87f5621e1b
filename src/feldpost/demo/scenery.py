"""The parts of outdoor views. A thing stands on its pen's origin and is about one unit high."""

import numpy as np

from feldpost.demo.pen import INK, WHITE, Colour, Pen, mix

GREENS = [(62, 98, 60), (88, 120, 62), (48, 84, 66), (122, 132, 62), (150, 112, 52)]
_SKIES = [
    ((104, 158, 190), (244, 228, 196)),
    ((126, 170, 186), (248, 204, 166)),
    ((160, 184, 196), (240, 236, 218)),
    ((96, 118, 156), (250, 192, 128)),
]
_WALLS = [(230, 210, 170), (206, 150, 116), (236, 226, 204), (188, 180, 164), (218, 184, 126), (176, 112, 88)]
_SAILS = [(-0.1, -0.36, 0.18), (-0.38, -0.6, 0.155), (-0.62, -0.8, 0.12), (-0.82, -0.95, 0.085)]
_ROOFS = [(158, 72, 52), (128, 62, 50), (82, 86, 98), (176, 96, 62)]


def sky(pen: Pen, horizon: float) -> Colour:
    """Returns the colour of the distance."""
    upper, lower = pen.pick(_SKIES)
    pen.wash(0, horizon, upper, lower)
    pen.wash(horizon, 1, lower, lower)
    for _ in range(pen.rng.integers(2, 5)):
        cloud = pen.at(pen.between(0, pen.width), pen.between(0.1, 0.7) * horizon, pen.between(0.06, 0.12))
        for x in (-1.1, -0.4, 0.3, 1.0):
            cloud.haze(x, pen.between(-0.2, 0.1), 1.1, pen.between(0.3, 0.6), WHITE, 0.7)
    for _ in range(pen.pick([0, 0, 3, 5])):
        bird = pen.at(pen.between(0, pen.width), pen.between(0.1, 0.6) * horizon, 0.012, pen.between(-20, 20))
        bird.line([(-1, -0.2), (-0.4, -0.4), (0, 0), (0.4, -0.4), (1, -0.2)], mix(INK, upper, 0.3))
    return mix(upper, lower, 0.55)


def _skyline(pen: Pen, foot: float, height: float, roughness: float) -> np.ndarray:
    x = np.linspace(0, pen.width, 97)
    rise = sum(
        roughness**octave * np.interp(x, np.linspace(0, pen.width, knots), pen.rng.random(knots))
        for octave, knots in enumerate((5, 11, 23, 47))
    )
    return np.column_stack([x, foot - height * rise * (1 - roughness)])


def hill(pen: Pen, foot: float, height: float, colour: Colour) -> np.ndarray:
    """Land from a skyline down to the bottom of the picture. Returns the skyline."""
    skyline = _skyline(pen, foot, height, 0.2)
    skyline[4:-4, 1] = np.convolve(skyline[:, 1], np.ones(9) / 9, "valid")
    pen.shape([*skyline, (pen.width, 1), (0, 1)], colour)
    return skyline


def mountains(pen: Pen, foot: float, height: float, colour: Colour) -> None:
    skyline = _skyline(pen, foot, height, 0.42)
    pen.shape([*skyline, (pen.width, 1), (0, 1)], colour)
    snowline = foot - 0.6 * height + pen.rng.normal(0, 0.035 * height, len(skyline))
    for stretch in np.split(np.arange(len(skyline)), np.flatnonzero(skyline[:, 1] > snowline)):
        if len(stretch) > 3:
            edge = np.column_stack([skyline[stretch, 0], np.maximum(snowline, skyline[:, 1])[stretch]])
            pen.shape([*skyline[stretch], *edge[::-1]], mix(colour, WHITE, 0.75))
    for x, y in skyline[pen.rng.integers(len(skyline), size=22)]:
        fall = np.cumsum(pen.rng.uniform((-0.004, 0.01), (0.022, 0.035), (4, 2)), axis=0)
        pen.at(x, y + 0.008).shape([(0, 0), *fall, *(fall[::-1] * (0.3, 1))], mix(colour, (60, 66, 96), 0.2))


def water(pen: Pen, top: float, distance: Colour) -> Colour:
    deep = pen.pick([(50, 98, 116), (62, 110, 108), (58, 84, 120)])
    pen.wash(top, 1, mix(distance, deep, 0.35), deep)
    ripples(pen, top, 1, deep, 130)
    return deep


def ripples(pen: Pen, top: float, bottom: float, colour: Colour, count: int) -> None:
    """Short level strokes that grow towards the viewer: waves, furrows or cobbles."""
    for x, nearness, length, tone in pen.rng.random((count, 4)):
        x, y, reach = (
            x * pen.width,
            top + (bottom - top) * nearness,
            (0.01 + 0.05 * nearness) * (0.4 + length),
        )
        stroke = [(x - reach, y), (x, y - 0.12 * reach), (x + reach, y), (x, y + 0.03 * reach)]
        pen.shape(stroke, mix(colour, WHITE, 0.6 * tone) if tone > 0.4 else mix(colour, INK, tone))


def fir(pen: Pen, colour: Colour) -> None:
    pen.block(-0.02, -0.3, 0.02, 0, (74, 54, 40))
    for level in np.linspace(0.12, 0.82, 7):
        spread = 0.28 * (1.02 - level) * pen.between(0.85, 1.15)
        tip = (0, -level - 0.22)
        pen.shape([tip, (spread, -level), (0, -level - 0.04), (-spread, -level)], mix(colour, INK, 0.35))
        pen.shape([tip, (0, -level - 0.05), (-spread, -level)], colour)


def tree(pen: Pen, colour: Colour) -> None:
    pen.shape([(-0.04, 0), (-0.015, -0.6), (0.015, -0.6), (0.04, 0)], (78, 58, 44))
    for share, count, radius in ((-0.3, 12, 0.12), (0, 16, 0.075), (0.22, 16, 0.04)):
        shade = mix(colour, INK, -share) if share < 0 else mix(colour, (230, 226, 150), share)
        for x, y in np.clip(pen.rng.normal(0, 0.14, (count, 2)), -0.24, 0.24):
            pen.oval(x - share / 8, y - 0.64 - share / 8, radius, 0.8 * radius, shade)


def house(pen: Pen, width: float, storeys: int) -> None:
    """A storey is a quarter of a unit."""
    wall, roof, eaves = pen.pick(_WALLS), pen.pick(_ROOFS), -0.25 * storeys
    pen.block(0.7 * width, eaves - 0.3, 0.78 * width, eaves, mix(roof, INK, 0.3))
    pen.block(0, eaves, width, 0, wall)
    pen.block(0.94 * width, eaves, width, 0, mix(wall, INK, 0.3))
    if pen.chance(0.5):
        gable = [(-0.02, eaves), (width / 2, eaves - 0.7 * width), (width + 0.02, eaves)]
        pen.shape(gable, wall)
        pen.line(gable, roof, 0.035)
        pen.oval(width / 2, eaves - 0.25 * width, 0.03, 0.04, mix(wall, INK, 0.8))
    else:
        ridge = eaves - 0.22
        pen.shape([(-0.03, eaves), (0.07, ridge), (width - 0.07, ridge), (width + 0.03, eaves)], roof)
    for y in eaves + 0.25 * np.arange(storeys):
        pen.line([(0, y), (width, y)], mix(wall, INK, 0.3))
        for x in np.linspace(0, width, round(width / 0.15) + 2)[1:-1]:
            pen.block(x - 0.028, y + 0.07, x + 0.028, y + 0.19, mix(wall, (40, 46, 58), 0.8))
            pen.line([(x - 0.028, y + 0.11), (x + 0.028, y + 0.11)], wall)
    pen.block(width / 2 - 0.045, -0.18, width / 2 + 0.045, 0, (84, 56, 42))


def steeple(pen: Pen) -> None:
    wall, roof = pen.pick(_WALLS), pen.pick([*_ROOFS, (86, 132, 116)])
    pen.block(-0.07, -0.66, 0.07, 0, wall)
    pen.block(0.04, -0.66, 0.07, 0, mix(wall, INK, 0.3))
    pen.shape([(-0.085, -0.66), (-0.045, -0.72), (0, -1), (0.045, -0.72), (0.085, -0.66)], roof)
    pen.oval(-0.012, -0.6, 0.03, 0.03, INK)
    pen.oval(-0.012, -0.6, 0.025, 0.025, WHITE)
    pen.line([(-0.012, -0.62), (-0.012, -0.6), (0.004, -0.594)], INK)
    for y in (-0.5, -0.36, -0.2):
        pen.oval(-0.012, y, 0.014, 0.04, mix(wall, INK, 0.8))


def passer_by(pen: Pen) -> None:
    coat, hem = pen.pick([INK, (60, 66, 96), (128, 52, 48), WHITE]), pen.pick([-0.35, 0])
    pen.line([(-0.07, 0), (0, -0.5), (0.08, 0)], INK, 0.06)
    pen.shape([(-0.11, -0.8), (0.11, -0.8), (0.08, -0.55), (0.17, hem), (-0.17, hem), (-0.08, -0.55)], coat)
    pen.oval(0, -0.88, 0.06, 0.07, (222, 178, 148))
    pen.oval(0, -0.95, 0.12, 0.03, INK)


def steamer(pen: Pen, heading: int) -> None:
    """One unit long."""
    hull, funnel = (
        pen.pick([INK, (96, 102, 110), (44, 52, 72)]),
        pen.pick([(196, 140, 62), (170, 58, 44), INK]),
    )
    for x in (-0.36, 0.34):
        pen.line([(x, -0.08), (x, -0.38)], INK, 0.004)
        pen.line([(x - 0.12, -0.09), (x, -0.36), (x + 0.13, -0.09)], mix(INK, WHITE, 0.3))
    count = int(pen.rng.integers(1, 5))
    for x in 0.11 * (np.arange(count) - (count - 1) / 2):
        for drift in (0.04, 0.11, 0.2, 0.32):
            pen.haze(x - heading * drift, -0.3 - drift / 3, 0.03 + drift / 2.5, 0.03 + drift / 7, INK, 0.32)
        pen.block(x - 0.02, -0.28, x + 0.02, -0.1, funnel)
        pen.block(x - 0.02, -0.29, x + 0.02, -0.26, INK)
    for reach, y in ((0.23, -0.16), (0.3, -0.125)):
        pen.block(-reach, y, reach, -0.07, WHITE)
        pen.line([(-reach, y), (reach, y)], mix(WHITE, INK, 0.6))
        for x in np.arange(0.02 - reach, reach - 0.01, 0.028):
            pen.block(x, y + 0.012, x + 0.01, y + 0.024, mix(WHITE, INK, 0.7))
    sheer = np.array([(-0.5, -0.095), (0, -0.08), (0.5, -0.115), (0.47, 0), (-0.45, 0), (-0.46, -0.05)])
    pen.shape(sheer * (heading, 1), hull)
    pen.block(-0.455, -0.014, 0.455, 0, (150, 56, 44))
    for x in np.arange(-0.4, 0.42, 0.035):
        pen.oval(x, -0.056, 0.003, 0.003, WHITE)


def sailing_ship(pen: Pen, heading: int) -> None:
    """One unit long."""
    canvas, facing = pen.pick([WHITE, (236, 218, 182), (206, 160, 120)]), (heading, 1)
    for x, height in ((-0.26, 0.54), (-0.02, 0.68), (0.21, 0.6)):
        mast = pen.at(x * heading, -0.06, height)
        mast.line([(-0.22, 0), (0, -1), (0.22, 0)], mix(INK, WHITE, 0.35))
        mast.line([(0, 0), (0, -1.05)], INK, 0.01)
        for foot, top, reach in _SAILS:
            belly, hem = (foot + top) / 2, [(1, foot), (0.1, foot - 0.03), (-1, foot)]
            sail = [(-0.75, belly), (-0.8, top), (0.8, top), (1.1, belly), *hem]
            mast.shape(np.multiply(sail, (reach * heading, 1)), mix(canvas, INK, pen.between(0, 0.16)))
            mast.line([(-reach, top), (reach, top)], INK)
    pen.shape(np.multiply([(0.58, -0.16), (0.27, -0.56), (0.37, -0.15)], facing), canvas)
    pen.line(np.multiply([(0.4, -0.08), (0.6, -0.16), (0.21, -0.64)], facing), INK)
    hull = [(-0.44, -0.1), (0, -0.07), (0.45, -0.105), (0.37, 0), (-0.39, 0)]
    pen.shape(np.multiply(hull, facing), pen.pick([INK, (88, 58, 42)]))
    pen.line([(-0.4, -0.065), (0, -0.045), (0.4, -0.065)], WHITE, 0.008)
