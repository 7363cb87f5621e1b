from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feldpost.errors import UsageError
from feldpost.orientation.base import Orientation
from feldpost.orientation.svm import SvmOrienter, in_all_turns, tiny_image
from feldpost.scans.card import TURNS, Card, turn_pixels

UNSURE = Orientation(turn=0, sure=False)


def blotches(seed, height=130, width=200):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 10 + 1, width // 10 + 1, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def view(seed):
    """Sky over blotchy ground, portrait or landscape."""
    pixels = blotches(seed, 130, 200) if seed % 2 else blotches(seed, 200, 130)
    pixels[: 30 + seed % 40] = 220
    return Card.of(pixels)


@pytest.fixture(scope="module")
def orienter():
    return SvmOrienter().fit([view(seed) for seed in range(60)])


@given(st.sampled_from([(130, 200), (800, 523), (1, 1), (800, 3)]), st.integers(0, 3))
def test_turning_the_numbers_is_turning_the_picture(shape, seed):
    pixels = blotches(seed, *shape)
    expected = [tiny_image(turn_pixels(pixels, turn)) for turn in TURNS]
    assert np.shape(expected) == (4, 125)
    np.testing.assert_allclose(in_all_turns(expected[0]), expected, atol=0.02)


def test_the_shape_of_a_card_does_not_show_in_its_gradients():
    numbers = np.mean([tiny_image(blotches(seed, 400, 800)) for seed in range(5)], axis=0)
    directions = numbers[49:121].reshape(9, 8).mean(axis=0)
    assert directions[[0, 4]].sum() == pytest.approx(directions[[2, 6]].sum(), rel=0.03)
    assert numbers[-2] == pytest.approx(numbers[-1], rel=0.03)


@pytest.mark.parametrize("turn", TURNS)
def test_unseen_cards_are_turned_back(orienter, turn):
    answers = [orienter.orient(view(seed).turned(turn)) for seed in range(100, 120)]
    assert set(answers) <= {Orientation(-turn % 360), UNSURE}
    assert answers.count(UNSURE) <= 2


def test_cards_with_no_top_are_left_alone(orienter):
    assert orienter.orient(Card.of(np.full((1, 1, 3), 90, np.uint8))) == UNSURE
    assert {orienter.orient(Card.of(blotches(seed))) for seed in range(200, 220)} == {UNSURE}


def test_shape_alone_teaches_nothing():
    landscapes = [Card.of(blotches(seed)) for seed in range(80)]
    orienter = SvmOrienter().fit(landscapes[:40])
    assert orienter.threshold_ is None
    assert 0.25 < np.mean([orienter.scores(card).argmax() % 2 for card in landscapes[40:]]) < 0.75


@pytest.mark.parametrize("count", [1, 4, 10])
def test_a_few_cards_are_no_proof(count):
    assert SvmOrienter().fit([view(seed) for seed in range(count)]).orient(view(0).turned(90)) == UNSURE


def test_blank_training_cards_do_not_lower_the_threshold():
    blank = Card.of(np.zeros((20, 30, 3), np.uint8))
    assert SvmOrienter().fit([blank] * 6).orient(blank) == UNSURE
    assert SvmOrienter().fit([blank, *map(view, range(60))]).orient(blank) == UNSURE


def test_no_cards_are_refused():
    with pytest.raises(UsageError, match="no upright cards"):
        SvmOrienter().fit([])


def test_a_card_is_read_once(orienter):
    load = Mock(return_value=view(3).pixels)
    card = Card("only", load)
    assert orienter.orient(card) == orienter.orient(card) == Orientation(0)
    assert load.call_count == 1
