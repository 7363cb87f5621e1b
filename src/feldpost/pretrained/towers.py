"""SigLIP's image and text towers (Zhai et al., 2023) as ONNX graphs, from one encoder definition.

The graphs compute what the publisher's model does, in another basis. The tokens that pass from layer to
layer are centred and turned by a fixed random rotation, which is folded into the weights (Ashkboos et al.,
QuaRot, 2024). It spreads the few very large channels over all of them, so that 8 bits lose little.
"""

import json
import math
from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from feldpost.pretrained.checkpoints import TOKENIZER, Checkpoint
from feldpost.pretrained.graph import Affine, Graph, Int8Graph
from feldpost.pretrained.weights import weight_files

_HEAD_WIDTH = 64
_LAYOUT_DEPTHS = (8 / 12, 10 / 12)
"""How far up the image tower the tokens best tell which way up a picture is."""


def build(tower: str, precision: str, checkpoint: Checkpoint, source: Path, path: Path) -> None:
    """Write the `image` or the `text` graph from the folder of the publisher's files."""
    graph, heads = Int8Graph() if precision == "int8" else Graph(), checkpoint.attention_heads.get(tower)
    if tower == "image":
        _image_tower(_Encoder(graph, source, "vision_model", heads), checkpoint.side)
        graph.note("resample", int(checkpoint.resample))
    else:
        _text_tower(_Encoder(graph, source, "text_model", heads), path.with_suffix(".table"))
        tokenizer = (source / TOKENIZER).read_text("utf-8")
        graph.note("tokenizer", tokenizer)
        added = {token["content"]: token["id"] for token in json.loads(tokenizer)["added_tokens"]}
        graph.note("padding", added.get(checkpoint.padding, ""))
    graph.save(path)


