import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feldpost.catalogue.decisions import Audit, Change, Decisions
from feldpost.catalogue.labels import Label
from feldpost.errors import FeldpostError, UsageError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.jsonl"


@pytest.fixture
def decisions(path):
    return Decisions(path)


def test_reading_creates_nothing(decisions, tmp_path):
    assert (decisions.cards, decisions.themes, list(tmp_path.iterdir())) == ({}, {}, [])


def test_fields_merge_separately_and_outlast_a_restart(decisions, path):
    decisions.record(
        [Change("a", "a.jpg", themes=("war",), turn=90, crop_rejected=True), Change("b", themes=())]
    )
    decisions.record([Change("a", turn=0, side="front", crop_rejected=False), Change("a", add_theme="Love ")])
    cards = Decisions(path).cards
    card = cards["a"]
    assert (card.file, card.themes, card.turn, card.side) == ("a.jpg", ("war", "Love"), 0, "front")
    assert (card.crop_rejected, cards["b"].themes, cards["b"].turn) == (False, (), None)


def test_undo_leaves_a_later_action_of_another_tab(decisions, path):
    other = Decisions(path)
    mine = decisions.record([Change("a", themes=("war",)), Change("b", themes=("war",))])
    other.record([Change("a", themes=("love",))])
    undo = decisions.undo(mine)
    assert other.refresh() and not other.refresh()
    assert {identity: card.themes for identity, card in other.cards.items()} == {"a": ("love",)}
    other.undo(undo)
    assert (other.cards["a"].themes, other.cards["b"].themes) == (("love",), ("war",))


def test_a_decision_beats_the_sheet_field_by_field(decisions):
    label = Label("a.jpg", ("war",), turn=90)
    decisions.record(
        [Change("turned", turn=0), Change("emptied", themes=()), Change("more", add_theme="love")]
    )
    said = [decisions.said(identity, label) for identity in ("untouched", "turned", "emptied", "more")]
    assert [(card.themes, card.turn, card.source) for card in said] == [
        (("war",), 90, "sheet"),
        (("war",), 0, "sheet"),
        ((), 90, "review"),
        (("war", "love"), 90, "review"),
    ]
    assert decisions.said("untouched", Label("a.jpg", (), id="7")).themes is None


def test_renames_reach_cards_sheets_and_added_themes_and_can_be_undone(decisions):
    decisions.add_theme("Kids", "children at play")
    decisions.record([Change("a", themes=("kids", "Children"))])
    decisions.rename_theme("KIDS", "Youth")
    merge = decisions.rename_theme("Youth", "Children")
    assert decisions.themes == {"Children": "children at play"}
    assert decisions.cards["a"].themes == ("Children",)
    assert decisions.said("b", Label("b.jpg", ("Kids",))).themes == ("Children",)
    decisions.undo(merge)
    assert decisions.cards["a"].themes == ("Youth", "Children")


def test_a_former_name_can_be_taken_back_but_not_reused(decisions):
    decisions.rename_theme("war", "army")
    for reuse in (lambda: decisions.add_theme("War"), lambda: decisions.rename_theme("navy", "war")):
        with pytest.raises(UsageError, match="was renamed to 'army'"):
            reuse()
    decisions.rename_theme("army", "War")
    assert [decisions.current_name(name) for name in ("war", "army", "navy")] == ["War", "War", "navy"]


def test_the_latest_standing_audit_counts(decisions, path):
    first = Audit("3", {"war": 2}, {"war": 10}, {"war": ["b", "a"]})
    decisions.start_audit(first)
    second = decisions.start_audit(Audit("4", {}, {}, {}))
    assert decisions.audit.model == "4"
    decisions.undo(second)
    kept = Decisions(path).audit
    assert kept.date
    assert vars(kept) | {"date": ""} == vars(first)


def test_a_suggestion_is_credited_for_as_long_as_its_theme_stands(decisions):
    asked = {"suggested": "war", "model": "3", "confidence": np.float32(0.5)}
    decisions.record([Change(name, themes=("war",), **asked) for name in ("right", "wrong")])
    decisions.record([Change("wrong", themes=("love",)), Change("right", themes=("war",), confirmed=True)])
    cards = [decisions.cards[name] for name in ("right", "wrong")]
    assert [(card.confidence, card.confirmed) for card in cards] == [(0.5, True), (None, False)]


