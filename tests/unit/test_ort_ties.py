from playground.engines.ort.ties import Ties
from playground.sources.onnx.by_node import node_graph
from tests.oracle.onnx_models import opened, written


def test_kernels_are_tied_to_nodes_by_name_and_else_by_op():
    text = "g (float[4] x) => (float[4] y) { a = Abs(x)  b = Neg(a)  c = Neg(b)  y = Exp(c) }"
    nodes = node_graph(*opened(written(text))).node_of
    labels = ["", "Transpose_token_3", "fused a", "Neg", "Neg_token_1", "y_token_2", "Transpose"]
    assert "".join(nodes[step].name for step in Ties(nodes).owners(labels, ())) == "aaabcyy"
