import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from feldpost.descriptors.codebook import count_words, learn_words, nearest_words


@given(st.integers(0, 1200), st.integers(1, 40))
def test_the_nearest_word_is_found(count, size):
    random = np.random.default_rng(count)
    descriptors, words = random.random((count, 16), np.float32), random.random((size, 16), np.float32)
    distances = cdist(descriptors, words)
    found = distances[np.arange(count), nearest_words(descriptors, words)]
    np.testing.assert_allclose(found, distances.min(axis=1), atol=1e-5)


def test_zero_descriptors_count_for_the_shortest_word():
    words = np.float32([[1, 0], [0.1, 0.1], [0, 1]])
    assert count_words(np.float32([[0.9, 0], [0, 2], [0, 1]]), 5, words).tolist() == [1, 5, 2]


def test_words_settle_on_the_means_of_clusters():
    random = np.random.default_rng(0)
    clusters = random.normal([[[0]], [[9]]], 1, (2, 200, 3)).astype(np.float32)
    words = learn_words(np.concatenate(clusters), 2, seed=0)
    np.testing.assert_allclose(np.sort(words, axis=0), clusters.mean(axis=1), atol=1e-4)


def test_repeated_descriptors_do_not_crowd_out_rare_ones():
    descriptors = np.vstack([np.zeros((500, 3)), np.eye(3)]).astype(np.float32)
    words = learn_words(descriptors, 6, seed=0)
    np.testing.assert_array_equal(words[nearest_words(descriptors, words)], descriptors)
