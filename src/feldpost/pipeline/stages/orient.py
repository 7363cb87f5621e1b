"""Turn the cards upright, set address sides and duplicates aside, and report on the labels."""

import logging
from collections import defaultdict

import numpy as np

from feldpost.catalogue.report import PROBLEMS_SHOWN, label_report
from feldpost.errors import FeldpostError
from feldpost.models import saved
from feldpost.models.parts import make_orienter
from feldpost.models.sorter import fit_and_turn
from feldpost.models.verdict import Ruling
from feldpost.pipeline.deck import Deck, Entry
from feldpost.pipeline.project import Project
from feldpost.scans.duplicates import group_duplicates
from feldpost.scans.scan import duplicate_signature
from feldpost.storage.atomic import write_atomically
from feldpost.workers import map_in_order


def run(project: Project) -> None:
    settings = project.settings
    deck = Deck.read(project.work / "cards.json")
    orienter = make_orienter(
        settings.orientation,
        project.network,
        uses_network="siglip" in settings.features,
        has_turns=any(entry.turn is not None for entry in deck.entries),
    )
    as_scanned = [card.turned(-card.turn) for card in project.cards(deck.entries)]
    signatures = list(map_in_order(duplicate_signature, as_scanned))
    rulings = [Ruling(turn=entry.turn, side=entry.side) for entry in deck.entries]
    for entry, card in zip(deck.entries, fit_and_turn(orienter, as_scanned, rulings), strict=True):
        entry.side, entry.turn = ("front", card.turn) if card else ("back", None)
        if entry.themes and not card:
            deck.problems.append(f"{entry.file} shows an address side, which is left out of training.")
            entry.themes = ()
    _keep_one_of_each_card(deck, group_duplicates(np.stack(signatures)))
    deck.entries = [
        entry
        for entry in deck.entries
        if entry.side == "front" and (entry.themes or entry.sample_rank is not None)
    ]
    if not deck.entries:
        raise FeldpostError("All the cards look like address sides, so there is nothing to learn from.")

    labels = [entry.themes for entry in deck.entries]
    write_atomically(project.reports / "labels.txt", label_report(labels, deck.themes, deck.problems) + "\n")
    logging.getLogger("feldpost").info(label_report(labels, deck.themes, deck.problems, PROBLEMS_SHOWN))
    deck.problems = []  # They are in the report, and a change in them alone should rerun nothing.
    deck.write(project.work / "upright.json")
    saved.save(orienter, project.work / "orienter")


def _keep_one_of_each_card(deck: Deck, groups: np.ndarray) -> None:
    """One scan stands for each group of duplicates, so no split can have a card on both sides."""
    copies: defaultdict[int, list[Entry]] = defaultdict(list)
    for entry, group in zip(deck.entries, groups.tolist(), strict=True):
        copies[group].append(entry)
    for entries in copies.values():
        if not (labelled := [entry for entry in entries if entry.themes]):
            continue
        if len({frozenset(entry.themes) for entry in labelled}) > 1:
            said = ", ".join(f"{entry.file} ({'; '.join(entry.themes)})" for entry in labelled)
            deck.problems.append(f"One card has conflicting labels, and gets them all: {said}.")
        elif labelled[1:]:
            deck.problems.append(f"Duplicates count once: {', '.join(entry.file for entry in labelled)}.")
        themes = tuple(dict.fromkeys(theme for entry in labelled for theme in entry.themes))
        for entry in entries:
            entry.is_copy = entry is not labelled[0]
            entry.themes = () if entry.is_copy else themes
