"""List every file under the paths that a user gives, each under a name of its own."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from feldpost.errors import FeldpostError
from feldpost.scans.formats import HEAD_BYTES, format_of, looks_like_picture
from feldpost.storage.atomic import SCRATCH

OUTPUT_MARKER = ".feldpost-output"
"""A folder that holds this file was written by feldpost, and is not read back as scans."""

_LEFT_BY_THE_SYSTEM = re.compile(
    r"\.(?!feldpost).*|Thumbs\.db|desktop\.ini|lost\+found|@eaDir|__MACOSX", re.IGNORECASE
)


@dataclass(frozen=True)
class ScanFile:
    """A file that was met. `name` is relative to the folder given, with `/`, and is always valid UTF-8."""

    path: Path
    name: str


class Listing(NamedTuple):
    files: list[ScanFile]
    empty_folders: list[Path]
    """Each looks like a drive that is not connected: empty, closed to us, or a link to nowhere."""


def find_files(paths: Sequence[Path]) -> Listing:
    """Every file under `paths`, in their order and then by name; nothing is opened.

    A broken link or a folder that cannot be listed counts as a file, so that decoding reports it.
    A folder that links reach more than once is listed once, under its real name if it has one.
    """
    seen_folders: set[str] = set()
    found: dict[Path, list[ScanFile]] = {}
    seen_files: set[str] = set()
    empty: list[Path] = []
    for given in paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100  (resolve() would rename a link)
        files = _files_in(path, given, seen_folders, empty)
        found.setdefault(path, []).extend(file for file in files if str(file.path) not in seen_files)
        seen_files.update(str(file.path) for file in files)
    if not seen_files:
        places = ", ".join(map(str, paths)) or "the paths given"
        raise FeldpostError(f"There are no files in {places}. Give the folder that holds the scans.")
    return Listing(_named_apart(found), sorted(empty))


def pictures_among(files: Sequence[ScanFile]) -> list[ScanFile]:
    """The files that are named like a picture or, whatever their ending, start like one."""
    return [file for file in files if looks_like_picture(file.name) or _starts_like_a_picture(file.path)]


def is_in_a_system_folder(name: str) -> bool:
    """Such as those in which a NAS keeps previews of the scans."""
    return "/" in name and any(map(_LEFT_BY_THE_SYSTEM.fullmatch, name.split("/")[:-1]))


def _starts_like_a_picture(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return format_of(file.read(HEAD_BYTES)) is not None
    return False


def _files_in(path: Path, given: Path, seen_folders: set[str], empty: list[Path]) -> list[ScanFile]:
    if not os.path.lexists(path):
        raise FeldpostError(f"{given} does not exist. Check the spelling, and that its drive is connected.")
    if not os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises without permission)
        return [ScanFile(path, _as_text(path.name))]
    files = sorted(_walk(path, seen_folders, empty), key=lambda file: file[1].split("/"))
    if files and not files[0][1]:
        raise FeldpostError(f"The folder {given} cannot be listed. Ask for permission to read it.")
    return [ScanFile(Path(place), _as_text(name)) for place, name in files]


def _walk(root: Path, seen_folders: set[str], empty: list[Path]) -> Iterator[tuple[str, str]]:
    """Yield (path, name). The folder that the user names is read even if it is an earlier output."""
    waiting = deque([(str(root), "")])
    while waiting:
        folder, name = waiting.popleft()
        real = os.path.realpath(folder)
        # A link to a folder above the root would pull in all that lies beside the scans.
        if name and (real in seen_folders or root.resolve().is_relative_to(real)):
            continue
        seen_folders.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            entries = []
            yield folder, name
        is_empty = all(_LEFT_BY_THE_SYSTEM.fullmatch(entry.name) for entry in entries)
        if name and is_empty and not is_in_a_system_folder(f"{name}/"):
            empty.append(Path(folder))
        if name and any(entry.name == OUTPUT_MARKER for entry in entries):
            continue
        for entry in entries:
            if SCRATCH.fullmatch(entry.name):
                continue
            child = (entry.path, f"{name}/{entry.name}" if name else entry.name)
            if not _is_folder(entry):
                if entry.is_symlink() and "." not in entry.name and not os.path.exists(entry):  # noqa: PTH110
                    empty.append(Path(entry))
                yield child
            elif entry.is_symlink():
                waiting.append(child)
            else:
                waiting.appendleft(child)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, or into a folder that is closed to us
        return False


def _as_text(name: str) -> str:
    """Bytes that are no UTF-8, as on an old Latin-1 share, are spelled out: `K\\xf6ln.tif`."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def _named_apart(found: dict[Path, list[ScanFile]]) -> list[ScanFile]:
    """If names from several paths clash, lead every name with as much of its path as tells them apart."""
    for depth in range(max(len(path.parts) for path in found) + 1):
        files = [_led_by(path, depth, file) for path, files in found.items() for file in files]
        if len({file.name for file in files}) == len(files):
            break
    return files


def _led_by(given: Path, depth: int, file: ScanFile) -> ScanFile:
    if not depth:
        return file
    folder = given.parent if file.path == given else given
    lead = [part.strip("\\/:") for part in folder.parts[-depth:]]
    return ScanFile(file.path, "/".join([*map(_as_text, filter(None, lead)), file.name]))
