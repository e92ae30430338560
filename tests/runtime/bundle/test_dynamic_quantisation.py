"""Against ONNX Runtime's own quantiser, with which collections have been made."""

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic

from codir.runtime.bundle import assembly
from codir.runtime.bundle.files import NETWORK
from codir.runtime.engines.onnx_cpu import OnnxCpu
from codir.runtime.model import squash
from tests.pictures import picture


def test_it_gives_the_very_answers_of_onnx_runtimes_quantiser(text_bundle, tmp_path):
    model = onnx.load(text_bundle / NETWORK)
    layers = assembly.GraphMetadata.read(model).int8
    theirs, ours = tmp_path / "theirs.onnx", tmp_path / "ours.onnx"
    quantize_dynamic(model, theirs, ["MatMul"], per_channel=True, nodes_to_quantize=layers)
    assembly.assemble(text_bundle / NETWORK, None, "int8", {}, ours)

    products = [x for x in onnx.load(ours).graph.node if x.op_type == "MatMulInteger"]
    assert len(products) == len(layers) > 0
    pixels = squash(picture("dog", "chair"), 48)
    expected, found = (OnnxCpu(path).run(pixels) for path in (theirs, ours))
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values)
