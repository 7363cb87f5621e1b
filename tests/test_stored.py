"""What users stored with each format still opens. The files in `stored/` are never written again."""

import json
import tarfile
from pathlib import Path

import pytest

import feldpost
from feldpost.models.saved import FORMAT
from tests.commands import git, read_csv, run


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    folder = Path(__file__).parent / "stored" / f"format-{request.param}"
    with tarfile.open(folder / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return folder


def test_saved_models_give_the_answers_that_they_gave(stored, tmp_path):
    for answer in json.loads((stored / "answers.json").read_text()):
        (verdict,) = feldpost.load(stored / answer["model"]).sort(
            [tmp_path / "project/scans" / answer["file"]]
        )
        assert (verdict.theme, verdict.confidence) == (
            answer["theme"],
            pytest.approx(answer["sure"], abs=0.1),
        )


def test_a_project_keeps_its_decisions_its_runs_and_its_champion_and_trains_on(stored, tmp_path):
    project = tmp_path / "project"
    assert "version 1" in run(project, "feldpost", "sort", "scans", "--out", "sorted").stderr
    first = read_csv(project / "sorted" / "cards.csv")[0]
    assert (first["theme"], first["turn"], first["source"]) == ("port", "90", "review")

    git(project, "init")
    with (project / "labels.csv").open("a") as labels:
        labels.write("card_0002.jpg,port,,\n")
    summary = run(project, "feldpost", "train").stderr
    assert "Version 2" in summary
    assert "on the same" in summary  # It was compared with the stored champion.
