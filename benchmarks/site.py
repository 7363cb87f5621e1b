"""The static site with 50,000 cards: exporting it, exporting it again, and its first screen in Chromium.

The scans are real cards at 300 pixels, so the first export is far quicker than one of real scans would be.
"""

import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.accuracy import rows_of
from benchmarks.measuring import DATA, report
from benchmarks.processes import run_parts, timed
from benchmarks.review_browser import launch
from feldpost.formats.sheets import csv_bytes
from feldpost.pipeline.repro import change_settings
from feldpost.scans.thumbnails import jpeg

CARDS = 50_000
_DRAWN = (
    "() => [...document.images].slice(0, 8).filter((each) => each.complete && each.naturalWidth).length == 8"
)


def _write_sheet(folder: Path, changed: int) -> None:
    labels, captions = (rows_of(DATA / "france" / f"{name}.csv") for name in ("labels", "captions"))
    titles, themes = [[*row.values()][1] for row in captions], [row["theme"] or "art" for row in labels]
    rows = (
        [
            f"{at} Fi",
            f"{at}.jpg",
            f"{titles[at % len(titles)]} {at}",
            f"Town {at % 3000}",
            themes[at % len(themes)],
        ]
        for at in range(CARDS)
    )
    rows_now = [[*row[:4], "work"] if at < changed else row for at, row in enumerate(rows)]
    (folder / "sheet.csv").write_bytes(csv_bytes(["Cote", "Fichier", "Titre", "Lieu", "Sujets"], rows_now))


def site(folder: Path) -> None:
    sources = sorted((DATA / "france" / "scans").iterdir())[:200]
    pictures = [jpeg(np.asarray(Image.open(path).convert("RGB")), 300) for path in sources]
    (folder / "scans").mkdir()
    for at in range(CARDS):
        (folder / "scans" / f"{at}.jpg").write_bytes(pictures[at % len(pictures)] + str(at).encode())
    _write_sheet(folder, 0)
    timed(folder, "feldpost", "init", ".", "--scans", "scans", "--labels", "sheet.csv", "--features", "color")
    change_settings(folder / "params.yaml", {"cards.crop": False, "cards.long_side": 300})
    command, cache = ("feldpost", "export", "--format", "site"), {"FELDPOST_CACHE": folder / "cache"}
    first = timed(folder, *command, **cache).seconds
    _write_sheet(folder, 10)
    again = timed(folder, *command, **cache).seconds
    report(
        "exporting again after 10 changes, share of the first",
        again / first,
        at_most=0.1,
        note=f"{again:.1f} s against {first:.0f} s",
    )
    with sync_playwright() as playwright:
        browser, screens, searches = launch(playwright), [], []
        for _ in range(5):
            page = browser.new_page()
            page.goto((folder / "exports" / "site" / "index.html").as_uri(), wait_until="commit")
            page.wait_for_function(_DRAWN)
            screens.append(page.evaluate("performance.now()"))
            start = time.perf_counter()
            page.get_by_role("searchbox").fill("eglise town 12")
            searches.append(1000 * (time.perf_counter() - start))
    report("first screen with its pictures, ms", float(np.median(screens)), at_most=1000)
    report("the first search, ms", float(np.median(searches)))


if __name__ == "__main__":
    run_parts([site])
