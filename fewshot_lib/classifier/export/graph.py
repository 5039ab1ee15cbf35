"""An embedder as an ONNX graph, from the ids of some pieces of one length to their vectors."""

import logging
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.errors import UserError


class _Graph(nn.Module):
    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self.embedder = embedder
        # The exporter finds the weights here.
        self.layers = nn.ModuleList([embedder.encoder.transformer, *list(embedder.encoder.model)[1:]])

    def forward(self, ids: Tensor) -> Tensor:
        return self.embedder.from_ids(ids)


def write_graph(embedder: Embedder, path: Path, in_8_bits: bool) -> None:
    """It refuses an encoder whose graph does not give the vectors that torch gives."""
    logging.disable(logging.WARNING)  # The exporter and the quantiser give advice that is not for our users.
    try:
        with warnings.catch_warnings(action="ignore"):
            program = _exported(embedder)
            program.save(path, external_data=False)
            _check(embedder, path)
            if in_8_bits:
                graph = program.model_proto
                del graph.graph.value_info[:]  # The quantiser works the shapes out for itself.
                # Without the reduced range, sums overflow on processors that lack VNNI.
                quantize_dynamic(
                    graph, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
                )
    finally:
        logging.disable(logging.NOTSET)


def _exported(embedder: Embedder) -> torch.onnx.ONNXProgram:
    ids = torch.tensor(embedder.encoder.tokenizer.starts(["A first text"] * 2))
    any_size = {"ids": dict.fromkeys([0, 1], torch.export.Dim.AUTO)}
    try:
        program = torch.onnx.export(
            _Graph(embedder).eval(),
            (ids,),
            input_names=["ids"],
            dynamic_shapes=any_size,
            dynamo=True,
            verbose=False,
        )
    except RuntimeError as error:
        raise _refusal(embedder) from error
    assert program
    return program


def _check(embedder: Embedder, path: Path) -> None:
    """On a batch of another size and length than the one that was traced."""
    pieces = embedder.encoder.tokenizer.starts(["Rain is forecast for the whole of next week."])
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    [vectors] = session.run(None, {"ids": np.array(pieces, np.int64)})
    if not np.allclose(vectors, embedder(pieces), atol=2e-3):
        raise _refusal(embedder)


def _refusal(embedder: Embedder) -> UserError:
    return UserError(
        f"ONNX cannot hold the encoder {embedder.encoder.name}; fit again with another --encoder"
    )
