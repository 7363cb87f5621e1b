"""The whole loop in Chromium, against the real `feldpost review` process and the real network."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.review_browser import launch
from feldpost.collection.annotations import combined
from feldpost.collection.decisions import Decisions
from feldpost.collection.log import DecisionLog
from feldpost.formats.labels import read_labels
from tests.projects import decide, opened, picture, themes_of

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on PATH")
MARKUP = "<img src=x> & <b>boats"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser, server):
    """Opens tabs, and fails the test if one meets an error or asks for anything from elsewhere."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on(
        "request", lambda request: request.url.startswith(server.address) or faults.append(request.url)
    )

    def visit(address=""):
        page = context.new_page()
        page.goto(server.address + address)
        return page

    yield visit
    context.close()
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def choose(page, key, text):
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")


def shows(page, title, tiles):
    expect(page.locator("h1")).to_have_text(title)
    expect(page.locator("#grid[aria-busy=false] .tile")).to_have_count(tiles)
    return page.locator(".tile")


def themes_on_disk(root):
    history = Decisions(DecisionLog(root / "decisions.jsonl")).history
    cards = [
        combined([each.annotation for each in entries], history.current_name)
        for entries in history.entries.values()
    ]
    return {card.file: card.themes for card in cards if card.themes is not None}


def test_from_no_labels_to_a_catalogue(root, server, visit):
    server.start()
    page = visit()
    expect(page.get_by_role("button", name="Start with these themes")).to_be_disabled()
    page.get_by_role("button", name="Fill in nine").click()
    expect(page.get_by_label("Theme", exact=True)).to_have_count(10)
    for at, name in enumerate(["ships", "flowers", "landscape", *[""] * 6]):
        page.get_by_label("Theme", exact=True).nth(at).fill(name)
        page.get_by_label("Description").nth(at).fill("")
    page.get_by_role("button", name="Start with these themes").click()
    tiles = shows(page, "Label next", 15)
    expect(tiles.locator(".verdict:not(.none)")).to_have_count(15)
    files = [tile.get_attribute("title") for tile in tiles.all()]
    offers = [
        () if "No theme fits" in text else (text,)
        for text in tiles.locator(".verdict span").all_inner_texts()
    ]
    assert {*offers} > {()}  # Most of these cards' themes are not on offer.

    press(page, "Enter", "0")
    choose(page, "t", MARKUP)
    choose(page, "a", "harbour")
    expect(page.locator(".tile.decided")).to_have_count(4)
    said = dict(zip(files, [offers[0], (), (MARKUP,), (*offers[3], "harbour")], strict=False))
    assert themes_on_disk(root) == said
    expect(tiles.nth(2).locator(".verdict span")).to_have_text(MARKUP)
    expect(page.locator("#standing")).to_contain_text(re.compile("4 of 21 cards decided.*up to date"))
    expect(page.locator("#themes a")).to_have_count(5)

    press(page, "Shift+Enter")
    shows(page, "Label next", 6)
    assert themes_on_disk(root) == dict(zip(files, offers, strict=True)) | said
    press(page, "u")
    shows(page, "Label next", 15)
    expect(page.locator(".tile.decided")).to_have_count(4)
    assert themes_on_disk(root) == said
    press(page, "Shift+Enter")
    shows(page, "Label next", 6)
    press(page, "u")
    expect(page.locator(".tile.decided")).to_have_count(4)

    server.kill()
    press(page, "Enter")
    expect(page.locator("#notice")).to_contain_text("Not saved")
    expect(page.locator("#troubles")).to_contain_text("Start it again")
    expect(page.locator(".tile.decided")).to_have_count(4)
    (root / "scans" / "box 2").mkdir()
    (root / "scans" / files[2]).rename(root / "scans" / "box 2" / "Köln.jpg")
    server.start()
    expect(page.locator("#troubles")).to_be_empty()
    expect(tiles.nth(2)).to_contain_text(f"{MARKUP}box 2/Köln.jpg")
    page.reload()
    shows(page, "Label next", 15)
    press(page, "Control+z")
    expect(page.locator("#standing")).to_contain_text("3 of 21")

    subprocess.run([sys.executable, "-m", "feldpost", "export", "--format", "xlsx"], cwd=root, check=True)
    sheet = read_labels(root / "exports" / "cards.xlsx", [*files, "box 2/Köln.jpg"])
    exported = {label.file: label.themes for label in sheet.labels if label.themes}
    assert exported == {"box 2/Köln.jpg": (MARKUP,)} | ({files[0]: offers[0]} if offers[0] else {})


