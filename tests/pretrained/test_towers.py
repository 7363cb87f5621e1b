import numpy as np
import pytest

from feldpost.pretrained.network import Network
from tests.pretrained import miniature

PRECISIONS = [("float32", 0.99999), ("int8", 0.997)]


@pytest.mark.parametrize(("precision", "cosine"), PRECISIONS)
def test_the_image_graph_matches_the_plain_model(publisher, precision, cosine):
    network = Network(str(publisher), precision)
    noise = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    for pixels in (noise, np.zeros_like(noise), np.full_like(noise, 255)):
        assert cosine < network.embed_image(pixels).embedding @ miniature.image_embedding(pixels) < 1.00001


@pytest.mark.parametrize(("precision", "cosine"), PRECISIONS)
@pytest.mark.parametrize(
    ("text", "tokens"),
    [("a cat", [2, 3, 1, 1, 1, 1, 1, 1]), ("", [1] * 8), ("a dog " * 50, [2, 4, 2, 4, 2, 4, 2, 1])],
    ids=["padded", "empty", "cut short"],
)
def test_the_text_graph_matches_the_plain_model(publisher, precision, cosine, text, tokens):
    assert (
        cosine
        < Network(str(publisher), precision).embed_text(text) @ miniature.text_embedding(tokens)
        < 1.00001
    )


def test_the_layout_tells_top_from_bottom(publisher):
    pixels = np.zeros((16, 16, 3), np.uint8)
    pixels[:8] = 255
    up, down = (
        Network(str(publisher)).embed_image(each).layout.reshape(4, -1) for each in (pixels, pixels[::-1])
    )
    assert np.corrcoef(up[0], down[0])[0, 1] > 0.8
    assert np.corrcoef(up[1], down[1])[0, 1] < -0.8
