"""Whether decisions follow real scans that are saved anew, and stay off all other pictures.

The limits were chosen on newberry, two-sided, masters and beds, so they are measured on the other sets.
Each card gets a theme of its own, which shows where its decision ends up.
"""

import logging
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.measuring import DATA, report
from benchmarks.processes import run_parts
from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.collection.collection import Collection
from feldpost.collection.decisions import Decisions
from feldpost.collection.holdings import Sources
from feldpost.collection.labels import LabelSheet
from feldpost.collection.log import DecisionLog
from feldpost.models.reader import Reader
from feldpost.orientation.base import Orienter
from feldpost.scans.find import find_files
from feldpost.scans.scan import Cutting
from feldpost.workers import map_in_order

SCANS = [path for name in ("france", "corel") for path in sorted((DATA / name / "scans").rglob("*.jpg"))]


def saved(name: str, scale: float = 1, turn: int = 0) -> Callable[[tuple[int, Path], Path], None]:
    def save(scan: tuple[int, Path], folder: Path) -> None:
        picture = ImageOps.exif_transpose(Image.open(scan[1])).convert("RGB")
        picture = picture.resize([round(side * scale) for side in picture.size]).rotate(turn, expand=True)
        picture.save(folder / name.format(scan[0]))

    return save


CHANGES = {
    "as JPEG of quality 75": saved("{}.jpg"),
    "as TIFF": saved("{}.tif"),
    "at half the size, under another name": saved("small {}.jpg", 0.5),
    "turned, as WebP, under another name": saved("turned {}.webp", turn=90),
}


def read(folder: Path, log: Path) -> Collection:
    sources = Sources(find_files([folder]).files, LabelSheet(), {}, folder=folder, elsewhere=set())
    collection = Collection(sources, Reader(Cutting(), Orienter()), Decisions(DecisionLog(log)))
    collection.ingest()
    return collection


def outcome(folder: Path, log: Path) -> tuple[int, int, int]:
    """Cards with their own scan's decision, cards with another's, and decisions that wait."""
    collection = read(folder, log)
    given = [
        (Path(each.file).stem.split()[-1], each.theme.split()[0])
        for each in collection.records()
        if each.theme
    ]
    right = sum(own == theirs for own, theirs in given)
    return right, len(given) - right, len(collection.catalogue().waiting)


def following(folder: Path) -> None:
    log, scans = (
        folder / "decisions.jsonl",
        list(enumerate({path.read_bytes(): path for path in SCANS}.values())),
    )
    (folder / "first").mkdir()
    for number, path in scans:
        shutil.copyfile(path, folder / "first" / f"{number}.jpg")
    first = read(folder / "first", log)
    said = [
        (card, Annotation(themes=(f"{Path(card.file).stem} {card.number}",)))
        for card in first.holdings().cards
    ]
    first.decisions.add("cards", **annotating.changes(first.catalogue(), said))

    def show(name: str, changed: Path, target: float) -> None:
        right, wrong, waiting = outcome(changed, log)
        report(
            f"{name}: followed, % of {len(said)}",
            100 * right / len(said),
            at_least=target,
            note=f"{waiting} wait",
        )
        report("  on another picture", wrong, at_most=0)

    if shutil.which("exiftool"):
        subprocess.run(
            ["exiftool", "-q", "-m", "-overwrite_original", "-Copyright=X", folder / "first"], check=True
        )
        show("with added metadata", folder / "first", 100)
    for name, save in CHANGES.items():
        (folder / name).mkdir()
        list(map_in_order(lambda scan, name=name, save=save: save(scan, folder / name), scans))
        show(name, folder / name, 98)

    (folder / "others").mkdir()
    for number, path in scans[1::2]:  # Under the names of the half that is gone.
        CHANGES["as JPEG of quality 75"]((number - 1, path), folder / "others")
    stayed = outcome(folder / "others", log)[0]
    report("decisions that stay on a name which another picture took", stayed, at_most=0)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run_parts([following])
