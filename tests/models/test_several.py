"""Several themes a card, on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import f1_score, precision_recall_fscore_support

from feldpost.experiments import evaluation
from feldpost.experiments.contest import contest
from feldpost.experiments.results import Scorecard
from feldpost.experiments.search import Space, run_searches
from feldpost.experiments.splits import fold_splits, paper_splits
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.models.committee import RbfCommittee
from feldpost.models.forest import Forest
from feldpost.models.linear import LinearClassifier
from feldpost.models.member import Member
from feldpost.models.rbf import RbfNetwork
from feldpost.models.targets import prior_log_odds, strata, takes_several, target_matrix
from feldpost.models.yes_no import YesNoMember
from feldpost.models.yes_no_confidence import YesNoConfidence
from feldpost.models.yes_no_probe import YesNoProbe

RATES, WIDTH = np.array([0.5, 0.35, 0.2, 0.1]), 24
LOOKS = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, WIDTH))).Q
CLASSIFIERS = {
    "forest": Forest(40),
    "linear": LinearClassifier(),
    "rbf": RbfNetwork(40),
    "committee": RbfCommittee(),
    "words": YesNoProbe(0.3 * LOOKS[:4] + 0.3 * LOOKS[4:8], 0.3 * LOOKS[8:16]),
}


def cards(count, seed, noise=0.2):
    random = np.random.default_rng(seed)
    truth = random.random((count, len(RATES))) < RATES
    return 0.2 * (truth @ LOOKS[:4] + random.normal(0, noise, (count, WIDTH))), truth.astype(float)


def bench_of(vectors, targets, several=True):
    kind = YesNoMember if several else Member
    return Workbench(
        targets, lambda *_: vectors, lambda recipe: kind(CLASSIFIERS[recipe.classifier]), several
    )


def tested(bench, splits, classifier="linear"):
    outcomes = [
        evaluation.run_split(bench, [Recipe("f", classifier)], each, {"f": 1}, 0.95) for each in splits
    ]
    return evaluation.Tested.of(outcomes, bench)


tested.__test__ = False


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_finds_each_theme_of_a_card(name):
    (vectors, targets), (new, truth) = cards(200, 0), cards(500, 1)
    member = YesNoMember(CLASSIFIERS[name])
    confidence = YesNoConfidence().fit(member.fit_held_out(vectors, targets), targets, vectors)
    assert f1_score(truth, confidence.given(member.scores(new)), average=None).min() > 0.75


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_not_asked_is_not_no(name):
    (vectors, targets), (new, truth) = cards(300, 0), cards(500, 1)

    def recall(filler):
        answers = targets.copy()
        answers[60:, 1] = filler
        member = YesNoMember(CLASSIFIERS[name])
        confidence = YesNoConfidence().calibrate(member.fit_held_out(vectors, answers), answers)
        return np.mean(confidence.probabilities(member.scores(new))[truth[:, 1] == 1, 1] > 0.5)

    assert recall(np.nan) > 0.7 > 0.3 > recall(0)


@given(
    st.lists(st.lists(st.sampled_from([0.0, 1.0, np.nan]), min_size=4, max_size=4), min_size=1, max_size=7)
)
def test_any_answers_give_a_probability_for_every_theme(answers):
    vectors, targets = cards(len(answers), 0)[0], np.array(answers)
    for classifier in (Forest(10), LinearClassifier(), RbfCommittee(), CLASSIFIERS["words"]):
        member = YesNoMember(classifier)
        confidence = YesNoConfidence().fit(member.fit_held_out(vectors, targets), targets, vectors)
        judged = confidence.judge(member.scores(vectors), vectors)
        assert ((judged.probabilities >= 0) & (judged.probabilities <= 1)).all()
        assert not (judged.doubts == "")[judged.unsure.any(axis=1) | ~judged.given.any(axis=1)].any()


@pytest.mark.parametrize("scale", [0.4, 1, 3])
def test_probabilities_are_calibrated_and_sure_themes_reach_the_target(scale):
    def drawn(count, seed):
        random = np.random.default_rng(seed)
        logits = random.normal([0, -2, -3, -5], 3, (count, 4))
        return logits, (random.random(logits.shape) < expit(logits)).astype(float)

    (logits, targets), (new, truth) = drawn(2000, 0), drawn(5000, 1)
    prior = prior_log_odds(targets)
    confidence = YesNoConfidence().fit(scale * (logits - prior), targets, np.zeros((2000, 1)))
    judged = confidence.judge(scale * (new - prior), np.zeros((5000, 1)))
    assert np.abs(judged.probabilities - expit(new)).max() < 0.08
    assert 0.945 < truth[judged.given & ~judged.unsure].mean() < 0.98
    assert confidence.thresholds_[3] < confidence.thresholds_[0] < 0.5


def test_scores_are_scikit_learns_and_hold_on_untouched_cards():
    bench = bench_of(*cards(400, 0, noise=0.5))
    found = tested(bench, fold_splits(bench.targets, 5, 0))
    assert sorted(found.cards) == list(range(400))
    figures, rows = evaluation.metrics(found), evaluation.theme_scores(found)
    for average in ("micro", "macro"):
        assert figures[f"{average}_f1"] == pytest.approx(
            f1_score(found.targets, found.judged.given, average=average)
        )
    expected = precision_recall_fscore_support(found.targets, found.judged.given)[:3]
    ours = [[row[name] for row in rows] for name in ("precision", "recall", "f1")]
    np.testing.assert_allclose(ours, expected, atol=1e-4)
    member, (new, truth) = YesNoMember(LinearClassifier()), cards(5000, 1, noise=0.5)
    confidence = YesNoConfidence().calibrate(member.fit_held_out(*cards(400, 0, noise=0.5)), bench.targets)
    later = f1_score(truth, confidence.given(member.scores(new)), average="micro")
    assert figures["micro_f1_interval"]["low"] < later < figures["micro_f1_interval"]["high"]


def test_with_one_theme_given_recall_counts_the_further_themes_as_missed():
    vectors, targets = cards(300, 0)
    vectors, targets = vectors[targets.any(axis=1)], targets[targets.any(axis=1)] == 1
    found = tested(bench_of(vectors, targets, several=False), paper_splits(strata(targets)))
    assert evaluation.metrics(found)["accuracy"] > 0.95
    assert np.mean([row["recall"] for row in evaluation.theme_scores(found)]) < 0.8


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("name", ["forest", "committee"])
def test_no_figure_depends_on_the_order_of_the_themes(several, name):
    vectors, targets = cards(120, 0, noise=0.6)
    vectors, targets = vectors[targets.any(axis=1)], targets[targets.any(axis=1)]

    def figures(order):
        renamed = targets[:, order] if several else targets[:, order] == 1
        splits = fold_splits(renamed, 2, 0) if several else paper_splits(strata(renamed), repeats=2)
        found = evaluation.metrics(tested(bench_of(vectors, renamed, several), splits, name))
        return [found[each] for each in ("accuracy", "class_average", "micro_f1", "macro_f1", "ok_share")]

    assert figures([0, 1, 2, 3]) == pytest.approx(figures([3, 1, 0, 2]))


def test_the_search_raises_f1_and_shuffled_labels_earn_nothing():
    vectors, targets = cards(150, 0)
    bench = bench_of(vectors, np.random.default_rng(0).permutation(targets))
    splits = fold_splits(bench.targets, 3, 0)
    searches = run_searches(bench, Space((Recipe("f", "linear"),), ("rbf",), (), (5,)), splits, 2)
    assert all(trial.score == trial.figures["micro_f1"] for search in searches for trial in search.trials)
    figures = evaluation.metrics(tested(bench, splits))
    assert figures["micro_f1"] < 0.55
    assert figures["ok_share"] == 0


def test_a_model_of_several_themes_is_compared_with_one_of_one_by_f1():
    one = Scorecard(themes=["a", "b"], cards={str(at): (["a", "b"], 1.0) for at in range(9)})
    both = Scorecard(themes=["a", "b"], cards=dict.fromkeys(one.cards, (["a", "b"], 2.0)))
    both.given = dict.fromkeys(one.cards, 2.0)
    assert contest(both, one) == (True, "micro F1 100.0% against 66.7% on the same 9 cards")
    assert not contest(one, both)[0]
    both.given = dict.fromkeys(one.cards, 9.0)
    assert not contest(both, one)[0]


@pytest.mark.parametrize(
    ("doubles", "cards", "several"), [(0, 50, False), (8, 683, False), (1, 4, False), (5, 30, True)]
)
def test_the_labels_choose_unless_the_setting_does(doubles, cards, several):
    labels = [["a", "b"]] * doubles + [["a"]] * (cards - doubles)
    assert [takes_several(each, labels) for each in ("auto", "one", "several")] == [several, False, True]


def test_a_list_says_no_only_to_themes_that_some_card_has():
    targets = target_matrix([["a"], ["b"], {"c": False, "a": True}], "abcd", several=True)
    nan = np.nan
    np.testing.assert_array_equal(targets, [[1, 0, nan, nan], [0, 1, nan, nan], [1, nan, 0, nan]])


def test_a_theme_that_was_only_added_to_its_cards_is_neither_learned_nor_scored():
    labels = [{"a": at % 2 == 0, "new": True} if at < 6 else {"a": at % 2 == 0} for at in range(20)]
    assert np.isnan(target_matrix(labels, ["a", "new"], several=True)).all(axis=0).tolist() == [False, True]
    later = [*labels, *[{"a": True, "new": False}] * 3]
    assert np.nansum(target_matrix(later, ["a", "new"], several=True)[:, 1]) == 6
