"""Drawn cards that teach the heads what the real sets lack: used backs, and fronts that resemble them."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels

_WIDTH, _HEIGHT = 800, 520
_HEADINGS = [
    "POST CARD", "Postkarte", "Feldpostkarte", "CARTE POSTALE", "Feldpost", "Cartolina Postale", "BRIEFKAART",
    "Correspondenz-Karte", "Brevkort", "Levelezo-lap", "Private Mailing Card", "BILHETE POSTAL", "Dopisnice",
]  # fmt: skip
_LETTER = (
    "Liebe Eltern viele Gruesse aus dem Felde sendet Euer Sohn Herrn Frau Berlin Strasse dear mother "
    "we arrived safely and the weather is fine Mrs Miller Street Ohio chere amie je vous envoie un bon "
    "souvenir de Monsieur rue Paris 12 1915 Regiment Kompagnie"
)
_WORDS = _LETTER.split()
_PRINT = [cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_TRIPLEX]
_SCRIPT = [cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, cv2.FONT_HERSHEY_SCRIPT_COMPLEX]
_INKS = np.array([(30, 25, 25), (40, 45, 110), (85, 55, 120), (105, 100, 100), (85, 55, 35)])
_DYES = np.array([(35, 30, 30), (35, 30, 30), (40, 110, 70), (170, 50, 45), (50, 80, 140), (120, 80, 45)])


class _Sheet:
    """A piece of aged paper, to print and write on."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        age = random.uniform(0, 1)
        tone = random.uniform(205, 250) - age * np.array([0, 20, 55]) + random.normal(0, 3, 3)
        stains = cv2.resize(random.normal(0, 1 + 5 * age, (6, 9)), (_WIDTH, _HEIGHT), interpolation=2)
        grain = random.normal(0, 2.5, (_HEIGHT, _WIDTH))
        self.pixels = (tone + (stains + grain)[..., None]).astype(np.float32)

    def layer(self) -> np.ndarray:
        return np.zeros((_HEIGHT, _WIDTH), np.uint8)

    def ink(self, layer: np.ndarray, colour: np.ndarray) -> None:
        pressure = cv2.resize(self.random.uniform(0.6, 1, (20, 30)), (_WIDTH, _HEIGHT))
        self.pixels += (layer / 255 * pressure)[..., None] * (colour - self.pixels)

    def words(self, count: int) -> str:
        return " ".join(self.random.choice(_WORDS, count))

    def print_form(self, divider: int | None) -> None:
        random, layer = self.random, self.layer()
        font = random.choice(_PRINT)
        if random.random() < 0.75:
            place = (random.integers(180, 330), random.integers(45, 85))
            cv2.putText(layer, random.choice(_HEADINGS), place, font, random.uniform(0.8, 1.3), 255, 2, 16)
        if divider:
            cv2.line(layer, (divider, random.integers(60, 130)), (divider, 490), 255, random.integers(1, 3))
        if random.random() < 0.75:
            for y in range(random.integers(220, 290), 480, random.integers(50, 70)):
                cv2.line(layer, ((divider or 100) + 25, y), (765, y), 255, 1)
        if random.random() < 0.6:
            cv2.rectangle(layer, (680, 25), (770, 130), 255, 1)
        if random.random() < 0.6:
            cv2.putText(layer, self.words(4), (25, random.choice([25, 505])), font, 0.42, 255, 1, 16)
        self.ink(layer, random.choice(_DYES))

    def write(self, left: int, top: int, right: int, bottom: int, size: float, turns: int = 0) -> None:
        """Fill a box with slanted, shaky handwriting."""
        random = self.random
        block = np.ascontiguousarray(np.rot90(self.layer()[top:bottom, left:right], -turns))
        font, weight = random.choice(_SCRIPT), random.integers(1, 3)
        for y in range(int(30 * size), len(block), int(size * random.uniform(32, 46))):
            line = self.words(random.integers(2, 4) if size > 1.1 else 12)
            cv2.putText(block, line, (random.integers(0, 30 * size), y), font, size, 255, weight, 16)
        rows, columns = np.indices(block.shape, np.float32)
        knots = (2, len(block) // 14 + 2, block.shape[1] // 14 + 2)
        shake = [cv2.resize(part, block.shape[::-1]) for part in random.normal(0, 2.2, knots).astype("f4")]
        slant = random.uniform(0, 0.15) * (rows - len(block) / 2)
        block = cv2.remap(block, columns + shake[0] + slant, rows + shake[1], cv2.INTER_LINEAR)
        layer = self.layer()
        layer[top:bottom, left:right] = np.rot90(block, turns)
        self.ink(layer, random.choice(_INKS))

    def stamp(self, x: int, y: int) -> None:
        random, layer = self.random, self.layer()
        self.pixels[y : y + 120, x : x + 100] = 235
        cv2.rectangle(layer, (x + 7, y + 7), (x + 93, y + 113), 255, -1)
        cv2.ellipse(layer, (x + 50, y + 58), (30, 38), 0, 0, 360, 70, -1)
        cv2.ellipse(layer, (x + 50, y + 60), (15, 24), 0, 0, 360, 220, -1)
        cv2.putText(layer, str(random.integers(1, 25)), (x + 10, y + 108), _PRINT[0], 0.5, 0, 1, 16)
        for step in range(0, 121, 8):
            for hole in [(x, y + step), (x + 100, y + step), (x + min(step, 100), y)]:
                cv2.circle(layer, hole, 2, 110, -1)
        self.ink(layer, random.choice(_DYES[2:]))

    def postmark(self, x: int, y: int) -> None:
        random, layer = self.random, self.layer()
        for radius in (62, 40)[: random.integers(1, 3)]:
            cv2.circle(layer, (x, y), radius, 255, 2, 16)
        for offset, text in [(-22, self.words(1).upper()[:7]), (8, f"{random.integers(1, 29)}.4.16")]:
            cv2.putText(layer, text, (x - 42, y + offset), _PRINT[0], 0.62, 255, 1, 16)
        tilt = cv2.getRotationMatrix2D((float(x), float(y)), random.normal(0, 30), 1)
        self.ink(cv2.warpAffine(layer, tilt, (_WIDTH, _HEIGHT)), random.choice(_INKS[:3]))

    def scanned(self) -> Pixels:
        pixels = cv2.GaussianBlur(self.pixels, (0, 0), self.random.uniform(0.4, 1))
        if self.random.random() < 0.1:
            pixels[:] = pixels.mean(axis=2, keepdims=True)
        return pixels.clip(0, 255).astype(np.uint8)


def drawn_back(random: np.random.Generator) -> Pixels:
    """An upright address side: divided or not, unused or written on, with or without a stamp."""
    sheet = _Sheet(random)
    divider = int(random.integers(300, 450)) if random.random() < 0.8 else None
    sheet.print_form(divider)
    if random.random() < 0.8:
        sheet.write((divider or 130) + 20, 210, 790, 490, random.uniform(1.15, 1.7))
        if divider:
            sheet.write(10, 60, divider, 515, random.uniform(0.6, 1.05), turns=random.choice([0, 0, 1]))
        if random.random() < 0.65:
            sheet.stamp(random.integers(650, 695), random.integers(8, 35))
        for _ in range(random.integers(0, 3)):
            sheet.postmark(random.integers(430, 720), random.integers(70, 150))
    return sheet.scanned()


def unused_back(random: np.random.Generator) -> Pixels:
    """An upright address side with little but its heading on it."""
    sheet = _Sheet(random)
    layer, font, size = sheet.layer(), random.choice(_PRINT), random.uniform(0.7, 1.4)
    for row, heading in enumerate(random.choice(_HEADINGS, random.integers(1, 4))):
        scale = size * (0.6 if row else 1)
        width = cv2.getTextSize(heading, font, scale, 1)[0][0]
        cv2.putText(
            layer, heading, ((_WIDTH - width) // 2, 60 + 32 * row), font, scale, 255, 2 - bool(row), 16
        )
    if random.random() < 0.4:
        cv2.line(layer, (_WIDTH // 2, 140), (_WIDTH // 2, 480), 255, 1)
    sheet.ink(layer, random.choice(_DYES))
    return sheet.scanned()


def written_front(picture: Pixels, random: np.random.Generator) -> Pixels:
    """An upright front from the years when the message had to go beside the picture, or over it."""
    sheet = _Sheet(random)
    height, width = picture.shape[:2]
    scale = min(_WIDTH / width, _HEIGHT / height) * random.uniform(0.6, 0.95)
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    bottom, right = 10 + small.shape[0], 10 + small.shape[1]
    sheet.pixels[10:bottom, 10:right] = small
    if right < 680:
        sheet.write(right, 20, 795, 510, random.uniform(0.6, 1), turns=random.choice([0, 0, 1]))
    sheet.write(10, min(bottom, 440), right, 518, random.uniform(0.6, 1))
    if random.random() < 0.4:
        x, y = random.integers(20, 680), random.integers(10, 60)
        sheet.stamp(x, y)
        sheet.postmark(x + 20, y + 90)
    return sheet.scanned()


def verse_front(random: np.random.Generator) -> Pixels:
    """An upright front with nothing on it but a printed verse, perhaps in a frame."""
    sheet = _Sheet(random)
    layer, font, size = sheet.layer(), random.choice(_PRINT + _SCRIPT), random.uniform(0.7, 1.1)
    for row, y in enumerate(range(90, random.integers(300, 480), int(44 * size))):
        line, scale = (sheet.words(2).title(), 1.4 * size) if row == 0 else (sheet.words(5), size)
        width = cv2.getTextSize(line, font, scale, 1)[0][0]
        cv2.putText(layer, line, ((_WIDTH - width) // 2, y), font, scale, 255, 2, 16)
    for inset in random.integers(10, 40, random.integers(0, 3)):
        cv2.rectangle(layer, (inset, inset), (_WIDTH - inset, _HEIGHT - inset), 255, random.integers(1, 7))
    sheet.ink(layer, random.choice(_DYES))
    return sheet.scanned()


def abstract_front(random: np.random.Generator) -> Pixels:
    """A picture with no way up: a plain colour, noise, stripes or scattered shapes."""
    ground = random.uniform(0, 255, 3 if random.random() < 0.7 else 1)
    pixels = np.full((_HEIGHT, _WIDTH, 3), ground, np.float32)
    kind = random.choice(["plain", "noise", "stripes", "shapes", "shapes"])
    if kind == "noise":
        across = int(2 ** random.uniform(1.5, 9))
        pixels += cv2.resize(random.normal(0, random.uniform(5, 80), (across, across, 3)), (_WIDTH, _HEIGHT))
    elif kind == "stripes":
        pixels[np.sin(np.arange(_HEIGHT) / random.uniform(2, 40)) > 0] = random.uniform(0, 255, 3)
    elif kind == "shapes":
        for _ in range(random.integers(1, 25)):
            centre, axes = random.uniform(0, [_WIDTH, _HEIGHT]), random.uniform(20, 300, 2)
            shape, colour = (
                (centre, axes, random.choice([0, random.uniform(0, 180)])),
                random.uniform(0, 255, 3),
            )
            if random.random() < 0.5:
                cv2.ellipse(pixels, shape, colour, -1)
            else:
                cv2.fillConvexPoly(pixels, cv2.boxPoints(shape)[: random.integers(3, 5)].astype(int), colour)
    return pixels.clip(0, 255).astype(np.uint8)
