"""Whether part of the collection lies on a drive that is not connected."""

import os
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from feldpost.collection.catalogue import Catalogue
from feldpost.collection.ingest import Ingested
from feldpost.errors import FeldpostError
from feldpost.scans.find import folders_out_of_reach, is_out_of_reach

_MANY_ROWS = 0.2


class Reach:
    """A folder counts only if cards are known to belong in it: any archive has some that are just empty."""

    def __init__(self, catalogue: Catalogue, gone: Mapping[str, Ingested]) -> None:
        self._catalogue, self._gone = catalogue, gone
        self._root = catalogue.holdings.sources.folder
        self._is_out_of_reach = cache(is_out_of_reach)

    @cached_property
    def missing_scans(self) -> set[str]:
        """Those that were read before, are nowhere else now, and lay in such a folder."""
        present = self._catalogue.holdings.by_digest
        return {
            name
            for name, scan in self._gone.items()
            if scan.cards and scan.digest not in present and self._folders([name])
        }

    @cached_property
    def problem(self) -> str:
        sheet = self._catalogue.holdings.sources.sheet
        decided = [name for each in self._catalogue.waiting if not each.candidates for name in each.files]
        folders = self._folders([*self.missing_scans, *decided, *sheet.unmatched])
        if not folders and self._root and len(sheet.unmatched) > _MANY_ROWS * len(sheet.labels):
            folders = folders_out_of_reach(self._root)  # A sheet of bare names does not tell the folder.
        if not folders:
            return ""
        more = f" and {len(folders) - 1} more folders" if folders[1:] else ""
        return (
            f"Cards of this collection are missing, and {folders[0]}{more} is empty or cannot be opened. "
            "Connect its drive. If its scans are gone for good, remove the empty folder."
        )

    def require_all(self) -> None:
        if self.problem:
            raise FeldpostError(self.problem)

    def _folders(self, names: Iterable[str]) -> list[Path]:
        if not self._root:
            return []
        parents = {parent for name in names for parent in PurePosixPath(name.replace("\\", "/")).parents[:-1]}
        inside = (
            self._root / parent
            for parent in parents
            if not parent.is_absolute() and os.pardir not in parent.parts
        )
        return sorted(filter(self._is_out_of_reach, inside))
