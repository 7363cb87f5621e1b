"""Sort files into an output folder: `cards.csv`, a page to browse and, if asked, the upright cards."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from feldpost.collection.collection import Collection
from feldpost.collection.decisions import Decisions
from feldpost.collection.holdings import Sources
from feldpost.collection.labels import LabelSheet
from feldpost.collection.records import Record
from feldpost.collection.themes import theme_key
from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.formats.sheets import csv_bytes
from feldpost.formats.site.page import PAGE
from feldpost.formats.site.working import PICTURES, picture_of, working_page
from feldpost.models.reader import BAD_SCAN, failure
from feldpost.models.sorter import Sorter
from feldpost.models.verdict import COLUMNS
from feldpost.pipeline.project import Project
from feldpost.pipeline.reading import read_all, report, warn
from feldpost.scans.card import turn_pixels
from feldpost.scans.cut import cut_full_size
from feldpost.scans.find import OUTPUT_MARKER, find_files
from feldpost.scans.formats import looks_like_picture
from feldpost.scans.thumbnails import PREVIEW_SIDE, jpeg, thumbnail
from feldpost.storage.outputs import Outputs, keep_out_of, safe_name
from feldpost.workers import map_in_order

TABLE, CARDS = "cards.csv", "cards"


def sort_folders(
    sorter: Sorter, *paths: str | os.PathLike[str], out: str | os.PathLike[str], save_cards: bool = False
) -> list[Record]:
    """Do from Python what `feldpost sort` does."""
    return Sorting(paths, out, Project.around(Path.cwd()), save_cards=save_cards).run(sorter)


class Sorting:
    """Made before the model is loaded, so that a wrong path or a foreign file stops the job at once."""

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        out: str | os.PathLike[str],
        project: Project | None,
        *,
        save_cards: bool,
    ) -> None:
        self.out, self.project, self.save_cards = Path(out), project, save_cards
        self.given = [Path(path) for path in paths]
        self.files, self._empty_folders = find_files(self.given)
        self.outputs = Outputs(self.out)
        scan_folders = {file.path.parent for file in self.files if looks_like_picture(file.name)}
        is_foreign = self.out.is_dir() and not (self.out / OUTPUT_MARKER).exists()
        holds_pictures = is_foreign and any(looks_like_picture(path.name) for path in self.out.iterdir())
        keep_out_of([*self.given, *scan_folders, *[self.out] * holds_pictures], self.out)
        for name in (PICTURES, *[CARDS] * save_cards):
            keep_out_of([*scan_folders, *self._with_foreign_pictures(name)], self.out / name, or_below=True)
        for name in (TABLE, PAGE):
            self.outputs.check(name)
        self.sources = (
            project.sources(self.files) if project else Sources(self.files, LabelSheet(), {}, names={})
        )

    def run(self, sorter: Sorter) -> list[Record]:
        reader = sorter.reader
        collection = (
            self.project.collection(reader, self.sources)
            if self.project
            else Collection(self.sources, reader, Decisions())
        )
        read_all(collection, "Sorting scans")
        collection.group_duplicates()
        own_themes = True
        if sorter.knows_only_words:
            sorter = sorter.self_trained(collection.unlabelled(collection.holdings().cards))
            # Into other themes than the collection's, people's turns, sides and crops still hold.
            catalogue = collection.catalogue()
            offered = {theme_key(catalogue.history.current_name(str(theme))) for theme in sorter.classes_}
            own_themes = offered <= set(map(theme_key, catalogue.themes))
        records = collection.records(sorter, own_themes=own_themes)
        self._mark(self.out)
        if self.save_cards:
            records = self._save_cards(records)
        records = self._draw(collection, records)
        self.outputs.write(TABLE, csv_bytes(COLUMNS, ([*record.row().values()] for record in records)))
        self.outputs.write(PAGE, working_page(records))
        self.outputs.remove_stale(PICTURES)
        if self.save_cards:
            self._remove_stale_cards(records)
        warn("Labels", collection.holdings().label_problems)
        report(collection)
        return records

    def _with_foreign_pictures(self, name: str) -> list[Path]:
        """That folder of the output, if it is someone's own and holds pictures."""
        folder = self.out / name
        if (folder / OUTPUT_MARKER).exists():
            return []
        pictures = (
            path.relative_to(self.out).as_posix()
            for path in folder.rglob("*")
            if looks_like_picture(path.name)
        )
        return [] if all(map(self.outputs.is_ours, pictures)) else [folder]

    def _mark(self, folder: Path) -> None:
        """Keep a folder of ours from being read as scans. One that held other files is not ours to hide."""
        folder.mkdir(parents=True, exist_ok=True)
        if folder != self.out or not any(folder.iterdir()):
            (folder / OUTPUT_MARKER).touch()

    def _draw(self, collection: Collection, records: Sequence[Record]) -> list[Record]:
        self._mark(self.out / PICTURES)
        scans, drawn = collection.holdings().scans, list(records)
        names = {at: f"{PICTURES}/{picture_of(record)}" for at, record in enumerate(records) if record.card}

        def draw(at: int) -> None:
            record = records[at]
            try:
                card = collection.picture(scans[record.file].cards[(record.card or 1) - 1])
                self.outputs.write(names[at], thumbnail(card, PREVIEW_SIDE), durable=False)
            except BAD_SCAN as error:
                drawn[at] = replace(record, status="failed", message=failure(error)[1])

        list(map_in_order(draw, [at for at, name in names.items() if not self.outputs.keeps(name)]))
        return drawn

    def _save_cards(self, records: Sequence[Record]) -> list[Record]:
        self._mark(self.out / CARDS)

        def save(named: tuple[Record, list[str]]) -> Record:
            record, names = named
            try:
                if names:
                    pixels = cut_full_size(record.path, record.page or 1, record.corners)
                    picture = jpeg(turn_pixels(pixels, record.turn or 0), quality=93)
                    for name in names:
                        self.outputs.write(name, picture)
            except (UnreadableScanError, NotAPictureError) as error:
                return replace(record, status="failed", message=f"its card could not be saved: {error}")
            return record

        return list(map_in_order(save, list(zip(records, _card_names(records), strict=True)), "Saving cards"))

    def _remove_stale_cards(self, records: Sequence[Record]) -> None:
        """A scan that is out of reach today keeps its earlier card."""
        is_whole = not any(record.status == "failed" for record in records)
        is_whole = is_whole and not self._empty_folders
        present = {name.rpartition("/")[2] for names in _card_names(records) for name in names}
        self.outputs.remove_stale(CARDS, lambda name: not is_whole and name.rpartition("/")[2] not in present)


def _card_names(records: Sequence[Record]) -> list[list[str]]:
    """`cards/<theme>/<scan>.jpg` for each theme, numbered where two would be one on a case-blind disk."""
    taken, on_scan = set(), Counter(record.file for record in records)

    def name_under(heading: str, card: Record) -> str:
        stem = "_".join(PurePosixPath(card.file).with_suffix("").parts)
        stem += f"-{card.card}" if on_scan[card.file] > 1 else ""
        start = f"{CARDS}/{safe_name(heading)}/{safe_name(stem)}"
        name, copy = f"{start}.jpg", 1
        while name.casefold() in taken:
            copy += 1
            name = f"{start} ({copy}).jpg"
        taken.add(name.casefold())
        return name

    return [[name_under(heading, card) for heading in card.headings if card.card] for card in records]
