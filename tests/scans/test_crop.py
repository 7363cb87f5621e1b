import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cropping import overlap
from feldpost.demo.backdrop import BACKDROPS, lay_on_backdrop
from feldpost.demo.drawn import THEMES, draw_card
from feldpost.scans.card import turn_pixels
from feldpost.scans.crop import find_cards
from feldpost.scans.decode import decode
from feldpost.scans.outline import box

RED, BLACK, WHITE, GREY, CREAM = (180, 30, 35), (8, 8, 8), (255, 255, 255), (128, 128, 128), (240, 230, 205)

seeds = st.integers(0, 10_000)
drawn_cards = st.builds(draw_card, st.sampled_from(list(THEMES)), seeds)
backdrops = st.sampled_from(list(BACKDROPS))


def photograph(seed=0, width=600, height=390):
    coarse = np.random.default_rng(seed).integers(30, 200, (20, 30, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def framed(picture, colour, top, bottom=None, left=None, right=None):
    """The picture in a plain frame, and its outline."""
    bottom, left, right = (top if margin is None else margin for margin in (bottom, left, right))
    scan = cv2.copyMakeBorder(picture, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour)
    return scan, box(*picture.shape[1::-1]) + np.array([left, top])


def captioned(paper, border=24, ink=(50, 40, 40)):
    card, _ = framed(photograph(), paper, border, border + 36)
    cv2.putText(card, "Gruss aus Dortmund", (190, 420 + border), cv2.FONT_HERSHEY_DUPLEX, 0.7, ink, 1)
    return card


def assert_found(scan, *outlines, at_least=0.97):
    found = find_cards(scan)
    assert len(found) == len(outlines)
    for corners, truth in zip(found, outlines, strict=True):
        assert overlap(corners, truth) >= at_least
        assert np.abs(corners - truth).max() < 0.03 * max(scan.shape), "corners are out of order"


def assert_whole(picture):
    assert np.array_equal(find_cards(picture), [box(*picture.shape[1::-1])])


@given(drawn_cards, backdrops, seeds, st.sampled_from([0, 0.03]))
def test_a_skewed_card_is_found_on_any_backdrop(card, backdrop, seed, rounding):
    scan, outlines = lay_on_backdrop([card], backdrop, seed, rounding=rounding)
    assert_found(scan, *outlines)


@given(st.lists(drawn_cards, min_size=2, max_size=6), backdrops, seeds)
def test_several_cards_come_in_reading_order(cards, backdrop, seed):
    wide = [turn_pixels(card, 90) if card.shape[0] > card.shape[1] else card for card in cards]
    scan, outlines = lay_on_backdrop(wide, backdrop, seed, skew=4, margin=(0.03, 0.06))
    assert_found(scan, *outlines, at_least=0.95)


@given(drawn_cards, st.sampled_from([0, 90, 180, 270]))
def test_a_cropped_card_is_kept_whole(card, turn):
    assert_whole(turn_pixels(card, turn))


@given(st.integers(1, 700), st.integers(1, 700), st.lists(st.tuples(*[st.floats(0, 1)] * 6), max_size=6))
def test_any_picture_gives_finite_clockwise_outlines(height, width, strokes):
    picture = np.zeros((height, width, 3), np.uint8)
    for x1, y1, x2, y2, tone, kind in strokes:
        ends = (int(x1 * width), int(y1 * height)), (int(x2 * width), int(y2 * height))
        draw, thickness = (cv2.line, 2) if kind < 0.3 else (cv2.rectangle, -1)
        draw(picture, *ends, (255 * tone,) * 3, thickness)
    found = find_cards(picture)
    assert found
    assert all(cv2.contourArea(np.float32(outline), oriented=True) > 0 for outline in found)
    assert np.array_equal(found, find_cards(picture))


@pytest.mark.parametrize("colour", [RED, BLACK, WHITE, GREY, (30, 60, 160)])
def test_a_level_card_is_cut_to_the_pixel(colour):
    scan, outline = framed(photograph(), colour, 80)
    assert np.abs(find_cards(scan)[0] - outline).max() < 1


@pytest.mark.parametrize("colour", [RED, BLACK, GREY])
def test_a_thin_margin_goes(colour):
    assert_found(*framed(captioned(CREAM), colour, 7), at_least=0.99)


@pytest.mark.parametrize("colour", [RED, BLACK, WHITE, GREY])
def test_a_card_pushed_into_the_corner_keeps_its_border(colour):
    assert_found(*framed(captioned(CREAM), colour, 0, 200, 0, 150))


@pytest.mark.parametrize("paper", [WHITE, CREAM, (225, 225, 225)])
@pytest.mark.parametrize("border", [14, 30])
def test_a_border_is_no_backdrop(paper, border):
    assert_whole(framed(photograph(), paper, border)[0])
    assert_whole(captioned(paper, border))


def test_a_caption_marks_even_a_wide_white_mat_as_the_cards():
    assert_whole(captioned(WHITE, border=70))


def test_a_caption_on_a_black_border_is_not_cut_off():
    (found,) = find_cards(captioned(BLACK, ink=CREAM))
    assert found[2:, 1].min() > 444


@pytest.mark.parametrize(("paper", "lid"), [((247, 247, 247), WHITE), ((12, 12, 12), BLACK)])
def test_a_border_that_barely_differs_from_the_backdrop_belongs_to_the_card(paper, lid):
    assert_found(*framed(framed(photograph(), paper, 25)[0], lid, 90))


def test_lettered_bands_above_and_below_a_picture_are_no_backdrop():
    card, _ = framed(photograph(), BLACK, 40, 100, 0, 0)
    for y in (30, 460, 515):
        cv2.putText(card, "Grand Hotel Dortmund", (150, y), cv2.FONT_HERSHEY_DUPLEX, 0.8, CREAM, 1)
    assert_whole(card)


def test_a_card_at_45_degrees_that_hangs_over_the_edge_is_not_cut_into():
    scan = np.zeros((400, 400, 3), np.uint8)
    outline = cv2.boxPoints(((200, 130), (260, 170), 45))
    cv2.fillPoly(scan, [np.int32(outline)], CREAM)
    (found,) = find_cards(scan)
    left = cv2.fillPoly(scan.copy(), [np.int32(found)], (0, 0, 0))
    assert np.count_nonzero(left) < 0.02 * np.count_nonzero(scan)


def test_the_views_of_one_card_are_not_split():
    views = [framed(photograph(seed, 290, 180), WHITE, 10)[0] for seed in range(4)]
    assert_whole(framed(np.vstack([np.hstack(views[:2]), np.hstack(views[2:])]), WHITE, 10)[0])


def test_the_stamp_of_an_empty_address_side_is_no_card():
    assert_whole(framed(photograph(0, 100, 120), WHITE, 30, 300, 570, 30)[0])


def test_a_figure_on_a_plain_ground_is_no_card():
    picture = np.full((400, 600, 3), BLACK, np.uint8)
    cv2.ellipse(picture, (300, 200), (200, 130), 0, 0, 360, CREAM, -1)
    assert_whole(picture)


def test_overlapping_cards_give_the_whole_scan():
    scan, _ = framed(photograph(), BLACK, 50, 300, 50, 400)
    scan[300:690, 400:1000] = photograph(1)
    assert_whole(scan)


@pytest.mark.parametrize("colour", [BLACK, GREY, RED])
def test_a_ruler_and_a_colour_chart_are_left_out(colour):
    scan, outline = framed(photograph(), colour, 40, 140, 40, 260)
    scan[460:510, 40:600] = CREAM
    scan[460:478, 50:590:10] = BLACK
    scan[60:342, 680:870] = (30, 30, 30)
    for patch in range(24):
        top, left = 66 + patch // 4 * 46, 686 + patch % 4 * 46
        hue = np.uint8([[[patch * 10 % 180, 200 * (patch < 18), 200]]])
        scan[top : top + 40, left : left + 40] = cv2.cvtColor(hue, cv2.COLOR_HSV2RGB)
    assert_found(scan, outline)


def test_dust_on_black_stays_outside():
    scan, outline = framed(captioned(CREAM), BLACK, 50)
    for x, y, length in np.random.default_rng(0).integers((0, 0, 1), (740, 570, 9), (400, 3)).tolist():
        cv2.line(scan, (x, y), (x + length, y + 2), (26, 26, 26), 1)
    assert_found(scan, outline, at_least=0.99)


def test_real_photographs_are_kept_whole(shared_data):
    paths = sorted((shared_data / "nine-themes/scans/press").iterdir())[::6]
    for path in paths + sorted((shared_data / "corel/scans").glob("*/*"))[::25]:
        assert_whole(next(decode(path)).pixels)
