"""The two papers' experiments on a project's own cards."""

from pathlib import Path

import numpy as np

from feldpost.errors import FeldpostError
from feldpost.experiments.splits import paper_splits
from feldpost.experiments.table import Table
from feldpost.features.faces import Faces
from feldpost.formats.boxes import read_boxes
from feldpost.models.reader import Reader
from feldpost.models.targets import rarest_themes, strata
from feldpost.orientation.base import Orienter
from feldpost.papers.gabor_paper import gabor_tables
from feldpost.papers.postcard_paper import FEATURES, Scanned, faces_table, theme_tables
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import reproduce
from feldpost.pipeline.training import Training
from feldpost.pipeline.training_set import TrainingSet
from feldpost.pipeline.versioning import git_commit
from feldpost.scans.scan import Scan
from feldpost.storage.fingerprints import fingerprint
from feldpost.tracking.runs import Logbook


def postcards(project: Project, boxes: Path | None) -> list[Table]:
    """Tables 1 to 3 need labels, and table 4 needs boxes."""
    tables, data_hash = [], ""
    faces = _faces_table(project, boxes) if boxes else None
    if not faces or project.collection(Reader(project.cutting, Orienter())).catalogue().themes:
        training = _training(project)
        features = {name: training.compute_feature(name)[0] for name in FEATURES}
        splits = paper_splits(strata(targets := _one_each(training)))
        tables = theme_tables(_as_scanned(training), targets, features, splits, project.settings.data.sample)
        data_hash = training.examples.data_hash
    if faces:
        tables, data_hash = [*tables, faces[0]], data_hash or faces[1]
    return _logged(project, "postcards", tables, data_hash)


def gabor(project: Project, single: str | None, pair: tuple[str, str] | None) -> list[Table]:
    training = _training(project)
    signatures = training.compute_feature("gabor")[1]
    tables = gabor_tables(
        signatures, rarest_themes(_one_each(training)), list(training.themes), single=single, pair=pair
    )
    return _logged(project, "gabor", tables, training.examples.data_hash)


def _training(project: Project) -> Training:
    reproduce(project, "orient")
    training = Training(project)
    if not training.repeats:
        raise FeldpostError("The experiments need themes with two labelled cards or more. Label more cards.")
    return training


def _one_each(training: Training) -> np.ndarray:
    """The papers give a card one theme, and any of its themes is right."""
    if not (training.targets == 1).any(axis=1).all():
        raise FeldpostError(
            "The papers' experiments need a theme on every labelled card. Set `themes_per_card: one`."
        )
    return training.targets == 1


def _as_scanned(training: Training) -> Scanned:
    """Labels that give turns tell how the cards really lay. Otherwise they are laid as the paper's were."""
    upright = training.cards(training.examples.labelled)
    if not any(entry.turn for entry in TrainingSet.read(training.project.work / "cards.json").entries):
        return Scanned.in_landscape(upright)
    return Scanned([card.turned(-card.turn) for card in upright], np.array([card.turn for card in upright]))


def _faces_table(project: Project, sheet: Path) -> tuple[Table, str]:
    paths = {file.name: file.path for file in project.files}
    long_side = project.settings.cards.long_side
    cards, true_boxes = [], []
    for name, boxes in read_boxes(sheet, list(paths)).items():
        scan = Scan(paths[name], project.cutting.whole)
        cards.append(scan.cutting.card(paths[name], scan.digest, 1))
        true_boxes.append(boxes * long_side / max(scan.places[0].corners))
    faces = Faces(**project.settings.arguments("faces", Faces))
    return faces_table(cards, true_boxes, faces), fingerprint([card.key for card in cards], true_boxes)


def _logged(project: Project, paper: str, tables: list[Table], data_hash: str) -> list[Table]:
    with project.store.lock(), project.store.explained():
        Logbook(project.store, git_commit(project.root), data_hash).log_tables(paper, tables)
    return tables
