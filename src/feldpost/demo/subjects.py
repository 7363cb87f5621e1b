"""One composition for each theme. They borrow each other's parts, as real cards do, so the themes overlap."""

import cv2
import numpy as np

from feldpost.demo import motifs, scenery
from feldpost.demo.pen import INK, WHITE, Colour, Pen, mix

_TINTS = [
    (236, 222, 190),
    (206, 220, 204),
    (232, 204, 196),
    (196, 210, 222),
    (170, 152, 124),
    (132, 150, 140),
]
_WISHES = [
    ("Happy", "New Year"),
    ("Best", "Wishes"),
    ("Easter", "Greetings"),
    ("Merry", "Christmas"),
    ("Birthday", "Greetings"),
    ("Thinking", "of You"),
]
_LETTERING = [cv2.FONT_HERSHEY_SCRIPT_COMPLEX, cv2.FONT_HERSHEY_TRIPLEX | cv2.FONT_ITALIC]


def _distant_view(pen: Pen, horizon: float, peaks: float) -> Colour:
    """Sky, with mountains at the given chance. Returns the colour of the distance."""
    distance = scenery.sky(pen, horizon)
    if pen.chance(peaks):
        for nearness, height in ((0.4, 0.85), (0.62, 0.45)):
            rock = mix(distance, (78, 88, 118), nearness)
            scenery.mountains(pen, horizon, height * horizon * pen.between(0.6, 1), rock)
    return distance


def _meadows(pen: Pen, horizon: float, distance: Colour) -> None:
    green = pen.pick(scenery.GREENS)
    for nearness in (0.15, 0.4, 0.75):
        grass = mix(distance, mix(green, (196, 190, 104), pen.between(0.2, 0.6)), 0.55 + nearness / 2)
        skyline = scenery.hill(pen, horizon + (1 - horizon) * nearness, 0.16, grass)
        for x, y in skyline[pen.rng.integers(len(skyline), size=5)]:
            plant = pen.pick([scenery.fir, scenery.fir, scenery.tree])
            plant(pen.at(x, y + 0.012, 0.04 + 0.16 * nearness), mix(distance, green, 0.7 + nearness / 3))
        if nearness == 0.4 and pen.chance(0.6):
            x, y = skyline[pen.rng.integers(15, 75)]
            village = pen.at(x, y + 0.025, 0.1)
            scenery.steeple(village.at(0, 0, 2))
            for x in (-0.9, 0.1, 0.9):
                scenery.house(village.at(x, 0.05), 0.65, pen.pick([1, 2]))
    scenery.ripples(pen, horizon + 0.8 * (1 - horizon), 1, grass, 50)


def _street_front(pen: Pen, ground: float, size: float) -> None:
    x = -pen.between(0, 0.1)
    while x < pen.width:
        width = pen.between(0.42, 0.7)
        scenery.house(pen.at(x, ground, size), width, pen.pick([2, 3, 3, 4]))
        x += width * size


def _plain_ground(pen: Pen) -> None:
    tint = pen.pick(_TINTS)
    pen.wash(0, 1, tint, mix(tint, INK, pen.between(0, 0.25)))
    pen.haze(pen.width / 2, 0.45, 0.6 * pen.width, 0.6, WHITE, pen.between(0.3, 0.8))


def _ground(pen: Pen, outdoors: float) -> None:
    if pen.chance(outdoors):
        _meadows(pen, 0.65, _distant_view(pen, 0.65, 0.4))
    else:
        _plain_ground(pen)


def _wish(pen: Pen, x: float, y: float, span: float) -> None:
    words, font = pen.pick(_WISHES), pen.pick(_LETTERING)
    colour, letter = pen.pick([(150, 40, 44), (44, 60, 112), (52, 88, 60), INK]), span / 9
    for row, word in zip((-1.1, 1.1), words, strict=True):
        for offset, shade in ((0.05 * letter, motifs.GOLD), (0, colour)):
            pen.write(word, x + offset, y + row * letter + offset, letter * (len(word) + 0.5), shade, font)


def landscape(pen: Pen) -> None:
    horizon = pen.between(0.48, 0.68)
    distance = _distant_view(pen, horizon, 0.85)
    if pen.chance(0.4):
        scenery.water(pen, horizon, distance)
        if pen.chance(0.5):
            scenery.sailing_ship(pen.at(pen.between(0.3, 0.7) * pen.width, horizon + 0.1, 0.16), 1)
        scenery.hill(pen, 1.02, 0.18, pen.pick(scenery.GREENS))
    else:
        _meadows(pen, horizon, distance)
    side, plant = pen.pick([0.1, 0.9]), pen.pick([scenery.fir, scenery.tree])
    for _ in range(pen.rng.integers(1, 4)):
        x = (side + pen.between(-0.12, 0.12)) * pen.width
        plant(pen.at(x, 1, pen.between(0.35, 0.7) * min(1, pen.width)), pen.pick(scenery.GREENS))


