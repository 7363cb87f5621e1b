"""Put a demo collection into a checkout's `data/`."""

import shutil
from pathlib import Path

from feldpost.demo import drawn, newberry
from feldpost.errors import FeldpostError
from feldpost.pipeline.repro import dvc_repository
from feldpost.storage.atomic import scratch_folder

_ABOUT = {
    "drawn": "These cards are drawn by a program. They show the pipeline at work; their scores say nothing "
    "about real postcards.",
    "newberry": "These cards and their themes are the Newberry Library's.",
}


def install_collection(root: Path, name: str, source: str | None, revision: str | None) -> str:
    """Write the collection unless it is there, and return a line about it."""
    data, about = root / "data", _ABOUT[name]
    present = (data / "ABOUT.txt").read_text(encoding="utf-8") if (data / "ABOUT.txt").exists() else None
    if present != about:
        if present not in _ABOUT.values() and data.exists() and any(data.iterdir()):
            raise FeldpostError(f"{data} holds files that are not the demo's. Move them away first.")
        (root / "work").mkdir(exist_ok=True)
        with scratch_folder(root / "work") as scratch:
            new = Path(scratch) / "data"
            if name == "newberry":
                upstream = newberry.import_upstream(
                    root, source or newberry.SOURCE, revision or newberry.REVISION
                )
                newberry.write_collection(new, upstream)
            else:
                drawn.write_collection(new)
            (new / "ABOUT.txt").write_text(about, encoding="utf-8")
            if data.exists():
                _add(root)  # Whatever was changed in the earlier collection stays in DVC's cache.
                shutil.rmtree(data)
            new.rename(data)
    _add(root)
    return about


def _add(root: Path) -> None:
    with dvc_repository(root) as repository:
        repository.add(str(root / "data"))
