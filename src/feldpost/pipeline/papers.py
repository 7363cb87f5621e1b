"""The two papers' experiments on a project's own cards."""

from pathlib import Path

import numpy as np

from feldpost.catalogue.boxes import read_boxes
from feldpost.errors import FeldpostError
from feldpost.experiments.gabor_paper import gabor_tables
from feldpost.experiments.postcard_paper import FEATURES, Scanned, faces_table, theme_tables
from feldpost.experiments.splits import paper_splits
from feldpost.experiments.table import Table
from feldpost.features.faces import Faces
from feldpost.pipeline.deck import Deck
from feldpost.pipeline.lab import Lab
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import reproduce
from feldpost.pipeline.versioning import git_commit
from feldpost.scans.scan import Scan
from feldpost.storage.fingerprints import fingerprint
from feldpost.tracking.runs import Logbook


def postcards(project: Project, boxes: Path | None) -> list[Table]:
    """Tables 1 to 3 need labels, and table 4 needs boxes."""
    tables, data_hash = [], ""
    faces = _faces_table(project, boxes) if boxes else None
    if not faces or project.people().themes():
        lab = _lab(project)
        features = {name: lab.compute_feature(name)[0] for name in FEATURES}
        splits = paper_splits(lab.targets.argmax(axis=1))
        tables = theme_tables(_as_scanned(lab), lab.targets, features, splits, project.settings.data.sample)
        data_hash = lab.deck.data_hash
    if faces:
        tables, data_hash = [*tables, faces[0]], data_hash or faces[1]
    return _logged(project, "postcards", tables, data_hash)


def gabor(project: Project, single: str | None, pair: tuple[str, str] | None) -> list[Table]:
    lab = _lab(project)
    signatures = lab.compute_feature("gabor")[1]
    tables = gabor_tables(signatures, lab.targets.argmax(axis=1), list(lab.themes), single=single, pair=pair)
    return _logged(project, "gabor", tables, lab.deck.data_hash)


def _lab(project: Project) -> Lab:
    reproduce(project, "orient")
    lab = Lab(project)
    if not lab.repeats:
        raise FeldpostError("The experiments need themes with two labelled cards or more. Label more cards.")
    return lab


def _as_scanned(lab: Lab) -> Scanned:
    """Labels that give turns tell how the cards really lay. Otherwise they are laid as the paper's were."""
    upright = lab.project.cards(lab.deck.labelled)
    if not any(entry.turn for entry in Deck.read(lab.project.work / "cards.json").entries):
        return Scanned.in_landscape(upright)
    return Scanned([card.turned(-card.turn) for card in upright], np.array([card.turn for card in upright]))


def _faces_table(project: Project, sheet: Path) -> tuple[Table, str]:
    paths = {file.name: file.path for file in project.files}
    long_side = project.settings.cards.long_side
    cards, true_boxes = [], []
    for name, boxes in read_boxes(sheet, list(paths)).items():
        scan = Scan(paths[name], long_side, crop=False)
        cards.append(scan.origin(1).card(paths[name]))
        true_boxes.append(boxes * long_side / max(scan.places()[0].corners))
    faces = Faces(**project.settings.arguments("faces", Faces))
    return faces_table(cards, true_boxes, faces), fingerprint([card.key for card in cards], true_boxes)


def _logged(project: Project, paper: str, tables: list[Table], data_hash: str) -> list[Table]:
    with project.store.lock(), project.store.explained():
        Logbook(project.store, git_commit(project.root), data_hash).log_tables(paper, tables)
    return tables