def test_two_tabs_searching_turning_and_an_audit(themed, server, visit):
    (themed / "scans" / "torn.jpg").write_bytes(b"")
    server.start()
    one, other = visit("#kind=all"), visit("#kind=all")
    tiles, others = shows(one, "All cards", 15), shows(other, "All cards", 15)

    other.route(re.compile("api/state"), lambda route: route.abort())  # So it misses the first decision.
    expect(other.locator("#troubles")).not_to_be_empty()
    choose(one, "t", "flag")
    expect(tiles.first).to_contain_text("✓flags")
    choose(other, "t", "ship")
    expect(other.locator("#notice")).to_contain_text("that decision stands")
    other.unroute_all()
    choose(other, "t", "ship")
    expect(tiles.nth(1)).to_contain_text("✓ships")
    press(one, "u")
    expect(others.first).not_to_contain_text("✓flags")
    press(one, "u")
    expect(one.locator("#notice")).to_contain_text("nothing to undo")
    assert themes_on_disk(themed) == {"card_0002.jpg": ("ships",)}
    other.close()

    image = tiles.first.locator("img")
    width, height = image.evaluate("image => [image.naturalWidth, image.naturalHeight]")
    press(one, "r", "r", "r")
    expect(image).to_have_js_property("naturalHeight", width)
    expect(image).to_have_js_property("naturalWidth", height)
    press(one, "c", "Space")
    expect(tiles.first.locator(".marks")).to_have_text("whole scan")
    expect(one.locator("#viewer .score")).to_have_count(5)
    press(one, "Escape")

    choose(one, "/", "a bouquet of roses")
    shows(one, "“a bouquet of roses”", 15)
    press(one, "Shift+ArrowRight")
    choose(one, "t", "flow")
    expect(one.locator("#notice")).to_contain_text("2 cards → flowers")
    press(one, "l")
    shows(one, "More like this", 15)
    choose(one, "g", "flow")
    expect(one.locator("h1")).to_have_text("flowers")
    one.get_by_role("link", name="Labelled", exact=True).click()
    shows(one, "flowers", 2)
    choose(one, "e", "Blumen")
    expect(shows(one, "Blumen", 2).locator(".verdict")).to_have_text(["✓Blumen"] * 2)

    one.get_by_role("link", name="Problems").click()
    expect(one.locator("#panel")).to_contain_text(re.compile("torn.jpg.*empty"))
    one.get_by_role("link", name="Audit").click()
    one.get_by_role("button", name="Draw a sample").click()
    one.get_by_role("link", name="waiting cards").click()
    shows(one, "Audit", 15)
    press(one, "Shift+Enter")
    expect(one.locator("#pager")).to_contain_text("Page 2")
    expect(one.locator("#grid")).to_have_attribute("aria-busy", "false")
    press(one, "Shift+Enter")
    one.locator("#panel").get_by_role("link", name="Results").click()
    expect(one.locator("#panel table")).to_contain_text("100%exact")
    assert len(themes_on_disk(themed)) == 21


def test_waiting_decisions_and_disagreements_are_settled_in_the_page(themed, server, visit):
    decide(themed, "card_0001.jpg", themes=(MARKUP,))
    decide(themed, "card_0002.jpg", themes=("ships",))
    decide(themed, "card_0003.jpg", themes=("ships",))
    log = themed / "decisions.jsonl"
    line = json.loads(log.read_bytes().splitlines()[-1]) | {
        "id": "theirs",
        "author": "Ben",
        "date": "2999-01-01",
    }
    line["changes"][0]["themes"] = ["flags"]
    log.write_bytes(log.read_bytes() + json.dumps(line).encode())
    for number in (4, 5):
        decide(themed, f"card_000{number}.jpg", answers={"ships": True})
    for number in (1, 4, 5):
        picture(40 + number).save(themed / "scans" / f"card_000{number}.jpg")
    (themed / "scans" / "card_0002.jpg").unlink()
    server.start()

    page = visit("#kind=problems")
    expect(page.locator("#panel")).to_contain_text(re.compile("4 decisions waiting.*people disagree"))
    page.get_by_role("button", name="Give to card_0001.jpg").click()
    page.get_by_role("button", name="Give all 2").click()
    expect(page.locator("#panel")).to_contain_text("1 decision waiting")
    page.get_by_role("button", name="Give it up").click()
    expect(page.locator(".waiting")).to_have_count(0)
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator(".waiting")).to_contain_text("ships for card_0002.jpg")

    page.get_by_role("link", name="Second look").click()
    tile = page.locator("#grid[aria-busy=false] .tile", has_text="people disagree")
    expect(tile).to_contain_text("flags")
    press(page, "Enter")
    expect(tile).to_have_count(0)
    assert list(themes_of(themed).values()) == [(MARKUP,), ("flags",), ("ships",), ("ships",)]
    assert not opened(themed).catalogue().disagreements
