"""Writes that a kill or a full disk cannot leave half done, and the clearing away of what a kill left."""

import os
import re
import shutil
import socket
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

SCRATCH = re.compile(r"\.feldpost-(?P<host>[0-9a-f]{8})-(?P<process>\d{1,9})-\w+\.part")
"""A scratch file's name says who is writing it."""
_HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"
_ABANDONED_SECONDS = 86_400


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place once the block has succeeded."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    sweep_scratch(path.parent)
    scratch = path.with_name(f"{_prefix()}{uuid.uuid4().hex[:12]}.part")
    try:
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    except BaseException:
        scratch.unlink(missing_ok=True)
        raise


def write_atomically(path: Path, content: bytes | str, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def scratch_folder(parent: Path | None = None) -> TemporaryDirectory[str]:
    """A temporary folder that a later run removes if this one is killed."""
    parent = parent or Path(gettempdir())
    sweep_scratch(parent)
    return TemporaryDirectory(".part", _prefix(), parent, ignore_cleanup_errors=True)


@cache
def sweep_scratch(folder: Path) -> None:
    """Remove the scratch files of processes that have ended."""
    for path in folder.glob(".feldpost-*.part"):
        with suppress(OSError):  # Another process was quicker, or it is another user's.
            if _is_abandoned(path):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_abandoned(path: Path) -> bool:
    import psutil

    if not (owner := SCRATCH.fullmatch(path.name)):
        return False
    if owner["host"] == _HOST:
        return not psutil.pid_exists(int(owner["process"]))
    return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS


def _prefix() -> str:
    return f".feldpost-{_HOST}-{os.getpid()}-"
