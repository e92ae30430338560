"""Changes to an ONNX graph: giving a thin one its weights, and lowering its precision."""

import logging
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Self

import numpy as np
import onnx
from onnx import helper, numpy_helper
from pydantic import BaseModel
from safetensors import safe_open

from codir.runtime.bundle import quantisation

_KEY = "codir"

Ranges = Mapping[str, np.ndarray]


class Loan(BaseModel):
    """Where in the backbone's checkpoint a weight is found."""

    tensor: str
    transposed: bool


class Notes(BaseModel):
    """What the exporter knows about a graph and the service cannot. Kept in its metadata."""

    borrowed: dict[str, Loan] = {}  # By the name of the weight, which the graph holds empty.
    int8: list[str] = []  # The nodes that keep their accuracy in INT8.
    fp16: list[str] = []  # The same, in FP16.

    @classmethod
    def read(cls, model: onnx.ModelProto) -> Self:
        return cls.model_validate_json({p.key: p.value for p in model.metadata_props}[_KEY])

    def write(self, model: onnx.ModelProto) -> None:
        helper.set_model_props(model, {_KEY: self.model_dump_json()})


def assemble(
    graph: Path, checkpoint: Path | None, precision: str, ranges: Ranges, path: Path
) -> None:
    """Save a graph in `precision`. A thin one gets its borrowed weights from `checkpoint`."""
    model = onnx.load(graph, load_external_data=False)
    if checkpoint is None:
        save(model, precision, path, ranges)
        return
    borrowed = Notes.read(model).borrowed
    # A vocabulary's table goes straight to a file. The quantiser would hold it in memory six times.
    tables = borrowed.keys() & {x.input[0] for x in model.graph.node if x.op_type == "Gather"}
    with safe_open(checkpoint, "numpy") as tensors:
        _fill(model, tensors, borrowed.keys() - tables)
        save(model, precision, path, ranges)
        saved = onnx.load(path, load_external_data=False)
        for number, weight in enumerate(x for x in saved.graph.initializer if x.name in tables):
            file = path.with_name(f"{path.name}.table-{number}")
            _values(weight, tensors, borrowed[weight.name]).tofile(file)
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value=file.name)
    path.write_bytes(saved.SerializeToString())


def _fill(model: onnx.ModelProto, tensors: safe_open, names: Container[str]) -> None:
    borrowed = Notes.read(model).borrowed
    for weight in model.graph.initializer:
        if weight.name in names:
            values = _values(weight, tensors, borrowed[weight.name])
            weight.CopyFrom(numpy_helper.from_array(values, weight.name))


def _values(weight: onnx.TensorProto, tensors: safe_open, loan: Loan) -> np.ndarray:
    found = tensors.get_tensor(loan.tensor)
    found = (found.T if loan.transposed else found).reshape(weight.dims)
    return found.astype(helper.tensor_dtype_to_np_dtype(weight.data_type), copy=False)


def save(model: onnx.ModelProto, precision: str, path: Path, ranges: Ranges | None = None) -> None:
    """Write the graph with every node that can bear it in `precision`.

    Large weights go into a file beside it, which ONNX Runtime maps and reads only as needed.
    """
    notes = Notes.read(model)
    if precision == "static-int8":
        quantisation.quantise(model.graph, notes.int8, ranges or {})
        for port in *model.graph.input, *model.graph.output:
            port.type.tensor_type.shape.dim[0].dim_value = 1
        onnx.save(model, path)
        return
    lowered = {"int8": notes.int8, "fp16": notes.fp16}.get(precision)
    precision = precision if lowered else "fp32"
    model.metadata_props.add(key="precision", value=precision)
    if precision == "int8":
        _save_int8(model, notes.int8, path)
        return
    if precision == "fp16":
        from onnxruntime.transformers.float16 import convert_float_to_float16

        kept = {node.name for node in model.graph.node} - set(notes.fp16)
        model = convert_float_to_float16(model, keep_io_types=True, node_block_list=list(kept))
    onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")


def _save_int8(model: onnx.ModelProto, nodes: list[str], path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    # Older quantisers transpose a Gemm's weight, and then trip over the shape noted for it.
    weights = {x.name for x in model.graph.initializer}
    shapes = [x for x in model.graph.value_info if x.name not in weights]
    del model.graph.value_info[:]
    model.graph.value_info.extend(shapes)
    # The quantiser advises, through the root logger, a step that the exporter has already done.
    # A root logger without a handler would also be given one, for good.
    silenced, handler = logging.root.manager.disable, logging.NullHandler()
    logging.disable(logging.WARNING)
    logging.root.addHandler(handler)
    try:
        quantize_dynamic(
            model,
            path,
            op_types_to_quantize=["MatMul"],
            nodes_to_quantize=nodes,
            per_channel=True,
            use_external_data_format=True,
        )
    finally:
        logging.root.removeHandler(handler)
        logging.disable(silenced)
