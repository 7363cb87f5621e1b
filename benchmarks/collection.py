"""Sheets, decisions and exports at the size of a large collection."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measuring import report
from feldpost.collection.decisions import Change, Decisions
from feldpost.formats.exports import export
from feldpost.formats.labels import read_labels
from feldpost.formats.people import People
from feldpost.collection.records import build_records
from feldpost.formats.sheets import csv_bytes
from feldpost.models.verdict import Verdict

CARDS = 50_000
SIDECARS = 1000


@contextmanager
def processor_seconds(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    report(f"{name}, processor seconds", time.process_time() - start)


def decisions_for(files: list[str], path: Path) -> Decisions:
    writer = Decisions(path)
    for start in range(0, len(files), 50):
        writer.record([Change(file, file, themes=("war",)) for file in files[start : start + 50]])
    with processor_seconds(f"open a log of {CARDS} decisions"):
        decisions = Decisions(path)
    start = time.perf_counter()
    for file in files[:100]:
        decisions.record([Change(file, file, themes=("love",))])
    report("record one more, on disk, mean milliseconds", 10 * (time.perf_counter() - start), at_most=100)
    with processor_seconds("rename a theme of all those cards"):
        decisions.rename_theme("war", "army")
    return decisions


def main(folder: Path) -> None:
    files = [f"box {number // 500}/card_{number:05}.tif" for number in range(CARDS)]
    rows = [(file if at % 5 else f"lost_{at}.tif", f"theme {at % 20}") for at, file in enumerate(files)]
    (folder / "labels.csv").write_bytes(csv_bytes(["file", "theme"], rows))
    with processor_seconds(f"read {CARDS} CSV rows, a fifth matching nothing"):
        sheet = read_labels(folder / "labels.csv", files)
    decisions = decisions_for(files, folder / "decisions.jsonl")
    verdicts = [Verdict(file, "ok", card=1, identity=file) for file in files]
    people = People(sheet, decisions, {}, {str(folder / file): file for file in files})
    with processor_seconds(f"build {CARDS} records"):
        records = build_records(verdicts, people, model="1", include_suggested=False)
    for format, some in (("omeka", records), ("xlsx", records), ("xmp", records[:SIDECARS])):
        with processor_seconds(f"export {len(some)} cards as {format}"):
            export(format, some, folder / f"out.{format}")
    with processor_seconds("read that workbook as labels"):
        read_labels(folder / "out.xlsx", files)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
