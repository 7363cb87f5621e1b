"""Make a git and DVC project for someone's own collection. Their scans and sheets stay where they are."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from feldpost.errors import FeldpostError, UsageError
from feldpost.features.base import feature_class
from feldpost.formats.report import PROBLEMS_SHOWN, column_report, label_report
from feldpost.formats.themes import read_themes
from feldpost.models.targets import takes_several
from feldpost.pipeline import stamps
from feldpost.pipeline.inventory import INVENTORY, watch_scans
from feldpost.pipeline.project import UNFINISHED, Project, list_collection, read_sheet_or_folders
from feldpost.pipeline.repro import change_settings
from feldpost.pipeline.settings import known_roles, packaged
from feldpost.pipeline.versioning import UNION_MERGE, first_commit, start_repository
from feldpost.pretrained.encoder import default_encoder
from feldpost.storage.atomic import write_atomically
from feldpost.storage.journal import append_lines

_EMPTY_SHEETS = {"labels.csv": "file,theme,id,batch,turn\n", "themes.csv": "theme,description\n"}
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
    ".feldpost-*.part",
]
_OURS = ("dvc.yaml", "dvc.lock", "params.yaml", "decisions.jsonl", "metrics.json", "sample.txt")
_OUR_FOLDERS = (".dvc", "work", "reports", "mlruns")
_MADE = (
    *_EMPTY_SHEETS,
    "dvc.yaml",
    "params.yaml",
    "decisions.jsonl",
    ".feldpost",
    ".dvc",
    ".dvcignore",
    ".git",
    ".gitignore",
    ".gitattributes",
)


def create_project(
    folder: Path,
    scans: Path,
    *,
    labels: Path | None = None,
    labels_from_folders: bool = False,
    themes: Path | None = None,
    features: Sequence[str] | None = None,
    columns: dict[str, str | list[str]] | None = None,
) -> tuple[Project, str]:
    """Returns the project and a report on its labels. Nothing is written until all input has passed."""
    root, scans = folder.resolve(), scans.resolve()
    sheets = {"labels": labels, "themes": themes}
    new_sheets = [f"{name}.csv" for name, given in sheets.items() if not given]
    _undo_unfinished(root)
    _check_place(root, scans, new_sheets)
    if labels and labels_from_folders:
        raise UsageError("Give either --labels or --labels-from-folders, not both.")
    if features is not None and not [feature_class(name) for name in features]:
        raise UsageError("--features names no feature. Give some, such as `--features sift,gist`.")
    if columns and not labels:
        raise UsageError("--column names a column of the sheet that --labels gives.")
    listed = read_themes(themes) if themes else {}
    files = list_collection(scans).files
    sheet = read_sheet_or_folders(labels, labels_from_folders, files, listed, known_roles(columns or {}))

    changes: dict[str, Any] = {"data.scans": _as_setting(scans, root), "code": stamps.FOLDER}
    changes["data.labels_from_folders"] = labels_from_folders
    changes |= {"data.columns": columns} if columns else {}
    changes["network.model"] = default_encoder().name
    changes |= {"features": list(dict.fromkeys(features))} if features else {}
    for name, given in sheets.items():
        changes[f"data.{name}"] = _as_setting(given.resolve(), root) if given else f"{name}.csv"
    with _whole_or_not_at_all(root):
        for name in new_sheets:
            write_atomically(root / name, _EMPTY_SHEETS[name])
        for name in ("dvc.yaml", "params.yaml"):
            shutil.copyfile(packaged(name), root / name)
        change_settings(root / "params.yaml", changes)
        (root / "decisions.jsonl").touch()
        watch_scans(root, scans, files)
        _put_under_version_control(root, scans, ["dvc.yaml", "params.yaml", "decisions.jsonl", *new_sheets])
    labels_given = [label.themes for label in sheet.labels]
    several = takes_several("auto", labels_given)
    report = label_report(labels_given, listed, sheet.problems, several, PROBLEMS_SHOWN)
    return Project(root), column_report(sheet.taken_for) + report


@contextmanager
def _whole_or_not_at_all(root: Path) -> Iterator[None]:
    """A note of what is new lets the next `init` clear up even after a kill."""
    new_folders = [folder for folder in (root, *root.parents) if not folder.exists()]
    try:
        write_atomically(
            root / UNFINISHED, json.dumps([name for name in _MADE if not (root / name).exists()])
        )
        yield
        (root / UNFINISHED).unlink()
    except BaseException as error:
        with suppress(OSError):
            _undo_unfinished(root)
            for folder in new_folders:
                folder.rmdir()
        if isinstance(error, FeldpostError) or not isinstance(error, Exception):
            raise
        raise FeldpostError(  # DVC and its libraries each wrap a full disk in an error of their own.
            f"The project {root} could not be made: {getattr(error, 'strerror', None) or error}. "
            "Check that the disk has room and is not read-only, then run this again."
        ) from error


def _undo_unfinished(root: Path) -> None:
    if not (root / UNFINISHED).is_file():
        return
    for name in set(json.loads((root / UNFINISHED).read_bytes())) & set(_MADE):
        path = root / name
        if path.is_dir():
            shutil.rmtree(path)
        elif path.exists() and (
            name not in _EMPTY_SHEETS or path.read_bytes() == _EMPTY_SHEETS[name].encode()
        ):
            path.unlink()
    (root / UNFINISHED).unlink()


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
    append_lines(root / ".gitattributes", [UNION_MERGE], durable=False)
    is_new = start_repository(root)
    logging.getLogger("dvc").setLevel(logging.ERROR)
    with Repo.init(str(root)) as repository, repository.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)
    versioned = [
        *files,
        *stamps.write_stamps(root),
        ".gitignore",
        ".gitattributes",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ]
    if is_new:
        first_commit(root, [name for name in (*versioned, INVENTORY) if (root / name).exists()])
