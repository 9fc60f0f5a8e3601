"""Recipes for the nodes that map or fold values."""

from collections.abc import Sequence

from playground.core.graph import DType
from playground.sources.generator.draft import ANY, NUMERIC, Draft, Value
from playground.sources.generator.onnx.node import Input, Node, node, switch, weight

_BOOL: tuple[DType, ...] = ("bool",)
# By their numbers in TensorProto.DataType.
_CAST_TO = (1, 6, 7, 9)

node(
    "Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsNaN Log Reciprocal Relu Round"
    " Sigmoid Sin Sinh Softplus Softsign Sqrt Tan Tanh"
)(lambda d, x: Node(x))
node("Abs Neg Sign Identity", dtypes=NUMERIC)(lambda d, x: Node(x))
node("Not", dtypes=_BOOL)(lambda d, x: Node(x))
node("HardSwish", since=14)(lambda d, x: Node(x))
node("Mish", since=18)(lambda d, x: Node(x))
node("Gelu", since=20)(lambda d, x: Node(x, approximate=d.pick(None, "tanh")))
node("LeakyRelu Elu ThresholdedRelu")(lambda d, x: Node(x, alpha=d.pick(None, 0.1, 0.5, 2)))
node("Selu")(lambda d, x: Node(x, alpha=d.pick(None, 2), gamma=d.pick(None, 0.5)))
node("HardSigmoid")(lambda d, x: Node(x, alpha=d.pick(None, 0.5), beta=d.pick(None, 0.25)))
node("IsInf")(lambda d, x: Node(x, detect_negative=switch(d), detect_positive=switch(d)))
node("Clip")(lambda d, x: Node(x, d.pick(None, -2, 0, 0.5), d.pick(None, 0.5, 6)))
node("Cast", dtypes=ANY)(lambda d, x: Node(x, to=d.pick(*_CAST_TO)))
node("PRelu")(lambda d, x: Node(x, weight(d, d.broadcastable(x.shape))))


@node("Div Pow Max Min Sum Mean")
@node("Add Sub Mul Equal Greater Less", dtypes=NUMERIC)
@node("GreaterOrEqual LessOrEqual", dtypes=NUMERIC, since=12)
@node("And Or Xor", dtypes=_BOOL)
def _binary(d: Draft, x: Value) -> Node:
    if x.dtype == "float32" and d.flag(0.2):
        return Node(x, d.pick(x, 2, 3, 0.5, -3))
    other = Input(d.tensor(d.broadcastable(x.shape), x.dtype), is_weight=d.flag(0.3))
    return Node(x, other) if d.flag(0.7) else Node(other, x)


@node("Where", dtypes=NUMERIC)
def _where(d: Draft, x: Value) -> Node:
    condition = d.tensor(d.broadcastable(x.shape), "bool")
    return Node(condition, x, d.tensor(d.broadcastable(x.shape), x.dtype))


def _axes(d: Draft, x: Value) -> list[int] | None:
    axes = d.axes(x)
    return [axes] if isinstance(axes, int) else axes


node("ReduceSum", (1, 6), NUMERIC)(
    lambda d, x: Node(x, keepdims=switch(d)).moved(d, 13, axes=_axes(d, x))
)


@node(
    "ReduceMean ReduceProd ReduceSumSquare ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp", (1, 6)
)
@node("ReduceMax ReduceMin", (1, 6), NUMERIC)
def _reduce(d: Draft, x: Value) -> Node:
    return Node(x, keepdims=switch(d)).moved(d, 18, axes=_axes(d, x))


node("ArgMax ArgMin", (1, 6), since=12)(
    lambda d, x: Node(x, axis=d.axis(x), keepdims=switch(d), select_last_index=switch(d))
)
node("Softmax LogSoftmax", (1, 6))(lambda d, x: Node(x, axis=d.pick(-1, d.axis(x))))
node("CumSum", (1, 6))(lambda d, x: Node(x, d.axis(x), exclusive=switch(d), reverse=switch(d)))


@node("TopK", (1, 4))
def _top_k(d: Draft, x: Value) -> Node:
    axis = d.axis(x)
    return Node(x, [d.between(1, x.shape[axis])], axis=axis, largest=switch(d), outputs=2)


def _quantisation(d: Draft, x: Value, element: str) -> tuple[Input, Input, int | None]:
    """A scale and a zero point, and their axis if they are not for the whole tensor."""
    axis = d.axis(x) if x.rank and d.taste.opset >= 13 and d.flag() else None
    shape = [] if axis is None else [x.shape[axis]]
    zero = Input(_bytes(d, shape, element), element)
    return Input(d.uniform(shape, 0.05, 2, "float32")), zero, axis


def _bytes(d: Draft, shape: Sequence[int], element: str) -> Value:
    return d.uniform(shape, *((0, 256) if element == "uint8" else (-128, 128)), "int32")


@node("QuantizeLinear", (0, 4))
def _quantize(d: Draft, x: Value) -> Node:
    scale, zero, axis = _quantisation(d, x, d.pick("uint8", "int8"))
    return Node(x, scale, zero, axis=axis)


@node("DequantizeLinear", (0, 4))
def _dequantize(d: Draft, x: Value) -> Node:
    element = d.pick("uint8", "int8")
    scale, zero, axis = _quantisation(d, x, element)
    data = Input(_bytes(d, x.shape, element), element, is_weight=False)
    return Node(data, scale, d.pick(zero, zero, None), axis=axis)
