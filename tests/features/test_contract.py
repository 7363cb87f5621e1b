"""What every feature promises. A new file in `features/` is tested here without being named."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

from feldpost.demo.drawn import draw_card
from feldpost.features.base import feature_class, feature_names
from feldpost.models import saved
from feldpost.scans.card import Card

PICTURES = [draw_card(theme, 1) for theme in ("portrait", "ships")]
ODD = [np.full(shape, 255, np.uint8) for shape in ((525, 800, 3), (1, 1, 3), (3, 800, 3))]


def fresh(pictures):
    return [Card.of(picture) for picture in pictures]


@pytest.fixture(scope="module", params=feature_names())
def feature(request):
    return feature_class(request.param)().fit(fresh(PICTURES))


def test_vectors_are_finite_and_of_one_length_even_for_blank_and_tiny_cards(feature):
    vectors = feature.transform(fresh(PICTURES + ODD))
    assert vectors.shape[0] == 5
    assert np.isfinite(vectors).all()
    assert (vectors[0] != vectors[2]).any()
    assert feature.cost > 0


def test_fitting_again_gives_the_same_vectors_alone_or_in_a_batch(feature):
    again = clone(feature).fit(fresh(PICTURES))
    np.testing.assert_array_equal(
        again.transform(fresh(PICTURES[1:]))[0], feature.transform(fresh(PICTURES))[1]
    )


def test_it_survives_saving_and_the_trip_to_a_cluster(feature, tmp_path):
    saved.save(feature, tmp_path)
    expected = feature.describer()(Card.of(PICTURES[0]))
    for describe in (saved.load(tmp_path).describer(), pickle.loads(pickle.dumps(feature.describer()))):
        np.testing.assert_array_equal(describe(Card.of(PICTURES[0])), expected)


def test_lengths_are_the_papers(feature):
    lengths = {"sift": 1000, "lbp": 3520, "gist": 1344, "color": 54, "faces": 7, "gabor": 20}
    length = feature.transform(fresh(ODD[1:2])).shape[1]
    assert length == lengths[feature.name] if feature.name in lengths else length > 0
