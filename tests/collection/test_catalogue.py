"""Who wins, on cards that are stated here rather than read."""

from pathlib import Path

import pytest

from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.collection.asked import Asked
from feldpost.collection.catalogue import LOOKS_LIKE_A_BACK, Catalogue
from feldpost.collection.decisions import Decisions
from feldpost.collection.holdings import Holdings, Sources
from feldpost.collection.ingest import Ingested
from feldpost.collection.labels import Label, LabelSheet
from feldpost.collection.log import DecisionLog
from feldpost.collection.pairs import pair_sides
from feldpost.models.reader import Reading
from feldpost.models.verdict import Prediction
from feldpost.orientation.base import Orientation
from feldpost.scans.cut import Place
from feldpost.scans.find import ScanFile
from feldpost.scans.scan import Cutting

GUESS = Prediction(("guess",), ("guess",), (), "", [0.6, 0.3], ["guess", "war"])


def scan(file, *pages):
    """Each page is its cards' sides, such as "f" or "fb"."""
    sides = [(page, side) for page, on_page in enumerate(pages or "f", 1) for side in on_page]
    return [
        Reading(file, file, number, Place(page, (number, *[0] * 7), (9, 9), bytes(256)), False, seen, seen)
        for number, (page, side) in enumerate(sides, 1)
        for seen in [Orientation(90, back=side == "b")]
    ]


def row(file, *themes, **fields):
    return Label(file, themes, rows=(2,), **fields)


@pytest.fixture
def decisions(tmp_path):
    return Decisions(DecisionLog(tmp_path / "decisions.jsonl"))


@pytest.fixture
def resolve(decisions):
    def resolve(scans, labels=(), said=None, prediction=None):
        files = [ScanFile(Path(cards[0].file), cards[0].file) for cards in scans]
        read = {cards[0].file: Ingested("", cards[0].file, tuple(cards)) for cards in scans}
        holdings = Holdings(Sources(files, LabelSheet(list(labels)), {}), Cutting(), read, {}, True)
        changes = [(read[file].cards[0], annotation) for file, annotation in (said or {}).items()]
        decisions.add("cards", **annotating.changes(Catalogue(holdings, decisions.history), changes))
        catalogue = Catalogue(holdings, decisions.history)
        return [catalogue.record(card, prediction, "4") for card in holdings.cards]

    return resolve


@pytest.mark.parametrize("prediction", [None, GUESS])
def test_review_beats_the_sheet_and_the_sheet_beats_the_model(resolve, decisions, prediction):
    decisions.rename_theme("guess", "Guess")
    said = {
        "accepted": Annotation(themes=("guess",), suggested="guess", confidence=0.9, model="3"),
        "rejected": Annotation(themes=()),
        "turned": Annotation(turn=0),
        "more": Annotation(answers={"love": True}),
    }
    labels = [row(file, "war", turn=180) for file in ("listed", "rejected", "turned", "more")]
    records = resolve([*map(scan, ["listed", *said, "unseen"])], labels, said, prediction)
    assert [(each.themes, each.source, each.turn, each.model_confidence, each.model) for each in records] == [
        (("war",), "sheet", 180, None, ""),
        (("Guess",), "review", 90, 0.9, "3"),
        ((), "review", 180, None, ""),
        (("war",), "sheet", 0, None, ""),
        (("war", "love"), "review", 180, None, ""),
        (("Guess",), "model", 90, 0.6, "4") if prediction else ((), "", 90, None, ""),
    ]
    assert [each.confidence for each in records[:3]] == ([0.3, 0.6, None] if prediction else [None] * 3)


