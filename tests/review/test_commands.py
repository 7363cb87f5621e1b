import csv
import logging
import os
import shutil
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from feldpost import workers
from feldpost.cli import console
from feldpost.cli.commands import app
from feldpost.errors import FeldpostError, UsageError
from feldpost.models.sorter import Sorter
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from feldpost.pretrained.network import Network
from feldpost.tracking.references import Located
from tests.projects import decide, exported


@pytest.fixture
def run(root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setattr("feldpost.cli.console.attach", lambda: None)
    monkeypatch.setattr(logging.getLogger("feldpost"), "handlers", [console._Messages()])
    yield lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)
    workers.scheduler.set(None)


def test_find_prints_the_closest_files_with_their_scores(run, truth):
    lines = [line.split("\t") for line in run("find", "a ship", "at sea", "--top", "2").stdout.splitlines()]
    assert [truth[file] for _, file in lines] == ["ships", "ships"]
    assert float(lines[0][0]) >= float(lines[1][0])
    itself, alike, *rest = run("find", "--like", lines[0][1]).stdout.splitlines()
    assert (itself, truth[alike.split("\t")[1]], len(rest)) == (f"1.000\t{lines[0][1]}", "ships", 18)


@pytest.mark.parametrize(
    "arguments", [[], ["ship", "--like", "card_0001.jpg"], ["--like", "no.jpg"], [" "], ["x" * 301]]
)
def test_find_refuses_what_is_no_search(run, arguments):
    with pytest.raises(UsageError):
        run("find", *arguments)


def test_review_names_a_port_that_is_taken(run):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(FeldpostError, match="--port"):
        run("review", "--port", str(taken.getsockname()[1]))


def test_suggestions_are_exported_only_when_asked_for(run, themed, truth):
    decide(themed, "card_0001.jpg", themes=("=mine",))
    decide(themed, "card_0002.jpg", themes=())
    decide(themed, "card_0021.jpg", themes=("ships",))
    (themed / "scans" / "card_0021.jpg").unlink()
    assert (
        "card_0021.jpg was decided in review (ships), but is gone" in run("export", "--format", "xlsx").stderr
    )
    rows = exported(themed / "exports" / "cards.xlsx")
    assert {file: row["theme"] for file, row in rows.items() if row["theme"]} == {"card_0001.jpg": "=mine"}

    run("export", "--format", "xlsx", "--include-suggested")
    first, second, *others = exported(themed / "exports" / "cards.xlsx").values()
    assert [(row["theme"], row["source"]) for row in (first, second)] == [
        ("=mine", "review"),
        (None, "review"),
    ]
    assert {(row["source"], row["model"][:7]) for row in others} == {("model", "review ")}
    assert sum(row["theme"] == truth[row["file"]] for row in others) >= 14


def test_a_champion_gives_the_suggestions_of_exports_and_audits(
    run, root, tmp_path, monkeypatch, open_tab, until
):
    files = [root / "scans" / f"card_000{number}.jpg" for number in range(1, 5)]
    Sorter(["color"]).fit(files, ["warm", "warm", "cold", "cold"]).save(tmp_path / "model")
    champion = Located(tmp_path / "model", "feldpost version 7")
    monkeypatch.setattr("feldpost.labelling.handover.locate_champion", lambda _: champion)
    decide(root, "card_0001.jpg", themes=())
    Project(root).decisions.rename_theme("warm", "hot")
    run("export", "--format", "xlsx", "--include-suggested", "--out", "all.xlsx")
    first, *others = exported(root / "all.xlsx").values()
    assert first["theme"] is None
    assert {(row["theme"], row["model"]) for row in others} == {
        (name, "feldpost version 7") for name in ("hot", "cold")
    }

    tab = open_tab(root)
    tab.ask("audit", start=True)
    drawn = until(lambda: tab.cards("audit"))
    assert {card["file"]: card["offers"][0][0] for card in drawn} == {
        row["file"]: row["theme"] for row in others
    }


def test_export_needs_no_network_without_siglip_and_reports_failed_files(run, labelled, truth, monkeypatch):
    change_settings(labelled / "params.yaml", {"features": ["color"]})
    monkeypatch.setattr(Network, "embed_image", None)
    (labelled / "scans" / "torn.jpg").write_bytes(b"")
    result = run("export", "--format", "omeka")
    assert result.exit_code == 1
    assert "Failed: torn.jpg" in result.stderr
    rows = list(csv.reader((labelled / "exports" / "omeka.csv").read_text().splitlines()))
    assert dict(row[:2] for row in rows[1:]) == {
        file.removesuffix(".jpg"): theme for file, theme in truth.items()
    }


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool on PATH")
def test_sidecars_beside_the_scans_keep_earlier_keywords_and_masters(run, root):
    scan = root / "scans" / "card_0001.jpg"
    master, sidecar = scan.read_bytes(), f"{scan}.xmp"
    subprocess.run(["exiftool", "-q", "-o", sidecar, "-Subject=album 3", "-Title=Kiel"], check=True)
    decide(root, scan.name, themes=("ships",))
    assert run("export", "--format", "xmp", "--out", "scans").exit_code == 0
    read = subprocess.run(["exiftool", "-s3", "-Subject", "-Title", sidecar], capture_output=True, text=True)
    assert read.stdout.splitlines() == ["album 3, ships", "Kiel"]
    assert scan.read_bytes() == master


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_no_utf8_is_found_as_printed_and_gets_its_sidecar(run, root):
    decide(root, "card_0001.jpg", themes=("ships",))
    name = os.fsdecode(b"K\xf6ln.jpg")
    (root / "scans" / "card_0001.jpg").rename(root / "scans" / name)
    assert run("find", "--like", r"K\xf6ln.jpg", "--top", "1").stdout == "1.000\tK\\xf6ln.jpg\n"
    run("export", "--format", "xmp")
    assert (root / "exports" / "xmp" / f"{name}.xmp").is_file()
