"""Turns a BERT model's safetensors into 8-bit ONNX, since most publishers offer no ONNX of their own.

The usual exporter needs PyTorch, which is ten times the model's size. It runs as a program, so that the
memory which it takes goes with it: `python -m lodemap.ingest.models.bert_to_onnx FOLDER FILE`.
"""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file

_SUPPORTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


class _Network:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[np.float32]]) -> None:
        self._config, self._weights = config, weights
        self._width, self._heads = config["hidden_size"], config["num_attention_heads"]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> ModelProto:
        hidden = self._op("Sub", self._op("Cast", "attention_mask", to=TensorProto.FLOAT), np.float32(1))
        mask, x = self._op("Unsqueeze", self._op("Mul", hidden, np.float32(1e4)), [1, 2]), self._embeddings()
        for number in range(self._config["num_hidden_layers"]):
            x = self._layer(x, mask, f"encoder.layer.{number}")
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("input_ids", "attention_mask")
        ]
        output = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["texts", "tokens", self._width])
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def _embeddings(self) -> str:
        """The vocabulary is most of a multilingual model, so it too is kept in 8 bits, with a scale a row."""
        op, table = self._op, self._weights["embeddings.word_embeddings.weight"]
        scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), np.float32(1e-8)) / np.float32(127)
        rows = op("Gather", np.rint(table / scales).astype(np.int8), "input_ids")
        words = op("Mul", op("Cast", rows, to=TensorProto.FLOAT), op("Gather", scales, "input_ids"))
        places = (
            self._weights["embeddings.position_embeddings.weight"]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        placed = op("Add", words, op("Slice", places, [0], op("Shape", "input_ids", start=1)))
        return self._normalised(placed, "embeddings")

    def _layer(self, x: str, mask: str, layer: str) -> str:
        op, size = self._op, self._width // self._heads

        def by_head(part: str, order: list[int]) -> str:
            whole = self._dense(x, f"{layer}.attention.self.{part}")
            return op("Transpose", op("Reshape", whole, [0, 0, self._heads, size]), perm=order)

        scores = op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = op("Softmax", op("Add", op("Mul", scores, np.float32(size**-0.5)), mask))
        mixed = op("Transpose", op("MatMul", shares, by_head("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        attended = self._dense(op("Reshape", mixed, [0, 0, self._width]), f"{layer}.attention.output.dense")
        x = self._normalised(op("Add", x, attended), f"{layer}.attention.output")
        wide = op("Gelu", self._dense(x, f"{layer}.intermediate.dense"))
        return self._normalised(op("Add", x, self._dense(wide, f"{layer}.output.dense")), f"{layer}.output")

    def _dense(self, x: str, name: str) -> str:
        product = self._op("MatMul", x, self._weights[f"{name}.weight"].T.copy())
        return self._op("Add", product, self._weights[f"{name}.bias"])

    def _normalised(self, x: str, name: str) -> str:
        scale, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._op("LayerNormalization", x, scale, bias, epsilon=self._config["layer_norm_eps"])

    def _op(self, kind: str, *inputs: object, **attributes: Any) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self._constants.append(numpy_helper.from_array(np.asarray(each), f"c{len(self._constants)}"))
            names.append(each if isinstance(each, str) else self._constants[-1].name)
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])


def convert(folder: Path, file: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    for key, supported in _SUPPORTED.items():
        if config.get(key, supported) != supported:
            raise ValueError(f"its {key} is {config[key]}, not {supported}")
    weights = {
        name.removeprefix("bert."): each.astype(np.float32, copy=False)
        for name, each in load_file(folder / "model.safetensors").items()
    }
    model = _Network(config, weights).model()
    # A reduced range, because processors without VNNI overflow on the full one.
    quantize_dynamic(model, file, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    convert(*map(Path, sys.argv[1:]))
