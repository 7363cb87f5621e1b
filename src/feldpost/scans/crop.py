"""Find the cards on a scan without being told the backdrop.

Edges are gathered into things, four straight sides are fitted to each, and what surrounds them is judged.
Any step may give up, and the answer is then the whole scan: cutting into a picture is the worst outcome.
"""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from feldpost.scans.card import Pixels
from feldpost.scans.edges import Thing, edge_masks, gather
from feldpost.scans.equipment import could_be_card, is_equipment
from feldpost.scans.ground import is_backdrop
from feldpost.scans.outline import box, in_reading_order, inside, side_lengths
from feldpost.scans.sides import Layout, Side, fit_sides, refined

_WORKING_SIDE = 512
_SMALLEST_SCAN, _SMALLEST_CARD = 48, 24
_SMALLEST_CARD_AREA = 0.015
_CAPTION_REACH = 0.14
"""How far from its picture a card's edge or caption is looked for, as a share of the short side."""
_CLEAN = 0.85


def find_cards(pixels: Pixels) -> list[np.ndarray]:
    """The (4, 2) corners of each card, clockwise from the top left, in reading order.

    The whole picture comes back if it is already cropped, or in doubt. The corner of a card that hangs
    over the scan's edge lies outside the picture.
    """
    size = np.array(pixels.shape[1::-1])
    small = _at_working_size(pixels)
    layout = _best_layout(small) if min(small.shape[:2]) >= _SMALLEST_SCAN else None
    if layout is None or not is_backdrop(small, layout):
        return [box(*size)]
    return in_reading_order(
        [_tucked_in(outline * size / small.shape[1::-1], size) for outline in layout.outlines]
    )


def _at_working_size(pixels: Pixels) -> Pixels:
    small: np.ndarray = pixels
    while max(small.shape) > _WORKING_SIDE and min(small.shape[:2]) >= _SMALLEST_SCAN:
        scale = max(0.5, _WORKING_SIDE / max(small.shape))
        small = cv2.resize(small, (round(small.shape[1] * scale), round(small.shape[0] * scale)))
    return small


def _best_layout(pixels: Pixels) -> Layout | None:
    """The faintest edges that give clean rectangles win, since a card's own edge is the outermost."""
    is_dark = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])) < 100
    best, best_score = None, 0.0
    for mask in edge_masks(pixels):
        layout = _layout_in(mask, pixels)
        score = _cleanness(layout, bool(is_dark)) if layout else 0
        if score > best_score + 0.04:
            best, best_score = layout, score
        if best_score > _CLEAN:
            break
    return _refined_layout(best, pixels) if best else None


def _refined_layout(layout: Layout, pixels: Pixels) -> Layout:
    cards = []
    for sides, card in zip(layout.cards, layout.solids, strict=False):
        others = [thing.points[::3] for thing in layout.solids if thing is not card]
        neighbours = np.concatenate([np.empty((0, 2)), *others])
        cards.append([refined(side, pixels, _CAPTION_REACH * card.breadth, neighbours) for side in sides])
    return replace(layout, cards=cards)


def _cleanness(layout: Layout, is_dark: bool) -> float:
    straightness = min(0.7 if side.on_rim else side.straightness for side in layout.sides)
    # On black, faint marks beside a card are nearly always dust; on white they are its edge.
    moved = float(np.mean([side.moved > 0 for side in layout.sides])) if is_dark else 0
    return straightness * (1 - 0.6 * moved)


def _layout_in(mask: np.ndarray, pixels: Pixels) -> Layout | None:
    things, marks = gather(mask)
    layout = _layout_of(things, marks, pixels) if things else None
    if layout or len(things) < 2:
        return layout
    # The things may be the pieces of one card that partly has the backdrop's colour.
    return _layout_of([Thing.of(np.concatenate([thing.points for thing in things]))], marks, pixels)


def _layout_of(things: list[Thing], marks: np.ndarray, pixels: Pixels) -> Layout | None:
    """None unless every large thing is a card or equipment."""
    broadest = max(things, key=lambda thing: thing.breadth)
    if broadest.area < _SMALLEST_CARD_AREA * pixels[..., 0].size or broadest.breadth < _SMALLEST_CARD:
        return None
    cards, equipment, loose = [], [], [marks]
    for thing in things:
        if could_be_card(thing, broadest, pixels):
            cards.append(thing)
        elif is_equipment(thing, broadest):
            equipment.append(thing)
        elif thing.breadth < 0.25 * broadest.breadth:
            loose.append(thing.points)
        else:
            return None
    marks = np.concatenate(loose)
    fitted = []
    for card in cards:
        nearby = marks[inside(card.bounds, marks, _CAPTION_REACH * card.breadth)]
        fitted.append(fit_sides(card, nearby, pixels))
        if not _is_rectangle(fitted[-1]):
            return None
    layout = Layout(fitted, marks, cards + equipment)
    return layout if _lie_apart(layout.outlines) else None


def _is_rectangle(sides: list[Side]) -> bool:
    seen = [side.straightness for side in sides if not side.on_rim]
    if len(seen) < 4:
        return len(seen) >= 2 and min(seen) > 0.8
    return min(seen) > 0.25 and float(np.mean(seen)) > 0.65


def _lie_apart(outlines: list[np.ndarray]) -> bool:
    shapes = [outline.astype(np.float32) for outline in outlines]
    areas = [cv2.contourArea(shape, oriented=True) for shape in shapes]
    overlaps = [cv2.intersectConvexConvex(*pair)[0] for pair in combinations(shapes, 2)]
    return min(areas) > _SMALLEST_CARD**2 and max(overlaps, default=0) < 0.05 * min(areas)


def _tucked_in(outline: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Bring corners that are just off the scan onto it. Moving one far would bend the picture."""
    on_scan = np.clip(outline, 0, size)
    return np.where(np.abs(on_scan - outline) < 0.01 * max(side_lengths(outline)), on_scan, outline)
