"""Result files. One that feldpost did not write, or that a person has edited since, is never overwritten."""

import hashlib
import json
import os
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from feldpost.errors import FeldpostError, UsageError
from feldpost.storage.atomic import sweep_scratch, write_atomically
from feldpost.storage.journal import append_lines

LEDGER = ".feldpost-written"
_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_LONGEST_NAME = 100


def safe_name(text: str) -> str:
    """A file or folder name for any OS. One that had to change ends in a digest, to keep texts apart."""
    text = unicodedata.normalize("NFC", text)
    name = _FORBIDDEN.sub("_", text).encode()[:_LONGEST_NAME].decode(errors="ignore").strip(" .")
    if not name or _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    return name if name == text else f"{name}-{_digest(text.encode(errors='backslashreplace'))[:6]}"


def keep_out_of(scan_folders: Iterable[Path], folder: Path, *, or_below: bool = False) -> None:
    """Refuse to write into a folder of scans or, with `or_below`, into one above them."""
    place = folder.resolve()
    for parent in map(Path.resolve, set(scan_folders)):
        if parent == place or (or_below and parent.is_relative_to(place)):
            raise UsageError(
                f"{folder} holds scans, and feldpost never writes among them. Choose another --out."
            )


class Outputs:
    """The files that feldpost writes in one folder, named relative to it with `/`.

    A ledger in the folder gets each content's digest *before* the file is written, so after a kill both
    the earlier and the new content are known to be ours.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._digests: defaultdict[str, set[str]] = defaultdict(set)
        self._earlier: set[str] = set()
        self._now: set[str] = set()
        self._written: dict[str, Path] = {}
        if any(place.is_file() for place in (folder, *folder.parents)):
            raise UsageError(f"{folder} cannot be a folder: a file is in the way. Choose another --out.")
        with suppress(FileNotFoundError):
            for line in (folder / LEDGER).read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A line that a kill cut short.
                    name, digest = json.loads(line)
                    if _stays_inside(name):
                        self._earlier.add(name)
                        self._digests[_folded(name)].add(digest)
        for subfolder in {name.rpartition("/")[0] for name in self._earlier}:
            sweep_scratch(folder / subfolder)

    def check(self, name: str) -> None:
        """Refuse now what `write` would refuse later."""
        self._require_ours(name, self._digest_on_disk(name))

    def is_ours(self, name: str) -> bool:
        """Whether the file exists just as feldpost wrote it."""
        return self._digest_on_disk(name) in self._digests.get(_folded(name), ())

    def write(self, name: str, content: bytes | str, *, durable: bool = True) -> Path:
        """With `durable` false it does not wait for the disk, which suits thousands of small pictures."""
        content = content.encode() if isinstance(content, str) else content
        path, digest, present = self.folder / name, _digest(content), self._digest_on_disk(name)
        if present != digest:
            self._require_ours(name, present)
            try:
                self._note(name, digest)
                write_atomically(path, content, durable=durable)
            except OSError as error:
                raise FeldpostError(
                    f"Cannot write {path}: {error.strerror}. Check that the disk has room, that the folder "
                    "is not read-only, and that no other program has the file open."
                ) from error
        with self._lock:
            self._now.add(name)
            self._written[_folded(name)] = path
        return path

    def keeps(self, name: str) -> bool:
        """Whether an earlier run wrote it, which is enough for a file that is named by its content."""
        with suppress(OSError):
            if name in self._now or (name in self._earlier and os.stat(f"{self.folder}/{name}").st_size):  # noqa: PTH116  (a Path for each of 100,000 is slow)
                self._now.add(name)
                return True
        return False

    def remove_stale(self, subfolder: str, spared: Callable[[str], bool] = lambda _: False) -> int:
        """Delete our own unedited earlier files under `subfolder` that this run did not write."""
        removed = 0
        for name in sorted(self._earlier - self._now):
            path = self.folder / name
            if PurePosixPath(name).is_relative_to(subfolder) and not spared(name) and self._is_stale(name):
                path.unlink()
                removed += 1
                with suppress(OSError):
                    for parent in PurePosixPath(name).parents[:-1]:
                        (self.folder / parent).rmdir()
        return removed

    def _is_stale(self, name: str) -> bool:
        if not self.is_ours(name):
            return False
        # On Windows and macOS, `Love/1.jpg` of the last run is `love/1.jpg` of this one.
        twin = self._written.get(_folded(name))
        return twin is None or not twin.samefile(self.folder / name)

    def _note(self, name: str, digest: str) -> None:
        with self._lock:
            if name not in self._earlier or digest not in self._digests.get(_folded(name), ()):
                if not self._digests:
                    self.folder.mkdir(parents=True, exist_ok=True)
                append_lines(self.folder / LEDGER, [json.dumps([name, digest]).encode()], durable=False)
                self._digests[_folded(name)].add(digest)

    def _digest_on_disk(self, name: str) -> str | None:
        if not _stays_inside(name):
            raise UsageError(f"{name!r} is not a place inside {self.folder}.")
        path = self.folder / name
        if path.is_file() and not path.is_symlink():
            return _digest(path.read_bytes())
        return "no plain file" if path.is_symlink() or path.exists() else None

    def _require_ours(self, name: str, present: str | None) -> None:
        ours = self._digests.get(_folded(name), set())
        emptied_by_a_power_cut = ours and present == _digest(b"")
        if present is not None and present not in ours and not emptied_by_a_power_cut:
            cause = "was edited after feldpost wrote it" if ours else "was not written by feldpost"
            raise FeldpostError(
                f"{self.folder / name} {cause}, so it stays as it is. Move or rename it, or choose "
                "another --out."
            )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _stays_inside(name: str) -> bool:
    path = Path(name)
    return not path.anchor and ".." not in path.parts
