"""Wall-clock times in Chromium against a real `feldpost review` on 50,000 files, 5,000 of them decided.

The files are real but tiny, and their vectors are Newberry's with noise, which spares an hour's reading.
"""

import csv
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.made_up import embeddings_from
from benchmarks.measuring import report
from benchmarks.review_browser import launch
from feldpost.collection.annotations import Annotation
from feldpost.collection.search import Index
from feldpost.demo.drawn import draw_card
from feldpost.labelling import deciding
from feldpost.pipeline.project import Project
from feldpost.pipeline.setup import create_project
from feldpost.scans.thumbnails import jpeg

CARDS, DECIDED = 50_000, 5_000
QUERIES = [
    "a steam ship",
    "snow on a farm",
    "a black cat",
    "children with a dog",
    "a flag",
    "red roses",
    "a train",
]
_PICTURES_SHOWN = """() => {
  const all = [...document.querySelectorAll(".tile img")];
  return all.length && all.every((image) => image.naturalWidth) && performance.now();
}"""
# Timed inside the page: from the key press until an element with the wanted selector exists.
_STOPWATCH = """(wanted) => {
  window.taken = null;
  addEventListener("keydown", (key) => {
    const watch = new MutationObserver(() => {
      if (!document.querySelector(wanted)) return;
      window.taken = performance.now() - key.timeStamp;
      watch.disconnect();
    });
    watch.observe(document.body, { subtree: true, childList: true, attributes: true });
  }, { once: true, capture: true });
}"""


def build(folder: Path, vectors: np.ndarray, labels: np.ndarray, themes: dict[str, str]) -> Path:
    picture = jpeg(draw_card("ships", 0), 96)
    for number in range(CARDS):
        path = folder / "scans" / f"box {number // 500:03}" / f"card_{number:05}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture + str(number).encode())
    with (folder / "themes.csv").open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows([("theme", "description"), *themes.items()])
    project, _ = create_project(folder / "project", folder / "scans", themes=folder / "themes.csv")
    collection, generator = project.collection(project.reader(embeddings=True)), np.random.default_rng(0)
    models = generator.integers(len(vectors), size=CARDS)
    noisy = (vectors[models] + generator.normal(0, 0.012, (CARDS, vectors.shape[1]))).astype(np.float32)
    noisy /= np.linalg.norm(noisy, axis=1, keepdims=True)
    with embeddings_from(dict(zip((file.name for file in project.files), noisy, strict=True))):
        collection.ingest()
        collection.group_duplicates()
    index, names = Index(collection, collection.catalogue()), list(themes)
    for card, model in zip(index.cards[:DECIDED], models, strict=False):
        deciding.decide(collection, index, [Annotation(card.key, themes=(names[labels[model]],))], {})
    return project.root


@contextmanager
def serving(project: Project) -> Iterator[tuple[str, float]]:
    """The page's address, and the seconds from starting the process until it answered."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, start = f"http://127.0.0.1:{port}/", time.perf_counter()
    command = [sys.executable, "-m", "feldpost", "review", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=project.root, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not _answers(address) and server.poll() is None:
                time.sleep(0.05)
            yield address, time.perf_counter() - start
        finally:
            server.terminate()


def _answers(address: str) -> bool:
    try:
        return httpx.get(address, timeout=120, trust_env=False).is_success
    except httpx.ConnectError:
        return False


def first_screen(browser: Browser, address: str) -> tuple[Page, float]:
    page = browser.new_page(viewport={"width": 1366, "height": 768}, bypass_csp=True)
    page.set_default_timeout(120_000)
    page.goto(address)
    return page, page.wait_for_function(_PICTURES_SHOWN, polling=20).json_value()


def timed(page: Page, key: str, wanted: str) -> float:
    page.evaluate(_STOPWATCH, wanted)
    page.keyboard.press(key)
    return page.wait_for_function("() => window.taken", polling=50).json_value()


def decide(page: Page, pause: int) -> float:
    card = page.locator(".tile.focused").get_attribute("id")
    taken = timed(page, "Enter", f'[id="{card}"].decided')
    page.wait_for_timeout(pause)
    return taken


def refreshed(page: Page, address: str) -> float:
    start = time.perf_counter()
    decide(page, 0)
    while not page.request.get(f"{address}api/state").json()["fresh"]:
        time.sleep(0.1)
    return time.perf_counter() - start


def searched(page: Page, words: str) -> float:
    page.keyboard.press("/")
    page.keyboard.type(words, delay=120)
    shown = "".join(f':not([id="{tile.get_attribute("id")}"])' for tile in page.locator(".tile").all())
    taken = timed(page, "Enter", f"#grid[aria-busy=false] .tile{shown}")
    page.wait_for_function(_PICTURES_SHOWN, polling=50)
    return taken


def measure(root: Path) -> None:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        # Really reading the scans leaves every thumbnail in the cache; this visit does so for the first page.
        with serving(Project(root)) as (address, _):
            first_screen(browser, address)[0].close()
        with serving(Project(root)) as (address, ready):
            page, taken = first_screen(browser, address)
            report("restart: from the command until the page answers, s", ready)
            report("first screen with its pictures, ms", taken, at_most=1000)
            _summarise("a decision confirmed, ms", [decide(page, 400) for _ in range(14)], 100)
            page.keyboard.press("n")
            page.wait_for_selector("#standing >> text=up to date")
            _summarise(
                "suggestions refreshed after a decision, s", [refreshed(page, address) for _ in range(5)], 5
            )
            unasked = [f"{words} {time.time_ns() % 997}" for words in QUERIES]  # Past searches are cached.
            _summarise("a search by new words, ms", [searched(page, words) for words in unasked], 300)


def _summarise(name: str, values: list[float], target: float) -> None:
    note = f"median of {len(values)}; the first {values[0]:.3g}, the slowest {max(values):.3g}"
    report(name, float(np.median(values)), at_most=target, note=note)


def main(vectors: np.ndarray, labels: np.ndarray, themes: dict[str, str]) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict("os.environ", FELDPOST_CACHE=f"{scratch}/cache"),
    ):
        measure(build(Path(scratch), vectors, labels, themes))
