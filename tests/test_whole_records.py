"""An archive's own sheet in, and its whole records out, through the commands and in Chromium."""

import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from iiif_prezi3 import Collection, Manifest
from openpyxl import load_workbook
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import feldpost
from benchmarks.review_browser import launch
from feldpost.collection.records import Record
from feldpost.formats.exports.changes import only_sure
from feldpost.formats.sheets import csv_bytes
from feldpost.pipeline.repro import change_settings
from scripts.drawn_sides import drawn_back
from tests.commands import read_csv, run
from tests.projects import decide, picture

MARKUP = '</script><img src=x onerror="document.title=1"> & <b>Dom</b>'
HEADER = ["Cote", "Vue", "Aufdruck", "Lieu", "Date", "Donateur", "Format", "Sujet 1", "Sujet 2"]
ROWS = [
    ["1 Fi 1", "a", MARKUP, "Köln", "1914", "a private name", "9 x 14", "Églises", "<i>Ports"],
    ["1 Fi 2", "b", "Le port", "Brest", "", "", "", "<i>Ports", ""],
    ["1 Fi 3", "c", "=La cathédrale", "Brest", "", "", "", "Églises", ""],
    ["1 Fi 4", "d", "", "", "", "", "", "", ""],
]
BASE = "https://example.org/cards/"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    (folder / "scans" / "secret donor").mkdir(parents=True)
    for seed, name in enumerate("abcd"):
        picture(seed).save(folder / "scans" / "secret donor" / f"{name}.jpg")
    Image.fromarray(drawn_back(np.random.default_rng(0))).save(folder / "scans/secret donor/a_back.jpg")
    (folder / "sheet.csv").write_bytes(csv_bytes(HEADER, ROWS))
    (folder / "themes.csv").write_text("theme,uri\nÉglises,https://example.org/churches\n", encoding="utf-8")
    options = ["--labels", "sheet.csv", "--themes", "themes.csv", "--column", "title=Aufdruck"]
    said = run(folder, "feldpost", "init", ".", "--scans", "scans", "--features", "color", *options).stderr
    assert re.search(r"Vue +file\n +Aufdruck +title\n(.*\n){2} +Donateur +kept", said)
    change_settings(
        folder / "params.yaml", {"export.rights": "https://creativecommons.org/publicdomain/mark/1.0/"}
    )
    decide(folder, "secret donor/a_back.jpg", side="back")
    return folder


@pytest.fixture
def project(made, tmp_path):
    return shutil.copytree(made, tmp_path / "project")


def export(project, kind, *options, code=0):
    return run(project, "feldpost", "export", "--format", kind, *options, code=code).stderr


def workbook(path):
    return [list(row) for row in load_workbook(path).active.values]


def test_the_workbook_has_every_column_in_order_and_changes_nothing_when_read_back(project):
    decide(project, "secret donor/b.jpg", themes=("Phares",))
    export(project, "xlsx", "--out", "first.xlsx")
    header, first, *_ = before = workbook(project / "first.xlsx")
    assert header[16:] == [*HEADER[:4], "Date (sheet)", *HEADER[5:], "rights"]
    assert (first[3], first[15], first[16:-1]) == (
        "Églises; <i>Ports",
        "https://example.org/churches",
        ROWS[0],
    )
    change_settings(project / "params.yaml", {"data.labels": "first.xlsx"})
    assert "Labels" not in export(project, "xlsx", "--out", "second.xlsx")
    assert workbook(project / "second.xlsx") == before
    export(project, "omeka")
    assert "Sujet 1" not in read_csv(project / "exports" / "omeka.csv")[0]


def test_only_what_changed_goes_and_no_earlier_file_is_replaced(project):
    assert "Append" in export(project, "omeka")
    assert "Nothing has changed" in export(project, "omeka", "--changed")
    decide(project, "secret donor/b.jpg", themes=("Phares",))
    (project / "sheet.csv").write_bytes(
        csv_bytes(HEADER, [*ROWS[:2], [*ROWS[2][:3], "Quimper", *ROWS[2][4:]]])
    )
    assert "1 Fi 2 no longer has <i>Ports" in export(project, "omeka", "--changed")
    (changed,) = (project / "exports").glob("omeka-changed-*.csv")
    assert [(row["dcterms:subject"], row["dcterms:spatial"]) for row in read_csv(changed)] == [
        ("Phares", "Brest"),
        ("Églises", "Quimper"),
    ]
    assert len(read_csv(project / "exports" / "omeka.csv")) == 3
    assert "Exported 3 cards" in export(project, "xlsx", "--changed")
    assert "takes no --changed" in export(project, "site", "--changed", code=2)


def test_sure_suggestions_are_those_outside_the_unsure_themes():
    def sure(*unsure):
        record = only_sure(
            Record("a", "review", theme="a", themes=("a", "b"), unsure_themes=unsure, source="model")
        )
        return record.theme, record.themes, record.source

    assert [sure(), sure("a", "c"), sure("a", "b")] == [
        ("a", ("a", "b"), "model"),
        ("b", ("b",), "model"),
        ("", (), ""),
    ]


def published(site):
    return {path.relative_to(site).as_posix(): path for path in site.rglob("*") if path.is_file()}


