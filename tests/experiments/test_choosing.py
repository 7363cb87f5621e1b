"""Splits, scores, the choice of a combination, the search and the contest, on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from feldpost.experiments import evaluation
from feldpost.experiments.combinations import choose, score_combinations
from feldpost.experiments.contest import contest
from feldpost.experiments.results import Scorecard
from feldpost.experiments.scores import Tally, interval
from feldpost.experiments.search import Search, Space, run_searches
from feldpost.experiments.splits import all_cards, batch_splits, paper_splits
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.models.forest import Forest
from feldpost.models.linear import LinearClassifier
from feldpost.models.member import Member
from feldpost.models.parts import make_member
from feldpost.models.probe import WordProbe
from feldpost.models.rbf import RbfNetwork
from feldpost.pretrained.checkpoints import SIGLIP_2

THEMES = np.arange(120) % 4


def bench_of(signals, themes=THEMES, calls=None):
    """Each feature is its theme's corner times its signal, in noise."""

    def vectors_of(feature, codebook_size):
        random = np.random.default_rng([list(signals).index(feature), codebook_size or 0])
        calls is None or calls.append((feature, codebook_size))
        return signals[feature] * np.eye(6)[THEMES] + random.normal(size=(len(THEMES), 6))

    def member_of(recipe):
        return Member(RbfNetwork(recipe.rbf_centers) if recipe.classifier == "rbf" else LinearClassifier())

    return Workbench(np.eye(4, dtype=bool)[themes], vectors_of, member_of)


def space_of(*features):
    configured = tuple(Recipe(name, "linear", 100 if name == "sift" else None) for name in features)
    return Space(configured, ("rbf",), (50, 200), (5, 20, 5000))


