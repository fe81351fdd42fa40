"""Writes the layers of a transformer as an ONNX graph, in floating point or in 8-bit arithmetic."""

import itertools
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagmem_ros.errors import naming_extras

Weights = Callable[[str], NDArray[np.float32]]

RUNTIME_OPS = "com.microsoft"
# Seven bits, not eight: without VNNI, x86 adds pairs of products in 16 bits, and eight would saturate.
WEIGHT_RANGE = 63
# A Hadamard matrix: it spreads one large channel over 32, and is its own inverse.
MIXER = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / np.sqrt(32)).astype(np.float32)


class Tower(NamedTuple):
    """A stack of transformer layers, as CLIP's descendants store them."""

    name: str
    layers: int
    heads: int
    activation: str  # an operator's name
    epsilon: float
    causal: bool = False


class Graph:
    """Collects nodes. Tensors go by name, and have one row a token."""

    def __init__(self, weights: Weights, config: Mapping[str, Any], *, quantised: bool) -> None:
        self._config = config
        self.weights = weights
        self._quantised = quantised
        self._nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []  # as `op` is given them
        self._constants: dict[str, NDArray[Any]] = {}
        self._mixed: dict[str, str] = {}
        self._names = (f"t{number}" for number in itertools.count())

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Adds a node and returns its output. Arrays among the inputs become constants."""
        output = next(self._names)
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append((kind, names, output, attributes))
        return output

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape, np.int64))

    def sized(self, tower: Tower, section: str) -> Tower:
        """The tower at this checkpoint's size. A config leaves out what is as in the base model."""
        config = self._config.get(section, {})
        layers, heads = config.get("num_hidden_layers"), config.get("num_attention_heads")
        return tower._replace(layers=layers or tower.layers, heads=heads or tower.heads)

    def encoder(self, x: str, tower: Tower) -> str:
        for layer in (f"{tower.name}.encoder.layers.{number}" for number in range(tower.layers)):
            attended = self._attention(
                self.norm(x, f"{layer}.layer_norm1", tower), f"{layer}.self_attn", tower
            )
            x = self.op("Add", x, attended)
            x = self.op(
                "Add", x, self.mlp(self.norm(x, f"{layer}.layer_norm2", tower), f"{layer}.mlp", tower)
            )
        return x

    def mlp(self, x: str, name: str, tower: Tower) -> str:
        hidden = self.op(tower.activation, self.linear(x, f"{name}.fc1"), domain=RUNTIME_OPS)
        return self.linear(hidden, f"{name}.fc2", uneven_rows=True)

    def norm(self, x: str, name: str, tower: Tower) -> str:
        return self.op("LayerNormalization", x, *self.parameters(name), epsilon=tower.epsilon)

    def parameters(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.weights(f"{name}.weight"), self.weights(f"{name}.bias")

    def exact_linear(self, x: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        return self.op("Gemm", x, weight, bias, transB=1)

    def linear(self, x: str, name: str, *, uneven_rows: bool = False) -> str:
        """A stored layer, in 8-bit arithmetic if the graph is quantised.

        A few channels and tokens of a vision transformer are far larger than the rest, which plain
        quantisation would round to nothing. So channels are mixed first (and the weights to match),
        and with `uneven_rows` each token gets its own scale.
        """
        weight, bias = self.parameters(name)
        if not self._quantised:
            return self.exact_linear(x, weight, bias)
        if x not in self._mixed:
            blocks = self.op("MatMul", self.reshape(x, -1, len(MIXER)), MIXER)
            self._mixed[x] = self.reshape(blocks, -1, weight.shape[1])
        x = self._mixed[x]
        weight = (weight.reshape(-1, len(MIXER)) @ MIXER).reshape(weight.shape)
        step = np.abs(weight).max(axis=1) / np.float32(WEIGHT_RANGE)
        levels = np.round(weight.T / step).astype(np.int8)
        if not uneven_rows:
            return self.op("DynamicQuantizeMatMul", x, levels, step, "", bias, domain=RUNTIME_OPS)
        peak = self.op("ReduceMax", self.op("Abs", x), np.array([1], np.int64))
        y = self.op("DynamicQuantizeMatMul", self.op("Div", x, peak), levels, step, domain=RUNTIME_OPS)
        return self.op("Add", self.op("Mul", y, peak), bias)

    def serialise(self, inputs: Mapping[str, tuple[int | str, ...]], output: str) -> bytes:
        """The model, given its inputs' shapes; a word in a shape is a free size."""
        with naming_extras():  # a robot that only runs the graphs does without
            from onnx import TensorProto, helper, numpy_helper

        graph = helper.make_graph(
            [helper.make_node(kind, names, [made], **rest) for kind, names, made, rest in self._nodes],
            "tagmem",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            [numpy_helper.from_array(value, name) for name, value in self._constants.items()],
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_OPS, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _attention(self, x: str, name: str, tower: Tower) -> str:
        width = len(self.weights(f"{name}.q_proj.bias"))
        qkv = [self.reshape(self.linear(x, f"{name}.{each}_proj"), 1, -1, width) for each in "qkv"]
        options = {"num_heads": tower.heads, "unidirectional": int(tower.causal)}
        attended = self.op("MultiHeadAttention", *qkv, domain=RUNTIME_OPS, **options)
        return self.linear(self.reshape(attended, -1, width), f"{name}.out_proj")

    def _constant(self, value: NDArray[Any]) -> str:
        self._constants[name := next(self._names)] = value
        return name
