import numpy as np
import onnx
import onnxruntime as ort
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from codir.runtime.bundle.attention import transpose_keys_in_products
from tests.method.draws import generators

FUSED = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]>
attention (float[1, t, 24] q, float[1, t, 24] k, float[1, t, 24] v) => (float[1, t, 24] y) {{
    y = com.microsoft.MultiHeadAttention <num_heads = {heads}> (q, k, v)
}}
"""


def run(model, inputs):
    providers = ["CPUExecutionProvider"]
    return ort.InferenceSession(model.SerializeToString(), providers=providers).run(None, inputs)


@given(generators, st.sampled_from([1, 2, 6]), st.integers(1, 9))
def test_attention_gives_the_same_with_the_keys_transposed_in_the_product(rng, heads, tokens):
    model = onnx.parser.parse_model(FUSED.format(heads=heads))
    inputs = {name: rng.normal(size=(1, tokens, 24)).astype(np.float32) for name in "qkv"}
    expected = run(model, inputs)
    transpose_keys_in_products(model.graph)
    kinds = [node.op_type for node in model.graph.node]
    assert "FusedMatMul" in kinds
    assert "MultiHeadAttention" not in kinds
    assert_allclose(run(model, inputs), expected, atol=1e-5)
