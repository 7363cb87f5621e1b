import io
import shutil

import pytest
from PIL import Image

from tests.projects import decide, records


def ids(cards):
    return [card["id"] for card in cards]


@pytest.fixture
def tab(open_tab, themed):
    return open_tab(themed)


def test_only_the_page_itself_is_answered(tab, themed):
    asked = {"annotations": [{"card": tab.cards("all")[0]["id"], "themes": ["ships"]}], "shown": {}}
    for headers in (
        {"Host": "cards.example"},
        {"Host": "localhost.example:8714"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert tab.get("/api/state", headers=headers).status_code == 403
    for origin in ("http://cards.example", "http://127.0.0.1:1", "null", ""):
        assert tab.post("/api/decide", json=asked, headers={"Origin": origin}).status_code == 403
    assert tab.post("/api/decide", content=b" " * 8_000_001).status_code == 413
    assert not (themed / "decisions.jsonl").read_bytes()
    page = tab.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_pictures_come_by_card_alone(tab):
    card = tab.cards("all")[0]["id"]
    lying, turned = (
        Image.open(io.BytesIO(tab.get(f"/pictures/{card}/large", params={"turn": turn}).content))
        for turn in (0, 90)
    )
    assert lying.size == turned.size[::-1] != turned.size
    for path in ("/pictures/card_0001.jpg/small", "/scans/card_0001.jpg", "/..%2Fserver.py", "/docs"):
        assert tab.get(path).status_code == 404


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"themes": ["a;b"]}, "cannot be a theme"),
        ({"turn": 45}, "turn"),
        ({"card": "gone:1"}, "moved or changed"),
    ],
)
def test_a_bad_decision_names_its_cause_and_saves_nothing(tab, themed, change, cause):
    good = {"card": tab.cards("all")[0]["id"], "themes": ["ships"]}
    assert (
        cause
        in tab.post("/api/decide", json={"annotations": [good, good | change], "shown": {}}).json()["error"]
    )
    assert not (themed / "decisions.jsonl").read_bytes()


def test_a_decision_is_on_disk_with_its_origin_and_leaves_the_queue(tab, themed):
    first, second = tab.cards("useful", size=2)
    theme, chance = first["offers"][0]
    tab.decide(first, themes=[theme.upper()], suggested=theme, confidence=chance, model=first["model"])
    kept = records(themed)[first["file"], 1]
    assert (kept.file, kept.themes, kept.model_confidence, kept.model) == (
        first["file"],
        (theme,),
        chance,
        first["model"],
    )
    assert len(left := ids(tab.cards("useful", passed=[second["id"]]))) == 19
    assert not {first["id"], second["id"]} & set(left)
    assert ids(tab.cards("labelled", theme=theme)) == [first["id"]]


def test_a_tab_cannot_replace_themes_that_it_has_not_seen(tab, themed):
    card = tab.cards("all")[0]
    decide(themed, card["file"], themes=("flags",))
    answer = tab.decide(card, themes=["ships"])
    assert (answer["action"], answer["kept"], answer["cards"][0]["themes"]) == (None, 1, ["flags"])
    assert tab.decide(card, answers={"ships": True})["cards"][0]["themes"] == ["flags", "ships"]
    assert tab.decide(card | {"themes": ["flags", "ships"]}, themes=[])["cards"][0]["themes"] == []


def test_labels_teach_a_theme_whose_name_says_nothing(open_tab, root, truth):
    (root / "themes.csv").write_text("theme\nseries A\nseries B\n")
    tab = open_tab(root)
    cards = [card for card in tab.cards("all") if truth[card["file"]] in ("landscape", "portrait")]
    held_out = [
        next(card for card in cards if truth[card["file"]] == theme) for theme in ("landscape", "portrait")
    ]
    for names in (["series A", "series B"], ["series B", "series A"]):
        for card in tab.ask("cards", ids=ids(card for card in cards if card not in held_out))["cards"]:
            tab.decide(card, themes=[names[truth[card["file"]] == "portrait"]])
        tab.settled()
        assert [card["offers"][0][0] for card in tab.ask("cards", ids=ids(held_out))["cards"]] == names


