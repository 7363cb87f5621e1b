"""The Newberry Library's postcards, with the galleries that the library put them in as themes."""

import shutil
from collections import defaultdict
from pathlib import Path

from feldpost.errors import FeldpostError
from feldpost.formats.sheets import csv_bytes, read_sheet
from feldpost.pipeline.repro import dvc_repository

SOURCE = "https://github.com/NewberryDIS/postcard-sender"
REVISION = "fe460b108897dfa3d69bd5d6b0b15b335d075e93"
_IMPORTED = {"images": "static/images", "tables": "imports"}


def import_upstream(root: Path, source: str, revision: str) -> Path:
    """Fetch the pictures and tables with `dvc import`, which records where they came from."""
    upstream = root / "upstream"
    upstream.mkdir(exist_ok=True)
    with dvc_repository(root) as repository:
        for name, path in _IMPORTED.items():
            repository.imp(source, path, out=str(upstream / name), rev=revision, force=True)
    return upstream


def write_collection(folder: Path, upstream: Path) -> None:
    """One card of each theme goes to `unseen/`, and all the others to `scans/` with their labels."""
    titles = {
        row["slug"]: row["title"] for row in read_sheet(upstream / "tables/galleries.csv", ["slug", "title"])
    }
    galleries = defaultdict(list)
    for row in read_sheet(upstream / "tables/postcards.csv", ["image", "gallery"]):
        galleries[row["image"]].append(titles[row["gallery"]])
    # Where a card is there in two formats, the JPEG comes last and wins.
    pictures = {path.stem: path for path in sorted((upstream / "images").iterdir(), reverse=True)}
    cards = [(pictures[name], themes) for name, themes in sorted(galleries.items()) if name in pictures]
    if not cards:
        raise FeldpostError(f"{upstream} holds no picture that its table of postcards names.")
    unseen = {themes[0]: picture for picture, themes in cards if len(themes) == 1}.values()
    for name in ("scans", "unseen"):
        (folder / name).mkdir(parents=True)
    for picture, _ in cards:
        shutil.copyfile(picture, folder / ("unseen" if picture in unseen else "scans") / picture.name)
    labels = [[picture.name, "; ".join(themes)] for picture, themes in cards if picture not in unseen]
    (folder / "labels.csv").write_bytes(csv_bytes(["file", "theme"], labels))
    (folder / "themes.csv").write_bytes(csv_bytes(["theme"], [[title] for title in sorted(titles.values())]))
