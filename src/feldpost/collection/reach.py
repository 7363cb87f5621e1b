"""Whether part of the collection lies on a drive that is not connected."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from feldpost.collection.catalogue import Catalogue
from feldpost.errors import FeldpostError

_MANY_ROWS = 0.2


class Reach:
    """A folder counts only if cards are known to belong in it: any archive has some that are just empty."""

    def __init__(self, catalogue: Catalogue, gone: Mapping[str, str]) -> None:
        """`gone` has the digests of the scans that were read before, by their names."""
        self._catalogue, self._gone = catalogue, gone
        self._root = catalogue.holdings.sources.folder
        self.empty_folders = catalogue.holdings.sources.empty_folders

    @cached_property
    def missing_scans(self) -> set[str]:
        """Those that were read before, are nowhere else now, and lay in such a folder."""
        present = self._catalogue.holdings.by_digest
        return {
            name for name, digest in self._gone.items() if digest not in present and self._folders([name])
        }

    @property
    def remark(self) -> str:
        """Also for empty folders of which nothing is known."""
        if self.problem or not self.empty_folders:
            return self.problem
        return f"{_named(self.empty_folders)} is empty or cannot be opened. Is a drive missing?"

    @cached_property
    def problem(self) -> str:
        if not self.empty_folders:
            return ""
        sources = self._catalogue.holdings.sources
        decided = [name for each in self._catalogue.waiting if not each.candidates for name in each.files]
        sampled = [name for name in sources.sample if name not in sources.paths and name not in self._gone]
        if sampled:
            moved = {name.rpartition("/")[2] for name in sources.paths}
            sampled = [name for name in sampled if name.rpartition("/")[2] not in moved]
        folders = self._folders([*self.missing_scans, *decided, *sampled, *sources.sheet.unmatched])
        if not folders and len(sources.sheet.unmatched) > _MANY_ROWS * len(sources.sheet.labels):
            folders = [*self.empty_folders]  # A sheet of bare names does not tell the folder.
        if not folders:
            return ""
        return (
            f"Cards of this collection are missing, and {_named(folders)} is empty or cannot be opened. "
            "Connect its drive. If its scans are gone for good, remove the empty folder."
        )

    def require_all(self, *, to_learn: bool = False) -> None:
        """Where folders give the themes, a model would lack whatever an empty one ought to hold."""
        if self.problem:
            raise FeldpostError(self.problem)
        if to_learn and self.empty_folders and self._catalogue.holdings.sources.folders_are_themes:
            raise FeldpostError(
                f"Folders give the themes, and {_named(self.empty_folders)} is empty or cannot be opened. "
                "Connect its drive. If no scans belong in it, remove the empty folder."
            )

    def _folders(self, names: Iterable[str]) -> list[Path]:
        if not (self._root and self.empty_folders):
            return []
        parents = {parent for name in names for parent in PurePosixPath(name.replace("\\", "/")).parents}
        return [
            folder
            for folder in self.empty_folders
            if PurePosixPath(*folder.relative_to(self._root).parts) in parents
        ]


def _named(folders: Sequence[Path]) -> str:
    return f"{folders[0]} (like {len(folders) - 1} more)" if folders[1:] else str(folders[0])
