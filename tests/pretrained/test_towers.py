import json

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from feldpost.pretrained.checkpoints import DEFAULT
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


@pytest.mark.parametrize("flat_kernel", [False, True])
def test_a_checkpoint_that_is_not_pinned_runs_as_its_own_settings_say(publisher, flat_kernel):
    """Narrow heads, a picture that its patches do not fill, two files of 16 bits and a padding token."""
    tensors = {name: tensor.astype(np.float16) for name, tensor in miniature.TENSORS.items()}
    if flat_kernel:
        name = "vision_model.embeddings.patch_embedding.weight"
        tensors[name] = tensors[name].transpose(0, 2, 3, 1).reshape(miniature.WIDTH, -1)
    (publisher / "model.safetensors").unlink()
    for part, tower in enumerate(("vision", "text")):
        some = {name: tensor for name, tensor in tensors.items() if name.startswith(tower)}
        save_file(some, publisher / f"model-{part}.safetensors")
    marks = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    towers = {
        "vision_config": {"num_attention_heads": 4, "image_size": 18},
        "text_config": {"num_attention_heads": 8},
    }
    for name, settings in {
        "config": {"model_type": "siglip", **towers},
        "preprocessor_config": {"resample": 2},
        "tokenizer_config": {"pad_token": "of"},
        "tokenizer": miniature.TOKENIZER | {"added_tokens": [{"id": 6, "content": "of", **marks}]},
    }.items():
        (publisher / f"{name}.json").write_text(json.dumps(settings))
    network = Network(str(publisher), "float32")
    noise = np.random.default_rng(0).integers(0, 256, (40, 30, 3), np.uint8)
    square = np.asarray(Image.fromarray(noise).resize((18, 18), Image.Resampling.BILINEAR))
    assert network.embed_image(noise).embedding @ miniature.image_embedding(square[:16, :16], 4) > 0.9999
    assert network.embed_text("A Cat") @ miniature.text_embedding([2, 3, 1, 6, 6, 6, 6, 6], 8) > 0.9999
    assert network.for_turning().name == DEFAULT != network.name
