import numpy as np

from feldpost.review.learning import learn


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def collection():
    """Two themes that differ plainly in look, and words that catch only a little of that."""
    generator = np.random.default_rng(0)
    themes = np.arange(200) % 2
    vectors = generator.normal(0, 0.03, (200, 64))
    vectors[:, -1] = 1
    vectors[np.arange(200), themes] += 0.04
    vectors[np.arange(200), 2 + themes] += 0.4
    return np.eye(2, 64, dtype=np.float32), unit(vectors), themes


def test_the_surest_guesses_mend_what_the_words_get_wrong():
    words, vectors, themes = collection()
    scores, chances = learn(words, vectors, np.zeros((200, 2), bool), np.zeros(200, bool))
    assert np.mean(scores.argmax(axis=1) == themes) < 0.9
    assert np.mean(chances.argmax(axis=1) == themes) > 0.97


def test_judged_cards_are_not_guessed_at():
    words, vectors, _ = collection()
    scores, chances = learn(words, vectors, np.zeros((200, 2), bool), np.ones(200, bool))
    assert np.array_equal(scores.argmax(axis=1), chances.argmax(axis=1))


def test_a_cards_own_label_does_not_sway_its_scores():
    words, vectors, themes = collection()
    given = np.eye(2, dtype=bool)[themes]
    given[0] = ~given[0]
    assert learn(words, vectors, given, np.ones(200, bool)).chances[0, themes[0]] > 0.95
