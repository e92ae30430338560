"""From a PyTorch module to a checked ONNX graph, and from that to a thin one."""

import hashlib
import logging
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import torch
from onnx import numpy_helper
from safetensors import safe_open
from torch import Tensor, nn

from codir.errors import CodirError
from codir.runtime.bundle.assembly import ExternalWeight, GraphMetadata

_TOLERANCE = 2e-3  # Of an output's largest value. Rounding stays ten times below it.
_SMALLEST_EXTERNAL = 64  # Smaller tensors are shapes and the like, and match by accident.


def to_onnx(
    module: nn.Module, examples: Mapping[str, Tensor], int8: list[nn.Linear]
) -> onnx.ModelProto:
    """Export a `module` that takes inputs like the `examples`, and returns its outputs by name.

    The batch may have any size. So may the other axes of a module's `free_axes`, if it has them.
    """
    free = getattr(module, "free_axes", {})
    with torch.inference_mode():
        found = module.eval()(*examples.values())
    for chatty in "torch.onnx", "onnxscript":
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # The exporter's notes to its own developers.
        program = torch.onnx.export(
            module,
            tuple(examples.values()),
            input_names=[*examples],
            output_names=list(getattr(found, "_fields", found)),
            dynamic_shapes=tuple({0: "batch"} | free.get(name, {}) for name in examples),
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    digests = {_digest(layer.weight.detach().numpy().T) for layer in int8}
    weights = {x.name for x in graph.initializer if _digest(numpy_helper.to_array(x)) in digests}
    GraphMetadata(
        int8=[x.name for x in graph.node if x.op_type == "MatMul" and x.input[1] in weights],
        # The critics stay in float32: the read-out looks at small differences between them.
        fp16=[x.name for x in graph.node if "'backbone'" in _scopes(x)],
    ).write(model)
    # These hold stack traces, with the paths of the machine that exported.
    for part in graph, *graph.node, *graph.input, *graph.output, *graph.value_info:
        del part.metadata_props[:]
    for weight in graph.initializer:
        del weight.metadata_props[:]
    return model


def check(model: onnx.ModelProto, module: nn.Module, inputs: Mapping[str, Tensor]) -> None:
    """Refuse a graph that does not compute what the module does."""
    session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    with torch.inference_mode():
        expected = {name: x.numpy() for name, x in module.eval()(*inputs.values()).items()}
    found = session.run(list(expected), {name: x.numpy() for name, x in inputs.items()})
    for (name, wanted), values in zip(expected.items(), found, strict=True):
        errors = np.abs(values - wanted).reshape(len(wanted), -1).max(axis=1)
        # The median: where two patches all but tie, rounding decides which one is dropped.
        error = np.median(errors) / np.abs(wanted).max()
        if not error <= _TOLERANCE:
            raise CodirError(
                f"The exported network's {name} differ from PyTorch's by {error:.1%}, so no "
                "bundle was written. Upgrade torch and onnxscript, and export again."
            )


def make_thin(model: onnx.ModelProto, checkpoint: Path) -> None:
    """Empty every weight that the checkpoint holds, in place.

    Weights are matched by content, since transformers and the exporter both rename them.
    """
    externals = dict(_external_weights(checkpoint))
    metadata = GraphMetadata.read(model)
    for weight in model.graph.initializer:
        values = numpy_helper.to_array(weight)
        if values.size >= _SMALLEST_EXTERNAL and (external := externals.get(_digest(values))):
            metadata.borrowed[weight.name] = external
            weight.ClearField("raw_data")
    metadata.write(model)


def _external_weights(checkpoint: Path) -> Iterable[tuple[bytes, ExternalWeight]]:
    """Yield the digest and place of each of a checkpoint's tensors, and of matrices transposed."""
    with safe_open(checkpoint, "numpy") as tensors:
        for name in tensors.keys():  # noqa: SIM118 (it is no mapping)
            values = tensors.get_tensor(name)
            if values.ndim == 2:
                yield _digest(values.T), ExternalWeight(tensor=name, transposed=True)
            yield _digest(values), ExternalWeight(tensor=name, transposed=False)


def _digest(values: np.ndarray) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(values).data).digest()


def _scopes(node: onnx.NodeProto) -> str:
    """Return the names of the PyTorch modules that a node came from."""
    return {x.key: x.value for x in node.metadata_props}.get("pkg.torch.onnx.name_scopes", "")
