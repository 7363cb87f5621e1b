"""Write an ONNX graph node by node, with its affine layers in float32 or in int8."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from feldpost.storage.atomic import replacing, write_atomically

_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_NORMAL_RANGE = 4.2
"""Standard deviations that the 8 bits of a normalised token span on each side."""
_GELU_FLOOR = 0.171
_GELU_ZERO = 32
"""GELU never falls below -0.171, so only this many of the 256 steps are kept for negative values."""


@dataclass(frozen=True)
class Affine:
    """`x @ weight + bias`."""

    weight: np.ndarray
    bias: np.ndarray

    def then(self, following: "Affine") -> "Affine":
        return Affine(self.weight @ following.weight, self.bias @ following.weight + following.bias)


class Graph:
    """A float32 graph. Methods take and return the names of tensors; arrays become constants."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        self.model = helper.make_model(helper.make_graph([], "tower", [], []), opset_imports=opsets)
        self.model.ir_version = 9

    def input(self, name: str, dtype: type, shape: tuple[int, ...]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.model.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, tensor: str) -> None:
        self.model.graph.node.append(helper.make_node("Identity", [tensor], [name]))
        self.model.graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        name = f"{operator}{len(self.model.graph.node)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else None
        self.model.graph.node.append(helper.make_node(operator, names, [name], domain=domain, **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = f"constant{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def table(self, array: np.ndarray, path: Path) -> str:
        """A constant in a file beside the graph's, of which only the rows in use are ever read."""
        with replacing(path) as scratch:
            array.tofile(scratch)
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        table = self.model.graph.initializer.add(name="table", data_type=element, dims=array.shape)
        table.data_location = onnx.TensorProto.EXTERNAL
        table.external_data.add(key="location", value=path.name)
        table.external_data.add(key="length", value=str(array.nbytes))
        return table.name

    def note(self, key: str, value: object) -> None:
        self.model.metadata_props.add(key=key, value=str(value))

    def save(self, path: Path) -> None:
        write_atomically(path, self.model.SerializeToString())

    def exact(self, tokens: str, layer: Affine) -> str:
        """An affine layer that stays in float32 at any precision."""
        return self.node("Add", self.node("MatMul", tokens, layer.weight), layer.bias)

    def affine(self, tokens: str, layer: Affine) -> str:
        return self.exact(tokens, layer)

    def affines_of_normal(self, tokens: str, layers: list[Affine]) -> list[str]:
        """Affine layers on tokens whose channels are close to standard normal."""
        return [self.exact(tokens, layer) for layer in layers]

    def affine_of_gelu(self, tokens: str, layer: Affine) -> str:
        """An affine layer on the output of a GELU."""
        return self.exact(tokens, layer)


class Int8Graph(Graph):
    """Multiplies unsigned 8-bit activations by signed 8-bit weights."""

    def affine(self, tokens: str, layer: Affine) -> str:
        return self.node("DynamicQuantizeMatMul", tokens, *quantise(layer.weight), "", layer.bias)

    def affines_of_normal(self, tokens: str, layers: list[Affine]) -> list[str]:
        step, zero = _NORMAL_RANGE / 127, np.uint8(128)
        steps = self.node("QuantizeLinear", tokens, step, zero)
        return [self._product(steps, step, zero, layer.weight, layer.bias) for layer in layers]

    def affine_of_gelu(self, tokens: str, layer: Affine) -> str:
        # A few tokens are twenty times as large as the rest, so each token has its own step.
        largest = self.node("ReduceMax", tokens, [2], keepdims=1)
        step = self.node("Max", self.node("Div", largest, 255.0 - _GELU_ZERO), _GELU_FLOOR / _GELU_ZERO)
        flat, zero = self.node("Reshape", step, [-1]), np.uint8(_GELU_ZERO)
        zeros = self.node("Expand", zero, self.node("Shape", flat))
        steps = self.node("QuantizeLinear", tokens, flat, zeros, axis=1)
        product = self._product(steps, 1.0, zero, layer.weight)
        return self.node("Add", self.node("Mul", product, step), layer.bias)

    def _product(self, steps: str, step: float, zero: np.uint8, weight: np.ndarray, bias: Any = "") -> str:
        integers, scales = quantise(weight)
        return self.node("MatMulIntegerToFloat", steps, integers, step, scales, zero, "", bias)


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An (inputs, outputs) matrix as int8, and a scale for each output.

    Without VNNI, x86 adds the products of inputs 2i and 2i + 1 in 16 bits that saturate. So no two such
    weights may add up to more than 128, as 255 * 128 still fits. That costs half a bit, where the usual
    7-bit weights cost a whole one.
    """
    pairs = np.abs(weight[0::2] + weight[1::2]).max(axis=0)
    largest = np.maximum(pairs, np.abs(weight).max(axis=0))
    scales = np.maximum(largest / 127, np.finfo(np.float32).tiny).astype(np.float32)
    return np.rint(weight / scales).astype(np.int8), scales
