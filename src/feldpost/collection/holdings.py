"""The cards that have been read at one moment, laid out for look-up."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from feldpost.collection.anchors import Pages
from feldpost.collection.annotations import Annotation
from feldpost.collection.ingest import Ingested
from feldpost.collection.labels import LabelSheet
from feldpost.collection.pairs import USUAL_PATTERNS, Pattern, pair_sides, stem_of
from feldpost.models.reader import BAD_SCAN, Reading
from feldpost.scans.find import ScanFile
from feldpost.scans.scan import Cutting, Scan


class Following(NamedTuple):
    """Where a lasting id is today."""

    links: dict[str, int]
    """By a card's key: how far its page is turned from the one that the log's turns speak of."""
    strays: Sequence[Reading] = ()
    """Further cards that it may mean."""


class Cropping(NamedTuple):
    """The project's `cards.crop`, on which cards' numbers depend. An earlier model may not share it."""

    is_on: bool = True
    since: datetime | None = None
    """When the settings were last touched."""
    was_off: Callable[[], bool] = bool
    """Whether a commit or the last training had it off."""


@dataclass(frozen=True)
class Sources:
    """What a collection is made from, beside the decisions."""

    files: Sequence[ScanFile]
    sheet: LabelSheet
    themes: Mapping[str, str]
    patterns: Sequence[Pattern] = USUAL_PATTERNS
    folder: Path | None = None
    """The project's scans folder, if `files` are all that it holds."""
    names: Mapping[str, str] | None = None
    """Otherwise, the project's name for each file that is one of its scans."""
    cropping: Cropping = Cropping()  # noqa: RUF009  (it is immutable)
    elsewhere: Set[str] | None = None
    """The names of the project's scans that are not among `files`, if they have been listed."""
    sample: Sequence[str] = ()
    """Names that the collection held when it was last trained on."""
    empty_folders: Sequence[Path] = ()
    """Those among the project's scans that look like a drive that is not connected."""
    folders_are_themes: bool = False
    themes_per_card: str = "auto"

    @cached_property
    def paths(self) -> dict[str, Path]:
        return {file.name: file.path for file in self.files}


class Holdings:
    """It never changes, so any thread may read it. `is_complete` if every file has been read."""

    def __init__(
        self,
        sources: Sources,
        cutting: Cutting,
        scans: Mapping[str, Ingested],
        duplicates: Mapping[str, int],
        is_complete: bool,
    ) -> None:
        self.sources, self.cutting, self.duplicates, self.is_complete = (
            sources,
            cutting,
            duplicates,
            is_complete,
        )
        self.scans = {file.name: scan for file in sources.files if (scan := scans.get(file.name))}
        self.cards = [card for scan in self.scans.values() for card in scan.cards]
        self.copies: dict[str, list[Reading]] = {}
        """By key: the same card in each file that has the same bytes."""
        for card in self.cards:
            self.copies.setdefault(card.key, []).append(card)
        self.followed: dict[tuple[str, int], Following] = {}
        """What `following` has found, so that a new decision need not look for all the others again."""
        self.labels: dict[Reading, Annotation] = {}
        self.label_problems: list[str] = []
        for name in sources.sheet.by_file:
            if (scan := self.scans.get(name)) and scan.cards:
                labels, problems = sources.sheet.annotations(name, scan.cards, self.is_renumbered)
                self.labels |= labels
                self.label_problems += problems

    @cached_property
    def by_digest(self) -> dict[str, Ingested]:
        return {scan.digest: scan for scan in reversed(self.scans.values()) if scan.cards}

    @cached_property
    def pages(self) -> Pages:
        return Pages(first_of_each_page(list(self.by_digest.values())))

    @cached_property
    def other_sides(self) -> dict[Reading, Reading]:
        return pair_sides(self.cards, self.sources.patterns)

    @cached_property
    def identifiers(self) -> dict[Reading, str]:
        """The sheet's `id`, or else the whole path, so that `box1/001` stays when `box2/001.tif` arrives."""
        given = {card: label.fields["id"] for card, label in self.labels.items() if "id" in label.fields}
        stems = {
            card: card.file.removesuffix(PurePosixPath(card.file).suffix)
            + f"-{card.number}" * self.has_several(card)
            for card in self.cards
            if card not in given
        }
        taken = Counter([*given.values(), *stems.values()])
        return given | {
            card: stem if taken[stem] == 1 else f"{card.file}#{card.number}" for card, stem in stems.items()
        }

    @cached_property
    def failures(self) -> dict[str, str]:
        return {name: scan.message for name, scan in self.scans.items() if scan.status == "failed"}

    def duplicates_of(self, card: Reading) -> list[Reading]:
        return [
            other for other in self._groups.get(self.duplicates.get(card.key, 0), ()) if other is not card
        ]

    def has_several(self, card: Reading) -> bool:
        return len(self.scans[card.file].cards) > 1

    def on_page(self, digest: str, page: int) -> list[Reading]:
        scan = self.by_digest.get(digest)
        return [card for card in scan.cards if card.place.page == page] if scan else []

    def name_of(self, file: str) -> str:
        """In the project; empty for a file from elsewhere."""
        return file if self.sources.names is None else self.sources.names.get(file, "")

    def named(self, name: str) -> Ingested | None:
        """The scan that the project knows by this name."""
        return self.scans.get(name if self.sources.names is None else self._files.get(name, ""))

    def named_like(self, name: str) -> list[Ingested]:
        """That scan, or else those whose names differ only in the ending."""
        return [scan] if (scan := self.named(name)) else self._by_stem.get(stem_of(name), [])

    def may_have_moved(self, names: Sequence[str]) -> bool:
        """Whether a scan of these names is to be looked for among all the cards here."""
        elsewhere = self.sources.elsewhere
        return self.is_complete and elsewhere is not None and elsewhere.isdisjoint(names)

    def is_renumbered(self, card: Reading) -> bool:
        """Whether cropping is off somewhere, and its number means another picture with it than without."""
        return not (self.cutting.crop and self.sources.cropping.is_on) and self.numbers_differ(card)

    def numbers_differ(self, card: Reading) -> bool:
        places = [each.place for each in self.scans[card.file].cards]
        try:
            if not self.cutting.crop:
                places = [*Scan(self.sources.paths[card.file], replace(self.cutting, crop=True)).places]
        except BAD_SCAN:
            return True
        return [place.page for place in places if place.page <= card.number] != [*range(1, card.number + 1)]

    @cached_property
    def _groups(self) -> dict[int, list[Reading]]:
        groups: dict[int, list[Reading]] = {}
        for key, group in self.duplicates.items():
            groups.setdefault(group, []).extend(self.copies.get(key, ()))
        return groups

    @cached_property
    def _files(self) -> dict[str, str]:
        return {name: file for file, name in (self.sources.names or {}).items()}

    @cached_property
    def _by_stem(self) -> dict[str, list[Ingested]]:
        by_stem: dict[str, list[Ingested]] = {}
        for file, scan in self.scans.items():
            by_stem.setdefault(stem_of(self.name_of(file)), []).append(scan)
        return by_stem


def first_of_each_page(scans: Sequence[Ingested]) -> list[Reading]:
    return list({(card.digest, card.place.page): card for scan in scans for card in scan.cards}.values())
