"""From a node of a model to its step, `tf.onnx.Op(inputs, attributes, form)`, and back."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playground.core.graph import Argument, Array, Call, Tensor
from playground.tensor.onnx.elements import UnsupportedError, dtype_of
from playground.tensor.onnx.table import Form, Names, NodeType, as_result, type_named
from playground.tensor.onnx.values import Value
from playground.tensor.ops.lowering import Inference, inference_of
from playground.tensor.ops.registry import ONNX_PREFIX
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.primitives.sources import as_dtype

# What stands between `onnx.` and the type of a node, by its domain.
_DOMAINS = {"": "", "ai.onnx": "", "com.microsoft": "microsoft."}
_READ_ONLY_SHAPES = ("Shape", "Size")
# No shape has more entries than this, nor does what is worked out from one.
_MAX_FOLDED = 64
_SHAPE_ELEMENTS = ("int64", "int32", "bool")


class NeedsValuesError(UnsupportedError):
    """The node can be translated once the operand with this index has its values."""

    def __init__(self, index: int) -> None:
        super().__init__("a size or other setting of it depends on the data")
        self.index = index


@dataclass(frozen=True)
class NodeSpec:
    op_type: str
    domain: str
    # Numbers, strings and tuples of them. A tensor is an array.
    attributes: Mapping[str, Any]
    opset: int
    # How many there are, up to the last that has a name.
    outputs: int


@dataclass(frozen=True, eq=False)
class Operand:
    tensor: Tensor
    element: str
    values: Array | None = None
    # Whether the values hold for this run alone, and so serve only where a setting is needed.
    is_fed: bool = False

    @property
    def constant(self) -> Array | None:
        return None if self.is_fed else self.values


@dataclass(frozen=True, eq=False)
class Translated:
    op: str
    args: tuple[Argument, ...]
    inference: Inference
    # The results' types.
    elements: Names
    # The results, if the node is arithmetic on shapes and needs no step.
    values: tuple[Array, ...] | None


@dataclass(frozen=True)
class WrittenNode:
    spec: NodeSpec
    # Each is a tensor, a literal, or None where it is left out.
    inputs: tuple[Argument, ...]
    elements: Names
    # The positions of the tensors among them that are initializers.
    weights: tuple[int, ...]


def step_op(domain: str, op_type: str) -> str:
    return ONNX_PREFIX + _DOMAINS.get(domain, f"{domain}.") + op_type


def translate(spec: NodeSpec, operands: Sequence[Operand | None]) -> Translated:
    """Raises UnsupportedError for a sound node that we cannot compute."""
    name = step_op(spec.domain, spec.op_type)
    kind = type_named(name)
    known = {x.tensor.id: x.constant for x in operands if x and x.constant is not None}
    is_shape = spec.op_type in _READ_ONLY_SHAPES
    are_sizes = all(x is None or (x.tensor.id in known and _is_size(x)) for x in operands)
    if is_shape or (are_sizes and not kind.is_random):
        # As tensors, ints keep values beyond int32 for as long as they are only moved.
        args = _arguments(kind, spec, operands, inlines=False)
        results = kind.results(*args)
        if all(result.rank <= 1 and result.size <= _MAX_FOLDED for result in results):
            return _translated(name, args, results, _folded(results, known))
    args = _arguments(kind, spec, operands, inlines=True)
    return _translated(name, args, kind.results(*args), None)


def read_call(call: Call) -> WrittenNode:
    """An opaque step need not be in the table, if it has its types written out."""
    written: tuple[Any, ...] = (*call.args, None, None)
    inputs, attributes, form = written[:3]
    stated = Form.read(form)
    prefix, _, op_type = call.op.removeprefix(ONNX_PREFIX).rpartition(".")
    domain = next((key for key, value in _DOMAINS.items() if value[:-1] == prefix), prefix)
    plain = {
        name: np.array(value["values"], value["type"]) if isinstance(value, Mapping) else value
        for name, value in (attributes or {}).items()
    }
    spec = NodeSpec(op_type, domain, plain, stated.opset, len(call.results))
    elements = stated.types or type_named(call.op).assumed_elements(inputs)
    return WrittenNode(spec, inputs, elements, stated.weights)


def is_node(call: Call) -> bool:
    """Whether the step is a node of ONNX that we compute."""
    return call.op.startswith(ONNX_PREFIX) and not call.is_opaque


def is_random(call: Call) -> bool:
    """Whether the step has our random numbers, which no engine that runs a model's file draws."""
    return is_node(call) and type_named(call.op).is_random