def test_a_back_has_a_theme_only_if_a_person_meant_that_very_picture(resolve):
    scans = [scan("pages", "f", "b"), scan("mistaken", "b"), scan("declared"), scan("1a"), scan("1b", "b")]
    labels = [row(cards[0].file, "war") for cards in scans] + [Label("in a folder", ("war",))]
    said = {"declared": Annotation(side="back"), "seen": Annotation(themes=("war",))}
    records = resolve([*scans, scan("in a folder", "b"), scan("seen", "b")], labels, said, GUESS)
    assert [(each.file, each.side, each.message) for each in records if each.themes] == [
        ("pages", "front", ""),
        ("mistaken", "back", LOOKS_LIKE_A_BACK),
        ("1a", "front", ""),
        ("seen", "front", ""),
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_back_and_a_theme_from_two_people_disagree_and_the_later_stands(resolve, decisions, order):
    cards = scan("a")
    for said in [{"side": "back"}, {"themes": ("war",)}][::order]:
        decisions.add("cards", changes=[Annotation(cards[0].key, **said)])
    (record,) = resolve([cards])
    assert (record.side, record.themes) == (("front", ("war",)) if order == 1 else ("back", ()))
    assert "people disagree" in record.message


def test_a_cards_own_row_beats_the_row_for_its_file(resolve):
    labels = [row("a", "love", card=2), row("a", "war", id="PK1", turn=180), row("b", "love", card=2)]
    assert [
        (each.themes, each.identifier, each.turn) for each in resolve([scan("a", "ff"), scan("b")], labels)
    ] == [
        (("war",), "PK1-1", 180),
        (("love",), "PK1-2", 180),
        ((), "b", 90),
    ]


def test_identifiers_are_the_archives_own_or_unique(resolve):
    files = ["given.jpg", "box1/1.jpg", "box2/1.jpg", "twin.jpg", "twin.tif", "007.jpg"]
    records = resolve([*map(scan, files), scan("sheet.tif", "ff")], [row("given.jpg", id="007")])
    expected = "007 box1/1 box2/1 twin.jpg#1 twin.tif#1 007.jpg#1 sheet-1 sheet-2"
    assert [record.identifier for record in records] == expected.split()


@pytest.mark.parametrize(
    ("front", "back", "paired"),
    [
        ("box/KPr000_11.jpg", "box/KPv000_11.jpg", True),
        ("archive/12_Front.tif", "archive/12_BACK.TIF", True),
        ("12.tif", "12_verso.tif", True),
        ("box1/12a.tif", "box2/12b.tif", False),
        ("11.tif", "12.tif", False),
    ],
)
def test_a_back_finds_its_front_by_name(front, back, paired):
    others = pair_sides([*scan(back, "b"), *scan("other.tif"), *scan(front)])
    assert {card.file: other.file for card, other in others.items()} == (
        {front: back, back: front} if paired else {}
    )


@pytest.mark.parametrize(
    ("pages", "others"),
    [
        ("f b f b", [2, 1, 4, 3]),
        ("b f b f", [2, 1, 4, 3]),
        ("f f b", [None, 3, 2]),
        ("fb fb", [2, 1, 4, 3]),
        ("ff bb", [3, 4, 1, 2]),
    ],
)
def test_within_a_file_a_back_belongs_to_the_page_beside_it(resolve, pages, others):
    assert [record.other_card for record in resolve([scan("all.tif", *pages.split())])] == others


def catalogue_of(decisions, files, labels=(), duplicates=()):
    read = {file: Ingested("", file, tuple(scan(file))) for file in files}
    sources = Sources(
        [ScanFile(Path(file), file) for file in files], LabelSheet(list(labels)), {"unused": ""}
    )
    groups = {read[file].cards[0].key: 1 for file in duplicates}
    return Catalogue(Holdings(sources, Cutting(), read, groups, True), decisions.history)


def test_a_list_of_themes_says_no_only_to_those_that_were_in_use_by_then(decisions):
    labels = [row("a", "war", "love"), row("b", "ships"), row("f", "war", partial=True)]
    for file, said in {
        "c": Annotation(themes=()),
        "d": Annotation(answers={"cats": True}),
        "e": Annotation(themes=("war",)),
        "b": Annotation(answers={"cats": False}),
    }.items():
        now = catalogue_of(decisions, "abcdefg", labels)
        decisions.add("cards", **annotating.changes(now, [(now.holdings.scans[file].cards[0], said)]))
    now, no = catalogue_of(decisions, "abcdefg", labels), dict.fromkeys(("love", "ships", "war"), False)
    assert {card.file: Asked(now).of(card) for card in now.holdings.cards} == {
        "a": no | {"war": True, "love": True},
        "b": no | {"ships": True, "cats": False},
        "c": no,
        "d": {"cats": True},
        "e": no | {"war": True, "cats": False},
        "f": {"war": True},
        "g": {},
    }


def test_the_model_never_gives_a_theme_that_a_person_refused(resolve):
    both = Prediction(("guess", "war"), ("guess", "war"), (), "", [0.9, 0.8], ["guess", "war"])
    said = {
        "a": Annotation(answers={"guess": False}),
        "b": Annotation(answers={"guess": False, "war": False}),
    }
    one, none = resolve([scan("a"), scan("b")], said=said, prediction=both)
    assert (one.theme, one.themes, one.status, none.themes, none.status) == (
        "war",
        ("war",),
        "ok",
        (),
        "review",
    )


@pytest.mark.parametrize(("themes", "status"), [(("love", "guess"), "ok"), (("love",), "review")])
def test_a_duplicate_of_a_labelled_card_is_offered_its_themes(decisions, themes, status):
    catalogue = catalogue_of(decisions, "abc", [row("a", *themes)], duplicates="ab")
    _, twin, other = (catalogue.record(card, GUESS) for card in catalogue.holdings.cards)
    assert (twin.themes, twin.source, twin.status, other.themes) == (themes, "model", status, ("guess",))
    assert not catalogue.record(catalogue.holdings.cards[1]).themes
