import pytest

from feldpost.catalogue.decisions import Change, Decisions
from feldpost.catalogue.labels import Label, LabelSheet
from feldpost.catalogue.people import People
from feldpost.catalogue.records import build_records
from feldpost.models.verdict import Verdict


def card(file, number=1, side="front"):
    theme = "guess" if side == "front" else ""
    return Verdict(file, "ok", number, theme, 0.6, 90, side=side, identity=f"{file}:{number}")


@pytest.fixture
def decisions(tmp_path):
    return Decisions(tmp_path / "decisions.jsonl")


@pytest.fixture
def build(tmp_path, decisions):
    def build(verdicts, *labels, suggested=False):
        names = {str(tmp_path / verdict.file): verdict.file for verdict in verdicts}
        people = People(LabelSheet(list(labels)), decisions, {}, names)
        return build_records(verdicts, people, model="4", include_suggested=suggested)

    return build


@pytest.mark.parametrize("suggested", [False, True])
def test_a_person_beats_the_model(build, decisions, suggested):
    accepted = Change("accepted:1", themes=("guess",), suggested="guess", confidence=0.9, model="3")
    decisions.record([accepted, Change("rejected:1", themes=())])
    decisions.rename_theme("guess", "Guess")
    verdicts = [*map(card, ["listed", "accepted", "rejected", "unseen"]), Verdict("notes.txt", "skipped")]
    records = build(verdicts, Label("listed", ("war",)), Label("rejected", ("war",)), suggested=suggested)
    assert [(each.themes, each.source, each.confidence, each.model) for each in records] == [
        (("war",), "sheet", None, ""),
        (("Guess",), "review", 0.9, "3"),
        ((), "review", None, ""),
        (("Guess",), "model", 0.6, "4") if suggested else ((), "", None, ""),
    ]
    assert records[1].date == decisions.cards["accepted:1"].date[:10]


def test_a_back_has_a_theme_only_if_a_person_meant_that_very_picture(build, decisions):
    decisions.record([Change("declared:1", side="back")])
    verdicts = [card("pages"), card("pages", 2, "back"), card("mistaken", side="back"), card("declared")]
    records = build(verdicts, *(Label(file, ("war",)) for file in ("pages", "mistaken", "declared")))
    assert [record.themes for record in records] == [("war",), (), ("war",), ()]


def test_identifiers_are_the_archives_own_or_unique(build):
    files = ["given.jpg", "box1/1.jpg", "box2/1.jpg", "twin.jpg", "twin.tif", "007.jpg"]
    verdicts = [*map(card, files), card("sheet.tif", 1), card("sheet.tif", 2)]
    identifiers = [record.identifier for record in build(verdicts, Label("given.jpg", (), id="007"))]
    assert identifiers == [
        "007",
        "box1/1",
        "box2/1",
        "twin.jpg#1",
        "twin.tif#1",
        "007.jpg#1",
        "sheet-1",
        "sheet-2",
    ]
