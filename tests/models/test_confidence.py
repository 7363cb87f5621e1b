import numpy as np
import pytest
from scipy.special import softmax

from feldpost.models.confidence import MAY_NOT_FIT, NO_FIT, UNFAMILIAR, UNSURE, Confidence


def cards(count, seed, scale=1.0, spread=4.0):
    """Scores that are true logits times `scale`, targets drawn from those logits, and vectors."""
    random = np.random.default_rng(seed)
    logits = random.normal(0, spread, (count, 4))
    themes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return scale * logits, np.eye(4, dtype=bool)[themes], random.normal(size=(count, 16))


def doubts(confidence, scores, vectors):
    return confidence.judge(scores, vectors).doubts.tolist()


def accepted(confidence, scores, targets, vectors):
    """Whether each `ok` card is right."""
    ok = np.array(doubts(confidence, scores, vectors)) == ""
    return targets[ok, scores[ok].argmax(axis=1)]


@pytest.mark.parametrize("scale", [0.1, 1, 5])
def test_flat_and_sharp_scores_are_calibrated(scale):
    confidence = Confidence().fit(*cards(2000, 0, scale))
    scores = cards(500, 1, scale)[0]
    assert np.abs(confidence.probabilities(scores) - softmax(scores / scale, axis=1)).max() < 0.06


@pytest.mark.parametrize("target", [0.9, 0.95, 0.99])
def test_ok_cards_reach_the_target_on_average_with_little_to_spare(target):
    fits = [Confidence(target).fit(*cards(300, seed, 2)) for seed in range(20)]
    precision = np.mean([accepted(fit, *cards(2000, 99 + seed, 2)).mean() for seed, fit in enumerate(fits)])
    assert 0.4 * (1 - target) < 1 - precision < 1 - target


@pytest.mark.parametrize("count", [0, 1, 3, 10])
def test_few_or_no_cards_fall_back_on_the_scores(count):
    right = accepted(Confidence().fit(*cards(count, 0)), *cards(5000, 1))
    assert len(right) > 1000
    assert right.mean() > 0.95


def test_scores_that_mean_nothing_pass_no_card():
    scores, targets, vectors = cards(300, 0)
    assert not len(accepted(Confidence().fit(scores, targets[::-1], vectors), *cards(2000, 1)))


def test_cards_of_another_archive_are_doubted_however_sure_the_scores():
    confidence = Confidence().fit(*cards(200, 0))
    vectors, sure = cards(3000, 1)[2], np.tile([20.0, 0, 0, 0], (3000, 1))
    assert doubts(confidence, sure, vectors).count(UNFAMILIAR) < 150
    assert set(doubts(confidence, sure, vectors + 3)) == {UNFAMILIAR}
    assert doubts(confidence, np.zeros((1, 4)), np.zeros((1, 16))) == [UNSURE]


def test_the_state_is_bounded_and_keeps_a_rare_theme():
    scores, targets, vectors = cards(6000, 0)
    targets[:] = [True, False, False, False]
    targets[-3:], vectors[-3:] = [False, True, False, False], 9
    confidence = Confidence().fit(scores, targets, vectors)
    assert len(confidence.examples_) <= 800
    assert UNFAMILIAR not in doubts(confidence, scores[-3:], vectors[-3:])


def test_likely_themes_are_named_beside_the_best_which_alone_is_given():
    scores = np.log([[0.6, 0.35, 0.04, 0.01], [0.01, 0.97, 0.01, 0.01]])
    judged = Confidence().fit(*cards(0, 0)).judge(scores, np.zeros((2, 16)))
    assert np.argwhere(judged.given).tolist() == [[0, 0], [1, 1]]
    assert np.argwhere(judged.likely).tolist() == [[0, 0], [0, 1], [1, 1]]
    assert np.argwhere(judged.unsure).tolist() == [[0, 0], [0, 1]]


def test_a_card_that_no_theme_fits_gets_none_and_is_never_ok():
    sure, fits = np.tile([20.0, 0, 0, 0], (3, 1)), np.tile([[0.9], [0.3], [0.01]], 4)
    judged = Confidence().fit(*cards(0, 0)).judge(sure, np.zeros((3, 16)), fits)
    assert judged.doubts.tolist() == ["", MAY_NOT_FIT, NO_FIT]
    assert judged.given.any(axis=1).tolist() == [True, True, False]
    assert judged.probabilities[2, 0] < 0.05
