"""The one way from files, sheets and decisions to records. Every command takes it."""

import heapq
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from feldpost import workers
from feldpost.collection.annotating import whereabouts
from feldpost.collection.annotations import NOTHING
from feldpost.collection.catalogue import Catalogue
from feldpost.collection.decisions import Decisions
from feldpost.collection.holdings import Holdings, Sources
from feldpost.collection.ingest import SIGNATURE, Job, Result, ingest, picture_key
from feldpost.collection.reach import Reach
from feldpost.collection.records import Record
from feldpost.collection.store import Store
from feldpost.errors import FeldpostError
from feldpost.features.base import EMBEDDING
from feldpost.models.reader import Framing, Reader, Reading
from feldpost.models.sorter import MOST_UNLABELLED, PREDICTED_AT_ONCE, Sorter
from feldpost.models.verdict import Prediction
from feldpost.scans.card import Card
from feldpost.scans.duplicates import duplicate_signature, group_duplicates
from feldpost.scans.find import ScanFile
from feldpost.scans.scan import digest_of, stamp_of
from feldpost.scans.thumbnails import thumbnail
from feldpost.storage.fingerprints import fingerprint

_CHECKED_AT_ONCE = 256
_NEIGHBOURS = 8


class Collection:
    """One thread may `ingest` while another calls `reframe` and any number take a `catalogue`."""

    def __init__(
        self, sources: Sources, reader: Reader, decisions: Decisions, path: Path | None = None
    ) -> None:
        self.sources, self.reader, self.decisions = sources, reader, decisions
        self.changes = 0
        """Goes up whenever `holdings` would give something else."""
        self._store = Store(path, reader.key)
        self._scans = self._store.scans
        self._is_complete = self._scans.keys() == sources.paths.keys()
        self._new: set[str] = set()
        """The digests that were first met since whereabouts were last noted."""
        self._only: Container[str] | None = None
        self._holdings: tuple[int, Holdings] | None = None
        self._catalogue: Catalogue | None = None
        self._gone_from: tuple[Sources, dict[str, str]] | None = None

    def __len__(self) -> int:
        return len(self._scans)

    def holdings(self) -> Holdings:
        changes, kept = self.changes, self._holdings
        if not kept or kept[0] != changes:
            scans, duplicates, only = self._scans.copy(), self._store.duplicates, self._only
            scans = scans if only is None else {name: scans[name] for name in scans if name in only}
            kept = changes, Holdings(self.sources, self.reader.cutting, scans, duplicates, self._is_complete)
            self._holdings = kept
        return kept[1]

    def catalogue(self, holdings: Holdings | None = None) -> Catalogue:
        """With the decisions as of now."""
        holdings, history, kept = holdings or self.holdings(), self.decisions.history, self._catalogue
        if not kept or kept.holdings is not holdings or kept.history is not history:
            kept = self._catalogue = Catalogue(holdings, history)
        return kept

    def relist(self, sources: Sources) -> None:
        if sources != self.sources:
            self._is_complete &= sources.files == self.sources.files
            self.sources = sources
            self.changes += 1

    def ingest(self, only: Container[str] | None = None, description: str = "Reading scans") -> None:
        """Read the files that are new or have changed: all of them, or `only` those with these names."""
        files = [file for file in self.sources.files if only is None or file.name in only]
        parts = [files[start : start + _CHECKED_AT_ONCE] for start in range(0, len(files), _CHECKED_AT_ONCE)]
        stale = [file for some in workers.map_in_order(self._stale, parts) for file in some]
        self.changes += only != self._only
        self._is_complete &= only is None
        self._only = only
        # In a scattered order, the cards read so far are a fair picture of the whole collection.
        labelled = self.sources.sheet.by_file
        order = sorted(
            range(len(stale)), key=lambda at: (stale[at].name not in labelled, fingerprint(at // _NEIGHBOURS))
        )
        self._read([self._first_job(stale[at]) for at in order], description)
        if only is None:
            if stale or len(self._scans) > len(files):
                self._forget_gone()
            self.changes += not self._is_complete
            self._is_complete = True
        self.reframe()

    def reframe(self) -> None:
        """Read again the cards that people have turned, uncropped or given another side."""
        for _ in range(2):  # An uncropped card may look another way up.
            catalogue, jobs = self.catalogue(), []
            holdings = catalogue.holdings
            for file in dict.fromkeys(card.file for card in holdings.cards if _is_misread(card, catalogue)):
                framings = {
                    card.number: catalogue.annotation(card).framing for card in holdings.scans[file].cards
                }
                jobs.append(Job(ScanFile(holdings.sources.paths[file], file), framings))
            if not jobs:
                return
            self._read(jobs, None)

    def group_duplicates(self) -> None:
        """Number the groups of two or more from 1, if the cards have changed."""
        cards = self.holdings().cards
        if (grouped := fingerprint([card.key for card in cards])) != self._store.grouped:
            groups = group_duplicates(self.vectors(cards, SIGNATURE)).tolist()
            repeated = [group for group, copies in Counter(groups).items() if copies > 1]
            numbers = {group: number for number, group in enumerate(repeated, 1)}
            found = zip(cards, groups, strict=True)
            self._store.keep_duplicates(grouped, {card.key: numbers[g] for card, g in found if g in numbers})
            self.changes += 1

    def note_whereabouts(self) -> None:
        """Tell the log where its cards are by now, so that it can follow them through the next change."""
        catalogue, new, self._new = self.catalogue(), self._new, set()
        if any((news := whereabouts(catalogue, catalogue.ids, new)).values()):
            with suppress(FeldpostError):  # In a read-only project they are followed afresh each time.
                self.decisions.add("follow", **news)

    def reach(self, catalogue: Catalogue | None = None) -> Reach:
        return Reach(catalogue or self.catalogue(), self._gone() if self.sources.folder else {})

    def picture(self, card: Reading, turn: int | None = None, whole: bool | None = None) -> Card:
        """The card as it was read, or in another turn or as its whole page."""
        cutting, number = self.reader.cutting, card.number
        if card.whole if whole is None else whole:
            cutting, number = cutting.whole, card.place.page
        path = self.sources.paths.get(card.file, Path(card.file))
        return cutting.card(path, card.digest, number).turned(card.shown.turn if turn is None else turn)

    def is_current(self, card: Reading) -> bool:
        """Whether its file is as it was when it was read."""
        scan, path = self._scans.get(card.file), self.sources.paths.get(card.file)
        if not (scan and path and scan.digest == card.digest):
            return False
        return self._has_its_stamp(ScanFile(path, card.file)) or digest_of(path) == card.digest

    def vectors(self, cards: Sequence[Reading], name: str = EMBEDDING) -> np.ndarray:
        """A row for each card. Only a signature exists for a back, so its other rows are zeros."""
        kind, rows = np.uint8 if name == SIGNATURE else np.float32, np.zeros((len(cards), 0))
        wanted = [at for at, card in enumerate(cards) if name == SIGNATURE or not card.shown.back]
        for start in range(0, len(wanted), PREDICTED_AT_ONCE):
            some = {at: picture_key(cards[at]) for at in wanted[start : start + PREDICTED_AT_ONCE]}
            found = self._store.vectors(name, list(some.values()))
            data = b"".join(found.get(key) or self._describe(cards[at], name) for at, key in some.items())
            block = np.frombuffer(data, kind).reshape(len(some), -1)
            rows = rows if start else np.zeros((len(cards), block.shape[1]), kind)
            rows[list(some)] = block
        return rows

    def unlabelled(self, cards: Sequence[Reading]) -> np.ndarray:
        """The embeddings of a sample of the fronts, to self-train on. File names play no part in it."""
        fronts = {card.key: card for card in cards if not card.shown.back}
        return self.vectors([fronts[key] for key in heapq.nsmallest(MOST_UNLABELLED, fronts)])

    def predictions(self, sorter: Sorter, cards: Sequence[Reading]) -> Iterator[Prediction | None]:
        """One for each card, and None for a back. The Sorter is one that reads as this collection does."""
        for start in range(0, len(cards), PREDICTED_AT_ONCE):
            some = cards[start : start + PREDICTED_AT_ONCE]
            fronts = [card for card in some if not card.shown.back]
            vectors = {name: self.vectors(fronts, name).astype(float) for name in sorter.features_}
            made = iter(sorter.ensemble_.predictions(vectors, partial(self._of, fronts)) if fronts else ())
            yield from (None if card.shown.back else next(made) for card in some)

    def records(
        self, sorter: Sorter | None = None, model: str = "", *, own_themes: bool = True
    ) -> list[Record]:
        """One for each card, and one for each file that gave none, in the files' order."""
        catalogue, records = self.catalogue(), []
        holdings = catalogue.holdings
        predictions = self.predictions(sorter, holdings.cards) if sorter else iter(())
        for name, scan in holdings.scans.items():
            records += [
                catalogue.record(card, next(predictions, None), model, own_themes=own_themes)
                for card in scan.cards
            ] or [Record(name, scan.status, message=scan.message, path=holdings.sources.paths[name])]
        return records

    def _of(self, cards: Sequence[Reading], row: int) -> Card:
        return self.picture(cards[row])

    def _stale(self, files: Sequence[ScanFile]) -> list[ScanFile]:
        return [file for file in files if not self._has_its_stamp(file)]

    def _has_its_stamp(self, file: ScanFile) -> bool:
        known = self._scans.get(file.name)
        return bool(known and known.stamp and known.stamp == stamp_of(file.path)[0])

    def _first_job(self, file: ScanFile) -> Job:
        """The sheet's turn is known beforehand, which saves describing the card twice."""
        known, labels = self._scans.get(file.name), self.sources.sheet.by_file.get(file.name, ())
        turn = labels[0].turn if labels and labels[0].card is None else None
        return Job(file, {0: Framing(turn)}, known.digest if known and known.cards else "")

    def _read(self, jobs: Sequence[Job], description: str | None) -> None:
        if not jobs:
            return
        work = partial(ingest, self.reader, bool(workers.scheduler.get()))
        results = (
            workers.map_cards(work, jobs, description) if description else workers.map_in_order(work, jobs)
        )
        try:
            for job, result in zip(jobs, results, strict=True):
                self._keep(job, result)
        finally:
            self._store.commit()

    def _keep(self, job: Job, result: Result) -> None:
        name, scan, earlier = job.file.name, result.scan, self._scans.get(job.file.name)
        if earlier and (earlier[1:] == scan[1:] or (scan.digest and scan.digest == job.known_digest)):
            self._scans[name] = earlier._replace(stamp=scan.stamp)
            self._store.keep(name, scan, None)
            return
        self._scans[name] = scan
        if not earlier or earlier.digest != scan.digest:
            self._new.add(scan.digest)
        self._store.keep(name, scan, result.vectors)
        self.changes += 1
        if workers.scheduler.get():
            for card, made in zip(scan.cards, result.thumbnails, strict=False):
                for side, content in made.items():
                    thumbnail(self.picture(card), side, content)

    def _describe(self, card: Reading, name: str) -> bytes:
        """For when another process has cleared the vector from the store."""
        if name == SIGNATURE:
            return duplicate_signature(self.picture(card, 0)).tobytes()
        return self.reader.describe(self.picture(card))[name].tobytes()

    def _gone(self) -> dict[str, str]:
        """By name, the digests of the scans that were read before and are not there now."""
        sources, kept = self.sources, self._gone_from
        if not kept or kept[0] is not sources:
            kept = (
                sources,
                {name: digest for name, digest in self._store.digests().items() if name not in sources.paths},
            )
            self._gone_from = kept
        return kept[1]

    def _forget_gone(self) -> None:
        """Scans in a folder that is out of reach are remembered, as the sign that something is missing."""
        for name in self._scans.keys() - self.sources.paths.keys():
            del self._scans[name]
        gone = self._gone()
        self._store.forget(gone.keys() - self.reach().missing_scans if gone else ())


def _is_misread(card: Reading, catalogue: Catalogue) -> bool:
    if (said := catalogue.annotation(card)) is NOTHING:
        return card.whole or card.shown != card.seen
    return card.whole != said.framing.whole or card.shown != said.framing.over(card.seen)
