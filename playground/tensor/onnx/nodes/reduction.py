"""Ops that fold, scan or rank along axes."""

import math
from collections.abc import Callable, Mapping

from playground.tensor.onnx.nodes.arithmetic import divide
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, call, call_many, positions, tf, where
from playground.tensor.ops.arguments import Ints, one_axis


def _mean(x: Value, axes: Ints) -> Value:
    if x.dtype == "float32":
        return tf.mean(x, axes, True)
    count = math.prod(x.shape[axis] for axis in axes)
    return divide(tf.sum(x, axes, True), tf.fill((), count, "int32"))


def _log_sum_exp(x: Value, axes: Ints) -> Value:
    """Unlike tf.js's, it takes infinities."""
    peak = tf.max(x, axes, True)
    peak = where(tf.isFinite(peak), peak, 0)
    return tf.log(tf.sum(tf.exp(x - peak), axes, True)) + peak


def _on_floats(fold: Callable[[Value, Ints], Value]) -> Callable[[Value, Ints], Value]:
    return lambda x, axes: fold(x.cast("float32"), axes).cast(x.dtype)


# Each keeps the axes that it folds.
_FOLDS: Mapping[str, Callable[[Value, Ints], Value]] = {
    "Sum": lambda x, axes: tf.sum(x, axes, True),
    "Prod": lambda x, axes: tf.prod(x, axes, True),
    "Max": lambda x, axes: tf.max(x, axes, True),
    "Min": lambda x, axes: tf.min(x, axes, True),
    "Mean": _mean,
    "SumSquare": lambda x, axes: tf.sum(x * x, axes, True),
    "L1": lambda x, axes: tf.sum(tf.abs(x), axes, True),
    "L2": _on_floats(lambda x, axes: tf.sqrt(tf.sum(x * x, axes, True))),
    "LogSum": _on_floats(lambda x, axes: tf.log(tf.sum(x, axes, True))),
    "LogSumExp": _on_floats(_log_sum_exp),
}


def _without(x: Value, axes: Ints) -> Value:
    return x.reshape(*(length for axis, length in enumerate(x.shape) if axis not in axes))


def _register_reduction(name: str) -> None:
    @node(f"Reduce{name}", grows=name not in ("Max", "Min"))
    def reduce(
        x: Value, axes: Ints = (), *, keepdims: bool = True, noop_with_empty_axes: bool = False
    ) -> Value:
        if not axes and not noop_with_empty_axes:
            axes = tuple(range(x.rank))
        axes = tuple(sorted({one_axis(axis, x.node) for axis in axes}))
        folded = _FOLDS[name](x, axes)
        return folded if keepdims else _without(folded, axes)


def _register_position(name: str, op: str) -> None:
    @node(name)
    def position(
        x: Value, *, axis: int = 0, keepdims: bool = True, select_last_index: bool = False
    ) -> Value:
        axis = one_axis(axis, x.node)
        if select_last_index:
            found = x.shape[axis] - 1 - call(op, x.reverse(axis), axis)
        else:
            found = call(op, x, axis)
        return (tf.expandDims(found, axis) if keepdims else found).typed("int64")


def _register_scan(name: str) -> None:
    @node(name, grows=True)
    def scan(x: Value, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Value:
        return call(name.lower(), x, one_axis(axis, x.node), exclusive, reverse)


for _name in _FOLDS:
    _register_reduction(_name)
_register_position("ArgMax", "argMax")
_register_position("ArgMin", "argMin")
_register_scan("CumSum")
_register_scan("CumProd")


@node("LogCumSumExp")
def running_log_sum_exp(x: Value, *, axis: int = 0) -> Value:
    """Each prefix by itself, since each has its own peak."""
    axis = one_axis(axis, x.node)
    places, rows = positions(x.shape[axis]), tf.expandDims(x.around(axis, axis), 1)
    prefixes = where(places.along(2, 4) <= places.along(1, 4), rows, -math.inf)
    return _log_sum_exp(prefixes, (2,)).reshape(*x.shape)


@node("TopK")
def top_k(
    x: Value, k: int, *, axis: int = -1, largest: bool = True, sorted: bool = True
) -> list[Value]:
    def ordered(values: Value) -> Value:
        if largest:
            return values
        return -values if x.dtype == "float32" else -1 - values

    axis = one_axis(axis, x.node)
    values, indices = call_many("topk", ordered(x.move_axis(axis, -1)), k)
    return [ordered(values).move_axis(-1, axis), indices.move_axis(-1, axis).typed("int64")]


def first_peaks(rows: Value) -> Value:
    """One where a row has its first maximum, and zero elsewhere."""
    peaks = tf.expandDims(tf.argMax(rows, rows.rank - 1), -1)
    return peaks.equals(positions(rows.shape[-1])).cast("float32")