def test_the_site_publishes_only_what_is_meant_for_the_public(project):
    site = project / "exports" / "site"
    change_settings(project / "params.yaml", {"export.public": ["format"]})
    assert "Not published: Donateur" in export(project, "site", "--backs", "--base-url", BASE)
    assert len(list(site.glob("large/*"))) == 3 + 1
    Collection(**json.loads((site / "iiif/collection.json").read_bytes()))
    manifest = json.loads((site / "iiif/1_fi_1/manifest.json").read_bytes())
    assert len(Manifest(**manifest).items) == 2
    assert manifest["rights"] == "http://creativecommons.org/publicdomain/mark/1.0/"
    assert "<img" not in json.dumps(manifest["metadata"])
    for canvas in manifest["items"]:
        picture_url = canvas["items"][0]["items"][0]["body"]["id"]
        assert Image.open(site / picture_url.removeprefix(BASE)).size == (canvas["width"], canvas["height"])
    everything = b"".join(name.encode() + path.read_bytes() for name, path in published(site).items())
    assert [text in everything for text in (b"9 x 14", b"private name", b"secret donor")] == [
        True,
        False,
        False,
    ]

    kept = {name: path.stat().st_mtime_ns for name, path in published(site).items() if "1_fi_3_" in name}
    decide(project, "secret donor/b.jpg", turn=90)
    export(project, "site")
    assert len(published(site)) == 3 + 3 * 2  # The back, the manifests and b's earlier pictures are gone.
    assert kept == {name: (site / name).stat().st_mtime_ns for name in kept} != {}


@pytest.fixture
def visit():
    """Opens a page, and fails the test if it meets an error or asks for anything from elsewhere."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium on PATH")
    faults = []
    with sync_playwright() as playwright:

        def visit(address, width):
            page = launch(playwright).new_page(viewport={"width": width, "height": 800}, locale="de-DE")
            page.on("pageerror", faults.append)
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            folder = address.rpartition("/")[0]
            page.on("request", lambda request: request.url.startswith(folder) or faults.append(request.url))
            page.goto(address)
            return page

        yield visit
    assert not faults


def is_shown_whole(page, selector):
    page.locator(selector).first.evaluate("picture => picture.decode()")
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("width", "served"), [(1280, False), (375, True)])
def test_a_visitor_finds_a_town_filters_by_two_themes_and_opens_a_card(project, visit, width, served):
    export(project, "site")
    site = project / "exports" / "site"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = visit(
            f"http://127.0.0.1:{server.server_port}/" if served else (site / "index.html").as_uri(), width
        )
        tiles = page.locator(".tile b")
        expect(page.get_by_role("heading", name="Postkarten")).to_be_visible()
        assert is_shown_whole(page, ".tile img")
        page.get_by_role("searchbox").fill("BREST cathedrale")
        expect(tiles).to_have_text(["=La cathédrale"])
        page.get_by_role("link", name="Alle zeigen").click()
        if served:
            page.get_by_text("Filter").click()
        page.get_by_label("Ort").select_option("Brest")
        expect(tiles).to_have_count(2)
        page.go_back()
        for theme in ("<i>Ports 2", "Églises 1"):
            page.get_by_role("link", name=theme).click()
        expect(tiles).to_have_text([MARKUP])
        tiles.click()
        page.get_by_role("link", name="fr", exact=True).click()
        page.reload()
        expect(page.locator("h2")).to_have_text(MARKUP)
        expect(page.locator("dl")).to_contain_text(re.compile("Cote1 Fi 1.*LieuKöln.*Droits.*publicdomain"))
        assert is_shown_whole(page, ".card img")
        assert page.locator("img, i").count() == 1 + page.locator(".tile img").count()
        server.shutdown()


def test_the_page_of_a_sort_leads_to_failures_doubts_copies_and_other_sides(
    project, colour_sorter, visit, monkeypatch
):
    monkeypatch.chdir(project)
    long_name = "a very long name " * 6 + "0042.png"
    Image.open("scans/secret donor/b.jpg").save(f"scans/{long_name}")
    (project / "scans" / "empty.jpg").touch()
    records = feldpost.sort_folders(colour_sorter, "scans", out="sorted")
    page = visit((project / "sorted" / "index.html").as_uri(), 375)
    page.get_by_role("link", name="1 failed").click()
    expect(page.locator("#detail b")).to_contain_text(["empty.jpg"])
    page.get_by_role("link", name="to review").click()
    expect(page.locator(".tile")).to_have_count(sum(record.status == "review" for record in records))
    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name="2 copies").first.click()
    expect(page.locator(".tile b")).to_have_text([long_name, "secret donor/b.jpg"])
    assert is_shown_whole(page, ".tile img")
    page.go_back()
    page.locator(".tile", has_text="Back of").get_by_role("link", name="secret donor/a.jpg").click()
    expect(page.locator("h2")).to_have_text("secret donor/a.jpg")
    assert is_shown_whole(page, ".card img")
    assert (
        page.locator(".card img").evaluate("picture => Math.max(picture.naturalWidth, picture.naturalHeight)")
        == 800
    )