def test_a_wrong_label_is_disputed_until_it_is_confirmed(open_tab, labelled, truth):
    tab = open_tab(labelled)
    before = ids(tab.cards("disputed"))
    ship = next(card for card in tab.cards("all") if truth[card["file"]] == "ships")
    tab.decide(ship, themes=["portrait"])
    tab.settled()
    (disputed,) = [card for card in tab.cards("disputed") if card["id"] not in before]
    assert (disputed["id"], disputed["offers"][0][0]) == (ship["id"], "ships")
    tab.decide(disputed, themes=["portrait"], confirmed=True)
    tab.settled()
    assert ship["id"] not in ids(tab.cards("disputed"))


def test_a_card_whose_turn_is_confirmed_leaves_the_doubtful_ones(open_tab, themed):
    Image.new("RGB", (600, 400), "tan").save(themed / "scans" / "blank.png")
    tab = open_tab(themed)
    (blank,) = [card for card in tab.cards("turns") if card["file"] == "blank.png"]
    tab.decide(blank, turn=0)
    tab.settled()
    assert blank["id"] not in ids(tab.cards("turns"))


def test_words_and_likeness_find_cards(tab, truth):
    first, second = tab.cards("search", words="a ship at sea", size=2)
    assert truth[first["file"]] == truth[second["file"]] == "ships"
    itself, alike = tab.cards("like", like=[first["id"]], size=2)
    assert (itself["id"], truth[alike["file"]]) == (first["id"], "ships")
    tab.decide(first, themes=["ships"])
    assert ids(tab.cards("search", words="a ship at sea", size=1, unlabelled=True)) == [second["id"]]


def test_a_renamed_theme_keeps_its_cards(open_tab, labelled):
    tab = open_tab(labelled)
    ships = ids(tab.cards("labelled", theme="ships"))
    action = tab.ask("themes/rename", old="ships", new="Schiffe")["action"]
    counts = {theme["name"]: theme["labelled"] for theme in tab.settled()["themes"]}
    assert counts["Schiffe"] == len(ships) > 0
    assert "ships" not in counts
    assert ids(tab.cards("labelled", theme="Schiffe")) == ships
    tab.ask("undo", action=action)
    assert "Schiffe" not in str(tab.settled())


def test_an_audit_is_kept_apart_and_ends_at_the_true_counts(tab, truth, until, monkeypatch):
    monkeypatch.setattr("feldpost.labelling.audit.CARDS_PER_THEME", 1)
    tab.ask("audit", start=True)
    sample = until(lambda: tab.cards("audit"))
    assert sorted(ids(sample) + ids(tab.cards("useful"))) == sorted(ids(tab.cards("all")))

    monkeypatch.undo()
    until(lambda: not tab.ask("state")["progress"])
    tab.ask("audit", start=True)
    sample = until(lambda: len(cards := tab.cards("audit")) == 21 and cards)
    for card in sample:
        tab.decide(card, themes=[truth[card["file"]]])
    for row in tab.ask("audit")["findings"]:
        offered = [truth[card["file"]] for card in sample if card["offers"][0][0] == row["theme"]]
        assert row["count"] == [list(truth.values()).count(row["theme"])] * 3
        assert row["precision"] == ([offered.count(row["theme"]) / len(offered)] * 3 if offered else None)

    ship = next(card for card in tab.cards("all") if card["themes"] == ["ships"])
    tab.decide(ship, themes=["portrait"])
    tab.settled()
    assert len(tab.review.suggestions.disputed)
    assert not tab.cards("disputed")


def test_a_file_that_changes_is_never_shown_as_it_was(tab, themed, drawn, until):
    old = tab.cards("all")[0]
    shutil.copy(drawn / "unseen" / "new_0001.jpg", themed / "scans" / old["file"])
    assert old["id"] not in ids(tab.cards("all"))
    assert tab.get(f"/pictures/{old['id']}/large").status_code == 404
    until(lambda: tab.cards("all")[0]["file"] == old["file"])


def test_a_missing_folder_is_told_and_outlasted(tab, themed, until):
    (themed / "scans").rename(themed / "unplugged")
    tab.ask("look", now=True)
    assert "drive is connected" in until(lambda: tab.ask("state")["troubles"].get("scans"))
    (themed / "unplugged").rename(themed / "scans")
    tab.ask("look", now=True)
    until(lambda: not tab.ask("state")["troubles"] and len(tab.cards("all")) == 21)