@given(st.lists(st.integers(0, 4), min_size=1, max_size=300))
def test_the_protocol_trains_on_half_of_each_theme_but_at_most_30(themes):
    themes = np.array(themes * 2)[1:]
    for split in paper_splits(themes, repeats=2):
        assert sorted([*split.train, *split.test]) == list(range(len(themes)))
        for theme, count in zip(*np.unique(themes, return_counts=True), strict=True):
            assert (themes[split.train] == theme).sum() == max(1, min(count // 2, 30))


def test_each_batch_is_left_out_once_however_many_there_are():
    batches = ["", *(f"box {number % 20}" for number in range(60))]
    splits = batch_splits(batches)
    assert len(splits) == 8
    assert sorted(card for split in splits for card in split.test) == list(range(1, 61))
    assert not any(
        {batches[at] for at in split.train} & {batches[at] for at in split.test} for split in splits
    )
    assert batch_splits(["only"] * 5) == []


def test_scores_agree_with_scikit_learn_and_scipy():
    random = np.random.default_rng(0)
    true, predicted = random.choice(4, 200, p=[0.7, 0.1, 0.1, 0.1]), random.choice(4, 200)
    tally = Tally.of(predicted, np.eye(4, dtype=bool)[true])
    assert tally.class_average == pytest.approx(balanced_accuracy_score(true, predicted))
    assert interval(0.8, 50) == pytest.approx(tuple(binomtest(40, 50).proportion_ci(method="wilson")))


def test_any_of_a_cards_themes_is_right():
    assert Tally.of(np.array([2, 1]), np.array([[1, 0, 1], [1, 0, 1]], bool)).right.tolist() == [1, 0]


@pytest.mark.parametrize(("cheap_signal", "chosen"), [(9, "cheap"), (0, "dear")])
def test_the_cheapest_combination_within_noise_of_the_best_is_chosen(cheap_signal, chosen):
    bench, split = bench_of({"dear": 9, "cheap": cheap_signal, "noise": 0}), all_cards(120)
    recipes = space_of("dear", "cheap", "noise").configured
    candidates = score_combinations(bench, recipes, split, {"dear": 50, "cheap": 2, "noise": 1})
    assert len({candidate.name for candidate in candidates}) == 7
    assert choose(bench, candidates, split).name == chosen


def test_a_blend_is_scored_from_its_parts_as_the_deployed_one_scores_itself():
    kinds = {"forest": Forest(20), "linear": LinearClassifier()}
    plain = bench_of({"gist": 1})
    bench = Workbench(plain.targets, plain._vectors_of, lambda recipe: Member(kinds[recipe.classifier]))
    deployed = make_member("blend", "gist", {}, None)
    deployed.members[0].classifier.trees = 20
    expected = deployed.fit_held_out(bench.vectors(Recipe("gist", "blend")), bench.targets)
    np.testing.assert_allclose(bench.scores([Recipe("gist", "blend")], all_cards(120)), expected)


def test_while_a_theme_has_no_example_only_words_are_trusted():
    targets = np.eye(5, dtype=bool)[THEMES]
    members = {"linear": LinearClassifier(), "words": WordProbe(np.eye(5, 6), dict(SIGLIP_2.probe_constants))}
    bench = Workbench(
        targets, bench_of({"color": 9, "siglip": 0})._vectors_of, lambda r: Member(members[r.classifier])
    )
    recipes = [Recipe("color", "linear"), Recipe("siglip", "words")]
    candidates = score_combinations(bench, recipes, all_cards(120), {"color": 1, "siglip": 9})
    assert choose(bench, candidates, all_cards(120)).name == "siglip"


def test_the_search_varies_everything_and_keeps_impossible_settings_out():
    calls = []
    bench = bench_of({"sift": 1.5, "gist": 1.5, "color": 0}, calls=calls)
    space = space_of("sift", "gist", "color")
    (search,) = run_searches(bench, space, [all_cards(120)], 25)
    tried = [recipe for trial in search.trials for recipe in trial.recipes]
    assert search.trials[0].recipes == space.configured
    assert all(trial.recipes for trial in search.trials)
    assert {recipe.codebook_size for recipe in tried} == {None, 50, 100, 200}
    assert {recipe.rbf_centers for recipe in tried} == {None, 5, 20}
    assert len(calls) == len(set(calls)) == 5
    assert {"use sift", "codebook_size", "rbf_centers"} <= set(search.importances())


def test_a_killed_search_goes_on_and_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    def search(trials):
        bench = bench_of({"sift": 1, "gist": 1, "color": 1})
        return run_searches(bench, space_of("sift", "gist", "color"), [all_cards(120)], trials)[0].trials

    monkeypatch.setenv("FELDPOST_CACHE", str(tmp_path / "unbroken"))
    unbroken = search(18)
    monkeypatch.setenv("FELDPOST_CACHE", str(tmp_path / "killed"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        tell = Search.tell
        patch.setattr(Search, "tell", lambda self, *told: 1 / (13 - len(self.trials)) and tell(self, *told))
        search(18)
    with monkeypatch.context() as patch:
        patch.setattr(Workbench, "_compute", None)
        assert search(13) == unbroken[:13]
    assert search(18) == unbroken


def test_with_shuffled_labels_the_search_flatters_itself_but_the_score_stays_at_chance():
    features = ("sift", "gist", "color", "lbp")
    shuffled = np.random.default_rng(0).permutation(THEMES)
    bench, splits = bench_of(dict.fromkeys(features, 2), shuffled), paper_splits(shuffled)
    searches = run_searches(bench, space_of(*features), splits, 15)
    outcomes = [
        evaluation.run_split(bench, search.best_recipes(), search.split, dict.fromkeys(features, 1), 0.95)
        for search in searches
    ]
    figures = evaluation.metrics(evaluation.Tested.of(outcomes, bench))
    assert np.mean([max(trial.score for trial in search.trials) for search in searches]) > 0.31
    assert figures["class_average"] < 0.31
    assert figures["class_average_interval"]["low"] < 0.25 < figures["class_average_interval"]["high"]
    assert figures["ok_share"] < 0.05


def test_test_cards_labels_change_nothing_that_is_chosen():
    split = paper_splits(THEMES)[0]
    relabelled = THEMES.copy()
    relabelled[split.test] = 0
    answers = []
    for themes in (THEMES, relabelled):
        bench = bench_of({"sift": 1, "gist": 1}, themes)
        (search,) = run_searches(bench, space_of("sift", "gist"), [split], 12)
        outcome = evaluation.run_split(bench, search.best_recipes(), split, {"sift": 2, "gist": 1}, 0.9)
        answers.append((search.trials, outcome.judged.given.tolist(), outcome.judged.doubts.tolist()))
    assert answers[0] == answers[1]


def scorecard(rights, themes="ab", start=0):
    cards = {str(at): ([themes[at % len(themes)]], right) for at, right in enumerate(rights, start)}
    return Scorecard(themes=list(themes), cards=cards)


@pytest.mark.parametrize(
    ("new", "wins", "reason"),
    [
        (scorecard([1] * 80 + [0] * 20), True, "80.0% against 80.0%"),
        (scorecard([0] * 6 + [1] * 79 + [0] * 15), False, "79.0% against 80.0%"),
        (scorecard([1] * 60 + [0] * 40), False, "worse"),
        (scorecard([0] * 30 + [1] * 70), False, "70.0% against 80.0%"),
        # Its own score is higher only because its further cards are easy.
        (scorecard([1] * 60 + [0] * 40 + [1] * 900), False, "same 100 cards"),
        (scorecard([1] * 50), False, "50 of the 100 cards that the champion was scored on are not"),
        (scorecard([1] * 100, "ba"), False, "cannot be compared"),
        (scorecard([0.6] * 100, "xy"), True, "against 0.0%"),
    ],
)
def test_models_are_compared_on_the_cards_that_both_were_tested_on(new, wins, reason):
    verdict = contest(new, scorecard([1] * 80 + [0] * 20))
    assert verdict[0] == wins
    assert reason in verdict[1]


def test_cards_whose_scans_were_saved_anew_are_still_compared():
    new, present = scorecard([1] * 100, start=500), scorecard([1] * 100)
    for each in (new, present):
        each.places = {card: f"{at}.jpg:1" for at, card in enumerate(each.cards)}
    assert contest(new, present) == (True, "class average 100.0% against 100.0% on the same 100 cards")
