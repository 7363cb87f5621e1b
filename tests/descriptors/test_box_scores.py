import numpy as np
import pytest

from feldpost.descriptors.box_scores import overlaps, score_boxes

LEFT, RIGHT, NONE = [0, 0, 10, 10], [20, 0, 30, 10], np.empty((0, 4))


def test_overlap_is_intersection_over_union():
    np.testing.assert_allclose(overlaps([LEFT], [LEFT, [5, 0, 15, 10], [20, 20, 30, 30]]), [[1, 1 / 3, 0]])


def test_a_face_is_found_once_and_every_picture_counts():
    found = [[LEFT, [1, 0, 11, 10]], [RIGHT], NONE, [[6, 0, 16, 10]]]
    true = [[LEFT, RIGHT], NONE, [LEFT, RIGHT], [LEFT]]
    assert score_boxes(found, true) == pytest.approx((1 / 4, 1 / 5, 2 / 9))


def test_nothing_found_scores_zero():
    assert score_boxes([NONE], [[LEFT]]) == (0, 0, 0)
