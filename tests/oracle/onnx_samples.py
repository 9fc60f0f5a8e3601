"""Small ONNX models that several tests use."""

import numpy as np
import onnx

from tests.oracle.onnx_models import written

RANDOM = np.random.default_rng(0)
DENSE = written(
    "dense (float[batch, 100] x) => (float[batch, 60] y) { h = MatMul(x, w)\n y = Relu(h) }",
    w=RANDOM.normal(size=(100, 60)).astype(np.float32),
)
DATA = DENSE.SerializeToString()
EMBEDDING = written(
    """embed (int64[batch, length] ids, int64[batch, length] attention_mask, int64[batch] lengths)
        => (float[batch, length, 2] y, int64[batch, length] kept) {
        small = Cast <to = 6> (ids)
        y = Gather(table, small)
        kept = Mul(attention_mask, lengths)
    }""",
    table=RANDOM.normal(size=(7, 2)).astype(np.float32),
)
UNKNOWN = written(
    """partly (float[4] x) => (float[4] y, float[4] side) {
        [first] a = Neg(x)
        [odd] b = local.Mystery <k = 2> (a)
        [last] y = Abs(b)
        side = Exp(x)
    }"""
)


def with_external(location="net.onnx_data", **entries):
    model = onnx.load_from_string(DATA)
    (weight,) = model.graph.initializer
    data = bytes(8) + weight.raw_data
    weight.ClearField("raw_data")
    weight.data_location = weight.EXTERNAL
    for key, value in {"location": location, "offset": "8", **entries}.items():
        weight.external_data.add(key=key, value=value)
    return {"net.onnx": model.SerializeToString(), "net.onnx_data": data}
