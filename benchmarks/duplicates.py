"""Duplicates: rescans found, different cards kept apart, and the time for 50,000 cards.

    python -m benchmarks.duplicates

The thresholds were chosen on `newberry` and `two-sided`; `corel` and the `france` and `press` batches took
no part. Rescans are simulated. Groups among the real files are printed, to be looked at.
"""

import time
import tracemalloc
from collections.abc import Iterator

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.scans.card import TURNS, Pixels, turn_pixels
from feldpost.scans.cut import cut_scan
from feldpost.scans.duplicates import group_duplicates, signature
from feldpost.scans.find import find_files
from feldpost.scans.formats import looks_like_picture
from feldpost.scans.outline import resized
from feldpost.scans.signature import SIDE, thumbnails_of

SETS = ("newberry/scans", "two-sided", "nine-themes/scans/france", "nine-themes/scans/press", "corel/scans")
CROPS = (0.05, 0.1)
LARGE = 50_000


def rescan(card: Pixels, random: np.random.Generator, most_crop: float = 0.05) -> Pixels:
    """The card as another scanner and another crop might give it."""
    height, width = card.shape[:2]
    skew = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-1.5, 1.5), 1)
    pixels = cv2.warpAffine(card, skew, (width, height), borderMode=cv2.BORDER_REPLICATE)
    left, right, top, bottom = (random.uniform(0, most_crop, 4) * [width, width, height, height]).astype(int)
    pixels = pixels[top : height - bottom, left : width - right]
    scale = random.uniform(0.5, 1)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    curve = np.linspace(0, 1, 256)[:, None, None] ** random.uniform(0.7, 1.4)
    tones = random.uniform(-10, 30) + curve * random.uniform(190, 260) * random.uniform(0.9, 1.1, 3)
    pixels = cv2.LUT(pixels, tones.clip(0, 255).astype(np.uint8))
    pixels = cv2.add(pixels, random.integers(0, 10, pixels.shape, np.uint8))
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 95))])[1]
    pixels = turn_pixels(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), int(random.choice(TURNS)))
    scale = 800 / max(pixels.shape)
    return resized(pixels, round(pixels.shape[1] * scale), round(pixels.shape[0] * scale))


def cards_of(folder: str) -> Iterator[tuple[str, Pixels]]:
    for file in find_files([DATA / folder]).files:
        if looks_like_picture(file.name):
            yield from ((f"{folder}/{file.name}", cut.pixels) for cut in cut_scan(file.path))


def varied(signatures: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Signatures of other crops of these cards, each with its own noise."""
    made = signatures[np.arange(count) % len(signatures)]
    for thumbnail in thumbnails_of(made):
        height, width = random.integers(SIDE - 4, SIDE + 1, 2)
        top, left = random.integers(SIDE - height + 1), random.integers(SIDE - width + 1)
        part = thumbnail[top : top + height, left : left + width]
        thumbnail[:] = cv2.add(cv2.resize(part, (SIDE, SIDE)), random.integers(0, 3, (SIDE, SIDE), np.uint8))
    return made


def mosaics(signatures: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Distinct cards with real detail: each quarter comes from another card."""
    made = signatures[random.integers(len(signatures), size=count)]
    for rows in (slice(SIDE // 2), slice(SIDE // 2, None)):
        for columns in (slice(SIDE // 2), slice(SIDE // 2, None)):
            others = random.integers(len(signatures), size=count)
            thumbnails_of(made)[:, rows, columns] = thumbnails_of(signatures)[others, rows, columns]
    return made


def timed(name: str, signatures: np.ndarray) -> np.ndarray:
    start = time.process_time()
    groups = group_duplicates(signatures)
    note = f"{groups.max() + 1:,} groups"
    report(f"grouping {len(signatures):,} {name}, s", time.process_time() - start, at_most=60, note=note)
    return groups


def main() -> None:
    random = np.random.default_rng(0)
    names, rows = [], []
    for folder in SETS:
        for name, card in cards_of(folder):
            names.append(name)
            rows.append([signature(card), *(signature(rescan(card, random, crop)) for crop in CROPS)])
    originals, *rescans = np.array(rows).transpose(1, 0, 2)
    report("a signature, ms", milliseconds_each(signature, [card], 20))
    report(
        "grouping 10 cards, ms", milliseconds_each(group_duplicates, [np.r_[originals[:5], rescans[0][:5]]])
    )
    groups = group_duplicates(originals)
    for group in np.flatnonzero(np.bincount(groups) > 1):
        print("  grouped:", *np.array(names)[groups == group])

    count = len(names)
    for crop, again in zip(CROPS, rescans, strict=True):
        crowd = mosaics(originals, LARGE - 2 * count, random)
        tracemalloc.start()
        everything = np.r_[crowd, originals, again]
        among = timed("mostly distinct cards", everything)
        report("  peak GB, with the signatures", tracemalloc.get_traced_memory()[1] / 1e9)
        tracemalloc.stop()
        report("  distinct mosaics put in a group", len(crowd) - len(np.unique(among[: len(crowd)])))
        first, second = among[len(crowd) :].reshape(2, count)
        report("  rescans grouped with another card", np.sum((first != second) & np.isin(second, first)))
        for folder in SETS:
            found = (first == second)[np.char.startswith(names, folder)]
            report(
                f"  rescans found, cropped up to {crop:.0%} a side: {folder}",
                found.mean(),
                note=f"of {len(found)}",
            )
    timed("exact copies of 10 cards", originals[np.arange(LARGE) % 10])
    timed("rescans of 10 cards", varied(originals[:10], LARGE, random))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        main()
