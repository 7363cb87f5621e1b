"""Small projects of drawn cards, and deciding in them as the page does."""

import numpy as np
from openpyxl import load_workbook
from PIL import Image

from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.demo.backdrop import lay_on_backdrop
from feldpost.demo.drawn import THEMES, draw_card
from feldpost.pipeline.project import Project
from feldpost.pipeline.setup import create_project


def picture(*seeds):
    """One card that fills its scan, or several on a backdrop."""
    cards = [draw_card(list(THEMES)[seed % len(THEMES)], seed) for seed in seeds]
    return Image.fromarray(lay_on_backdrop(cards, "red", 0)[0] if cards[1:] else np.asarray(cards[0]))


def small_project(root, scans, labels="", features=("color",)):
    """`scans` gives each file's pages, as lists of the cards' seeds. Without siglip it needs no download."""
    for name, pages in scans.items():
        first, *others = (picture(*seeds) for seeds in pages)
        (root / "scans" / name).parent.mkdir(parents=True, exist_ok=True)
        first.save(root / "scans" / name, **({"save_all": True, "append_images": others} if others else {}))
    create_project(root, root / "scans", features=features)
    if labels:
        (root / "labels.csv").write_text(labels, encoding="utf-8")
    return root


def opened(root, embeddings=False):
    """The project's collection, as a command reads it."""
    project = Project(root)
    collection = project.collection(project.reader(embeddings=embeddings))
    collection.ingest()
    collection.note_whereabouts()
    return collection


def card_of(collection, file, number=1):
    return collection.holdings().scans[file].cards[number - 1]


def decide(root, file, number=1, **fields):
    collection = opened(root)
    said = [(card_of(collection, file, number), Annotation(**fields))]
    return collection.decisions.add("cards", **annotating.changes(collection.catalogue(), said))


def records(root):
    return {(record.file, record.card): record for record in opened(root).records()}


def themes_of(root):
    return {place: record.themes for place, record in records(root).items() if record.source}


def exported(path):
    header, *rows = load_workbook(path).active.values
    return {row[1]: dict(zip(header, row, strict=True)) for row in rows}
