import numpy as np
import pytest

from feldpost.demo.drawn import draw_card
from feldpost.features.siglip import Siglip
from feldpost.orientation.base import Orientation
from feldpost.orientation.network import NetworkOrienter, Votes, cascade
from feldpost.pretrained.network import Network
from feldpost.scans.card import TURNS, Card
from scripts.drawn_sides import drawn_back, written_front


def run(glances, comparison=(0, 0, 0, 0), backs=(-9, -9, -9, -9), abstract=-9):
    """Votes are given as seen from the scan: one set of glances per look, and one comparison for all."""
    asked = []

    def votes(quarter):
        asked.append(quarter)
        return Votes(
            np.roll(glances[quarter], -quarter), np.roll(comparison, -quarter), backs[quarter], abstract
        )

    return cascade(votes), asked


def test_a_plainly_upright_card_takes_one_look():
    assert run([(6, 0, 0, 0)]) == (Orientation(0), [0])


@pytest.mark.parametrize("quarter", [1, 2, 3])
def test_a_plainly_turned_card_is_confirmed_in_that_turn(quarter):
    assert run([8 * np.eye(4)[quarter]] * 4) == (Orientation(90 * quarter), [0, quarter])


def test_a_second_look_can_overrule_the_first():
    assert run({0: (2, 0, 3, 0), 2: (7, 0, 0, 0)}) == (Orientation(0), [0, 2])


def test_in_doubt_all_four_turns_are_compared_once_each():
    assert run([(0, 1, 0, 0)] * 4, comparison=(0, 0, 0, 2)) == (Orientation(270), [0, 1, 2, 3])


def test_an_unsure_card_stays_as_scanned():
    assert run([(0, 1, 0, 0)] * 4, comparison=(0, 0.3, 0, 0))[0] == Orientation(0, sure=False)


def test_a_pattern_is_unsure_whatever_the_votes():
    assert run([(0, 9, 0, 0)] * 4, abstract=2) == (Orientation(0, sure=False), [0])


def test_a_doubtful_side_gets_another_look():
    assert run([(6, 1, 0, 0)] * 4, backs=(-0.5, 4)) == (Orientation(0, back=True), [0, 1])


def test_an_upright_card_is_oriented_and_described_in_one_pass():
    loads = []
    card = Card("town", lambda: loads.append(1) or draw_card("townscape", 1))
    assert NetworkOrienter().orient(card) == NetworkOrienter(Network()).orient(card) == Orientation(0)
    assert Siglip().transform([card]).shape == (1, 768)
    assert len(loads) == 1


@pytest.mark.parametrize("back", [False, True])
def test_written_fronts_and_backs_are_told_apart_and_turned_from_any_turn(back):
    random = np.random.default_rng(4321)
    card = Card.of(drawn_back(random) if back else written_front(draw_card("ships", 2), random))
    for turn in TURNS:
        assert NetworkOrienter().orient(card.turned(turn)) == Orientation(-turn % 360, back=back)


@pytest.mark.parametrize("spread", [0, 100])
def test_a_blank_or_noise_is_left_for_a_person(spread):
    pixels = np.random.default_rng(0).integers(120 - spread, 121 + spread, (300, 400, 3), np.uint8)
    assert NetworkOrienter().orient(Card.of(pixels)) == Orientation(0, sure=False)
