"""Sheets, decisions and exports at the size of a large collection."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.made_up import reading
from benchmarks.measuring import report
from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.collection.catalogue import Catalogue
from feldpost.collection.decisions import Decisions
from feldpost.collection.holdings import Holdings, Sources
from feldpost.collection.ingest import Ingested
from feldpost.collection.log import DecisionLog
from feldpost.formats.exports import export
from feldpost.formats.labels import read_labels
from feldpost.formats.sheets import csv_bytes
from feldpost.scans.find import ScanFile
from feldpost.scans.scan import Cutting
from feldpost.storage.fingerprints import fingerprint

CARDS = 50_000
SIDECARS = 1000


@contextmanager
def processor_seconds(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    report(f"{name}, processor seconds", time.process_time() - start)


def decisions_for(holdings: Holdings, path: Path) -> Decisions:
    journal = path.with_name("journal.jsonl")
    writer = Decisions(DecisionLog(path, journal))
    undecided = Catalogue(holdings, writer.history)
    for start in range(0, CARDS, 50):
        said = [(card, Annotation(themes=("war",))) for card in holdings.cards[start : start + 50]]
        writer.add("cards", **annotating.changes(undecided, said))
    with processor_seconds(f"open a log of {CARDS} decisions"):
        decisions = Decisions(DecisionLog(path, journal))
    start = time.perf_counter()
    for card in holdings.cards[:100]:
        decisions.add("cards", changes=[Annotation(card.key, themes=("love",))])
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
    digests = {file: fingerprint(file) for file in files}
    scans = {file: Ingested("", digest, (reading(file, digest),)) for file, digest in digests.items()}
    sources = Sources([ScanFile(folder / "scans" / file, file) for file in files], sheet, {})
    decisions = decisions_for(Holdings(sources, Cutting(), scans, {}, True), folder / "decisions.jsonl")
    with processor_seconds(f"build {CARDS} records"):
        catalogue = Catalogue(Holdings(sources, Cutting(), scans, {}, True), decisions.history)
        records = [catalogue.record(card) for card in catalogue.holdings.cards]
    for format, some in (("omeka", records), ("xlsx", records), ("xmp", records[:SIDECARS])):
        with processor_seconds(f"export {len(some)} cards as {format}"):
            export(format, some, folder / f"out.{format}")
    with processor_seconds("read that workbook as labels"):
        read_labels(folder / "out.xlsx", files)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
