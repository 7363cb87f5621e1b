from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from benchmarks.feature_peers import VLFEAT, VLFEAT_MISSING, spatial_kmeans, vlfeat_word_histogram
from feldpost.errors import UsageError
from feldpost.features import sift
from feldpost.features.sift import Sift
from feldpost.scans.card import Card


def blotches(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (16, 24, 3), np.uint8)
    coarse[:, :5] = 128
    return cv2.resize(coarse, (241, 160), interpolation=cv2.INTER_CUBIC)


def some_cards():
    return [Card.of(blotches(seed)) for seed in range(3)]


@pytest.mark.skipif(not VLFEAT, reason=VLFEAT_MISSING)
def test_the_histogram_is_that_of_vlfeat_and_a_search_through_all_spatial_words():
    fitted, pixels = Sift(codebook_size=50).fit(some_cards()), blotches(9)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255)
    expected = vlfeat_word_histogram(grey, spatial_kmeans(fitted.words_))
    assert np.abs(fitted.describe(Card.of(pixels)) ** 2 - expected**2).sum() < 0.004


def test_a_change_in_one_quarter_moves_only_its_words():
    fitted, pixels = Sift(codebook_size=40).fit(some_cards()), blotches(9)
    changed = pixels.copy()
    changed[:45, 160:] = 0
    before, after = fitted.transform([Card.of(pixels), Card.of(changed)])
    assert (before != after).reshape(4, 10).any(axis=1).tolist() == [False, True, False, False]
    assert np.linalg.norm(after) == pytest.approx(1)


def test_a_codebook_larger_than_its_sample_is_refused():
    with pytest.raises(UsageError, match="codebook_size 4000 is more than the 3000"):
        Sift(codebook_size=4000).fit(some_cards())


def test_another_size_reads_no_pixels_and_a_refit_does_not_cluster(monkeypatch):
    load = Mock(return_value=blotches(0))
    cards = [Card("only", load)]
    first = Sift(codebook_size=8).fit(cards)
    assert Sift(codebook_size=13).fit(cards).words_.shape == (13, 128)
    assert load.call_count == 1
    assert not np.array_equal(Sift(codebook_size=8).fit([cards[0].turned(90)]).words_, first.words_)
    monkeypatch.delattr(sift, "learn_words")
    np.testing.assert_array_equal(
        Sift(codebook_size=8, bin_sizes=[4, 6, 8, 10]).fit(cards).words_, first.words_
    )


def test_the_words_do_not_depend_on_the_number_of_workers(monkeypatch):
    words = []
    for workers in ("1", "3"):
        monkeypatch.setenv("FELDPOST_WORKERS", workers)
        words.append(Sift(codebook_size=100).fit(some_cards()).words_)
    np.testing.assert_array_equal(*words)


@pytest.mark.parametrize("shape", [(1, 1), (800, 3), (33, 47)])
@pytest.mark.parametrize(("step", "bin_sizes"), [(5, (4, 6, 8, 10)), (1, (1,)), (40, (3, 8))])
def test_a_sliver_has_a_descriptor_in_each_quarter(shape, step, bin_sizes):
    cards = [Card.of(np.zeros((*shape, 3), np.uint8))]
    assert Sift(4, step, bin_sizes, samples_per_card=4).fit_transform(cards).all()
