import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feldpost.collection.annotations import Annotation, combined
from feldpost.collection.decisions import Decisions
from feldpost.collection.log import DecisionLog
from feldpost.errors import FeldpostError, UsageError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "decisions.jsonl"


@pytest.fixture
def decisions(path):
    return opened(path)


def opened(path):
    return Decisions(DecisionLog(path))


def record(decisions, *changes):
    return decisions.add("cards", changes=list(changes))


def cards(decisions):
    history = decisions.history
    return {
        card: combined([entry.annotation for entry in entries], history.current_name)
        for card, entries in history.entries.items()
    }


def test_reading_creates_nothing(decisions, tmp_path):
    assert (cards(decisions), decisions.history.themes, list(tmp_path.iterdir())) == ({}, {}, [])


def test_fields_merge_separately_and_outlast_a_restart(decisions, path):
    first = Annotation(
        "a", themes=("war",), turn=90, crop_rejected=True, fields={"title": "Kiel", "place": "?"}
    )
    record(decisions, first, Annotation("b", themes=()))
    record(decisions, Annotation("a", turn=0, side="front", crop_rejected=False, fields={"place": "Kiel"}))
    record(decisions, Annotation("a", answers={"Love ": True}))
    a, b = map(cards(opened(path)).get, "ab")
    assert (a.themes, a.turn, a.side, a.fields) == (
        ("war", "Love"),
        0,
        "front",
        {"title": "Kiel", "place": "Kiel"},
    )
    assert (a.crop_rejected, b.themes, b.turn) == (False, (), None)


def test_a_no_to_one_theme_leaves_the_others_unasked(decisions):
    record(decisions, Annotation("a", answers={"war": False}), Annotation("b", themes=("war", "love")))
    record(decisions, Annotation("b", answers={"War": False}))
    said = cards(decisions)
    assert (said["a"].themes, said["a"].answers, said["b"].themes) == (None, {"war": False}, ("love",))


def test_undo_leaves_a_later_action_of_another_tab(decisions, path):
    other = opened(path)
    mine = record(decisions, Annotation("a", themes=("war",)), Annotation("b", themes=("war",)))
    record(other, Annotation("a", themes=("love",)))
    undo = decisions.undo(mine)
    assert other.refresh() and not other.refresh()
    assert {card: said.themes for card, said in cards(other).items()} == {"a": ("love",)}
    other.undo(undo)
    assert {card: said.themes for card, said in cards(other).items()} == {"a": ("love",), "b": ("war",)}


def test_a_slow_clock_cannot_put_a_decision_before_one_that_it_replaces(decisions, path):
    record(decisions, Annotation("a", themes=("war",)))
    path.write_text(path.read_text().replace(f'"date":"{datetime.now().year}', '"date":"2999'))
    record(decisions, Annotation("a", themes=("love",)))
    assert cards(opened(path))["a"].themes == ("love",)


def test_renames_reach_cards_and_added_themes_and_can_be_undone(decisions):
    decisions.add_theme("Kids", "children at play")
    record(decisions, Annotation("a", themes=("kids", "Children")))
    decisions.rename_theme("KIDS", "Youth")
    merge = decisions.rename_theme("Youth", "Children")
    assert decisions.history.themes == {"Children": "children at play"}
    assert cards(decisions)["a"].themes == ("Children",)
    decisions.undo(merge)
    assert cards(decisions)["a"].themes == ("Youth", "Children")


def test_a_former_name_can_be_taken_back_but_not_reused(decisions):
    decisions.rename_theme("war", "army")
    for reuse in (lambda: decisions.add_theme("War"), lambda: decisions.rename_theme("navy", "war")):
        with pytest.raises(UsageError, match="was renamed to 'army'"):
            reuse()
    decisions.rename_theme("army", "War")
    assert list(map(decisions.history.current_name, ("war", "army", "navy"))) == ["War", "War", "navy"]


def test_the_latest_standing_audit_counts(decisions, path):
    decisions.add("audit", model="3", labelled={"war": 2}, sizes={"war": 10}, samples={"war": ["b", "a"]})
    second = decisions.add("audit", model="4", labelled={}, sizes={}, samples={})
    assert decisions.history.audit.model == "4"
    decisions.undo(second)
    assert opened(path).history.audit.samples == {"war": ["b", "a"]}


def test_a_suggestion_is_credited_for_as_long_as_its_theme_stands(decisions):
    accepted = Annotation(themes=("war",), suggested="war", model="3", confidence=0.5)
    record(decisions, replace(accepted, card="right"), replace(accepted, card="wrong"))
    record(
        decisions, Annotation("wrong", themes=("love",)), Annotation("right", themes=("war",), confirmed=True)
    )
    said = [cards(decisions)[name] for name in ("right", "wrong")]
    assert [(each.confidence, each.confirmed) for each in said] == [(0.5, True), (None, False)]


@pytest.mark.parametrize("fields", [{"card": ""}, {"turn": 45}, {"side": "top"}, {"answers": {"x;y": True}}])
def test_a_bad_change_is_refused_whole(decisions, path, fields):
    with pytest.raises(UsageError):
        record(decisions, Annotation("b", turn=0), Annotation(**{"card": "a"} | fields))
    assert not path.exists()


def test_an_unknown_action_cannot_be_undone(decisions):
    with pytest.raises(UsageError, match="no action"):
        decisions.undo("nothing")


