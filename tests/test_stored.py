"""What users stored with each format still opens. The files in `stored/` are never written again."""

import base64
import json
import tarfile
from pathlib import Path

import httpx
import pytest

import feldpost
from feldpost.models.saved import FORMAT
from feldpost.pipeline.project import Project
from feldpost.pretrained.checkpoints import SIGLIP, SIGLIP_2
from tests.commands import free_port, git, read_csv, run, serving
from tests.projects import exported, opened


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


@pytest.fixture
def worked_in(tmp_path):
    """A format 1 project with every kind of decision, its exported model, and what they gave then."""
    with tarfile.open(Path(__file__).parent / "stored" / "format-1" / "worked-in.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    git(tmp_path / "project", "init")
    return tmp_path / "project"


def assert_same_cards(now, then):
    for new, old in zip(read_csv(now), then, strict=True):
        assert float(new.pop("confidence") or 0) == pytest.approx(float(old["confidence"] or 0), abs=0.02)
        assert {name for name in old if old[name] != new.get(name)} == {"confidence"}


def test_a_format_1_project_gives_the_tables_and_sidecars_that_it_gave(worked_in):
    def sidecars():
        return {path.name: path.read_bytes() for path in (worked_in / "exports" / "xmp").glob("*.xmp")}

    cards, omeka = read_csv(worked_in / "sorted" / "cards.csv"), read_csv(worked_in / "exports" / "omeka.csv")
    workbook, earlier = exported(worked_in / "exports" / "cards.xlsx"), sidecars()
    log = (worked_in / "decisions.jsonl").read_bytes()
    run(worked_in, "feldpost", "status")
    for command in ("sort scans --out sorted", "export --format omeka --include-suggested"):
        assert "Decisions" not in run(worked_in, "feldpost", *command.split()).stderr
    for kind in ("xlsx", "xmp"):
        run(worked_in, "feldpost", "export", "--format", kind)
    assert_same_cards(worked_in / "sorted" / "cards.csv", cards)
    now = read_csv(worked_in / "exports" / "omeka.csv")
    assert ([{name: row[name] for name in omeka[0]} for row in now], sidecars()) == (omeka, earlier)
    for file, row in exported(worked_in / "exports" / "cards.xlsx").items():
        assert workbook[file].items() - row.items() <= {("date", workbook[file]["date"])}
    assert (worked_in / "decisions.jsonl").read_bytes().startswith(log)

    for scan in (worked_in / "scans").glob("*.jpg"):
        scan.write_bytes(scan.read_bytes() + b"added")
    run(worked_in, "feldpost", "sort", "scans", "--out", "sorted")
    assert_same_cards(worked_in / "sorted" / "cards.csv", cards)
    assert len(opened(worked_in).catalogue().ids) == 11  # With the card that waits in the audit.


def test_a_format_1_project_trains_alike_from_its_old_stages_and_afresh(worked_in):
    then = json.loads((worked_in / "metrics.json").read_text())
    for command in ("dvc repro --force --single-item train", "feldpost train"):
        said = run(worked_in, *command.split()).stderr
        metrics = json.loads((worked_in / "metrics.json").read_text())
        assert metrics["cards_labelled"] == then["cards_labelled"]
        assert then["accuracy_interval"]["low"] < metrics["accuracy"] < then["accuracy_interval"]["high"]
    assert "on the same" in said
    assert "${code}/collection" in (worked_in / "dvc.yaml").read_text()


def test_a_format_1_export_sorts_and_serves_as_it_did(worked_in, tmp_path):
    then = read_csv(tmp_path / "outside" / "cards.csv")
    run(tmp_path, "feldpost", "sort", "project/scans", "--model", "exported", "--out", "outside")
    assert_same_cards(tmp_path / "outside" / "cards.csv", then)
    port, image = free_port(), base64.b64encode((worked_in / "scans" / "0.jpg").read_bytes()).decode()
    with serving(tmp_path, port, "feldpost", "serve", "--model", "exported", "--port", port):
        request = {"dataframe_records": [{"image": image}]}
        answer = httpx.post(f"http://127.0.0.1:{port}/invocations", json=request, timeout=120).json()
    assert answer["predictions"][0]["theme"] == then[0]["theme"]


def test_stored_models_and_projects_keep_their_network(stored, tmp_path):
    expected = SIGLIP.name if stored.name < "format-3" else SIGLIP_2.name
    model = feldpost.load(stored / "words")
    assert model.features_["siglip"].network.name == model.orienter_.network.name == expected
    assert Project(tmp_path / "project").encoder.name == expected