@pytest.mark.parametrize(
    "change",
    [Change(""), Change("a", turn=45), Change("a", side="top"), Change("a", add_theme="x;y")],
)
def test_a_bad_change_is_refused_whole(decisions, path, change):
    with pytest.raises(UsageError):
        decisions.record([Change("b", turn=0), change])
    assert not path.exists()


def test_an_unknown_action_cannot_be_undone(decisions):
    with pytest.raises(UsageError, match="no action"):
        decisions.undo("nothing")


def test_a_line_torn_anywhere_loses_nothing_else(decisions, path):
    decisions.record([Change("a", turn=90)])
    whole = path.stat().st_size
    decisions.record([Change("torn", themes=("Grüße",))])
    content = path.read_bytes()
    for end in (whole + 1, content.index("ü".encode()) + 1, len(content) - 2, len(content) - 1):
        path.write_bytes(content[:end])
        running = Decisions(path)
        running.record([Change("b", turn=90)])
        complete = end == len(content) - 1
        assert set(running.cards) == set(Decisions(path).cards) == {"a", "b", *["torn"] * complete}
        assert running.damaged_lines == ([] if complete else [2])
        assert path.read_bytes().startswith(content[:end])


def test_a_decision_that_does_not_reach_the_disk_is_not_confirmed(decisions, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FeldpostError, match=r"not saved.*No space left"):
        decisions.record([Change("a", turn=90)])


def test_a_newer_format_is_refused(decisions, path):
    path.write_text(json.dumps({"format": 2}) + "\n")
    for use in (lambda: Decisions(path), lambda: decisions.record([Change("a", turn=0)])):
        with pytest.raises(FeldpostError, match="newer feldpost"):
            use()


def test_a_log_that_git_replaced_is_read_again(decisions, path, tmp_path):
    decisions.record([Change("a", turn=90)])
    branch = Decisions(tmp_path / "branch.jsonl")
    branch.record([Change("b", turn=90)])
    theirs = branch.path.read_bytes().replace(b"\n", b"\r\n")
    path.write_bytes(b"<<<<<<< HEAD\r\n" + theirs + b"=======\r\n" + theirs)
    decisions.record([Change("c", turn=90)])
    assert set(decisions.cards) == {"b", "c"}


WRITER = """
import itertools, pathlib, sys
from feldpost.catalogue.decisions import Change, Decisions
decisions = Decisions(pathlib.Path(sys.argv[1]))
for number in itertools.count():
    decisions.record([Change(f"process {number}", turn=90)])
    print(f"process {number}", flush=True)
"""


def test_threads_and_a_killed_process_lose_no_confirmed_decision(decisions, path):
    names = [f"thread {number}" for number in range(20)]
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE, text=True) as writer:
        try:
            confirmed = [writer.stdout.readline().strip() for _ in range(5)]
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(lambda name: decisions.record([Change(name, turn=90)]), names))
        finally:
            writer.kill()
        confirmed += writer.stdout.read().splitlines()
    assert set(Decisions(path).cards) >= {*names, *confirmed}


themes, cards = st.sampled_from("xyzX"), st.sampled_from("ab")
steps = st.one_of(
    st.tuples(st.just("record"), st.tuples(st.builds(Change, cards, themes=st.tuples(themes)))),
    st.tuples(st.just("record"), st.tuples(st.builds(Change, cards, add_theme=themes))),
    st.tuples(st.just("add_theme"), themes),
    st.tuples(st.just("rename_theme"), themes, themes),
    st.tuples(st.just("undo"), st.integers(0, 20)),
)


@given(st.lists(steps, min_size=4, max_size=12))
def test_two_tabs_and_a_restart_agree_after_any_actions(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("log") / "decisions.jsonl"
    tabs = [Decisions(path), Decisions(path)]
    ids = [tabs[0].add_theme("x")]
    for number, (method, *arguments) in enumerate(steps):
        try:
            arguments = [ids[arguments[0] % len(ids)]] if method == "undo" else arguments
            ids.append(getattr(tabs[number % 2], method)(*arguments))
        except UsageError as error:
            assert "was renamed" in str(error)
    restarted = Decisions(path)
    for tab in tabs:
        tab.refresh()
        assert (tab.cards, tab.themes) == (restarted.cards, restarted.themes)
        assert all(tab.current_name(tab.current_name(name)) == tab.current_name(name) for name in "xyz")
