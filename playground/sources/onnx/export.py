"""From a Graph of `tf.onnx` steps to a model's file and its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Argument, Array, Call, Graph, Read, Tensor
from playground.sources.onnx.proto import AttributeProto, ModelProto, ValueInfoProto
from playground.sources.onnx.tensors import as_element, tensor_proto, value_info
from playground.sources.script.builder import UniqueNames
from playground.tensor.onnx import WrittenNode, is_random, read_call, result_elements
from playground.tensor.onnx.elements import INTS, NATURAL, dtype_of
from playground.tensor.ops import lower
from playground.tensor.ops.registry import ONNX_PREFIX
from playground.tensor.reference import reference_of

# A script writes 1.0 as 1, so these are known by name.
FLOAT_ATTRIBUTES = frozenset(
    """
    activation_alpha activation_beta alpha beta bias clip cubic_coeff_a epsilon extrapolation_value
    gamma height_scale high lambd low mask_filter_value max mean min momentum ratio scale scales
    softcap spatial_scale value value_float value_floats weights width_scale
    """.split()  # noqa: SIM905
)
# For a step that states none. Most releases refuse the newest.
_UNSTATED_OPSET = 21
# The newest opset of each version of the format. An old runtime refuses a newer file.
_LAST_OPSETS = {7: 14, 8: 18, 9: 20, 10: 22, 11: 23, 12: 24}


@dataclass(frozen=True, eq=False)
class Written:
    model: bytes
    # By the input's name, each in its own type.
    feeds: Mapping[str, Array]
    outputs: Mapping[str, Tensor]
    # These two are by tensor id. `uploaded` has the values of inputs and initializers.
    names: Mapping[int, str]
    uploaded: Mapping[int, Array]
    # By step, the index of its node.
    nodes: Mapping[int, int]


def write_onnx(graph: Graph) -> Written:
    """The outputs are the results that the script reads, and those that no node does."""
    writer = _Writer(graph)
    for step, call in enumerate(graph.steps):
        if call.op.startswith(ONNX_PREFIX) and not is_random(call):
            writer.add_node(step, call)
        else:
            writer.add_upload(call)
    return writer.finish()


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._model = graph, ModelProto(producer_name="webgl-tensor-playground")
        self._unique = UniqueNames(())
        self._opsets: dict[str, int] = {}
        self._feeds: dict[str, Array] = {}
        self._names: dict[int, str] = {}
        self._elements: dict[int, str] = {}
        self._uploaded: dict[int, Array] = {}
        self._nodes: dict[int, int] = {}

    def add_upload(self, call: Call) -> None:
        """The CPU works out its values, which become an input or an initializer when read."""
        is_reshaped = call.op == "reshape" and all(t.id in self._uploaded for t in call.inputs)
        if call.is_opaque or (call.inputs and not (is_reshaped or is_random(call))):
            raise InvalidInputError(
                f"ONNX Runtime Web runs ONNX models and tf.onnx steps, and {call.op} is an op of"
                " tf.js. Choose a tf.js release or the built-in engine for this script.",
                call.position,
            )
        values = reference_of(call, lower(call), self._uploaded)
        self._uploaded |= {t.id: v for t, v in zip(call.results, values, strict=True)}

    def add_node(self, step: int, call: Call) -> None:
        node = read_call(call)
        spec, opset = node.spec, node.spec.opset if _states_opset(call) else _UNSTATED_OPSET
        if self._opsets.setdefault(spec.domain, opset) != opset:
            message = f"a model has one opset, and earlier steps have {self._opsets[spec.domain]}"
            raise InvalidInputError(message, call.position)
        results = zip(call.results, _result_elements(call, node), strict=True)
        outputs = [self._declare(tensor, element) for tensor, element in results]
        inputs = [self._input(call, node, position) for position in range(len(node.inputs))]
        self._nodes[step] = len(self._nodes)
        self._model.graph.node.add(
            name=outputs[0],
            op_type=spec.op_type,
            domain=spec.domain or None,
            input=inputs,
            output=outputs,
            attribute=[_attribute(name, value) for name, value in spec.attributes.items()],
        )

    def finish(self) -> Written:
        graph, model = self._graph, self._model
        if not self._nodes:
            raise InvalidInputError("ONNX Runtime Web needs an ONNX model, or a step of tf.onnx.")
        read = {s.tensor for s in graph.statements if isinstance(s, Read)}
        calls = [graph.steps[step] for step in self._nodes]
        inner = {tensor for call in calls for tensor in call.inputs} - read
        results = (tensor for call in calls for tensor in call.results)
        outputs = {self._names[tensor.id]: tensor for tensor in results if tensor not in inner}
        model.graph.output.extend(map(self._info, outputs.values()))
        model.graph.name = "repro"
        opsets = {"": _UNSTATED_OPSET, **self._opsets}
        for domain, version in opsets.items():
            model.opset_import.add(domain=domain, version=version)
        fitting = (version for version, last in _LAST_OPSETS.items() if opsets[""] <= last)
        model.ir_version = next(fitting, max(_LAST_OPSETS) + 1)
        data = model.SerializeToString()
        return Written(data, self._feeds, outputs, self._names, self._uploaded, self._nodes)

    def _input(self, call: Call, node: WrittenNode, position: int) -> str:
        given, element = node.inputs[position], node.elements[position]
        if given is None:
            return ""
        if not isinstance(given, Tensor):
            name = self._unique.claim(f"{self._names[call.results[0].id]}_input{position}")
            values = _literal(given, element)
            self._model.graph.initializer.append(tensor_proto(values, name, element))
            return name
        if given.id not in self._names:
            self._add_values(given, element, call, is_weight=position in node.weights)
        if (actual := self._elements[given.id]) != element:
            message = f"{self._names[given.id]} is {actual}, and this step takes it for {element}"
            raise InvalidInputError(message, call.position)
        return self._names[given.id]

    def _add_values(self, tensor: Tensor, element: str, user: Call, *, is_weight: bool) -> None:
        name, values = self._declare(tensor, element), self._uploaded[tensor.id]
        if dtype_of(element) != tensor.dtype or not _fits(values, element):
            raise InvalidInputError(f"the values of {name} are not all {element}", user.position)
        exact = as_element(values, element)
        self._uploaded[tensor.id] = exact.astype(tensor.dtype, copy=False)
        if is_weight:
            self._model.graph.initializer.append(tensor_proto(exact, name, element))
        else:
            self._feeds[name] = exact
            self._model.graph.input.append(self._info(tensor))

    def _declare(self, tensor: Tensor, element: str) -> str:
        self._elements[tensor.id] = element
        self._names[tensor.id] = self._unique.claim(self._graph.names.get(tensor.id, "x"))
        return self._names[tensor.id]

    def _info(self, tensor: Tensor) -> ValueInfoProto:
        return value_info(self._names[tensor.id], self._elements[tensor.id], tensor.shape)


def _states_opset(call: Call) -> bool:
    return any(isinstance(form, Mapping) and "opset" in form for form in call.args[2:])


def _result_elements(call: Call, node: WrittenNode) -> tuple[str, ...]:
    """An opaque node is taken to keep the type of its floats."""
    if not call.is_opaque:
        return result_elements(call)
    floats = next((element for element in node.elements if element.startswith("float")), "float32")
    return tuple(floats if t.dtype == "float32" else NATURAL[t.dtype] for t in call.results)


def _fits(values: Array, element: str) -> bool:
    if (form := INTS.get(element)) is None:
        return True
    return form.lowest <= int(values.min(initial=0)) and int(values.max(initial=0)) <= form.highest


def _literal(given: Argument, element: str) -> Array:
    """JavaScript has no INT64_MAX, and rounds it up."""
    values = np.array(given, object)
    if form := INTS.get(element):
        values = np.array(np.clip(values, form.lowest, form.highest), object)
    return as_element(values, element)


def _attribute(name: str, value: Any) -> AttributeProto:
    if isinstance(value, np.ndarray):
        tensor = tensor_proto(value, name, value.dtype.name)
        return AttributeProto(name=name, type=AttributeProto.TENSOR, t=tensor)
    items = value if isinstance(value, tuple) else (value,)
    if any(isinstance(item, str) for item in items):
        kind, field, items = "STRING", "s", tuple(str(item).encode() for item in items)
    elif name in FLOAT_ATTRIBUTES or any(item % 1 for item in items):
        kind, field = "FLOAT", "f"
    else:
        kind, field, items = "INT", "i", tuple(_literal(items, "int64").tolist())
    fields: dict[str, Any] = {field: items[0]} if items else {}
    if isinstance(value, tuple):
        kind, fields = f"{kind}S", {f"{kind.lower()}s": items}
    return AttributeProto(name=name, type=kind, **fields)
