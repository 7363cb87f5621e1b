"""Part of the collection is on a drive that is not connected."""

import shutil

import pytest

from feldpost.errors import FeldpostError
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from feldpost.pipeline.stages import preprocess
from tests.commands import QUICK, run
from tests.projects import decide, opened, small_project

SCANS = {f"{'near' if seed < 14 else 'far'}/{seed}.jpg": [[seed]] for seed in (0, 1, 7, 8, 14, 15, 21, 22)}


def sheet(name=str):
    return "file,theme\n" + "".join(
        f"{name(file)},{'ab'[pages[0][0] % 7]}\n" for file, pages in SCANS.items()
    )


def unplug(root):
    (root / "scans" / "far").rename(root / "unplugged")
    (root / "scans" / "far").mkdir()
    (root / "scans" / "far" / ".DS_Store").touch()


@pytest.mark.parametrize(
    "labels", ["paths", "bare names", "decisions", "folders", "folders, trained", "folders, read"]
)
def test_training_stops_and_names_the_empty_folder(tmp_path, labels):
    sheets = {"paths": sheet(), "bare names": sheet(lambda file: file.partition("/")[2])}
    root = small_project(tmp_path, SCANS, sheets.get(labels, ""))
    if "folders" not in labels:
        (root / "scans" / "always empty").mkdir()
    if labels == "decisions":
        for file in SCANS:
            decide(root, file, themes=(file[:3],))
    change_settings(root / "params.yaml", {"data.labels_from_folders": "folders" in labels})
    if "trained" in labels:  # As in a fresh clone.
        preprocess.run(Project(root))
        (root / ".feldpost" / "collection.sqlite").unlink()
    if "read" in labels:
        opened(root)
        change_settings(root / "params.yaml", {"cards.long_side": 700})
    unplug(root)
    for _ in range(2):
        with pytest.raises(
            FeldpostError, match=r"scans.(far|always empty .like 1 more.) is empty.*Connect its drive"
        ):
            preprocess.run(Project(root))
    shutil.rmtree(root / "scans" / "far")
    (root / "unplugged").replace(root / "scans" / "far")
    preprocess.run(Project(root))
    assert (root / "work" / "cards.json").read_text().count('"far/') == 4


def test_an_empty_folder_of_which_nothing_is_known_is_named_and_costs_no_picture(tmp_path):
    root = small_project(tmp_path, SCANS)
    change_settings(root / "params.yaml", {"data.labels_from_folders": True})
    run(root, "feldpost", "export", "--format", "collectionbuilder")
    (root / ".feldpost" / "collection.sqlite").unlink()
    unplug(root)
    assert "far is empty" in run(root, "feldpost", "export", "--format", "collectionbuilder").stderr
    assert len(list((root / "exports").rglob("*.jpg"))) == 8 * 3


def test_scans_that_moved_out_of_a_folder_are_not_missing(tmp_path):
    root = small_project(tmp_path, SCANS, sheet(lambda file: file.partition("/")[2]))
    preprocess.run(Project(root))
    for scan in list((root / "scans" / "far").iterdir()):
        shutil.move(scan, root / "scans" / "near")
    preprocess.run(Project(root))
    assert (root / "work" / "cards.json").read_text().count('"near/') == 8


def test_missing_cards_keep_their_pictures_and_the_champion_its_place(tmp_path):
    root = small_project(tmp_path, SCANS, sheet())
    change_settings(root / "params.yaml", QUICK | {"tune.trials": 0, "evaluation.repeats": 5})
    export, sort = (
        ["export", "--format", "collectionbuilder"],
        ["sort", "scans", "--out", "sorted", "--save-cards"],
    )
    for command in (["train"], export, sort):
        run(root, "feldpost", *command)
    pictures = {path for folder in ("exports", "sorted/cards") for path in (root / folder).rglob("*.jpg")}
    assert len(pictures) == 8 * 4

    unplug(root)
    for command, code in ((["train"], 1), (export, 1), (sort, 0)):
        assert "Connect its drive" in run(root, "feldpost", *command, code=code).stderr
    shutil.rmtree(root / "scans" / "far")
    assert "Version 1 stays the champion" in run(root, "feldpost", "train").stderr
    run(root, "feldpost", *export)
    assert all(path.exists() for path in pictures)

    decide(root, "near/0.jpg", themes=())
    run(root, "feldpost", *export)
    assert {path.name for path in pictures if not path.exists()} == {
        "near_0.jpg",
        "near_0_sm.jpg",
        "near_0_th.jpg",
    }
