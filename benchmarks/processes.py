"""Time whole commands as users run them. Peak memory is read as Linux reports it."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measuring import DATA
from feldpost.pipeline.repro import change_settings

SCRIPTS = Path(sysconfig.get_path("scripts"))


class Timed(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def environment(**changes: object) -> dict[str, str]:
    path = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, **{name: str(value) for name, value in changes.items()}}


def timed(folder: Path, *command: object, **changes: object) -> Timed:
    start = time.perf_counter()
    with subprocess.Popen(
        [str(part) for part in command],
        cwd=folder,
        env=environment(**changes),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed:\n{output}")
    return Timed(time.perf_counter() - start, usage.ru_maxrss / 1e6, output)


def new_project(folder: Path, collection: str, *options: object, settings: Mapping[str, Any] = {}) -> Path:
    """A project on one of the real collections, with its labels and themes unless `options` give others."""
    source = DATA / collection
    usual = {
        "--scans": source / "scans",
        "--labels": source / "labels.csv",
        "--themes": source / "themes.csv",
    }
    given = [
        part for key, path in usual.items() if path.exists() and key not in options for part in (key, path)
    ]
    timed(folder.parent, "feldpost", "init", folder.name, *given, *options)
    change_settings(folder / "params.yaml", settings)
    return folder


def run_parts(parts: Sequence[Callable[[Path], None]]) -> None:
    """Run the parts that the command line names, or all, each in a scratch folder."""
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        with tempfile.TemporaryDirectory(prefix="feldpost-benchmark-") as folder:
            by_name[name](Path(folder))
