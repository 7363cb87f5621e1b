"""From what a user calls a model (a folder, an MLflow URI, or nothing, for the champion) to its files."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from feldpost.errors import FeldpostError, UsageError
from feldpost.models import saved
from feldpost.models.sorter import Sorter
from feldpost.storage.atomic import scratch_folder
from feldpost.tracking.packaging import SORTER
from feldpost.tracking.store import CHAMPION, NAME, Store

CHAMPION_URI = f"models:/{NAME}@{CHAMPION}"
# The network is read when the first card needs it, so downloads stay until the process ends.
_downloads: list[TemporaryDirectory[str]] = []


@dataclass(frozen=True)
class Located:
    folder: Path
    name: str

    def load(self) -> Sorter:
        return saved.load(self.folder / SORTER if (self.folder / "MLmodel").exists() else self.folder)


def locate(reference: str, store: Store) -> Located:
    if Path(reference).is_dir():
        folder = Path(reference)
        if not any((folder / name).exists() for name in ("MLmodel", saved.MANIFEST, "estimator.json")):
            raise UsageError(f"{folder} holds no model. Make one with `feldpost model export`.")
        return Located(folder, folder.resolve().name)
    if ":/" not in reference or Path(reference).drive:
        raise UsageError(f"There is no folder {reference}. A model is an exported folder or an MLflow URI.")
    if reference == CHAMPION_URI:
        if champion := locate_champion(store):
            return champion
        raise FeldpostError("There is no champion here yet. In a project, run `feldpost train` first.")
    if store.is_local and not store.database.exists() and reference.startswith(("models:", "runs:")):
        raise FeldpostError(f"{reference} needs a store: go to its project, or set MLFLOW_TRACKING_URI.")
    return Located(_download(reference, store), reference)


def locate_champion(store: Store) -> Located | None:
    if store.is_local:
        found = store.local_champion()
        return found and Located(found[1], f"{NAME} version {found[0]}")
    from feldpost.tracking.registry import Registry

    if version := Registry(store).champion():
        return Located(_download(f"models:/{NAME}/{version}", store), f"{NAME} version {version}")
    return None


def _download(uri: str, store: Store) -> Path:
    from mlflow.artifacts import download_artifacts

    _downloads.append(scratch_folder())
    with store.explained():
        if uri.startswith(("models:", "runs:")):
            store.client  # noqa: B018  (points MLflow at the store)
        return Path(download_artifacts(uri, dst_path=_downloads[-1].name))
