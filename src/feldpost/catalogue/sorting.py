"""Sort files into an output folder: `cards.csv`, a page of thumbnails and, if asked, the upright cards."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from feldpost.catalogue.gallery import Gallery
from feldpost.catalogue.pairs import USUAL_PATTERNS, Pattern, pair_sides
from feldpost.catalogue.people import People
from feldpost.catalogue.sheets import csv_bytes
from feldpost.errors import UnreadableScanError, UsageError
from feldpost.models.sorter import MOST_UNLABELLED, Sorter
from feldpost.models.verdict import COLUMNS, Verdict
from feldpost.scans.card import turn_pixels
from feldpost.scans.cut import cut_full_size
from feldpost.scans.duplicates import group_duplicates
from feldpost.scans.find import OUTPUT_MARKER, find_files
from feldpost.scans.scan import duplicate_signature, jpeg, thumbnail
from feldpost.storage.fingerprints import fingerprint
from feldpost.storage.outputs import Outputs, safe_name
from feldpost.workers import map_in_order

TABLE, PAGE, CARDS = "cards.csv", "index.html", "cards"
_EXTRAS = {"thumbnail": thumbnail, "signature": duplicate_signature}


class Sorting:
    """Made before the model is loaded, so that a wrong path or a foreign file stops the job at once."""

    def __init__(self, paths: Iterable[str | os.PathLike[str]], out: str | os.PathLike[str]) -> None:
        self.out = Path(out)
        given = [Path(path) for path in paths]
        if self.out.resolve() in [path.resolve() for path in given]:
            raise UsageError(
                f"{out} holds the scans, and feldpost never writes among them. Choose another --out."
            )
        self.files = find_files(given)
        self.outputs = Outputs(self.out)
        for name in (TABLE, PAGE):
            self.outputs.check(name)

    def introduce(self, sorter: Sorter, people: People | None) -> None:
        """Show a sample of the scans to a Sorter that knows only words. The cache then has them ready."""
        sample = sorted(self.files, key=lambda file: fingerprint(file.name))[:MOST_UNLABELLED]
        named = [(file.name, file.path) for file in sample]
        sorter.get_to_know(sorter.read(named, people, _EXTRAS, "Getting to know the scans"))

    def run(
        self,
        sorter: Sorter,
        people: People | None = None,
        *,
        patterns: Sequence[Pattern] = USUAL_PATTERNS,
        save_cards: bool = False,
    ) -> list[Verdict]:
        self._mark(self.out)
        gallery = Gallery(self._mark(self.out / Gallery.FOLDER))
        named = [(file.name, file.path) for file in self.files]
        verdicts, signatures = [], []
        for reading in sorter.read(named, people, _EXTRAS):
            verdicts.append(reading.verdict)
            gallery.add(reading.verdict, reading.extras.get("thumbnail"))
            if reading.verdict.card:
                signatures.append(reading.extras["signature"])
        mark_duplicates([verdict for verdict in verdicts if verdict.card], signatures)
        pair_sides(verdicts, patterns)
        if people:
            people.rename_themes(verdicts)
        if save_cards:
            self._save_cards(verdicts)
        self.outputs.write(TABLE, csv_bytes(COLUMNS, ([*verdict.row().values()] for verdict in verdicts)))
        self.outputs.write(PAGE, gallery.page())
        gallery.remove_unused()
        if save_cards:
            self.outputs.remove_stale(CARDS)
        return verdicts

    def _mark(self, folder: Path) -> Path:
        """Keep a folder of ours from being read as scans. One that held other files is not ours to hide."""
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / OUTPUT_MARKER).touch()
        return folder

    def _save_cards(self, verdicts: Sequence[Verdict]) -> None:
        self._mark(self.out / CARDS)
        paths = {file.name: file.path for file in self.files}
        cards = [verdict for verdict in verdicts if verdict.card]

        def save(named: tuple[Verdict, str]) -> None:
            verdict, name = named
            try:
                pixels = cut_full_size(paths[verdict.file], verdict.page or 1, verdict.corners)
            except UnreadableScanError as error:
                verdict.status, verdict.message = "failed", f"its card could not be saved: {error}"
            else:
                self.outputs.write(name, jpeg(turn_pixels(pixels, verdict.turn or 0), quality=93))

        list(map_in_order(save, list(zip(cards, _card_names(cards), strict=True)), "Saving cards"))


def _card_names(cards: Sequence[Verdict]) -> list[str]:
    """`cards/<theme>/<scan>.jpg`, numbered where two would get one name on a case-blind disk."""
    names, taken = [], set()
    on_scan = Counter(card.file for card in cards)
    for card in cards:
        stem = "_".join(PurePosixPath(card.file).with_suffix("").parts)
        stem += f"-{card.card}" if on_scan[card.file] > 1 else ""
        start = f"{CARDS}/{safe_name(card.heading)}/{safe_name(stem)}"
        name, copy = f"{start}.jpg", 1
        while name.casefold() in taken:
            copy += 1
            name = f"{start} ({copy}).jpg"
        taken.add(name.casefold())
        names.append(name)
    return names


def mark_duplicates(cards: Sequence[Verdict], signatures: Sequence[np.ndarray]) -> None:
    """Number the groups of two or more from 1; a card with no twin stays without a group."""
    groups = group_duplicates(np.stack(signatures)).tolist() if cards else []
    numbers = {group: at for at, group in enumerate((g for g, n in Counter(groups).items() if n > 1), 1)}
    for card, group in zip(cards, groups, strict=True):
        card.duplicate_group = numbers.get(group)


def sort_folders(
    sorter: Sorter, *paths: str | os.PathLike[str], out: str | os.PathLike[str], save_cards: bool = False
) -> list[Verdict]:
    """Do from Python what `feldpost sort` does."""
    return Sorting(paths, out).run(sorter, save_cards=save_cards)
