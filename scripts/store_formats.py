"""Write the models and the project that `tests/test_stored.py` opens. Run it once for each new format.

python -m scripts.store_formats tests/stored/format-2
"""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dulwich.repo import Repo
from PIL import Image

from feldpost import Sorter
from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.demo.drawn import THEMES, write_collection
from feldpost.features.gist import Gist
from feldpost.features.lbp import Lbp
from feldpost.features.sift import Sift
from feldpost.formats.sheets import read_sheet
from feldpost.models import saved
from feldpost.models.forest import Forest
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings, reproduce
from feldpost.pipeline.setup import create_project


def write_models(
    scans: list[Path], labels: list[str], turns: list[int], folder: Path
) -> list[dict[str, Any]]:
    """Between them, the two use every feature, classifier and orienter."""
    features = [Sift(16, step=20), Lbp(keep_tiles=False), Gist((4, 4), 32), "color", "faces", "gabor"]
    classifiers = {"sift": Forest(10), "lbp": "linear", "gist": "rbf", "color": "blend", "faces": Forest(10)}
    models = {"papers": Sorter(features, classifiers=classifiers), "words": Sorter(themes=THEMES)}
    answers = []
    for name, sorter in models.items():
        saved.save(sorter.fit(scans, labels, turns), folder / name)  # Without the network's 90 MB.
        for scan, verdict in zip(scans[:4], sorter.sort(scans[:4]), strict=True):
            answers.append(
                {"model": name, "file": scan.name, "theme": verdict.theme, "sure": verdict.confidence}
            )
    return [answer for answer in answers if answer["sure"] > 0.5]  # A near tie may flip on another processor.


def write_project(root: Path, first_scan: Path) -> None:
    create_project(
        root, root / "scans", labels=root / "labels.csv", themes=root / "themes.csv", features=["color"]
    )
    with Repo(root) as repository:
        settings = repository.get_config()
        settings.set("user", "name", "feldpost")
        settings.write_to_path()
    change_settings(root / "params.yaml", {"forest.trees": 10, "tune.trials": 2, "evaluation.repeats": 2})
    project = Project(root)
    collection = project.collection(project.reader(embeddings=False))
    collection.ingest()
    (card,), decisions = collection.holdings().scans[first_scan.name].cards, collection.decisions
    for said in (Annotation(themes=("harbour",), turn=90), Annotation(themes=("mistaken",))):
        action = decisions.add("cards", **annotating.changes(collection.catalogue(), [(card, said)]))
    decisions.undo(action)
    Image.open(first_scan).copy().save(first_scan, quality=90)  # From here on it is known by its anchor.
    decisions.rename_theme("harbour", "port")
    reproduce(Project(root))
    for database in (root / ".feldpost").glob("collection.sqlite*"):
        database.unlink()
    for needless in (".git", ".dvc/cache", ".dvc/tmp", "reports", "work", "unseen"):
        shutil.rmtree(root / needless, ignore_errors=True)
    with closing(sqlite3.connect(root / "mlruns" / "mlflow.db", isolation_level=None)) as database:
        for table, column in (("tags", "value"), ("logged_model_tags", "tag_value")):  # No local paths.
            database.execute(f"UPDATE {table} SET {column} = 'feldpost' WHERE {column} LIKE '/%/feldpost'")
        database.execute("VACUUM")
    for model in (root / "mlruns").rglob("MLmodel"):
        model.write_text(model.read_text().replace(f"{Path(__file__).resolve().parents[1]}/", ""))
    for picture in (root / "mlruns").rglob("*.png"):
        picture.unlink()


def main(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        root = Path(scratch) / "project"
        write_collection(root, cards=21, unseen=0)
        rows = read_sheet(root / "labels.csv", ["file", "theme", "turn"])
        scans = [root / "scans" / row["file"] for row in rows]
        for scan in scans:
            Image.open(scan).reduce(4).save(scan)
        answers = write_models(
            scans, [row["theme"] for row in rows], [int(row["turn"]) for row in rows], folder
        )
        (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
        write_project(root, scans[0])
        with tarfile.open(folder / "project.tar.xz", "w:xz") as archive:
            archive.add(root, "project")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
