"""Run a project's DVC pipeline, for people who do not know DVC and may not have it on their PATH."""

import logging
import os
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from feldpost import workers
from feldpost.errors import FeldpostError, StageFailedError
from feldpost.pipeline import stamps
from feldpost.pipeline.inventory import watch_scans
from feldpost.pipeline.project import Project
from feldpost.pipeline.reading import report
from feldpost.pipeline.receipt import Receipt
from feldpost.pipeline.stages.preprocess import cut_for_training

_INTERRUPTED = ("-2", "130", "3221225786")
"""How a stage ends on Ctrl-C: by itself, in a shell, and on Windows."""


@contextmanager
def dvc_repository(root: Path) -> Iterator[Any]:
    """DVC's own object for the project, quiet but for warnings, with its errors made ours."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.stage.exceptions import StageCmdFailedError

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo(str(root)) as repository:
            yield repository
    except DvcException as error:
        if isinstance(error.__cause__, StageCmdFailedError):
            if (exit_code := str(error.__cause__).rpartition(" ")[2]) in _INTERRUPTED:
                raise KeyboardInterrupt from None
            raise StageFailedError(str(error), exit_code) from error
        raise FeldpostError(": ".join(map(str, filter(None, (error, error.__cause__))))) from error


def reproduce(project: Project, target: str = "publish") -> bool:
    """Bring the stages up to date, and say whether any had to run."""
    project.settings.check_methods()
    workers.scheduler.set(project.settings.scheduler)
    with _one_at_a_time(project):
        # What is wrong or missing is said here, since DVC may find no stage to run.
        collection = cut_for_training(project, project.decisions)[0]
        collection.note_whereabouts()
        project.log.open("a").close()
        stamps.migrate_stages(project.root, "themes_per_card" in project.settings.model_fields_set)
        if project.settings.code == stamps.FOLDER:
            stamps.write_stamps(project.root)
        watch_scans(project.root, project.scans, project.files)
        if project.receipt.exists() and not Receipt.read(project.receipt).holds_for(project.store):
            project.receipt.unlink()
        os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        os.environ["DVC_ROOT"] = str(project.root)
        # DVC would split a target's path at any `@`.
        with dvc_repository(project.root) as repository, chdir(project.root):
            has_run = bool(repository.reproduce(target))
    report(collection)
    return has_run


def change_settings(params: Path, changes: Mapping[str, Any]) -> None:
    """Set dotted keys in `params.yaml`, keeping its comments."""
    from dvc.utils.serialize import modify_yaml

    with modify_yaml(str(params)) as settings:
        for dotted, value in changes.items():
            section, _, key = dotted.rpartition(".")
            place = settings[section] if section else settings
            if isinstance(value, list):
                place[key][:] = value  # In place, so that it stays on one line.
            else:
                place[key] = value


@contextmanager
def _one_at_a_time(project: Project) -> Iterator[None]:
    lock = FileLock(project.root / ".feldpost" / "train.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logging.getLogger("feldpost").info("This project is being trained already. Waiting for that to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
