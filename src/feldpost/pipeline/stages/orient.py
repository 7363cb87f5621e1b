"""Turn the cards upright, set address sides and duplicates aside, and report on the labels."""

import logging
from collections import defaultdict

import numpy as np

from feldpost.errors import FeldpostError
from feldpost.features.base import EMBEDDING
from feldpost.formats.report import PROBLEMS_SHOWN, label_report
from feldpost.models import saved
from feldpost.models.parts import make_orienter
from feldpost.models.reader import Framing
from feldpost.models.sorter import fit_and_turn
from feldpost.pipeline.project import Project
from feldpost.pipeline.training_set import Example, TrainingSet, cards_of
from feldpost.scans.duplicates import duplicate_signature, group_duplicates
from feldpost.storage.atomic import write_atomically
from feldpost.workers import map_in_order


def run(project: Project) -> None:
    settings = project.settings
    examples = TrainingSet.read(project.work / "cards.json")
    orienter = make_orienter(
        settings.orientation,
        project.encoder,
        uses_network=EMBEDDING in settings.features,
        has_turns=any(entry.turn is not None for entry in examples.entries),
    )
    as_scanned = [card.turned(-card.turn) for card in cards_of(project, examples.entries)]
    signatures = list(map_in_order(duplicate_signature, as_scanned))
    framings = [Framing(entry.turn, entry.side) for entry in examples.entries]
    for entry, card in zip(examples.entries, fit_and_turn(orienter, as_scanned, framings), strict=True):
        entry.side, entry.turn = ("front", card.turn) if card else ("back", None)
        if entry.is_labelled and not card:
            examples.problems.append(f"{entry.file} looks like an address side, and is left out of training.")
            entry.themes, entry.unasked = (), None
    _keep_one_of_each_card(examples, group_duplicates(np.stack(signatures)))
    examples.entries = [
        entry
        for entry in examples.entries
        if entry.side == "front" and (entry.is_labelled or entry.sample_rank is not None)
    ]
    if not examples.entries:
        raise FeldpostError("All the cards look like address sides, so there is nothing to learn from.")

    labels = [entry.themes for entry in examples.entries]
    write_atomically(
        project.reports / "labels.txt",
        label_report(labels, examples.themes, examples.problems, examples.several) + "\n",
    )
    logging.getLogger("feldpost").info(
        label_report(labels, examples.themes, examples.problems, examples.several, PROBLEMS_SHOWN)
    )
    examples.problems = []  # They are in the report, and a change in them alone should rerun nothing.
    examples.write(project.work / "upright.json")
    saved.save(orienter, project.work / "orienter")


def _keep_one_of_each_card(examples: TrainingSet, groups: np.ndarray) -> None:
    """One scan stands for each group of duplicates, so no split can have a card on both sides."""
    copies: defaultdict[int, list[Example]] = defaultdict(list)
    for entry, group in zip(examples.entries, groups.tolist(), strict=True):
        copies[group].append(entry)
    for entries in copies.values():
        if not (labelled := [entry for entry in entries if entry.is_labelled]):
            continue
        if len({frozenset(entry.themes) for entry in labelled}) > 1:
            said = ", ".join(f"{entry.file} ({'; '.join(entry.themes)})" for entry in labelled)
            examples.problems.append(f"One card has conflicting labels, and gets them all: {said}.")
        elif labelled[1:]:
            examples.problems.append(f"Duplicates count once: {', '.join(entry.file for entry in labelled)}.")
        themes = tuple(dict.fromkeys(theme for entry in labelled for theme in entry.themes))
        open_ones = [entry.unasked for entry in labelled if entry.unasked is not None]
        unasked = tuple(sorted(set(open_ones[0]).intersection(*open_ones))) if open_ones else None
        for entry in entries:
            entry.is_copy = entry is not labelled[0]
            entry.themes, entry.unasked = ((), None) if entry.is_copy else (themes, unasked)
