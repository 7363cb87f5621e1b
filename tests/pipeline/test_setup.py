import os
import shutil
import signal
import subprocess
import sys

import pytest

from feldpost.errors import FeldpostError
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings, reproduce
from feldpost.pipeline.setup import create_project
from feldpost.pipeline.stages import orient, preprocess
from feldpost.pipeline.training import Training
from feldpost.pipeline.training_set import TrainingSet
from tests.commands import SCRIPTS, git, read_csv, run
from tests.projects import decide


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


def limited(most_bytes):
    """Past this size, a write fails as on a full disk."""
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("most_bytes", [0, 2500])
def test_init_on_a_full_disk_says_so_and_leaves_nothing(drawn, tmp_path, most_bytes):
    (tmp_path / "mine.txt").write_text("stays")
    for folder in ("new/project", "."):
        command = [SCRIPTS / "feldpost", "init", folder, "--scans", drawn / "scans"]
        done = subprocess.run(
            command, cwd=tmp_path, preexec_fn=lambda: limited(most_bytes), capture_output=True, text=True
        )
        assert (done.returncode, "disk has room" in done.stderr, "Traceback" in done.stderr) == (
            1,
            True,
            False,
        )
        assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_an_init_that_was_killed_can_be_run_again(drawn, tmp_path):
    killed = "import os, sys, feldpost.pipeline.setup as s; s.first_commit = lambda *_: os._exit(9); "
    killed += "s.create_project(s.Path(), s.Path(sys.argv[1]))"
    run(tmp_path, "python", "-c", killed, drawn / "scans", code=9)
    assert "Run it again" in run(tmp_path, "feldpost", "train", code=2).stderr
    run(tmp_path, "feldpost", "init", ".", "--scans", drawn / "scans")
    assert git(tmp_path, "status", "--porcelain") == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("after", ["Checking the scans", "Cutting cards", "labelled cards in", "Searching"])
def test_ctrl_c_in_training_says_only_that_it_stopped(by_folder, after):
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(
        [SCRIPTS / "feldpost", "train"], cwd=by_folder.root, preexec_fn=interruptible, **options
    ) as training:
        next(line for line in training.stderr if after in line)
        os.killpg(training.pid, signal.SIGINT)
        said = training.stderr.read()
    assert (training.returncode, said.splitlines()[-1]) == (
        130,
        "Stopped. Finished work is kept for the next run.",
    )
    assert not any(word in said for word in ("Traceback", "failed", "Error"))


def interruptible():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A test run in the background inherits it ignored.


def prepared(project):
    project = Project(project.root)
    shutil.rmtree(project.work, ignore_errors=True)
    preprocess.run(project)
    orient.run(project)
    return TrainingSet.read(project.work / "upright.json")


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
    examples = prepared(by_folder)
    assert len(examples.labelled) == 20
    assert [entry.themes for entry in examples.labelled if original.name in entry.file] == [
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
    decide(by_folder.root, first.file, themes=("rare",), turn=90)
    decide(by_folder.root, second.file, side="back")
    (by_folder.scans / first.file).rename(by_folder.scans / "moved.jpg")
    entries = {entry.identity: entry for entry in prepared(by_folder).labelled}
    moved = entries[first.identity]
    assert (moved.file, moved.themes, moved.turn) == ("moved.jpg", ("rare",), 90)
    assert second.identity not in entries


@pytest.mark.parametrize("target", ["nowhere.jpg", "../elsewhere"])
def test_a_broken_link_or_a_linked_folder_neither_stops_dvc_nor_hides_a_change(by_folder, drawn, target):
    elsewhere = shutil.copytree(drawn / "unseen", by_folder.scans.parent / "elsewhere")
    (by_folder.scans / target.removeprefix("../")).symlink_to(f"{target}.gone" if "jpg" in target else target)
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
    assert {90, 180} <= {entry.turn for entry in TrainingSet.read(by_folder.work / "cards.json").entries}


def test_one_labelled_theme_among_listed_ones_is_refused_without_words(drawn, tmp_path):
    (tmp_path / "labels.csv").write_text("file,theme\ncard_0001.jpg,ships\ncard_0002.jpg,ships\n")
    sheets = {"labels": tmp_path / "labels.csv", "themes": drawn / "themes.csv"}
    project = create_project(tmp_path / "p", drawn / "scans", **sheets, features=["color"])[0]
    prepared(project)
    with pytest.raises(FeldpostError, match="Only one theme"):
        _ = Training(project).themes


def test_a_scan_with_no_ending_is_learned_from_and_a_sidecar_is_not(by_folder, drawn):
    shutil.copy(min((drawn / "unseen").iterdir()), by_folder.scans / "portrait" / "no ending")
    (by_folder.scans / "portrait" / "notes.txt").write_text("BMW, 1917")
    assert "portrait/no ending" in [entry.file for entry in prepared(by_folder).labelled]
    assert "notes.txt" not in (by_folder.reports / "labels.txt").read_text()
