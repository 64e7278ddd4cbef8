"""A transformer as a graph for ONNX Runtime, with its products in float32 or in 8 bits. It needs no torch."""

import os
from collections.abc import Callable
from itertools import chain
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing ONNX Runtime reports to its makers

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from attrtool.arrays import Array
from attrtool.encoders import devices, int8
from attrtool.encoders.transformer import Operations
from attrtool.encoders.weights import Layer

_EXTENSIONS = "com.microsoft"


class OnnxNetwork:
    """A network as a function of arrays like `example`. A call uses one thread, and takes its rows singly."""

    def __init__(self, network: Callable[[Operations, Any], Any], example: Array, *, in_8_bits: bool) -> None:
        graph = _Graph(in_8_bits)
        output = network(graph, "input")
        arrays = graph.read_layers()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # The weights are handed over beside the graph, which spares two copies and protobuf's limit of 2 GB.
        self._weights = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays.values()))
        options.add_external_initializers(list(arrays), self._weights)
        model = graph.serialised(example[:1], output, arrays)
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def __call__(self, inputs: Array) -> Array:
        return np.concatenate([self._session.run(None, {"input": one[None]})[0] for one in inputs])


class _Graph:
    """`Operations` that are noted down. A value is the name of a node's output."""

    def __init__(self, in_8_bits: bool) -> None:
        self._in_8_bits = in_8_bits
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._unread: list[tuple[list[str], Callable[[], tuple[Array, ...]]]] = []

    def _node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self.constant(np.asarray(one)) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"value {len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def _later(self, count: int, read: Callable[[], tuple[Array, ...]]) -> list[str]:
        """Name the arrays that `read` will give. All layers are read together, on all the threads."""
        self._unread.append(([f"layer {len(self._unread)}.{number}" for number in range(count)], read))
        return self._unread[-1][0]

    def constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant {len(self._constants)}"))
        return str(self._constants[-1].name)

    def patches(self, pixels: str, side: int, patch: int) -> str:
        covered = self._node("Slice", pixels, [0, 0], [side * patch] * 2, [1, 2])
        grid = self._node("Reshape", covered, [0, side, patch, side, 3 * patch])
        flat = self._node("Reshape", self._node("Transpose", grid, perm=[0, 1, 3, 2, 4]), [0, side * side, -1])
        return self._node("Sub", self._node("Cast", flat, to=TensorProto.FLOAT), np.float32(128))

    def add(self, first: str, second: str) -> str:
        return self._node("Add", first, second)

    def after_zeros(self, tokens: str) -> str:
        return self._node("Pad", tokens, [0, 1, 0, 0, 0, 0])

    def only(self, tokens: str, place: int) -> str:
        return self._node("Gather", tokens, [place], axis=1)

    def mixed(self, tokens: str, shares: str) -> str:
        return self._node("MatMul", shares, tokens)

    def split(self, tokens: str, parts: int) -> list[str]:
        names = [f"value {len(self._nodes)}.{part}" for part in range(parts)]
        self._nodes.append(helper.make_node("Split", [tokens], names, axis=2, num_outputs=parts))
        return names

    def linear(self, tokens: str, layer: Layer, *, exact: bool = False) -> str:
        if exact or not self._in_8_bits or layer.inputs % int8.FEWEST_CHANNELS:
            weight, bias = self._later(2, lambda: tuple(array.T for array in layer.read()))
            return self.add(self._node("MatMul", tokens, weight), bias)
        weight, steps, bias = self._later(3, lambda: int8.quantised(*layer.read()))
        rotation = int8.rotation(layer.inputs)
        groups = self._node("Reshape", tokens, [0, 0, -1, len(rotation)])
        rotated = self._node("Reshape", self._node("MatMul", groups, rotation), [0, 0, -1])
        largest = self._node("Max", self._node("ReduceMax", self._node("Abs", rotated), [2]), np.float32(1e-20))
        step, zero = np.float32(1 / 127), np.uint8(128)
        levels = self._node("QuantizeLinear", self._node("Div", rotated, largest), step, zero)
        product = self._node("MatMulIntegerToFloat", levels, weight, step, steps, zero, domain=_EXTENSIONS)
        return self.add(self._node("Mul", product, largest), bias)

    def norm(self, tokens: str, layer: Layer, epsilon: float) -> str:
        return self._node("LayerNormalization", tokens, *self._later(2, layer.read), epsilon=epsilon)

    def gelu(self, tokens: str, approximate: str) -> str:
        return self._node("Gelu", tokens, approximate=approximate)

    def attend(self, query: str, key: str, value: str, heads: int) -> str:
        return self._node("MultiHeadAttention", query, key, value, num_heads=heads, domain=_EXTENSIONS)

    def read_layers(self) -> dict[str, Array]:
        """Return the arrays of all the layers, by their names in the graph."""
        layers = devices.in_threads(lambda unread: list(map(np.ascontiguousarray, unread[1]())), self._unread)
        pairs = (zip(names, arrays, strict=True) for (names, _), arrays in zip(self._unread, layers, strict=True))
        return dict(chain.from_iterable(pairs))

    def serialised(self, example: Array, output: str, arrays: dict[str, Array]) -> bytes:
        """Return the model that computes `output` from an input of the example's shape, less the layers' arrays."""
        outside = [_declared(name, array) for name, array in arrays.items()]
        given = helper.make_tensor_value_info("input", helper.np_dtype_to_tensor_dtype(example.dtype), example.shape)
        wanted = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "transformer", [given], [wanted], self._constants + outside)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_EXTENSIONS, 1)]
        return bytes(helper.make_model(graph, ir_version=9, opset_imports=versions).SerializeToString())


def _declared(name: str, array: Array) -> Any:
    kind = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = TensorProto(name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="memory")
    return tensor
