"""ESM-2 on a processor, with ONNX Runtime.

The graph is written out here. PyTorch's export would need PyTorch, and does not use the runtime's fused attention.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from pfp.external.esm.checkpoint import MAX_RESIDUES, Checkpoint
from pfp.store.streams import map_ahead

_FUSED = "com.microsoft"
# ESM-2 was trained with this share of the tokens zeroed, and scales them all down when none is.
_DROPPED_TOKENS = 0.15 * 0.8


class OnnxEncoder:
    """A protein at a time on each thread, so that nothing is padded and no thread waits for another."""

    def __init__(self, checkpoint: Checkpoint, threads: int) -> None:
        graph, options = _Graph(checkpoint), onnxruntime.SessionOptions()
        model = graph.model()
        options.intra_op_num_threads = 1
        # The weights go beside the graph, whose format ends at 2 GB. The session needs them for as long as it lives.
        self._weights = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, graph.weights.values()))
        options.add_external_initializers(list(graph.weights), self._weights)
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.threads = threads

    def means(self, proteins: Sequence[np.ndarray]) -> np.ndarray:
        return np.array(list(map_ahead(self._mean, proteins, self.threads)))

    def _mean(self, tokens: np.ndarray) -> np.ndarray:
        (states,) = self.session.run(None, {"tokens": tokens[None]})
        return states[0, 1:-1].mean(axis=0)


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.config = checkpoint, checkpoint.config
        files = map(load_file, sorted(checkpoint.folder.glob("*.safetensors")))
        self._stored = {name.removeprefix("esm."): values for file in files for name, values in file.items()}
        self.nodes: list[Any] = []
        self.weights: dict[str, np.ndarray] = {}

    def model(self) -> bytes:
        scale = 1 - _DROPPED_TOKENS * self.config["token_dropout"]
        states = self._node("Gather", self._constant(self._take("embeddings.word_embeddings.weight") * scale), "tokens")
        rotation = self._rotation()
        for number in range(self.config["num_hidden_layers"]):
            states = self._node("Add", states, self._attention(states, f"encoder.layer.{number}.attention", rotation))
            states = self._node("Add", states, self._feed_forward(states, f"encoder.layer.{number}"))
        inputs = [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, None])]
        outputs = [
            helper.make_tensor_value_info(self._norm(states, "encoder.emb_layer_norm_after"), TensorProto.FLOAT, None)
        ]
        initializers = [
            numpy_helper.from_array(np.zeros(1, np.int64), "first_position"),
            *map(self._stub, self.weights),
        ]
        graph = helper.make_graph(self.nodes, "esm2", inputs, outputs, initializers)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _rotation(self) -> tuple[str, str]:
        """The cosine and sine of each position's angles."""
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        angles = np.outer(np.arange(MAX_RESIDUES + 2), 10_000 ** (-np.arange(0, width, 2) / width))
        return self._constant(np.cos(angles)), self._constant(np.sin(angles))

    def _attention(self, states: str, name: str, rotation: tuple[str, str]) -> str:
        normed = self._norm(states, f"{name}.LayerNorm")
        query, key, value = (self._linear(normed, f"{name}.self.{part}") for part in ("query", "key", "value"))
        options = {"domain": _FUSED, "num_heads": self.config["num_attention_heads"]}
        query, key = (
            self._node("RotaryEmbedding", each, "first_position", *rotation, **options) for each in (query, key)
        )
        return self._linear(self._node("MultiHeadAttention", query, key, value, **options), f"{name}.output.dense")

    def _feed_forward(self, states: str, name: str) -> str:
        hidden = self._linear(self._norm(states, f"{name}.LayerNorm"), f"{name}.intermediate.dense")
        return self._linear(self._node("Gelu", hidden, domain=_FUSED), f"{name}.output.dense")

    def _linear(self, states: str, name: str) -> str:
        product = self._node("MatMul", states, self._constant(self._take(f"{name}.weight").T))
        return self._node("Add", product, self._constant(self._take(f"{name}.bias")))

    def _norm(self, states: str, name: str) -> str:
        scale, shift = (self._constant(self._take(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._node("LayerNormalization", states, scale, shift, epsilon=self.config["layer_norm_eps"])

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [output := f"node{len(self.nodes)}"], **attributes))
        return output

    def _take(self, name: str) -> np.ndarray:
        self.checkpoint.require_whole([] if name in self._stored else [name])
        return self._stored.pop(name)

    def _constant(self, values: np.ndarray) -> str:
        self.weights[name := f"weights{len(self.weights)}"] = np.ascontiguousarray(values, np.float32)
        return name

    def _stub(self, name: str) -> TensorProto:
        """It says that these weights are given apart."""
        stub = TensorProto(
            name=name, data_type=TensorProto.FLOAT, dims=self.weights[name].shape, data_location=TensorProto.EXTERNAL
        )
        stub.external_data.add(key="location", value=name)
        return stub
