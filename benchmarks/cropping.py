"""Cropping: real cards laid on drawn backdrops, pictures that must stay whole, and the time it takes.

The cropper's settings were chosen on the even-numbered files of each set, so the odd ones are held out.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.demo.backdrop import BACKDROPS, lay_on_backdrop
from feldpost.scans.card import Pixels
from feldpost.scans.crop import find_cards
from feldpost.scans.cut import cut_scan
from feldpost.scans.decode import decode
from feldpost.scans.outline import box

BATCHES = "nine-themes/scans"


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union of two outlines."""
    shapes = first.astype(np.float32), second.astype(np.float32)
    shared = cv2.intersectConvexConvex(*shapes)[0]
    return shared / (sum(map(cv2.contourArea, shapes)) - shared)


def halves(*folders: str) -> tuple[list[Path], list[Path]]:
    sets = [sorted(path for path in (DATA / folder).rglob("*") if path.is_file()) for folder in folders]
    return [path for paths in sets for path in paths[::2]], [path for paths in sets for path in paths[1::2]]


def tight_card(path: Path) -> Pixels:
    """A real card without its own backdrop. Trimming it removes what the crop may have left."""
    return cut_scan(path)[0].pixels[5:-5, 5:-5].copy()


def scanned(cards: Sequence[Pixels], backdrop: str, seed: int) -> tuple[Pixels, list[np.ndarray]]:
    scan, outlines = lay_on_backdrop(cards, backdrop, seed)
    return next(
        decode(cv2.imencode(".jpg", scan[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes())
    ).pixels, outlines


def is_well_cropped(scan: Pixels, outlines: list[np.ndarray]) -> bool:
    found = find_cards(scan)
    return len(found) == len(outlines) and all(
        max(overlap(corners, outline) for corners in found) >= 0.95 for outline in outlines
    )


def loses_area(picture: Pixels) -> bool:
    found = find_cards(picture)
    return len(found) > 1 or overlap(found[0], box(*picture.shape[1::-1])) < 0.98


def laid_cards() -> None:
    even, odd = halves(f"{BATCHES}/france", f"{BATCHES}/newberry", f"{BATCHES}/pomona")
    cards = [tight_card(path) for path in even + odd]
    good = np.array(
        [
            [is_well_cropped(*scanned([card], name, 5 * index + kind)) for kind, name in enumerate(BACKDROPS)]
            for index, card in enumerate(cards, 1000)
        ]
    )
    held_out, name = good[len(even) :], "Laid cards with IoU of 0.95 or more, %"
    report(f"{name}, all", 100 * good.mean(), at_least=97, note=f"{good.size} scans")
    report(f"{name}, held out", 100 * held_out.mean(), at_least=97, note=f"{held_out.size} scans")
    for backdrop, share in zip(BACKDROPS, held_out.mean(axis=0), strict=True):
        report(f"  held out, {backdrop}", 100 * share)
    unseen = cards[len(even) :]
    fours = [
        is_well_cropped(*scanned(unseen[start : start + 4], list(BACKDROPS)[start % 5], start))
        for start in range(0, len(unseen) - 3, 4)
    ]
    report(
        "Scans of four held-out cards with all four right, %",
        100 * np.mean(fours),
        note=f"{len(fours)} scans",
    )
    report(
        "Held-out cropped cards that a second crop shrinks",
        sum(map(loses_area, unseen)),
        note=f"of {len(unseen)}",
    )
    scans = [scanned([card], name, 0)[0] for card in unseen[::20] for name in BACKDROPS]
    report("find_cards on a 1,000 px scan, ms", milliseconds_each(find_cards, scans), at_most=10)


def whole_pictures(name: str, folder: str, at_most: float | None) -> None:
    even, odd = ([loses_area(next(decode(path)).pixels) for path in half] for half in halves(folder))
    note = f"of {len(even + odd)}; held out: {sum(odd)}"
    report(f"Pictures of {name} that lose over 2% of their area", sum(even + odd), at_most=at_most, note=note)


def main() -> None:
    cv2.setNumThreads(1)
    laid_cards()
    whole_pictures("corel", "corel/scans", at_most=0)
    whole_pictures("press", f"{BATCHES}/press", at_most=0)
    whole_pictures("faces (some are framed)", "faces/scans", at_most=None)
    report(
        "cut_scan on a master, decoding included, ms",
        milliseconds_each(cut_scan, sorted((DATA / "masters").iterdir())),
    )


if __name__ == "__main__":
    main()
