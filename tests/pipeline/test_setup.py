import shutil

import pytest

from feldpost.catalogue.decisions import Change, Decisions
from feldpost.errors import FeldpostError
from feldpost.pipeline.deck import Deck
from feldpost.pipeline.lab import Lab
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings, reproduce
from feldpost.pipeline.setup import create_project
from feldpost.pipeline.stages import orient, preprocess
from tests.commands import git, read_csv


def test_init_makes_a_clean_repository_and_leaves_the_scans_where_they_are(drawn, tmp_path):
    project, report = create_project(
        tmp_path / "p", drawn / "scans", labels=drawn / "labels.csv", features=["lbp"]
    )
    assert "36 labelled cards in 7 themes" in report
    assert (project.scans, project.settings.features) == (drawn / "scans", ["lbp"])
    assert git(project.root, "status", "--porcelain") == ""
    assert "# Each feature's own settings." in project.params.read_text()
    assert "analytics = false" in (project.root / ".dvc" / "config").read_text().lower()
    assert Project.around(project.root / "some" / "folder").root == project.root


def test_bad_input_says_what_to_do_and_writes_nothing(drawn, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "other.csv").write_text("file,theme\nelsewhere.jpg,x\n")
    scans = drawn / "scans"
    for arguments, message in [
        ({"scans": tmp_path / "missing"}, "does not exist"),
        ({"scans": tmp_path / "empty"}, "no files"),
        ({"scans": scans, "labels": tmp_path / "other.csv"}, "No row .* matches a scan"),
        ({"scans": scans, "labels": tmp_path / "missing.csv"}, "Cannot read"),
        ({"scans": scans, "labels_from_folders": True}, "No scan lies in a sub-folder"),
        ({"scans": scans, "features": ["hog"]}, "Choose from"),
        ({"scans": tmp_path}, "among the scans"),
    ]:
        with pytest.raises(FeldpostError, match=message):
            create_project(tmp_path / "p", **arguments)
        assert not (tmp_path / "p").exists()
    (tmp_path / "empty" / "params.yaml").write_text("mine")
    with pytest.raises(FeldpostError, match=r"already holds params\.yaml"):
        create_project(tmp_path / "empty", scans)


def prepared(project):
    project = Project(project.root)
    shutil.rmtree(project.work, ignore_errors=True)
    preprocess.run(project)
    orient.run(project)
    return Deck.read(project.work / "upright.json")


@pytest.fixture
def by_folder(drawn, tmp_path):
    for row in read_csv(drawn / "labels.csv")[:20]:
        (tmp_path / "scans" / row["theme"]).mkdir(parents=True, exist_ok=True)
        shutil.copy(drawn / "scans" / row["file"], tmp_path / "scans" / row["theme"])
    return create_project(tmp_path / "p", tmp_path / "scans", labels_from_folders=True, features=["color"])[0]


def test_duplicates_count_once_and_problems_are_reported(by_folder):
    original = min((by_folder.scans / "landscape").iterdir())
    shutil.copy(original, by_folder.scans / "portrait" / "copy.jpg")
    (by_folder.scans / "portrait" / "empty.jpg").touch()
    deck = prepared(by_folder)
    assert len(deck.labelled) == 20
    assert [entry.themes for entry in deck.labelled if original.name in entry.file] == [
        ("landscape", "portrait")
    ]
    report = (by_folder.reports / "labels.txt").read_text()
    assert "conflicting labels" in report
    assert "portrait/empty.jpg is left out" in report


def test_new_scans_leave_the_sample_as_it_is(by_folder, drawn):
    before = prepared(by_folder)
    shutil.copytree(drawn / "unseen", by_folder.scans / "new")
    after = prepared(by_folder)
    assert len(after.labelled) == len(before.labelled) + 5
    assert after.sample == before.sample


def test_decisions_are_labels_even_after_their_scans_were_renamed(by_folder):
    first, second, *_ = prepared(by_folder).labelled
    changes = [Change(first.identity, first.file, ("rare",), turn=90), Change(second.identity, side="back")]
    Decisions(by_folder.decisions).record(changes)
    (by_folder.scans / first.file).rename(by_folder.scans / "moved.jpg")
    entries = {entry.identity: entry for entry in prepared(by_folder).labelled}
    moved = entries[first.identity]
    assert (moved.file, moved.themes, moved.turn) == ("moved.jpg", ("rare",), 90)
    assert second.identity not in entries


@pytest.mark.parametrize("target", ["nowhere.jpg", "../elsewhere"])
def test_a_broken_link_or_a_linked_folder_neither_stops_dvc_nor_hides_a_change(by_folder, drawn, target):
    elsewhere = shutil.copytree(drawn / "unseen", by_folder.scans.parent / "elsewhere")
    (by_folder.scans / "link").symlink_to(target)
    assert reproduce(Project(by_folder.root), "preprocess")
    assert not reproduce(Project(by_folder.root), "preprocess")
    changed = min(elsewhere.iterdir()) if "elsewhere" in target else min(by_folder.scans.glob("*/*.jpg"))
    changed.write_bytes(changed.read_bytes() + b"\0")
    assert reproduce(Project(by_folder.root), "preprocess")


def test_an_unlabelled_copy_of_a_labelled_card_is_not_learned_from(by_folder, drawn):
    shutil.copy(min((by_folder.scans / "landscape").iterdir()), by_folder.scans / "copy.jpg")
    shutil.copy(min((drawn / "unseen").iterdir()), by_folder.scans / "other.jpg")
    assert [entry.file for entry in prepared(by_folder).unlabelled] == ["other.jpg"]


def test_previews_are_no_theme_and_turns_count_without_a_theme(by_folder, drawn):
    shutil.copytree(drawn / "unseen", by_folder.scans / "@eaDir")
    (by_folder.root / "labels.csv").write_text("file,theme,turn\nnew_0001.jpg,,90\nnew_0002.jpg,,180\n")
    change_settings(by_folder.params, {"data.sample": 1})
    assert "@eaDir" not in prepared(by_folder).themes
    assert {90, 180} <= {entry.turn for entry in Deck.read(by_folder.work / "cards.json").entries}


def test_one_labelled_theme_among_listed_ones_is_refused_without_words(drawn, tmp_path):
    (tmp_path / "labels.csv").write_text("file,theme\ncard_0001.jpg,ships\ncard_0002.jpg,ships\n")
    sheets = {"labels": tmp_path / "labels.csv", "themes": drawn / "themes.csv"}
    project = create_project(tmp_path / "p", drawn / "scans", **sheets, features=["color"])[0]
    prepared(project)
    with pytest.raises(FeldpostError, match="Only one theme"):
        _ = Lab(project).themes


def test_a_scan_with_no_ending_is_learned_from_and_a_sidecar_is_not(by_folder, drawn):
    shutil.copy(min((drawn / "unseen").iterdir()), by_folder.scans / "portrait" / "no ending")
    (by_folder.scans / "portrait" / "notes.txt").write_text("BMW, 1917")
    assert "portrait/no ending" in [entry.file for entry in prepared(by_folder).labelled]
    assert "notes.txt" not in (by_folder.reports / "labels.txt").read_text()
