from dataclasses import replace

import numpy as np
import pytest

from feldpost.collection.search import words_vector
from feldpost.models.words import theme_vectors
from feldpost.pretrained import network as networks
from feldpost.pretrained.checkpoints import DEFAULT, PINNED, SIGLIP_2
from tests.pretrained.miniature import publisher  # noqa: F401


@pytest.fixture
def network(publisher):  # noqa: F811
    return networks.Network(str(publisher))


def test_themes_keep_their_order_and_use_their_descriptions(network):
    dog, cat, described = theme_vectors(network, {"dog": "", "cat": " ", "other": "cat"})
    assert np.allclose([dog, cat], [network.embed_words("dog"), network.embed_words("cat")], atol=1e-6)
    assert np.linalg.norm(described) == pytest.approx(1)
    assert described @ cat == pytest.approx(described @ network.embed_words("other, cat"), abs=1e-6)
    assert described @ cat < 0.9999


def test_known_themes_need_no_text_tower(network):
    themes = {"cat": "a cat", "{dog}": ""}
    first = theme_vectors(network, themes)
    networks._sessions.clear()
    next(networks.graph_cache().glob("text-*.onnx")).unlink()
    assert np.array_equal(theme_vectors(network, themes), first)
    assert not list(networks.graph_cache().glob("*.onnx"))


def test_a_search_uses_the_bare_words_except_with_the_first_network(network, publisher, monkeypatch):  # noqa: F811
    assert np.array_equal(words_vector(network, " a  cat"), network.embed_words("a cat"))
    monkeypatch.setitem(PINNED, DEFAULT, replace(PINNED[DEFAULT], query_prompts=SIGLIP_2.query_prompts))
    newer = networks.Network(str(publisher))
    assert np.allclose(words_vector(newer, " a  cat"), newer.embed_text("a cat"), atol=1e-6)
