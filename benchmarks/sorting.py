"""`feldpost sort` as a whole process: beside the usual script, on one card, and on many.

FELDPOST_PEER_PYTHON names a Python that has torch and transformers.
"""

import os
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.measuring import DATA, report
from benchmarks.processes import Timed, run_parts, timed
from feldpost import Sorter
from feldpost.formats.themes import read_themes
from feldpost.pretrained import weights
from feldpost.pretrained.checkpoints import DEFAULT
from feldpost.scans.scan import Scan
from feldpost.storage.cache import DiskCache
from feldpost.workers import map_in_order

MASTERS = sorted((DATA / "masters").iterdir())
CARDS = sorted((DATA / "nine-themes" / "scans").rglob("*.jpg")) + sorted(
    (DATA / "newberry" / "scans").iterdir()
)


def distinct_scans(folder: Path, sources: Sequence[Path], count: int) -> Path:
    """Each is a real scan, trimmed and toned in a way of its own, and encoded anew."""
    folder.mkdir()
    order = np.random.default_rng(0).permutation(len(sources))

    def write(number: int) -> None:
        random = np.random.default_rng(number)
        pixels = cv2.imread(str(sources[order[number % len(sources)]]))
        top, left = random.integers(0, 3, 2)
        toned = cv2.convertScaleAbs(pixels[top:, left:], alpha=random.uniform(0.9, 1.05))
        cv2.imwrite(str(folder / f"{number:05}.jpg"), toned, (cv2.IMWRITE_JPEG_QUALITY, 90))

    list(map_in_order(write, range(count)))
    return folder


def saved_model(folder: Path, collection: str = "nine-themes") -> Path:
    Sorter(themes=read_themes(DATA / collection / "themes.csv")).fit().save(folder / collection)
    return folder / collection


def sort(scans: Path, model: Path, cache: str, **changes: object) -> Timed:
    command = ["feldpost", "sort", scans, "--model", model, "--out", f"out-{cache}"]
    return timed(model.parent, *command, FELDPOST_CACHE=model.parent / cache, **changes)


def start(folder: Path) -> None:
    model = saved_model(folder)
    report("--help, seconds", min(timed(folder, "feldpost", "--help").seconds for _ in range(5)), at_most=0.3)
    report("one card, seconds", min(sort(MASTERS[0], model, f"c{n}").seconds for n in range(3)), at_most=3)
    by_words = ["feldpost", "sort", "--themes", DATA / "newberry" / "themes.csv", "--out", "out"]
    times = [timed(folder, *by_words, scan, FELDPOST_CACHE=folder / "words").seconds for scan in MASTERS[:4]]
    note = f"{times[0]:.1f} s the first time that these themes are used"
    report("one card by the words of 23 themes, seconds", min(times[1:]), at_most=3, note=note)
    script = "import sys, feldpost; feldpost.load(sys.argv[1]).predict(sys.argv[2:])"
    in_python = timed(
        folder, sys.executable, "-c", script, model, MASTERS[0], FELDPOST_CACHE=folder / "python"
    )
    report("one card from Python, seconds", in_python.seconds, at_most=3)


def masters(folder: Path) -> None:
    scans, model = distinct_scans(folder / "scans", MASTERS, 160), saved_model(folder)
    ours = min(sort(scans, model, f"cold{n}").seconds for n in range(2))
    report("160 masters, seconds", ours)
    by_words = ["feldpost", "sort", scans, "--out", "out"]
    unprepared = timed(folder, *by_words, FELDPOST_CACHE=folder / "words").seconds
    if python := os.environ.get("FELDPOST_PEER_PYTHON"):
        script = Path(__file__).with_name("sorting_peer.py")
        peer = min(timed(folder, python, script, weights.download(DEFAULT), scans).seconds for _ in range(2))
        report(
            "160 masters, times the script's speed", peer / ours, at_least=2, note=f"it takes {peer:.1f} s"
        )
        report("the same with no model, reading nine themes first", peer / unprepared, at_least=2)


def workers(folder: Path) -> None:
    scans, model = distinct_scans(folder / "scans", CARDS, 500), saved_model(folder)
    one, two = (sort(scans, model, f"by{count}", FELDPOST_WORKERS=count).seconds for count in (1, 2))
    report("two workers against one, 500 scans", one / two, at_least=1.7, note=f"{one:.0f} s and {two:.0f} s")


def again(folder: Path) -> None:
    scans, model = distinct_scans(folder / "scans", CARDS, 1000), saved_model(folder)
    first, second = sort(scans, model, "cache").seconds, sort(scans, model, "cache").seconds
    report(
        "1,000 scans again, share of the first time", second / first, at_most=0.1, note=f"of {first:.0f} s"
    )
    moved = sort(scans.rename(folder / "renamed"), saved_model(folder, "newberry"), "cache").seconds
    report("the same, renamed and with other themes", moved / first, at_most=0.1)


def scale(folder: Path) -> None:
    model = saved_model(folder)
    few, many = (sort(distinct_scans(folder / str(n), CARDS, n), model, f"c{n}") for n in (500, 5000))
    note = f"{2 * few.seconds:.0f} ms and {many.seconds / 5:.0f} ms"
    report("time per card, 5,000 against 500", many.seconds / few.seconds / 10, at_most=1.2, note=note)
    report("peak memory, 5,000 against 500", many.gigabytes / few.gigabytes, at_most=1.2)
    report("peak memory at 5,000, GB", many.gigabytes, at_most=2)

    archive = _tenfold(folder / "5000", folder / "c5000")
    resorted = sort(archive, saved_model(folder, "newberry"), "c5000")
    note = f"{resorted.gigabytes:.2f} GB"
    report("50,000 cached cards under a new model, seconds", resorted.seconds, at_most=60, note=note)


def _tenfold(scans: Path, cache: Path) -> Path:
    """Ten files for each scan, differing in a last byte, with the cached work that each would have had."""
    archive = scans.with_name("archive")
    os.environ["FELDPOST_CACHE"] = str(cache)
    digests = []
    for copy in range(10):
        (archive / str(copy)).mkdir(parents=True)
        for path in scans.iterdir():
            content = path.read_bytes()
            (archive / str(copy) / path.name).write_bytes(content + bytes([copy]))
            digests.append((Scan(content + bytes([copy])).digest, Scan(content).digest))
    with closing(sqlite3.connect(cache / "cache.sqlite")) as database:
        keys = [key for (key,) in database.execute("SELECT key FROM arrays")]
    copies = defaultdict(list)
    for copy_digest, digest in digests:
        copies[digest].append(copy_digest)
    for key in keys:
        for copy_digest in copies.get(key[:32], ()):
            DiskCache().remember(copy_digest + key[32:], lambda key=key: DiskCache().get(key))
    for path in archive.glob("*/*"):
        Scan(path)
    return archive


def giant(folder: Path) -> None:
    card = cv2.cvtColor(cv2.imread(str(MASTERS[0])), cv2.COLOR_BGR2RGB)
    tifffile.imwrite(folder / "giant.tif", cv2.resize(card, (23_000, 15_400)), rowsperstrip=64)
    result = sort(folder / "giant.tif", saved_model(folder), "cache")
    report("a 354-megapixel TIFF, peak GB", result.gigabytes, at_most=3, note=f"{result.seconds:.1f} s")


if __name__ == "__main__":
    run_parts([start, masters, workers, again, scale, giant])
