"""The speed of the pipeline and of the search, on `nine-themes` with default settings."""

import os
import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import DATA, report
from benchmarks.processes import new_project, run_parts, timed
from feldpost.experiments.combinations import score_combinations
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from feldpost.pipeline.training import Training


def pipeline(folder: Path) -> None:
    os.environ["FELDPOST_CACHE"] = str(folder / "cache")
    scans = shutil.copytree(DATA / "nine-themes" / "scans", folder / "scans", copy_function=shutil.copyfile)
    labels = shutil.copyfile(DATA / "nine-themes" / "labels.csv", folder / "labels.csv")
    project = new_project(folder / "project", "nine-themes", "--scans", scans, "--labels", labels)
    first = timed(project, "feldpost", "train")
    report("first training, seconds", first.seconds, note=f"{first.gigabytes:.2f} GB")
    report("dvc repro with no change, seconds", timed(project, "dvc", "repro").seconds, at_most=5)
    report("feldpost train with no change, seconds", timed(project, "feldpost", "train").seconds)

    training = Training(Project(project))
    splits = [training.final, *training.repeats]
    training.bench.prepare((recipe, split) for recipe in training.recipes for split in splits)
    start = time.perf_counter()
    for split in splits:
        combinations = score_combinations(
            training.bench, training.recipes, split, dict.fromkeys(training.settings.features, 1)
        )
        scores = [each.held_out.class_average for each in combinations]
    report(
        f"{len(scores)} combinations on {len(splits)} splits, seconds", time.perf_counter() - start, at_most=2
    )

    _forget(folder / "cache", "scores/")
    change_settings(project / "params.yaml", {"tune.trials": 100})
    note = "each of 10 splits has its own 100"
    report("100 trials, seconds", timed(project, "dvc", "repro", "tune").seconds, at_most=180, note=note)

    change_settings(project / "params.yaml", {"tune.trials": 20})
    known = _cards_with_work(folder / "cache")
    (scans / "new").mkdir()
    with labels.open("a", encoding="utf-8") as sheet:
        for path in sorted((DATA / "corel" / "scans" / "buildings").iterdir())[:10]:
            sheet.write(f"new/{shutil.copyfile(path, scans / 'new' / path.name).name},landscape,\n")
    seconds = timed(project, "feldpost", "train").seconds
    touched = {key.partition("/")[0] for key in _cards_with_work(folder / "cache") - known}
    report("cards computed after adding 10", len(touched), at_most=10, note=f"training takes {seconds:.0f} s")


def _cards_with_work(cache: Path) -> set[str]:
    with closing(sqlite3.connect(cache / "cache.sqlite")) as database:
        return {
            key for (key,) in database.execute("SELECT key FROM arrays") if re.match("[0-9a-f]{32}/", key)
        }


def _forget(cache: Path, *prefixes: str) -> None:
    with closing(sqlite3.connect(cache / "cache.sqlite")) as database, database:
        database.executemany("DELETE FROM arrays WHERE key LIKE ? || '%'", [(prefix,) for prefix in prefixes])


if __name__ == "__main__":
    run_parts([pipeline])
