"""Writing attention in the form that OpenVINO runs fastest, with the same result.

OpenVINO moves the keys' last axis one number at a time, which takes 3% of a network's time. Told
that a product's second matrix is transposed, it does that in blocks while it multiplies.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_BY_HEAD = [0, 2, 1, 3]  # Between (n, tokens, heads, size) and (n, heads, tokens, size).
_BY_HEAD_AND_TRANSPOSED = [0, 2, 3, 1]
_MICROSOFT = "com.microsoft"


def transpose_keys_in_products(graph: onnx.GraphProto) -> None:
    """Rewrite each product of queries and transposed keys, in place."""
    nodes = [x for node in graph.node for x in _spelled_out(graph, node)]
    producers = {output: node for node in nodes for output in node.output}
    rewritten = []
    for node in nodes:
        keys = producers.get(node.input[1]) if node.op_type == "MatMul" else None
        if (
            keys
            and keys.op_type == "Transpose"
            and keys.attribute[0].ints == _BY_HEAD_AND_TRANSPOSED
        ):
            by_head = f"{node.output[0]}.keys"
            factors = node.input[0], by_head
            rewritten += [
                helper.make_node("Transpose", keys.input, [by_head], perm=_BY_HEAD),
                helper.make_node("FusedMatMul", factors, node.output, domain=_MICROSOFT, transB=1),
            ]
        else:
            rewritten.append(node)
    del graph.node[:]
    graph.node.extend(rewritten)


def _spelled_out(graph: onnx.GraphProto, node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """Return plain nodes in place of the exporter's fused attention, and any other as it is."""
    if node.op_type != "MultiHeadAttention":
        return [node]
    heads, prefix = helper.get_node_attr_value(node, "num_heads"), node.output[0]
    nodes: list[onnx.NodeProto] = []

    def apply(kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        output, names = f"{prefix}.{len(nodes)}", []
        for value in inputs:
            names.append(value if isinstance(value, str) else f"{output}.constant")
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(value, names[-1]))
        nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    queries, keys, values = (
        apply("Reshape", x, np.array([0, 0, heads, -1], np.int64)) for x in node.input
    )
    size = apply("Cast", apply("Shape", keys, start=3), to=onnx.TensorProto.FLOAT)
    scores = apply(
        "MatMul",
        apply("Transpose", queries, perm=_BY_HEAD),
        apply("Transpose", keys, perm=_BY_HEAD_AND_TRANSPOSED),
    )
    shares = apply("Softmax", apply("Div", scores, apply("Sqrt", size)), axis=3)
    mixed = apply("MatMul", shares, apply("Transpose", values, perm=_BY_HEAD))
    apply("Reshape", apply("Transpose", mixed, perm=_BY_HEAD), np.array([0, 0, -1], np.int64))
    nodes[-1].output[0] = prefix
    return nodes
