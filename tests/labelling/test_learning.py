import numpy as np

from feldpost.features.siglip import Siglip
from feldpost.labelling.suggestions import learn
from feldpost.models.reader import Reader
from feldpost.orientation.base import Orienter
from feldpost.pretrained.network import Network
from feldpost.scans.scan import Cutting


class TwoWords(Network):
    def embed_words(self, words):
        themes = np.eye(2, 64, dtype=np.float32)
        return themes["ab".index(words)] if words in "ab" else -themes.mean(axis=0)


def collection():
    """Two themes that differ plainly in look, and words that catch only a little of that."""
    generator = np.random.default_rng(0)
    themes = np.arange(200) % 2
    vectors = generator.normal(0, 0.03, (200, 64))
    vectors[:, -1] = 1
    vectors[np.arange(200), themes] += 0.04
    vectors[np.arange(200), 2 + themes] += 0.4
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32), themes


def learned(vectors, given, unlabelled):
    reader = Reader(Cutting(), Orienter(), [Siglip(TwoWords())])
    return learn(reader, {"a": "", "b": ""}, vectors, given, unlabelled)


def test_the_surest_guesses_mend_what_the_words_get_wrong():
    vectors, themes = collection()
    _, scores, probabilities, _ = learned(vectors, np.zeros((200, 2), bool), vectors)
    assert np.mean(scores.argmax(axis=1) == themes) < 0.9
    assert np.mean(probabilities.argmax(axis=1) == themes) > 0.97


def test_a_cards_own_label_does_not_sway_its_scores():
    vectors, themes = collection()
    given = np.eye(2, dtype=bool)[themes]
    given[0] = ~given[0]
    assert learned(vectors, given, vectors[:0]).probabilities[0, themes[0]] > 0.95
