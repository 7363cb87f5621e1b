from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from benchmarks.faces import pictures_and_boxes
from feldpost.descriptors.box_scores import score_boxes
from feldpost.features.faces import Faces
from feldpost.scans.card import Card


def group_portrait(seed, count):
    """Blotches with `count` faces in a row, and the faces' boxes."""
    random = np.random.default_rng(seed)
    pixels = cv2.resize(
        random.integers(0, 256, (50, 80, 3), np.uint8), (500, 320), interpolation=cv2.INTER_CUBIC
    )
    boxes = np.empty((count, 4))
    for n in range(count):
        side, top, left = random.integers(70, 110), random.integers(200), 120 * n + 10
        head = cv2.resize(astronaut()[40:190, 150:300], (side, side), interpolation=cv2.INTER_AREA)
        pixels[top : top + side, left : left + side] = head
        boxes[n] = np.array([left, top, left, top]) + side * np.array([1, 1, 5, 5]) / 6
    return pixels, boxes


@pytest.fixture(scope="module")
def collection():
    return [Card.of(group_portrait(seed, 2)[0]) for seed in range(8)]


def test_the_verifier_learns_to_drop_clutter_without_labels(collection):
    faces = Faces(strongest=6, cascade="default", agreement_weight=0).fit(collection)
    unseen, true = zip(*(group_portrait(seed, 3) for seed in range(20, 24)), strict=True)
    cards = [Card.of(pixels) for pixels in unseen]
    assert faces.verifier_ is not None
    assert sum(len(faces._candidates(card)) for card in cards) > 18
    assert score_boxes(map(faces.detect, cards), true).f1 > 0.9


def test_the_seven_numbers_are_count_means_and_deviations(collection):
    pixels, boxes = group_portrait(30, 3)
    places = np.column_stack(
        [boxes[:, ::2].mean(1) / 500, boxes[:, 1::2].mean(1) / 320, np.diff(boxes[:, ::2]) / 500]
    )
    expected = [3, *places.mean(axis=0), *places.std(axis=0)]
    np.testing.assert_allclose(Faces().fit(collection).describe(Card.of(pixels)), expected, atol=0.02)


def test_too_few_candidates_leave_a_plain_threshold(collection):
    faces = Faces().fit(collection[:2])
    assert faces.verifier_ is None
    assert len(faces.detect(collection[5])) == 2
    assert not faces.describe(Card.of(np.zeros((300, 400, 3), np.uint8))).any()


def test_clutter_alone_is_not_learned_as_faces():
    cards = [Card.of(group_portrait(seed, 0)[0]) for seed in range(8)]
    faces = Faces(strongest=4, cascade="default", threshold=6).fit(cards)
    assert sum(len(faces._candidates(card)) for card in cards) >= 16
    assert faces.verifier_ is None


def test_fitting_and_describing_share_one_search():
    load = Mock(return_value=group_portrait(0, 1)[0])
    cards = [Card("only", load)]
    assert Faces().fit_transform(cards)[0, 0] == Faces(strongest=5).fit_transform(cards)[0, 0] == 1
    assert load.call_count == 1


@pytest.mark.usefixtures("shared_data")
def test_it_beats_the_plain_cascade_on_real_pictures():
    cards, true = pictures_and_boxes(None)
    scores = score_boxes(map(Faces().fit(cards).detect, cards), true)
    assert scores.precision >= 0.94
    assert scores.f1 >= 0.713 + 0.08
