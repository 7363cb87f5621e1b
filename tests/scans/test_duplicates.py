import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.duplicates import rescan, varied
from feldpost.scans.card import TURNS, turn_pixels
from feldpost.scans.cut import cut_scan
from feldpost.scans.duplicates import group_duplicates, signature
from feldpost.scans.signature import LENGTH


def card(seed, width=800, height=520):
    random = np.random.default_rng(seed)
    layers = [cv2.resize(random.random((side, side, 3), np.float32), (width, height)) for side in (5, 14, 40)]
    return (sum(layers) * 85).astype(np.uint8)


def address_side(seed, lines=0):
    random = np.random.default_rng(seed)
    pixels = np.full((520, 800, 3), 225, np.uint8) + random.integers(0, 8, (520, 800, 1), np.uint8)
    cv2.putText(pixels, "POST CARD", (260, 80), cv2.FONT_HERSHEY_TRIPLEX, 1.4, (40, 40, 40), 2)
    cv2.line(pixels, (400, 120), (400, 470), (40, 40, 40), 2)
    cv2.rectangle(pixels, (660, 50), (740, 150), (40, 40, 40), 2)
    for line in range(lines):
        words = "".join(random.choice(list("abdeghlmnot  "), 34))
        cv2.putText(
            pixels, words, (60, 190 + 45 * line), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.2, (30, 30, 90), 2
        )
    return pixels


def groups(*cards):
    return group_duplicates(np.array([signature(pixels) for pixels in cards])).tolist()


def test_groups_are_numbered_by_first_appearance():
    random = np.random.default_rng(0)
    assert groups() == []
    assert groups(card(0)) == [0]
    assert groups(card(0), card(1), card(0), card(2), rescan(card(1), random), card(3)) == [0, 1, 0, 2, 1, 3]


@given(st.integers(0, 10_000), st.sampled_from([(800, 520), (520, 800), (800, 795), (800, 260)]))
def test_a_rescan_joins_its_card_and_no_other(seed, size):
    again = rescan(card(seed, *size), np.random.default_rng(seed))
    assert groups(card(seed, *size), card(seed + 1, *size), again) == [0, 1, 0]


@pytest.mark.parametrize("size", [(800, 521), (300, 300), (800, 1), (1, 1)])
def test_a_signature_is_the_same_in_every_turn(size):
    signatures = np.array([signature(turn_pixels(card(0, *size), turn)) for turn in TURNS])
    assert (signatures.shape, signatures.dtype) == ((4, LENGTH), np.uint8)
    assert (signatures == signatures[0]).all()


def test_black_backdrop_left_on_one_scan_does_not_matter():
    pale = card(0) // 3 + 160
    assert groups(pale, np.pad(pale, ((40, 30), (50, 35), (0, 0)), constant_values=12)) == [0, 0]


def test_cards_of_a_series_stay_apart():
    other_figure, greeted = card(0), card(0)
    other_figure[200:330, 300:480] = card(1)[200:330, 300:480]
    cv2.putText(greeted, "Easter", (80, 440), cv2.FONT_HERSHEY_TRIPLEX, 2, (255, 255, 255), 4)
    assert groups(card(0), other_figure, greeted, card(0)[:, ::-1]) == [0, 1, 2, 3]


@pytest.mark.parametrize("lines", [0, 1, 7])
def test_address_sides_of_one_form_stay_apart_but_copies_do_not(lines):
    sides = [address_side(seed, lines) for seed in range(4)]
    assert groups(*sides, turn_pixels(sides[1], 90)) == [0, 1, 2, 3, 1]


def test_a_written_address_side_is_found_again():
    written = address_side(0, lines=7)
    assert groups(written, rescan(written, np.random.default_rng(0))) == [0, 0]


def test_plain_cards_group_only_with_their_copies():
    black, white = (np.full((520, 800, 3), level, np.uint8) for level in (0, 255))
    assert groups(black, white, card(0), black) == [0, 1, 2, 0]


def test_many_rescans_of_few_cards_make_few_groups():
    originals = np.array([signature(card(seed)) for seed in range(3)])
    found = group_duplicates(varied(originals, 1200, np.random.default_rng(0)))
    assert found.tolist() == [0, 1, 2] * 400


def test_real_cards(shared_data):
    def real(*paths):
        return groups(*(cut_scan(path)[0].pixels for path in paths))

    assert real(shared_data / "masters/KPr000_1.jpg", shared_data / "two-sided/KPr000_1.jpg") == [0, 0]
    assert real(*sorted(shared_data.glob("two-sided/?Pv*"))) == list(range(30))
    # Two prints of one view; then one drawing with and without a greeting, and another with two greetings.
    names = ["SVHRM1H", "SVHR2VF", "IDREF9", "IDJO05", "IMRDMT", "EYNBK3"]
    assert real(*(shared_data / f"newberry/scans/2KXJ8Z{name}.jpg" for name in names)) == [0, 0, 1, 2, 3, 4]