def townscape(pen: Pen) -> None:
    ground, size = pen.between(0.7, 0.84), pen.between(0.2, 0.4) * min(1, 1.2 * pen.width)
    distance = _distant_view(pen, ground, 0.3)
    scenery.steeple(pen.at(pen.between(0.2, 0.8) * pen.width, ground, pen.between(0.58, 0.95) * ground))
    _street_front(pen, ground, size)
    if pen.chance(0.3):
        scenery.water(pen, ground, distance)
        scenery.steamer(pen.at(pen.between(0.2, 0.8) * pen.width, ground + 0.1, 0.25), -1)
        return
    pen.wash(ground, 1, (200, 184, 156), (156, 140, 118))
    scenery.ripples(pen, ground + 0.01, 1, (170, 154, 130), 70)
    for _ in range(pen.rng.integers(3)):
        scenery.tree(pen.at(pen.between(0, pen.width), ground + 0.03, 0.8 * size), pen.pick(scenery.GREENS))
    if pen.chance(0.25):
        motifs.flag(pen.at(pen.between(0, pen.width), ground + 0.04, size), 1)
    for y in np.sort(pen.rng.uniform(ground + 0.02, 0.98, 7)):
        scenery.passer_by(pen.at(pen.between(0, pen.width), y, 0.2 * size + 0.3 * (y - ground)))


def ships(pen: Pen) -> None:
    horizon, heading = pen.between(0.55, 0.7), pen.pick([-1, 1])
    distance = _distant_view(pen, horizon, 0.3)
    if pen.chance(0.25):
        _street_front(pen, horizon, 0.11)
    sea = scenery.water(pen, horizon, distance)
    vessels = [scenery.steamer, scenery.sailing_ship]
    if pen.chance(0.5):
        pen.pick(vessels)(pen.at(pen.pick([0.12, 0.88]) * pen.width, horizon + 0.025, 0.18), -heading)
    waterline, length = horizon + pen.between(0.1, 0.18), min(0.9, pen.between(0.5, 0.85) * pen.width)
    ship = pen.at(pen.between(0.44, 0.56) * pen.width, waterline, length, pen.between(-2, 2))
    ship.haze(0, 0.02, 0.6, 0.07, mix(sea, INK, 0.6), 0.7)
    pen.pick(vessels)(ship, heading)
    for x in np.linspace(-0.5, 0.46, 26):
        ship.oval(x, pen.between(0, 0.012), pen.between(0.01, 0.035), 0.004, mix(sea, WHITE, 0.7))


def portrait(pen: Pen) -> None:
    _ground(pen, outdoors=0.3)
    if pen.chance(0.15):
        motifs.flag(pen.at(0.1 * pen.width, 1, 0.9), 1)
    for place in pen.pick([[0.33, 0.67], [0.4]]) if pen.width > 1 else [0.5]:
        size = pen.between(0.24, 0.33) * (1.15 if pen.width > 1 else 1)
        motifs.sitter(pen.at((place + pen.between(-0.04, 0.04)) * pen.width, pen.between(0.34, 0.44), size))
    if pen.chance(0.3):
        motifs.bouquet(pen.at(0.7 * pen.width, 0.85, 0.35, 20), 5)


def flowers(pen: Pen) -> None:
    _ground(pen, outdoors=0.15)
    if pen.chance(0.3):
        motifs.ornamental_frame(pen, motifs.GOLD)
    for place in pen.pick([[0.3, 0.7], [0.45]]) if pen.width > 1 else [0.5]:
        size = pen.between(0.65, 0.82) * min(1, 1.15 * pen.width)
        motifs.bouquet(pen.at(place * pen.width, 0.53, size, pen.between(-25, 25)), pen.pick([4, 7, 10]))
    if pen.chance(0.25):
        _wish(pen, 0.78 * pen.width, 0.88, 0.22)


def greeting(pen: Pen) -> None:
    _ground(pen, outdoors=0.15)
    motifs.ornamental_frame(pen, pen.pick([motifs.GOLD, *motifs.PETALS[:4]]))
    wide = pen.width > 1
    emblem = pen.at(0.22 * pen.width, 0.5, 0.45) if wide else pen.at(pen.width / 2, 0.7, 0.32)
    if pen.chance(0.5):
        motifs.bouquet(emblem.at(0, 0, tilt=pen.between(-20, 20)), 4)
    else:
        motifs.wreath(emblem, pen.pick(scenery.GREENS))
        scenery.fir(emblem.at(0, 0.3, 0.65), scenery.GREENS[0])
    x, y, span = (0.65, 0.48, 0.5) if wide else (0.5, 0.3, 0.72)
    _wish(pen, x * pen.width, y, span * pen.width)


def flags(pen: Pen) -> None:
    _ground(pen, outdoors=0.4)
    size = min(0.85, 0.72 * pen.width)
    stand = pen.at(pen.width / 2, 0.46 + size / 2, size)
    if pen.chance(0.3):
        motifs.flag(pen.at(pen.width / 2 - 0.3 * size, 1, min(0.9, 1.25 * pen.width)), 1)
        return
    for side in (-1, 1):
        motifs.flag(stand.at(-0.14 * side, 0, tilt=side * pen.between(16, 26)), side)
    motifs.wreath(stand.at(0, -0.28, 0.45), pen.pick([motifs.GOLD, scenery.GREENS[0]]))