def test_a_line_torn_anywhere_loses_nothing_else_and_is_reported(decisions, path):
    record(decisions, Annotation("a", turn=90))
    whole = path.stat().st_size
    record(decisions, Annotation("torn", themes=("Grüße",), confidence=0.25, confirmed=True))
    content = path.read_bytes()
    for end in range(whole + 1, len(content)):
        path.write_bytes(content[:end])
        running = opened(path)
        record(running, Annotation("b", turn=90))
        complete = end == len(content) - 1
        assert set(cards(running)) == set(cards(opened(path))) == {"a", "b", *["torn"] * complete}
        torn = "decisions.jsonl, line 2: it is cut short. It is not used. "
        torn += "Delete it if a crash or git left it, or else mend it."
        assert running.problems == ([] if complete else [(torn, False)])


LINE = (
    '{"format":1,"id":"x","date":"2020-01-02T03:04:05+00:00","kind":"cards","changes":[{"identity":"a",%s}]}'
)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ((LINE % '"themes":"harbour"').encode(), "`themes` is 'harbour'"),
        ((LINE % '"turn":45').encode(), "`turn` is '45'"),
        ((LINE % '"thems":["war"]').encode(), "`thems`"),
        ((LINE % '"themes":["a;b"]').encode(), "cannot be a theme"),
        ((LINE % '"add_theme":["war"]').encode(), "`answers`"),
        ((LINE % '"themes":["war"],').encode(), "no JSON"),
        ((LINE % '"themes":["Grüße"]').encode("cp1252"), "not saved as UTF-8"),
        ((LINE % '"themes":["war"]').encode("utf-16"), "not saved as UTF-8"),
        ((LINE % '"turn":0').replace("2020", "0001").encode(), "`date`"),
        (LINE.replace("cards", "card").encode() % b'"turn":0', "'card'"),
    ],
)
def test_a_line_that_hides_a_decision_stops_the_work_with_its_cause(path, line, cause):
    path.write_bytes(b"\n" + line + b"\n")
    with pytest.raises(FeldpostError, match=f"line 2: .*{cause}.*Mend or delete it"):
        opened(path).require_whole()


def test_a_line_that_was_copied_for_another_card_does_not_hide_the_first(path):
    path.write_text("\n".join([LINE % '"turn":90', (LINE % '"turn":90').replace('"a"', '"b"')]))
    with pytest.raises(FeldpostError, match="line 2: another line has the same `id`"):
        opened(path).require_whole()


def test_a_log_as_editors_and_git_leave_it_is_read_whole(decisions, path, tmp_path):
    record(decisions, Annotation("a", themes=("Grüße",)))
    branch = opened(tmp_path / "branch.jsonl")
    record(branch, Annotation("b", turn=90))
    theirs = (tmp_path / "branch.jsonl").read_bytes().replace(b"\n", b"\r\n")
    path.write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes() + b"<<<<<<< HEAD\r\n" + theirs + b"=======\r\n" + theirs
    )
    record(decisions, Annotation("c", turn=90))
    decisions.require_whole()
    assert (set(cards(decisions)), len(decisions.problems)) == ({"a", "b", "c"}, 2)


def test_a_decision_that_does_not_reach_the_disk_is_not_confirmed(decisions, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FeldpostError, match=r"not saved.*No space left"):
        record(decisions, Annotation("a", turn=90))


def test_a_newer_format_is_refused(decisions, path):
    path.write_text(json.dumps({"format": 3}) + "\n")
    for use in (lambda: opened(path), lambda: record(decisions, Annotation("a", turn=0))):
        with pytest.raises(FeldpostError, match="newer feldpost"):
            use()


def test_threads_and_other_readers_lose_no_decision(decisions, path):
    tabs, names = [decisions, opened(path)], [f"card {number}" for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: record(tabs[at % 2], Annotation(names[at], turn=90)), range(40)))
    assert set(cards(opened(path))) == set(names)


themes, ids = st.sampled_from("xyzX"), st.sampled_from("ab")
steps = st.one_of(
    st.tuples(st.just("record"), st.builds(Annotation, ids, themes=st.tuples(themes))),
    st.tuples(
        st.just("record"),
        st.builds(Annotation, ids, answers=st.dictionaries(themes, st.booleans(), min_size=1)),
    ),
    st.tuples(st.just("add_theme"), themes),
    st.tuples(st.just("rename_theme"), themes, themes),
    st.tuples(st.just("undo"), st.integers(0, 20)),
)


@given(st.lists(steps, min_size=4, max_size=12), st.randoms())
def test_two_tabs_and_a_log_in_any_order_agree_after_any_actions(tmp_path_factory, steps, generator):
    path = tmp_path_factory.mktemp("log") / "decisions.jsonl"
    tabs = [opened(path), opened(path)]
    done = [tabs[0].add_theme("x")]
    for number, (method, *arguments) in enumerate(steps):
        try:
            arguments = [done[arguments[0] % len(done)]] if method == "undo" else arguments
            done.append(
                (record if method == "record" else getattr(Decisions, method))(tabs[number % 2], *arguments)
            )
        except UsageError as error:
            assert "was renamed" in str(error)
    lines = path.read_bytes().splitlines(keepends=True)
    path.with_name("shuffled").write_bytes(b"".join(generator.sample(lines, len(lines))))
    shuffled = opened(path.with_name("shuffled"))
    for tab in tabs:
        tab.refresh()
        name = tab.history.current_name
        assert (cards(tab), tab.history.themes) == (cards(shuffled), shuffled.history.themes)
        assert all(name(name(theme)) == name(theme) for theme in "xyz")
