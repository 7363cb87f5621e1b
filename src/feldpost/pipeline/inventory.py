"""How DVC learns that the scans have changed.

It hashes the folder itself where it can. But it stops at a file that it cannot open, passes over linked
folders, and would read a whole archive for a few labelled cards. For such a folder, the first stage depends
on a digest of the files' names, sizes and times instead, which `feldpost train` keeps up to date.
"""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from stat import S_ISREG

from feldpost.scans.find import ScanFile
from feldpost.storage.atomic import write_atomically
from feldpost.storage.fingerprints import fingerprint

INVENTORY = ".feldpost/scans"
MOST_BYTES_HASHED = 10_000_000_000
_BY_FOLDER, _BY_INVENTORY = "- ${data.scans}", f"- {INVENTORY}"


def watch_scans(root: Path, scans: Path, files: Sequence[ScanFile]) -> None:
    statuses = [_status(file.path) for file in files]
    obstacle = _obstacle(scans, files, statuses)
    if obstacle:
        times = [status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in statuses]
        write_atomically(root / INVENTORY, fingerprint([file.name for file in files], times))
    stages = (root / "dvc.yaml").read_text(encoding="utf-8")
    old, new = (_BY_FOLDER, _BY_INVENTORY) if obstacle else (_BY_INVENTORY, _BY_FOLDER)
    if old in stages:
        write_atomically(root / "dvc.yaml", stages.replace(old, new))
        if obstacle:
            logging.getLogger("feldpost").info(
                "The scans folder holds %s, so DVC watches an inventory of it. `feldpost train` sees when "
                "scans change; plain `dvc repro` does not.",
                obstacle,
            )


def _status(path: Path) -> os.stat_result | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status if S_ISREG(status.st_mode) and os.access(path, os.R_OK) else None


def _obstacle(scans: Path, files: Sequence[ScanFile], statuses: Sequence[os.stat_result | None]) -> str:
    for file, status in zip(files, statuses, strict=True):
        if not status or not file.path.as_posix().endswith(file.name):
            return f"a file that DVC cannot read ({file.name})"
    if sum(status.st_size for status in statuses if status) > MOST_BYTES_HASHED:
        return f"over {MOST_BYTES_HASHED // 10**9} GB"
    folders = {file.path.parent for file in files}
    return "linked folders" if any(folder.resolve() != folder for folder in folders - {scans}) else ""
