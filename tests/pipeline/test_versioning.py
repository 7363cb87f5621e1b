"""Decisions beside real git and real DVC."""

import json
import os
import shutil
import subprocess
import time

import pytest

from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from tests.commands import QUICK, SCRIPTS, git, read_csv, run
from tests.projects import decide, exported, opened, records, small_project, themes_of


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--message", "Work")
    return git(root, "rev-parse", "HEAD")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    scans = {f"{seed}.jpg": [[seed]] for seed in (0, 7, 14, 21, 1, 8, 15, 22, 2, 3, 4)}
    labels = "file,theme\n" + "".join(f"{seed},{'ab'[seed % 7]}\n" for seed in (0, 7, 14, 21, 1, 8, 15, 22))
    root = small_project(tmp_path_factory.mktemp("versioning") / "project", scans, labels)
    change_settings(root / "params.yaml", QUICK | {"tune.trials": 0})
    decide(root, "2.jpg", themes=("Grüße",))
    run(root, "feldpost", "train")
    commit(root)
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "project")


def learned(root):
    entries = json.loads((root / "work" / "cards.json").read_text())["entries"]
    return {entry["file"] for entry in entries if entry["themes"]}


def test_an_experiment_takes_no_decision_that_is_made_while_it_runs(root):
    running, made = opened(root).decisions, []
    command = [SCRIPTS / "dvc", "exp", "run", "-S", "data.sample=9", "--name", "trial"]
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=root, env=environment) as experiment:
        while experiment.poll() is None:
            made.append(running.add_theme(f"theme {len(made)}"))
            time.sleep(0.05)
    assert experiment.returncode == 0
    decide(root, "3.jpg", themes=("later",))
    run(root, "dvc", "exp", "apply", "trial")
    assert "later" not in (root / "decisions.jsonl").read_text()
    assert "They are back in it" in run(root, "feldpost", "export", "--format", "xlsx").stderr
    assert exported(root / "exports" / "cards.xlsx")["3.jpg"]["theme"] == "later"
    commit(root)
    committed = git(root, "show", "HEAD:decisions.jsonl")
    assert len(made) > 20
    assert all(action in committed for action in made)


def test_an_old_commit_gives_its_own_model_and_later_decisions_outlast_the_visit(root):
    old, branch, model = (
        git(root, "rev-parse", "HEAD"),
        git(root, "branch", "--show-current"),
        (root / "work/model/manifest.json").read_text(),
    )
    decide(root, "3.jpg", themes=("a",))
    run(root, "feldpost", "train")
    assert "3.jpg" in learned(root)
    commit(root)

    git(root, "checkout", old)
    decide(root, "4.jpg", themes=("b",))
    shutil.rmtree(root / "work")
    shutil.rmtree(root / ".dvc" / "cache")
    assert "leaves out 2 decisions" in run(root, "feldpost", "train").stderr
    assert (root / "work/model/manifest.json").read_text() == model
    assert git(root, "status", "--porcelain", "decisions.jsonl") == ""

    git(root, "checkout", "--force", branch)
    git(root, "reset", "--hard", old)
    git(root, "clean", "-xfd", "--exclude=scans")
    assert {("3.jpg", 1), ("4.jpg", 1)} <= set(themes_of(root))
    assert '"4.jpg"' in (root / "decisions.jsonl").read_text()


@pytest.mark.parametrize("has_attributes", [True, False])
def test_two_people_merge_cleanly_get_one_winner_and_see_that_they_disagree(root, tmp_path, has_attributes):
    if not has_attributes:
        git(root, "rm", ".gitattributes")
        commit(root)
    clones = {}
    for name, theme in (("Ada", "a"), ("Ben", "b")):
        git(tmp_path, "clone", root, name)
        clones[name] = clone = tmp_path / name
        shutil.copytree(root / "scans", clone / "scans")
        git(clone, "config", "user.name", name)
        decide(clone, "3.jpg", themes=(theme,))
        decide(clone, "4.jpg", themes=("a",), **({"turn": 90} if name == "Ada" else {}))
        git(clone, "branch", "mine", commit(clone))
    for own, other in (("Ada", "Ben"), ("Ben", "Ada")):
        git(clones[own], "pull", "--no-rebase", "--no-edit", clones[other], "mine")
    for clone in clones.values():
        disputed, agreed = (records(clone)[name, 1] for name in ("3.jpg", "4.jpg"))
        assert (disputed.themes, disputed.status, agreed.status, agreed.turn) == (("b",), "review", "ok", 90)
        assert "Ada said 'a'" in disputed.message
        assert "3.jpg: people disagree" in run(clone, "feldpost", "export", "--format", "omeka").stderr
    decide(clone, "3.jpg", themes=("b",))
    assert records(clone)["3.jpg", 1].status == "ok"


COMMANDS = (["train"], ["sort", "scans", "--out", "sorted"], ["export", "--format", "xlsx"])


def test_a_log_saved_as_ansi_is_reported_and_loses_nothing(root):
    log = root / "decisions.jsonl"
    log.write_bytes(log.read_text(encoding="utf-8").encode("cp1252") + b'{"format":2,"id":"to')
    for command in COMMANDS:
        said = run(root, "feldpost", *command).stderr
        assert "line 1: it was not saved as UTF-8. A sound copy is used" in said
        assert "line 2: it is cut short" in said
    assert "2.jpg" in learned(root)
    assert "Grüße" in {
        row["theme"] for row in read_csv(root / "sorted" / "cards.csv") if row["source"] == "review"
    }


def test_a_wrong_line_with_no_sound_copy_stops_every_command_that_gives_results(root):
    line = json.loads((root / "decisions.jsonl").read_bytes()) | {"id": "typed"}
    line["changes"][0]["themes"] = "harbour"
    with (root / "decisions.jsonl").open("a") as log:
        log.write(json.dumps(line))
    for command in COMMANDS:
        assert "line 2: `themes` is 'harbour'" in run(root, "feldpost", *command, code=1).stderr
    assert not (root / "exports").exists()
    assert Project(root).decisions.problems
