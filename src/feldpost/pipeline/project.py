"""A project folder: where its files lie, and what its settings and sheets say."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from feldpost.collection.catalogue import has_several_themes
from feldpost.collection.collection import Collection
from feldpost.collection.decisions import Decisions
from feldpost.collection.holdings import Cropping, Sources
from feldpost.collection.labels import LabelSheet
from feldpost.collection.log import DecisionLog
from feldpost.errors import FeldpostError, UsageError
from feldpost.features.base import EMBEDDING, feature_class
from feldpost.formats.labels import NO_THEME_COLUMN, labels_from_folders, read_labels
from feldpost.formats.layout import Named
from feldpost.formats.themes import read_themes
from feldpost.models.reader import Reader
from feldpost.orientation.base import Orienter
from feldpost.orientation.network import NetworkOrienter
from feldpost.pipeline.settings import Settings, read_settings
from feldpost.pipeline.versioning import Checkout, committed_contents
from feldpost.pretrained.encoder import Encoder, default_encoder
from feldpost.scans.find import Listing, ScanFile, find_files, pictures_among
from feldpost.scans.scan import Cutting
from feldpost.tracking.references import locate_champion
from feldpost.tracking.store import Store

UNFINISHED = ".feldpost-init"
"""In a folder for as long as `init` is at work in it."""


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.params = self.root / "params.yaml"
        self.log = self.root / "decisions.jsonl"
        self.sample = self.root / "sample.txt"
        self.metrics = self.root / "metrics.json"
        self.receipt = self.root / "mlruns" / "published.json"
        self.work = self.root / "work"
        self.reports = self.root / "reports"

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """The project that this folder lies in. Other people's DVC projects are not mistaken for one."""
        for root in (folder.resolve(), *folder.resolve().parents):
            if (root / UNFINISHED).exists():
                raise UsageError(f"`feldpost init` did not finish making {root}. Run it again.")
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
    def encoder(self) -> Encoder:
        network = self.settings.network
        folder = network.folder and str(self.root / Path(network.folder).expanduser())
        return default_encoder(folder, network.precision, network.model)

    @cached_property
    def cutting(self) -> Cutting:
        return Cutting(**self.settings.cards.model_dump())

    @cached_property
    def listing(self) -> Listing:
        return list_collection(self.scans)

    @property
    def files(self) -> list[ScanFile]:
        return self.listing.files

    @cached_property
    def decisions(self) -> Decisions:
        """All of them. The tracked file gets back any that it has lost."""
        checkout = Checkout(self.root, self.log.name)
        decisions = Decisions(DecisionLog(self.log, checkout.journal, checkout.may_write), checkout.author)
        checkout.merge_by_union()
        decisions.synchronise()
        return decisions

    def tracked_decisions(self) -> Decisions:
        """Those that the stages learn from, and that a commit holds."""
        log = DecisionLog(self.log, Checkout(self.root, self.log.name).journal)
        log.refresh()
        if log.untracked:
            logging.getLogger("feldpost").warning(
                "Training leaves out %d decisions that are not in %s as it is checked out. On a branch, "
                "`feldpost train` puts them in.",
                len(log.untracked),
                self.log.name,
            )
        return Decisions(DecisionLog(self.log))

    def reader(self, *, embeddings: bool) -> Reader:
        """It turns cards as the project's models do. An SVM exists only once it is trained."""
        method, orienter = self.settings.orientation, Orienter()
        if method == "network" or (method == "auto" and EMBEDDING in self.settings.features):
            orienter = NetworkOrienter(self.encoder.for_turning())
        elif method != "none" and (champion := locate_champion(self.store)):
            orienter = champion.load().orienter_
        embeddings |= getattr(orienter, "network", None) is self.encoder  # They come with the turn.
        return Reader(self.cutting, orienter, [feature_class(EMBEDDING)(self.encoder)] * embeddings)

    def collection(
        self, reader: Reader, sources: Sources | None = None, decisions: Decisions | None = None
    ) -> Collection:
        """Of the project's own scans, unless `sources` has others."""
        sources = sources or self.sources()
        path = self.root / ".feldpost" / "collection.sqlite" if sources.folder else None
        return Collection(sources, reader, decisions or self.decisions, path)

    def sources(self, files: Sequence[ScanFile] | None = None) -> Sources:
        """For the whole collection, or for any files. Those from elsewhere have no row in its sheet."""
        data = self.settings.data
        inside, theme_list = self._inside(files or ()), self.root / data.themes
        # Other scans can be sorted where the project's own data is missing, as in a fresh clone.
        themes = read_themes(theme_list) if inside or not files or theme_list.exists() else {}
        sources = Sources(files or (), LabelSheet(), themes, self.settings.pairs, names={})
        sources = replace(sources, cropping=self._cropping, themes_per_card=self.settings.themes_per_card)
        if files and not inside:
            return sources
        sheet = read_sheet_or_folders(
            self.root / data.labels, data.labels_from_folders, self.files, themes, data.columns
        )
        own = {str(file.path): file.name for file in self.files}
        names = {given: own[path] for given, path in inside.items() if path in own}
        sources = replace(sources, elsewhere=set(own.values()) - set(names.values()) if files else set())
        if not files or (len(files) == len(own) and all(names.get(f.name) == f.name for f in files)):
            sources = replace(sources, sample=self.sampled(), folder=self.scans, names=None)
            sources = replace(
                sources, empty_folders=self.listing.empty_folders, folders_are_themes=data.labels_from_folders
            )
            return replace(sources, files=files or self.files, sheet=sheet)
        return replace(sources, sheet=sheet.renamed(names), names=names)

    def takes_several(self) -> bool:
        """Where its own data is missing, as in a fresh clone, only the setting can tell."""
        if not (self.scans.is_dir() and (self.root / self.settings.data.labels).exists()):
            return self.settings.themes_per_card == "several"
        return has_several_themes(self.sources(), self.decisions.history)

    def sampled(self) -> list[str]:
        return _content(self.sample).decode().splitlines()

    @cached_property
    def _cropping(self) -> Cropping:
        @cache
        def was_off() -> bool:
            earlier = chain([_content(self.root / "dvc.lock")], committed_contents(self.params))
            return any(re.search(rb"crop: *(false|no|off)", each, re.IGNORECASE) for each in earlier)

        return Cropping(self.cutting.crop, datetime.fromtimestamp(self.params.stat().st_mtime, UTC), was_off)

    def _inside(self, files: Sequence[ScanFile]) -> dict[str, str]:
        """By name: those that lie among the scans, by whichever path, each with its path there."""
        resolved, start = cache(Path.resolve), str(self.scans).rstrip(os.sep) + os.sep
        paths = {
            file.name: str(
                file.path if str(file.path).startswith(start) else resolved(file.path.parent) / file.path.name
            )
            for file in files
        }
        return {name: path for name, path in paths.items() if path.startswith(start)}


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def list_collection(scans: Path) -> Listing:
    if scans.is_file():
        raise UsageError(f"{scans} is a file. Name the folder that holds the scans.")
    listing = find_files([scans])
    if not any(pictures_among([file]) for file in listing.files):
        raise FeldpostError(f"There are no pictures in {scans}. Name the folder that holds the scans.")
    return listing


def read_sheet_or_folders(
    labels: Path | None, from_folders: bool, files: Sequence[ScanFile], themes: dict[str, str], columns: Named
) -> LabelSheet:
    """With labels from folders, a sheet can still give ids, batches and turns, and its themes win."""
    names = [file.name for file in pictures_among(files)]
    folders = labels_from_folders(names, themes) if from_folders else LabelSheet()
    if from_folders and not folders.labels:
        raise FeldpostError("No scan lies in a sub-folder, so folders give no themes. Give --labels instead.")
    known = [*themes, *(theme for label in folders.labels for theme in label.themes)]
    sheet = read_labels(labels, names, dict.fromkeys(known), columns) if labels else LabelSheet()
    by_folder = {label.file: label for label in folders.labels}
    rows = [
        label
        if label.themes or label.file not in by_folder
        else replace(label, themes=by_folder[label.file].themes)
        for label in sheet.labels
    ]
    merged = {(label.file, label.card): label for label in (*folders.labels, *rows)}
    problems = [each for each in sheet.problems if not (from_folders and each == NO_THEME_COLUMN)]
    return replace(sheet, labels=list(merged.values()), problems=folders.problems + problems)
