import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feldpost.models.probe import WordProbe
from feldpost.pretrained.checkpoints import SIGLIP_2

CONSTANTS = dict(SIGLIP_2.probe_constants)
THEMES, WIDTH = 5, 64


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


RANDOM = np.random.default_rng(0)
COMMON, LOOKS = unit(RANDOM.normal(size=WIDTH)), unit(RANDOM.normal(size=(THEMES, WIDTH)))
# As in SigLIP, words lie mostly outside the pictures' cone and catch only part of a theme's look.
WORDS = unit(
    0.25 * LOOKS + 0.25 * unit(RANDOM.normal(size=(THEMES, WIDTH))) + unit(RANDOM.normal(size=WIDTH))
)


def cards(each, seed):
    y = np.arange(THEMES).repeat(each)
    noise = np.random.default_rng(seed).normal(0, 0.08, (len(y), WIDTH))
    return unit(COMMON + 0.35 * LOOKS[y] + noise), y


def accuracy(each, words=WORDS):
    return np.mean(
        [WordProbe(words, CONSTANTS).fit(*cards(each, seed)).score(*cards(200, 99)) for seed in range(4)]
    )


def test_words_alone_sort_and_each_batch_of_labels_helps():
    none, one, five, thirty = (accuracy(each) for each in (0, 1, 5, 30))
    assert 0.6 < none < one < five < thirty
    assert thirty > 0.95


def test_labels_overrule_words_that_mislead():
    wrong = np.roll(WORDS, 1, axis=0)
    assert accuracy(0, wrong) < 0.2
    assert accuracy(30, wrong) > 0.9


def test_a_theme_with_no_example_is_still_found():
    rows, y = cards(20, 1)
    new, truth = cards(200, 99)
    found = WordProbe(WORDS, CONSTANTS).fit(rows[y != 2], y[y != 2]).predict(new[truth == 2])
    assert np.mean(found == 2) > 0.6


def test_a_card_with_two_themes_teaches_both():
    rows, y = cards(10, 1)
    once = WordProbe(WORDS, CONSTANTS).fit(rows, y).predict_proba(rows[:10])
    both = (
        WordProbe(WORDS, CONSTANTS)
        .fit(np.vstack([rows, rows[:10]]), np.append(y, [3] * 10))
        .predict_proba(rows[:10])
    )
    assert both[:, 3].mean() > 0.15 > once[:, 3].mean()
    assert both[:, 0].mean() > 0.3


def test_a_twin_of_a_labelled_card_follows_it_against_its_look():
    rows, y = cards(30, 1)
    series = np.flatnonzero(y == 0)[:10]
    y[series] = np.arange(10) % 4 + 1
    twins = unit(rows[series] + np.random.default_rng(0).normal(0, 0.01, (10, WIDTH)))
    probe = WordProbe(WORDS, CONSTANTS).fit(rows, y)
    assert probe.predict(twins).tolist() == y[series].tolist()
    assert probe.score(*cards(200, 99)) > 0.9


def test_many_labels_keep_a_bounded_state():
    assert len(WordProbe(WORDS, CONSTANTS).fit(*cards(400, 1)).examples_) <= 1000


@given(st.integers(1, THEMES), st.lists(st.integers(0, THEMES - 1), max_size=8), st.booleans())
def test_any_labels_give_probabilities_for_all_themes(themes, labels, identical):
    rows = cards(2, 0)[0][[0] * len(labels) if identical else slice(len(labels))]
    probe = WordProbe(WORDS[:themes], CONSTANTS).fit(rows, np.array(labels, int) % themes)
    chances = probe.predict_proba(cards(1, 5)[0])
    assert chances.shape == (THEMES, themes)
    assert chances.sum(axis=1) == pytest.approx(1)


def test_unlabelled_cards_mend_what_the_words_miss_without_making_it_too_sure():
    none, (pool, _), (X, y) = cards(0, 0), cards(60, 1), cards(200, 99)
    alone, taught = WordProbe(WORDS, CONSTANTS).fit(*none), WordProbe(WORDS, CONSTANTS, pool).fit(*none)
    assert taught.score(X, y) > alone.score(X, y) + 0.03
    np.testing.assert_allclose(taught.predict_proba(X).sum(axis=1), 1)
    assert taught.predict_proba(X).max(axis=1).mean() < taught.score(X, y) + 0.05


def test_a_handful_of_unlabelled_cards_changes_nothing():
    none, (X, _) = cards(0, 0), cards(9, 1)
    expected = WordProbe(WORDS, CONSTANTS).fit(*none).predict_proba(X)
    np.testing.assert_array_equal(WordProbe(WORDS, CONSTANTS, X).fit(*none).predict_proba(X), expected)
