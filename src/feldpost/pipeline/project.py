"""A project folder: where its files lie, and what its settings and sheets say."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from feldpost.catalogue.decisions import Decisions
from feldpost.catalogue.labels import LabelSheet, labels_from_folders, read_labels
from feldpost.catalogue.people import People
from feldpost.catalogue.themes import read_themes
from feldpost.errors import FeldpostError, UsageError
from feldpost.pipeline.deck import Entry
from feldpost.pipeline.settings import Settings, read_settings
from feldpost.pretrained.network import Network
from feldpost.scans.card import Card
from feldpost.scans.find import ScanFile, find_files, pictures_among
from feldpost.tracking.store import Store


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.params = self.root / "params.yaml"
        self.decisions = self.root / "decisions.jsonl"
        self.sample = self.root / "sample.txt"
        self.metrics = self.root / "metrics.json"
        self.receipt = self.root / "mlruns" / "published.json"
        self.work = self.root / "work"
        self.reports = self.root / "reports"

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """The project that this folder lies in. Other people's DVC projects are not mistaken for one."""
        for root in (folder.resolve(), *folder.resolve().parents):
            if (root / "dvc.yaml").is_file() and b"feldpost stage" in (root / "dvc.yaml").read_bytes():
                return cls(root)
        return None

    @classmethod
    def here(cls) -> Self:
        if project := cls.around(Path.cwd()):
            return project
        raise UsageError(
            "This folder is not in a feldpost project. Go to one, or make one with `feldpost init`."
        )

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.params)

    @cached_property
    def store(self) -> Store:
        return Store(self.root)

    @cached_property
    def scans(self) -> Path:
        return (self.root / self.settings.data.scans).resolve()

    @cached_property
    def network(self) -> Network:
        folder = self.settings.network.folder
        return Network(folder and str(self.root / Path(folder).expanduser()), self.settings.network.precision)

    @cached_property
    def files(self) -> list[ScanFile]:
        return collection_files(self.scans)

    def cards(self, entries: Sequence[Entry]) -> list[Card]:
        """The entries' cards, turned as far as is known."""
        paths = {file.name: file.path for file in self.files}
        if gone := [entry.file for entry in entries if entry.file not in paths]:
            raise FeldpostError(f"{gone[0]} is no longer in {self.scans}. Run `feldpost train` again.")
        return [entry.origin.card(paths[entry.file]).turned(entry.turn or 0) for entry in entries]

    def people(self, files: Sequence[ScanFile] | None = None) -> People:
        """What was said of these files, or of the whole collection. Others have no row in its sheet."""
        data = self.settings.data
        themes = read_themes(self.root / data.themes)
        decisions = Decisions(self.decisions)
        inside = self._inside(files) if files is not None else {str(f.path): str(f.path) for f in self.files}
        if not inside:
            return People(LabelSheet(), decisions, themes, {})
        sheet = read_sheet_or_folders(self.root / data.labels, data.labels_from_folders, self.files, themes)
        names = {str(file.path): file.name for file in self.files}
        return People(
            sheet, decisions, themes, {given: names.get(path, "") for given, path in inside.items()}
        )

    def _inside(self, files: Sequence[ScanFile]) -> dict[str, str]:
        """Those that are scans of the collection, by whichever path, each with its path in `files`."""
        resolved, start = cache(Path.resolve), str(self.scans).rstrip(os.sep) + os.sep
        paths = {
            str(path): str(path if str(path).startswith(start) else resolved(path.parent) / path.name)
            for path in (file.path for file in files)
        }
        return {given: path for given, path in paths.items() if path.startswith(start)}


def collection_files(scans: Path) -> list[ScanFile]:
    if scans.is_file():
        raise UsageError(f"{scans} is a file. Name the folder that holds the scans.")
    files = find_files([scans])
    if not any(pictures_among([file]) for file in files):
        raise FeldpostError(f"There are no pictures in {scans}. Name the folder that holds the scans.")
    return files


def read_sheet_or_folders(
    labels: Path | None, from_folders: bool, files: Sequence[ScanFile], themes: dict[str, str]
) -> LabelSheet:
    """With labels from folders, a sheet can still give ids, batches and turns, and its themes win."""
    names = [file.name for file in pictures_among(files)]
    folders = labels_from_folders(names, themes) if from_folders else LabelSheet()
    if from_folders and not folders.labels:
        raise FeldpostError("No scan lies in a sub-folder, so folders give no themes. Give --labels instead.")
    known = [*themes, *(theme for label in folders.labels for theme in label.themes)]
    sheet = read_labels(labels, names, dict.fromkeys(known)) if labels else LabelSheet()
    by_folder = {label.file: label for label in folders.labels}
    rows = [
        label
        if label.themes or label.file not in by_folder
        else replace(label, themes=by_folder[label.file].themes)
        for label in sheet.labels
    ]
    merged = {(label.file, label.card): label for label in (*folders.labels, *rows)}
    return LabelSheet(list(merged.values()), folders.problems + sheet.problems)
