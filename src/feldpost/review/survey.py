"""Every card of a project's collection, read once and then kept in step with the files and the decisions."""

import time
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from feldpost.catalogue.pairs import pair_sides
from feldpost.catalogue.sorting import mark_duplicates
from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.features.siglip import Siglip, embedding_of
from feldpost.models.reader import Reader, Reading, cards_on
from feldpost.models.verdict import Ruling
from feldpost.orientation.base import Orienter
from feldpost.orientation.network import HEADS_FILE, NetworkOrienter
from feldpost.pipeline.project import Project
from feldpost.review.item import Item, Seen, rulings_of
from feldpost.review.snapshot import Snapshot
from feldpost.scans.card import Card
from feldpost.scans.find import ScanFile
from feldpost.scans.scan import Scan, digest_if_readable, digest_of, duplicate_signature, thumbnail
from feldpost.storage.cache import cache_folder
from feldpost.storage.fingerprints import code_version, fingerprint
from feldpost.tracking.references import locate_champion
from feldpost.workers import map_cards, map_in_order

READING = "Reading scans"
_CHECKED_AT_ONCE = 64
_NEIGHBOURS = 8
_SECONDS_BETWEEN_SNAPSHOTS = 120


class Survey:
    """One thread may `update` it while another calls `correct` and any number read `seen`."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.files = project.files
        self.people = project.people()
        self.changes = 0
        """Goes up whenever `seen` would give something else."""
        cutting, orienter = project.settings.cards, _orienter(project)
        describers = {"siglip": Siglip(project.network).describer()}
        extras = {"thumbnail": thumbnail, "signature": duplicate_signature}
        self.reader = Reader(cutting.long_side, cutting.crop, orienter, describers, None, extras)
        self._path = cache_folder() / "surveys" / f"{fingerprint(str(project.root))}.npz"
        heads = zlib.crc32(HEADS_FILE.read_bytes())
        self._version = fingerprint(
            cutting.model_dump(), orienter, project.network, heads, code_version(__name__)
        )
        self._kept = Snapshot.read(self._path, self._version, {file.name: file.path for file in self.files})
        self._saved = self.changes
        self._paired = ""

    def seen(self) -> dict[str, Seen]:
        """The files that have been read, by name, in the collection's order."""
        scans = self._kept.scans
        return {file.name: seen for file in self.files if (seen := scans.get(file.name))}

    def items(self) -> list[Item]:
        return [item for seen in self.seen().values() for item in seen.items]

    def relist(self) -> None:
        """List the files and read the sheets again."""
        fresh = Project(self.project.root)
        fresh.settings = self.project.settings
        people = replace(fresh.people(), decisions=self.people.decisions)
        if fresh.files != self.files or people != self.people:
            self.files, self.people = fresh.files, people
            names = {file.name for file in self.files}
            self._kept.scans = {name: seen for name, seen in self._kept.scans.copy().items() if name in names}
            self.changes += 1

    def update(self) -> None:
        """Read the files that are new or have changed, and pair the sides."""
        self._drop_changed()
        unread = [(at, file) for at, file in enumerate(self.files) if file.name not in self._kept.scans]
        labelled = {label.file for label in self.people.sheet.labels}
        # In a scattered order, the cards read so far are a fair picture of the whole collection.
        unread.sort(key=lambda pair: (pair[1].name not in labelled, fingerprint(pair[0] // _NEIGHBOURS)))
        files, saved = [file for _, file in unread], time.monotonic()
        for file, seen in zip(files, self._read(files), strict=True):
            self.keep(file.name, seen)
            if time.monotonic() - saved > _SECONDS_BETWEEN_SNAPSHOTS:
                self._pair()
                self.save()
                saved = time.monotonic()
        self.correct()
        self._pair()
        self.save()

    def correct(self) -> None:
        """Read again the cards that a person has since turned, uncropped or given another side."""
        items = self.items()
        pairs = zip(items, rulings_of(items, self.people), strict=True)
        misread = (item for item, ruling in pairs if item.is_misread(ruling))
        reader = replace(self.reader, rulings=self.people)
        for file in dict.fromkeys(ScanFile(item.path, item.verdict.file) for item in misread):
            self.keep(file.name, _see(reader, file))

    def keep(self, name: str, seen: Seen) -> None:
        earlier = self._kept.scans.get(name)
        if earlier and earlier.digest == seen.digest:
            for new, old in zip(seen.items, earlier.items, strict=False):
                new.verdict.duplicate_group = old.verdict.duplicate_group
                new.verdict.other_side = old.verdict.other_side
        elif seen.items:
            self._kept.grouped = self._paired = ""
        self._kept.scans[name] = seen
        self.changes += 1

    def group(self) -> None:
        """Look for duplicates, if the cards have changed."""
        items = self.items()
        if (cards := fingerprint([item.identity for item in items])) != self._kept.grouped:
            signatures = list(map_in_order(self._signature, items, "Looking for duplicates"))
            found = [(item, each) for item, each in zip(items, signatures, strict=True) if each is not None]
            mark_duplicates([item.verdict for item, _ in found], [each for _, each in found])
            self._kept.grouped = cards
            self.changes += 1
            self.save()

    def save(self) -> None:
        if self._saved != self.changes:
            self._saved = self.changes
            replace(self._kept, scans=self._kept.scans.copy()).write(self._path, self._version)

    def is_current(self, item: Item) -> bool:
        """Whether its file still holds what was read."""
        return digest_if_readable(item.path) == digest_of(item.identity)

    def card(self, item: Item, turn: int, whole: bool) -> Card:
        """The card in that turn, cut out or as its whole page."""
        scan = Scan(item.path, self.reader.long_side, self.reader.crop)
        if scan.digest != digest_of(item.identity):
            raise UnreadableScanError(f"{item.verdict.file} has changed since it was read.")
        return cards_on(scan, lambda *_: Ruling(crop_rejected=whole))[item.number - 1].card.turned(turn)

    def _read(self, files: Sequence[ScanFile]) -> Iterable[Seen]:
        if not files:
            return ()
        self.project.network.prepare()
        return map_cards(partial(_see, replace(self.reader, rulings=self.people)), files, READING)

    def _drop_changed(self) -> None:
        def changed(some: list[tuple[str, Seen]]) -> list[str]:
            return [name for name, seen in some if digest_if_readable(seen.path) != seen.digest]

        scans = list(self._kept.scans.copy().items())
        parts = [scans[start : start + _CHECKED_AT_ONCE] for start in range(0, len(scans), _CHECKED_AT_ONCE)]
        for names in map_in_order(changed, parts):
            for name in names:
                del self._kept.scans[name]
                self.changes += 1

    def _pair(self) -> None:
        verdicts = [item.verdict for item in self.items()]
        if (sides := fingerprint([(verdict.file, verdict.side) for verdict in verdicts])) == self._paired:
            return
        paired = [replace(verdict, other_side="") for verdict in verdicts]
        pair_sides(paired, self.project.settings.pairs)
        for verdict, copy in zip(verdicts, paired, strict=True):
            self.changes += verdict.other_side != copy.other_side
            verdict.other_side = copy.other_side
        self._paired = sides

    def _signature(self, item: Item) -> np.ndarray | None:
        try:
            return duplicate_signature(self.card(item, item.verdict.turn or 0, item.read_as.crop_rejected))
        except (UnreadableScanError, NotAPictureError):
            return None


def _orienter(project: Project) -> Orienter:
    """The network runs on every card anyway. The SVM exists only once it is trained."""
    method = project.settings.orientation
    if method == "svm" and (champion := locate_champion(project.store)):
        return champion.load().orienter_
    return Orienter() if method == "none" else NetworkOrienter(project.network)


def _see(reader: Reader, file: ScanFile) -> Seen:
    digest = digest_if_readable(
        file.path
    )  # Taken first, so that a file that is still being copied is read again.
    readings = reader((file.name, file.path))
    first = readings[0].verdict
    if not first.card:
        return Seen(file.path, digest, (), first.message if first.status == "failed" else "")
    return Seen(
        file.path,
        digest_of(first.identity),
        tuple(_item(file.path, each, len(readings)) for each in readings),
    )


def _item(path: Path, reading: Reading, cards_on_scan: int) -> Item:
    vector = embedding_of(reading.vectors["siglip"][None])[0] if reading.vectors else None
    return Item(path, reading.verdict, cards_on_scan, reading.ruling, vector)
