"""Make a git and DVC project for someone's own collection. Their scans and sheets stay where they are."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from feldpost.catalogue.report import PROBLEMS_SHOWN, label_report
from feldpost.catalogue.themes import read_themes
from feldpost.errors import UsageError
from feldpost.features.base import feature_class
from feldpost.pipeline import stamps
from feldpost.pipeline.inventory import INVENTORY, watch_scans
from feldpost.pipeline.project import Project, collection_files, read_sheet_or_folders
from feldpost.pipeline.repro import change_settings
from feldpost.pipeline.settings import packaged
from feldpost.pipeline.versioning import first_commit, start_repository

_EMPTY_SHEETS = {"labels": "file,theme,id,batch,turn\n", "themes": "theme,description\n"}
_IGNORED = [
    "/work/",
    "/reports/",
    "/mlruns/",
    "/sorted/",
    "/exports/",
    "/dvc_plots/",
    "/.feldpost/*",
    "!/.feldpost/code/",
    f"!/{INVENTORY}",
    "/.*.lock",
]
_OURS = ("dvc.yaml", "dvc.lock", "params.yaml", "decisions.jsonl", "metrics.json", "sample.txt")
_OUR_FOLDERS = (".dvc", "work", "reports", "mlruns")


def create_project(
    folder: Path,
    scans: Path,
    *,
    labels: Path | None = None,
    labels_from_folders: bool = False,
    themes: Path | None = None,
    features: Sequence[str] | None = None,
) -> tuple[Project, str]:
    """Returns the project and a report on its labels. Nothing is written until all input has passed."""
    root, scans = folder.resolve(), scans.resolve()
    sheets = {"labels": labels, "themes": themes}
    new_sheets = [f"{name}.csv" for name, given in sheets.items() if not given]
    _check_place(root, scans, new_sheets)
    if labels and labels_from_folders:
        raise UsageError("Give either --labels or --labels-from-folders, not both.")
    if features is not None and not [feature_class(name) for name in features]:
        raise UsageError("--features names no feature. Give some, such as `--features sift,gist`.")
    listed = read_themes(themes) if themes else {}
    files = collection_files(scans)
    sheet = read_sheet_or_folders(labels, labels_from_folders, files, listed)

    root.mkdir(parents=True, exist_ok=True)
    changes: dict[str, Any] = {"data.scans": _as_setting(scans, root), "code": stamps.FOLDER}
    changes["data.labels_from_folders"] = labels_from_folders
    changes |= {"features": list(dict.fromkeys(features))} if features else {}
    for name, given in sheets.items():
        changes[f"data.{name}"] = _as_setting(given.resolve(), root) if given else f"{name}.csv"
        if not given:
            (root / f"{name}.csv").write_text(_EMPTY_SHEETS[name], encoding="utf-8")
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copyfile(packaged(name), root / name)
    change_settings(root / "params.yaml", changes)
    project = Project(root)
    project.decisions.touch()
    watch_scans(root, scans, files)
    _put_under_version_control(root, scans, ["dvc.yaml", "params.yaml", "decisions.jsonl", *new_sheets])
    labelled = (label.themes for label in sheet.labels)
    return project, label_report(labelled, listed, sheet.problems, PROBLEMS_SHOWN)


def _check_place(root: Path, scans: Path, new_sheets: Sequence[str]) -> None:
    if root.is_relative_to(scans):
        raise UsageError(f"{root} lies among the scans, which feldpost never writes to. Name another folder.")
    if root.is_file():
        raise UsageError(f"{root} is a file. Name a folder for the project.")
    if taken := [name for name in (*_OURS, *_OUR_FOLDERS, *new_sheets) if (root / name).exists()]:
        hint = f", or pass it as --{taken[0].removesuffix('.csv')}" if taken[0] in new_sheets else ""
        raise UsageError(f"{root} already holds {taken[0]}, which stays as it is. Name a new folder{hint}.")


def _as_setting(path: Path, root: Path) -> str:
    """Relative inside the project, so that it moves with it; absolute outside, so that it stays."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _put_under_version_control(root: Path, scans: Path, files: Sequence[str]) -> None:
    from dvc.repo import Repo

    inside = [f"/{_as_setting(scans, root)}/"] if scans.is_relative_to(root) else []
    with (root / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n".join(["", *_IGNORED, *inside, ""]))
    is_new = start_repository(root)
    logging.getLogger("dvc").setLevel(logging.ERROR)
    with Repo.init(str(root)) as repository, repository.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)
    versioned = [
        *files,
        *stamps.write_stamps(root),
        ".gitignore",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ]
    if is_new:
        first_commit(root, [name for name in (*versioned, INVENTORY) if (root / name).exists()])
