import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from benchmarks.feature_peers import opencv_windows
from feldpost.descriptors.box_scores import overlaps
from feldpost.descriptors.face_boxes import face_candidates, plain_cascade
from feldpost.descriptors.haar_cascade import face_windows, load_cascade

FACE = np.array([175, 65, 275, 165])


@pytest.fixture(scope="module")
def grey():
    return cv2.cvtColor(astronaut()[:301, :413], cv2.COLOR_RGB2GRAY)


@pytest.mark.parametrize("name", ["alt", "default"])
@pytest.mark.parametrize(("scale", "shrink"), [(1.1, 4), (1.2, 1), (1.3, 2)])
def test_windows_are_opencvs(grey, name, scale, shrink):
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    theirs = opencv_windows(small, name, scale)
    assert len(theirs) > 3
    assert sorted(face_windows(small, load_cascade(name), scale).tolist()) == sorted(theirs.tolist())


def test_squared_sums_past_32_bits_change_nothing(grey):
    bright = np.full((700, 800), 255, np.uint8)
    bright[-301:, -413:] = grey
    ours = face_windows(bright, load_cascade("alt"), 1.3)
    assert len(ours) > 3
    assert sorted(ours.tolist()) == sorted(opencv_windows(bright, "alt", 1.3).tolist())


@pytest.mark.parametrize("shape", [(1, 1), (19, 800), (20, 20), (800, 21)])
def test_a_sliver_holds_no_face(shape):
    boxes, votes = face_candidates(np.random.default_rng(0).integers(0, 256, shape, np.uint8), "alt", 1.2)
    assert (boxes.shape, votes.shape) == ((0, 4), (0,))


def test_the_baseline_is_opencvs(grey):
    ((x, y, width, height),) = opencv_windows(grey, "default", 1.3, threshold=6)
    assert plain_cascade(grey).tolist() == [[x, y, x + width, y + height]]


def test_the_face_ranks_first_and_lone_windows_are_kept(grey):
    boxes, votes = face_candidates(grey, "default", 1.1)
    assert overlaps(boxes[0], FACE) > 0.7
    assert votes[0] > 6
    assert votes[-1] == 1