class _Encoder:
    """A stack of pre-norm transformer layers over (1, tokens, width)."""

    def __init__(self, graph: Graph, source: Path, prefix: str, heads: int | None) -> None:
        self.graph, self._prefix = graph, prefix
        self._files: dict[str, Path] = {}
        for path in weight_files(source):
            with safe_open(path, "np") as file:
                self._files |= dict.fromkeys(file.keys(), path)
        names = self._files.keys()
        self.depth = sum(name.startswith(f"{prefix}.encoder") and "fc1.bias" in name for name in names)
        self.positions = self.tensor("embeddings.position_embedding.weight")
        self.width = self.positions.shape[1]
        self.heads = heads or self.width // _HEAD_WIDTH
        normal = np.random.default_rng(0).normal(size=(self.width, self.width))
        rotation = np.linalg.qr(normal).Q
        zeros = np.zeros(self.width, np.float32)
        self.into = Affine((rotation - rotation.mean(axis=0)).astype(np.float32), zeros)
        self.back = Affine(rotation.T.astype(np.float32), zeros)

    def tensor(self, name: str) -> np.ndarray:
        # Opened for each tensor, so that the pages read so far do not stay in memory.
        name = f"{self._prefix}.{name}"
        with safe_open(self._files[name], "np") as file:
            return file.get_tensor(name).astype(np.float32, copy=False)

    def linear(self, name: str) -> Affine:
        return Affine(self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias"))

    def gain(self, name: str) -> Affine:
        """What is left of a layer norm after `normalise`: back to the publisher's basis, gain and shift."""
        return Affine(self.back.weight * self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def normalise(self, tokens: str) -> str:
        """The tokens are centred already, so dividing by their root mean square standardises them."""
        return self.graph.node("SimplifiedLayerNormalization", tokens, np.ones(self.width), epsilon=1e-6)

    def embed(self, values: str, projection: Affine) -> str:
        return self.graph.exact(
            values, Affine(projection.weight, projection.bias + self.positions).then(self.into)
        )

    def run(self, tokens: str, layers: range) -> str:
        for index in layers:
            name = f"encoder.layers.{index}"
            tokens = self.graph.node("Add", tokens, self._attention(tokens, name))
            tokens = self.graph.node("Add", tokens, self._perceptron(tokens, name))
        return tokens

    def _attention(self, tokens: str, name: str) -> str:
        gain = self.gain(f"{name}.layer_norm1")
        layers = [gain.then(self.linear(f"{name}.self_attn.{part}_proj")) for part in "qkv"]
        parts = self.graph.affines_of_normal(self.normalise(tokens), layers)
        mixed = self.graph.node("MultiHeadAttention", *parts, num_heads=self.heads)
        return self.graph.affine(mixed, self.linear(f"{name}.self_attn.out_proj").then(self.into))

    def _perceptron(self, tokens: str, name: str) -> str:
        widen = self.gain(f"{name}.layer_norm2").then(self.linear(f"{name}.mlp.fc1"))
        (wide,) = self.graph.affines_of_normal(self.normalise(tokens), [widen])
        narrow = self.linear(f"{name}.mlp.fc2").then(self.into)
        return self.graph.affine_of_gelu(self.graph.node("FastGelu", wide), narrow)


def _text_tower(encoder: _Encoder, table: Path) -> None:
    graph = encoder.graph
    ids = graph.input("tokens", np.int64, (1, len(encoder.positions)))
    vocabulary = graph.table(encoder.tensor("embeddings.token_embedding.weight").astype(np.float16), table)
    words = graph.node("Gather", vocabulary, ids)
    unchanged = Affine(np.eye(encoder.width, dtype=np.float32), np.zeros(encoder.width, np.float32))
    tokens = encoder.embed(graph.node("Cast", words, to=TensorProto.FLOAT), unchanged)
    last = graph.node("Gather", encoder.run(tokens, range(encoder.depth)), -1, axis=1)
    head = encoder.gain("final_layer_norm").then(encoder.linear("head"))
    graph.output("embedding", _unit(graph, graph.exact(encoder.normalise(last), head)))


def _image_tower(encoder: _Encoder, side: int | None) -> None:
    graph = encoder.graph
    lower, upper = (round(share * encoder.depth) for share in _LAYOUT_DEPTHS)
    low = encoder.run(_patch_tokens(encoder, side), range(lower))
    high = encoder.run(low, range(lower, upper))
    graph.output("layout", _moments(encoder, graph.node("Add", *map(encoder.normalise, (low, high)))))
    tokens = encoder.run(high, range(upper, encoder.depth))
    graph.output("embedding", _unit(graph, _pool(encoder, encoder.normalise(tokens))))


def _patch_tokens(encoder: _Encoder, side: int | None) -> str:
    graph = encoder.graph
    kernel = encoder.tensor("embeddings.patch_embedding.weight")
    # NaFlex keeps its kernel flat, in this same order, and is given a square here too.
    weight = kernel.transpose(2, 3, 1, 0).reshape(-1, encoder.width) if kernel.ndim == 4 else kernel.T
    patch, across = math.isqrt(len(weight) // 3), math.isqrt(len(encoder.positions))
    covered = across * patch
    pixels = graph.input("pixels", np.uint8, (side or covered, side or covered, 3))
    if side and side > covered:
        pixels = graph.node("Slice", pixels, [0, 0], [covered, covered])
    grid = graph.node("Reshape", pixels, [across, patch, across, patch * 3])
    patches = graph.node("Reshape", graph.node("Transpose", grid, perm=[0, 2, 1, 3]), [1, across**2, -1])
    # The weights also scale 0..255 to -1..1.
    bias = encoder.tensor("embeddings.patch_embedding.bias") - weight.sum(axis=0)
    return encoder.embed(graph.node("Cast", patches, to=TensorProto.FLOAT), Affine(weight / 127.5, bias))


def _moments(encoder: _Encoder, tokens: str) -> str:
    """(1, 4, width) in the publisher's basis: the mean of the tokens times 1, y, x and y² - x²."""
    across = int(np.sqrt(len(encoder.positions)))
    y, x = np.indices((across, across)).reshape(2, -1) - (across - 1) / 2
    patterns = np.stack([np.ones_like(y), y, x, y**2 - x**2])
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True) * across
    return encoder.graph.exact(encoder.graph.node("MatMul", patterns, tokens), encoder.back)


def _pool(encoder: _Encoder, tokens: str) -> str:
    """The attention-pooling head. Its one query is fixed, so no token's keys or values are ever formed."""
    graph, gain, heads = encoder.graph, encoder.gain("post_layernorm"), encoder.heads
    weights = np.split(encoder.tensor("head.attention.in_proj_weight"), 3)
    biases = np.split(encoder.tensor("head.attention.in_proj_bias"), 3)
    query, key, value = (Affine(weight.T, bias) for weight, bias in zip(weights, biases, strict=True))
    asked = encoder.tensor("head.probe").ravel() @ query.weight + query.bias
    key, value = gain.then(key), gain.then(value)
    scoring = (key.weight * asked).reshape(encoder.width, heads, -1).sum(axis=2)
    scoring = scoring / np.sqrt(encoder.width // heads)
    scores = graph.node("Transpose", graph.node("MatMul", tokens, scoring), perm=[2, 0, 1])
    attended = graph.node("MatMul", graph.node("Softmax", scores), tokens)
    values = graph.node("MatMul", attended, np.stack(np.split(value.weight, heads, axis=1)))
    values = graph.node("Add", graph.node("Reshape", values, [1, -1]), value.bias)
    pooled = graph.exact(values, encoder.linear("head.attention.out_proj"))
    norm = encoder.tensor("head.layernorm.weight"), encoder.tensor("head.layernorm.bias")
    normal = graph.node("LayerNormalization", pooled, *norm, epsilon=1e-6)
    wide = graph.node("FastGelu", graph.exact(normal, encoder.linear("head.mlp.fc1")))
    return graph.node("Add", pooled, graph.exact(wide, encoder.linear("head.mlp.fc2")))


def _unit(graph: Graph, vector: str) -> str:
    return graph.node("LpNormalization", graph.node("Reshape", vector, [-1]))