def results_of(call: Call) -> list[Value]:
    return type_named(call.op).results(*call.args[:3])


def result_elements(call: Call) -> Names:
    return tuple(result.element for result in results_of(call))


def _is_size(operand: Operand) -> bool:
    tensor = operand.tensor
    return tensor.size <= 1 or (operand.element in _SHAPE_ELEMENTS and len(tensor.shape) == 1)


def _arguments(
    kind: NodeType, spec: NodeSpec, operands: Sequence[Operand | None], *, inlines: bool
) -> tuple[Argument, ...]:
    """With `inlines`, a constant of one element is written as a literal."""

    def written(position: int, operand: Operand | None) -> Argument:
        if operand is None:
            return None
        dtype_of(operand.element)
        if kind.is_setting(position):
            if operand.values is None:
                raise NeedsValuesError(position)
            return _plain(operand.values)
        if inlines and operand.constant is not None and operand.constant.size == 1:
            return _plain(operand.constant)
        return operand.tensor

    inputs = tuple(written(*each) for each in enumerate(operands))
    types = tuple(operand.element if operand else "" for operand in operands)
    weights = tuple(
        position
        for position, operand in enumerate(operands)
        if operand and operand.constant is not None and isinstance(inputs[position], Tensor)
    )
    is_assumed = types == kind.assumed_elements(inputs)
    form = Form(spec.opset, spec.outputs, () if is_assumed else types, weights)
    stated = {
        field.name: getattr(form, field.name)
        for field in dataclasses.fields(Form)
        if field.name == "opset" or getattr(form, field.name) != field.default
    }
    return inputs, {name: _attribute(value) for name, value in spec.attributes.items()}, stated


def _attribute(value: Any) -> Argument:
    if isinstance(value, np.ndarray):
        dtype_of(value.dtype.name)
        return {"values": _plain(value), "type": value.dtype.name}
    if isinstance(value, tuple | list):
        return tuple(map(_attribute, value))
    if isinstance(value, float):
        return _plain(np.array(value, np.float32))
    if isinstance(value, int | str):
        return value
    raise UnsupportedError("it has an attribute that is no number, text or tensor")


def _plain(values: Array) -> Argument:
    """Nested tuples, whose floats have no more digits than float32 needs."""
    if values.ndim:
        return tuple(_plain(np.asarray(item)) for item in values)
    number: Argument = float(str(values)) if values.dtype == np.float32 else values.item()
    return number


def _translated(
    name: str, args: tuple[Argument, ...], results: list[Value], values: tuple[Array, ...] | None
) -> Translated:
    elements = tuple(result.element for result in results)
    return Translated(name, args, inference_of(as_result(results)), elements, values)


def _folded(results: Sequence[Value], known: Mapping[int, Array]) -> tuple[Array, ...]:
    estimates = evaluate([result.node for result in results], known)
    return tuple(_stored(e.value, result) for e, result in zip(estimates, results, strict=True))


def _stored(values: Array, result: Value) -> Array:
    if result.element == "int64":
        # float64 has no INT64_MAX, and rounds it up.
        whole = [min(int(value), 2**63 - 1) for value in values.flat]
        return np.array(whole, np.int64).reshape(values.shape)
    if result.element == "float16":
        with np.errstate(over="ignore"):
            values = values.astype(np.float16)
    return as_dtype(values, result.dtype)
