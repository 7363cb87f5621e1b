import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from feldpost.labelling.ordering import most_useful
from feldpost.models.targets import in_turns


def order(chances, labels=(), vectors=None):
    """`labels` are the themes of further cards, which come after those of `chances`."""
    themes = len(chances[0])
    scores = np.log([*chances, *[np.ones(themes)] * len(labels)])
    known = np.zeros(scores.shape, bool)
    known[len(chances) + np.arange(len(labels)), list(labels)] = True
    vectors = np.eye(len(scores)) if vectors is None else vectors
    return most_useful(scores, vectors, known, known.any(axis=1)).tolist()


def test_torn_cards_come_before_sure_ones():
    assert order([[0.99, 0.01], [0.5, 0.5], [0.2, 0.8]]) == [1, 2, 0]


def test_themes_with_few_labels_come_first():
    chances = [[0.49, 0.49, 0.01, 0.01], [0.01, 0.01, 0.58, 0.4]]
    assert order(chances) == [0, 1]
    assert order(chances, labels=[0, 1] * 3) == [1, 0]


def test_the_twin_of_a_picked_or_labelled_card_comes_last():
    chances = [[0.5, 0.5], [0.51, 0.49], [0.8, 0.2]]
    assert order(chances, vectors=np.eye(2)[[0, 0, 1]]) == [0, 2, 1]
    assert order(chances, labels=[0], vectors=np.eye(3)[[0, 1, 2, 0]]) == [1, 2, 0]


@given(st.integers(1, 260), st.floats(0, 1), st.integers(0, 9))
def test_every_open_card_comes_once(cards, share, seed):
    generator = np.random.default_rng(seed)
    scores, judged = generator.normal(size=(cards, 3)), generator.random(cards) < share
    rows = most_useful(scores, generator.normal(size=(cards, 4)), (scores > 1) & judged[:, None], judged)
    assert sorted(rows) == np.flatnonzero(~judged).tolist()


def test_themes_take_turns():
    assert in_turns(np.array([7, 7, 7, 2, 5, 2])).tolist() == [0, 3, 4, 1, 5, 2]
