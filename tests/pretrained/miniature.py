"""A miniature of the publisher's model with random weights, and the slow, obvious way to run it."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import softmax

from feldpost.pretrained import checkpoints, network
from feldpost.pretrained.checkpoints import DEFAULT, PINNED, SIGLIP

WIDTH, DEPTH, PATCH, ACROSS, LENGTH = 128, 6, 4, 4, 8
VOCABULARY = {"<unk>": 0, "</s>": 1, "a": 2, "cat": 3, "dog": 4, "old": 5, "of": 6}


def _tensors():
    random, tensors = np.random.default_rng(1), {}

    def linear(name, outputs, inputs):
        tensors[f"{name}weight"] = random.normal(0, inputs**-0.5, (outputs, inputs))
        tensors[f"{name}bias"] = random.normal(0, 0.2, outputs)

    def norm(name):
        tensors[f"{name}.weight"] = random.uniform(0.5, 1.5, WIDTH)
        tensors[f"{name}.bias"] = random.normal(0, 0.2, WIDTH)

    def perceptron(name):
        linear(f"{name}.mlp.fc1.", 2 * WIDTH, WIDTH)
        linear(f"{name}.mlp.fc2.", WIDTH, 2 * WIDTH)

    for tower, tokens in [("vision_model", ACROSS**2), ("text_model", LENGTH)]:
        tensors[f"{tower}.embeddings.position_embedding.weight"] = random.normal(0, 0.3, (tokens, WIDTH))
        for layer in (f"{tower}.encoder.layers.{index}" for index in range(DEPTH)):
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            perceptron(layer)
            for part in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{part}_proj.", WIDTH, WIDTH)
    tensors["text_model.embeddings.token_embedding.weight"] = random.normal(size=(len(VOCABULARY), WIDTH))
    norm("text_model.final_layer_norm")
    linear("text_model.head.", WIDTH, WIDTH)
    tensors["vision_model.embeddings.patch_embedding.weight"] = random.normal(
        0, 0.2, (WIDTH, 3, PATCH, PATCH)
    )
    tensors["vision_model.embeddings.patch_embedding.bias"] = random.normal(0, 0.2, WIDTH)
    tensors["vision_model.head.probe"] = random.normal(size=(1, 1, WIDTH))
    norm("vision_model.post_layernorm")
    norm("vision_model.head.layernorm")
    linear("vision_model.head.attention.in_proj_", 3 * WIDTH, WIDTH)
    linear("vision_model.head.attention.out_proj.", WIDTH, WIDTH)
    perceptron("vision_model.head")
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


TENSORS = _tensors()
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": VOCABULARY, "unk_token": "<unk>"},
    "post_processor": {
        "type": "TemplateProcessing",
        "single": [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "</s>", "type_id": 0}}],
        "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 0}}],
        "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
    },
}


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A folder of the miniature's files, pinned in place of the real ones, with empty caches and no hub."""
    folder = tmp_path / "publisher"
    folder.mkdir()
    save_file(TENSORS, folder / checkpoints.WEIGHTS)
    (folder / checkpoints.TOKENIZER).write_text(json.dumps(TOKENIZER))
    checksums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    monkeypatch.setitem(PINNED, DEFAULT, replace(SIGLIP, name=DEFAULT, checksums=checksums))
    monkeypatch.setattr(network, "_sessions", {})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setenv("FELDPOST_NETWORK_CACHE", str(tmp_path / "graphs"))
    monkeypatch.setenv("FELDPOST_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("FELDPOST_WEIGHTS", raising=False)
    return folder


def _linear(x, name):
    return x @ TENSORS[f"{name}weight"].T + TENSORS[f"{name}bias"]


def _norm(x, name):
    standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
    return standard * TENSORS[f"{name}.weight"] + TENSORS[f"{name}.bias"]


def _perceptron(x, name):
    x = _linear(x, f"{name}.mlp.fc1.")
    return _linear(x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))), f"{name}.mlp.fc2.")


def _attend(count, *parts):
    heads = zip(*(np.split(part, count, axis=1) for part in parts), strict=True)
    return np.hstack(
        [softmax(query @ key.T / np.sqrt(WIDTH / count), axis=1) @ value for query, key, value in heads]
    )


def _encode(x, tower, heads):
    x = x + TENSORS[f"{tower}.embeddings.position_embedding.weight"]
    for layer in (f"{tower}.encoder.layers.{index}" for index in range(DEPTH)):
        normal = _norm(x, f"{layer}.layer_norm1")
        mixed = _attend(heads, *(_linear(normal, f"{layer}.self_attn.{part}_proj.") for part in "qkv"))
        x = x + _linear(mixed, f"{layer}.self_attn.out_proj.")
        x = x + _perceptron(_norm(x, f"{layer}.layer_norm2"), layer)
    return x


def image_embedding(pixels, heads=2):
    patches = (pixels / 127.5 - 1).reshape(ACROSS, PATCH, ACROSS, PATCH, 3)
    x = np.einsum("iyjxc,ocyx->ijo", patches, TENSORS["vision_model.embeddings.patch_embedding.weight"])
    x = x.reshape(-1, WIDTH) + TENSORS["vision_model.embeddings.patch_embedding.bias"]
    x, head = _norm(_encode(x, "vision_model", heads), "vision_model.post_layernorm"), "vision_model.head"
    query = _linear(TENSORS[f"{head}.probe"][0], f"{head}.attention.in_proj_")[:, :WIDTH]
    _, key, value = np.split(_linear(x, f"{head}.attention.in_proj_"), 3, axis=1)
    x = _linear(_attend(heads, query, key, value), f"{head}.attention.out_proj.")[0]
    x = x + _perceptron(_norm(x, f"{head}.layernorm"), head)
    return x / np.linalg.norm(x)


def text_embedding(tokens, heads=2):
    x = _encode(TENSORS["text_model.embeddings.token_embedding.weight"][tokens], "text_model", heads)
    x = _linear(_norm(x[-1], "text_model.final_layer_norm"), "text_model.head.")
    return x / np.linalg.norm(x)
