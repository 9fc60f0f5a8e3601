"""The table of ONNX's ops. A Python function's signature is the op's.

Its positional parameters are the inputs, and the others the attributes. An input that is not
annotated as a Value is a setting, whose values must be known. Older opsets give many an input as
the attribute of the same name, and that fills it too. A dataclass holds attributes that several
ops share.
"""

import inspect
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Argument, Array, Tensor
from playground.tensor.onnx.elements import NATURAL, UnsupportedError, dtype_of
from playground.tensor.onnx.formats import grown, narrowed, typed_constant
from playground.tensor.onnx.values import Value, tf
from playground.tensor.ops.arguments import Ints, Raw, as_node, convert, require
from playground.tensor.ops.registry import ONNX_PREFIX, Op, Result

Floats: TypeAlias = tuple[float, ...]
Names: TypeAlias = tuple[str, ...]
Builder = TypeVar("Builder", bound=Callable[..., Value | Sequence[Value]])

# They bear on training, on memory or on the precision within an op, and not on what it means.
_IGNORED = ("consumed_inputs", "is_test", "stash_type", "softmax_precision")
# Without one of these, a result is float16 only if an input is.
_TYPE_ATTRIBUTES = {"dtype", "output_datatype", "output_dtype", "to", "value"}
_NEWEST_OPSET = 29


@dataclass(frozen=True)
class Form:
    """What a step says of its node, besides the inputs and the attributes."""

    opset: int = _NEWEST_OPSET
    outputs: int = 1
    # The inputs' element types, unless each is the one that it would be taken for.
    types: Names = ()
    # The inputs that the model holds as initializers.
    weights: Ints = ()

    @staticmethod
    def read(argument: Argument) -> "Form":
        annotations, given = Form.__annotations__, _object(argument, "the form")
        for key in given:
            require(key in annotations, f"the form has no {key}")
        return Form(**{key: convert(value, annotations[key], key) for key, value in given.items()})


@dataclass(frozen=True)
class NodeType:
    name: str
    build: Callable[..., Value | Sequence[Value]]
    # Whether it can make a number that its inputs' type lacks.
    grows: bool
    # Whether it draws random numbers, which differ from one engine to the next.
    is_random: bool

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.build).parameters

    @cached_property
    def _inputs(self) -> list[inspect.Parameter]:
        return [each for each in self._parameters.values() if each.kind is not each.KEYWORD_ONLY]

    @cached_property
    def op(self) -> Op:
        def build(inputs: Raw, attributes: Raw = None, form: Raw = None) -> Result:
            return as_result(self.results(inputs, attributes, form))

        return _NodeOp(self.name, "ONNX", build)

    def _input(self, position: int) -> inspect.Parameter:
        is_variadic = any(each.kind is each.VAR_POSITIONAL for each in self._inputs)
        if position >= len(self._inputs) and not is_variadic:
            raise UnsupportedError(f"it is supported with at most {len(self._inputs)} input(s)")
        return self._inputs[min(position, len(self._inputs) - 1)]

    def is_setting(self, position: int) -> bool:
        return _required(self._input(position).annotation) is not Value

    def assumed_elements(self, inputs: Sequence[Argument]) -> Names:
        """A literal is taken for the type of the first tensor, unless it is a setting."""
        first = next((NATURAL[x.dtype] for x in inputs if isinstance(x, Tensor)), "float32")

        def assumed(position: int, given: Argument) -> str:
            if given is None or isinstance(given, Tensor):
                return NATURAL[given.dtype] if given else ""
            wanted = _required(self._input(position).annotation)
            return {Value: first, int: "int64", Ints: "int64", bool: "bool"}.get(wanted, "float32")

        return tuple(assumed(*each) for each in enumerate(inputs))

    def results(
        self, inputs: Argument, attributes: Argument = None, form: Argument = None
    ) -> list[Value]:
        """From a step's three arguments. Each result has its element type."""
        if not isinstance(inputs, tuple):
            raise InvalidInputError("it takes an array of inputs")
        stated = Form.read(form)
        elements = stated.types or self.assumed_elements(inputs)
        require(len(elements) == len(inputs), "types must have an entry for each input")
        try:
            operands = [self._operand(at, x, elements[at]) for at, x in enumerate(inputs)]
            whole = replace(stated, types=elements)
            keywords = self._keywords(_object(attributes, "the attributes"), whole)
            results = self._built(operands, keywords, stated.outputs)
            return self._in_their_types(results, operands, keywords)
        except (AttributeError, TypeError, ValueError, LookupError, ArithmeticError) as error:
            # Ops check for the mistakes that people make. A damaged file can hold anything else.
            raise InvalidInputError(f"an attribute or input is malformed ({error})") from None

    def _operand(self, position: int, given: Argument, element: str) -> Any:
        if given is None:
            return None
        parameter = self._input(position)
        if not isinstance(given, Tensor):
            return _literal(given, parameter, element)
        require(not self.is_setting(position), f"{parameter.name} must be written as numbers")
        return Value(as_node(given, parameter.name, dtype_of(element)), given, element=element)

    def _keywords(self, attributes: Mapping[str, Argument], form: Form) -> dict[str, Any]:
        left = dict(attributes)
        keywords = _taken(left, self._parameters, form)
        if unknown := sorted(left.keys() - _IGNORED):
            raise UnsupportedError(f"its attribute {unknown[0]} is not supported")
        return keywords

    def _built(self, operands: list[Any], keywords: dict[str, Any], count: int) -> list[Value]:
        keywords, positional = dict(keywords), []
        for position, parameter in enumerate(self._inputs):
            if parameter.kind is parameter.VAR_POSITIONAL:
                positional += operands[position:]
                require(all(positional) and positional, f"it lacks one of its {parameter.name}")
                continue
            is_optional = _required(parameter.annotation) is not parameter.annotation
            given = keywords.pop(parameter.name, None if is_optional else parameter.default)
            if position < len(operands) and operands[position] is not None:
                given = operands[position]
            require(given is not parameter.empty, f"it lacks its input {parameter.name}")
            positional.append(given)
        made = self.build(*positional, **keywords)
        results = [made] if isinstance(made, Value) else list(made)
        if not 0 < count <= len(results):
            raise UnsupportedError(f"it is supported with at most {len(results)} output(s)")
        return results[:count]

    def _in_their_types(
        self, results: list[Value], operands: list[Any], keywords: dict[str, Any]
    ) -> list[Value]:
        """A result that names no type has that of the first input of its dtype."""
        values = [operand for operand in operands if isinstance(operand, Value)]
        elements = {value.dtype: value.element for value in reversed(values)}

        def on_floats(number: int) -> Value:
            floats = [x.cast("float32") if isinstance(x, Value) else x for x in operands]
            return self._built(floats, keywords, len(results))[number]

        typed = []
        for number, result in enumerate(results):
            element = result.element or elements.get(result.dtype, NATURAL[result.dtype])
            if not result.size:
                # Many of tf.js's kernels throw for an empty tensor.
                result = tf.zeros(result.shape, result.dtype)
            elif self.grows:
                result = grown(result, element, partial(on_floats, number))
            elif element == "bfloat16":
                result = narrowed(result, element)
            typed.append(result.typed(element))
        return typed


class _NodeOp(Op):
    def gives_halves(self, args: Sequence[Argument]) -> bool:
        inputs, attributes, form = (*args, None, None)[:3]
        names_type = _TYPE_ATTRIBUTES & _object(attributes, "the attributes").keys()
        if not names_type and "float16" not in Form.read(form).types:
            return False
        results = NODES[self.name].results(inputs, attributes, form)
        return any(result.element == "float16" for result in results)


NODES: dict[str, NodeType] = {}


def node(
    op_types: str, *, grows: bool = False, is_random: bool = False
) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        for name in op_types.split():
            NODES[ONNX_PREFIX + name] = NodeType(ONNX_PREFIX + name, build, grows, is_random)
        return build

    return register


def type_named(name: str) -> NodeType:
    if name not in NODES:
        raise UnsupportedError(f"the playground has no op {name.removeprefix(ONNX_PREFIX)}")
    return NODES[name]


def op_named(name: str) -> Op:
    return type_named(name).op


def as_result(values: Sequence[Value]) -> Result:
    return values[0].node if len(values) == 1 else [value.node for value in values]


def _object(argument: Argument, name: str) -> Mapping[str, Argument]:
    if argument is None or isinstance(argument, Mapping):
        return argument or {}
    raise InvalidInputError(f"{name} must be an object")


def _required(annotation: Any) -> Any:
    """Without `| None`."""
    parts = typing.get_args(annotation)
    return parts[0] if type(None) in parts else annotation


def _numbers(given: Argument, element: str) -> Array:
    """Floats are written with the fewest digits that give the float32 back."""
    values = np.array(given, np.float64)
    return values.astype(np.float32).astype(np.float64) if element == "float32" else values


def _literal(given: Argument, parameter: inspect.Parameter, element: str) -> Any:
    values, wanted = _numbers(given, element), _required(parameter.annotation)
    if wanted is Value:
        return typed_constant(values, element)
    if wanted is Array:
        return values
    flat = tuple(values.ravel().tolist())
    if wanted in (Ints, Floats):
        return convert(flat, wanted, parameter.name)
    require(len(flat) <= 1, f"{parameter.name} must be one number")
    return convert(flat[0], wanted, parameter.name) if flat else None


def _taken(
    attributes: dict[str, Argument], parameters: Mapping[str, inspect.Parameter], form: Form
) -> dict[str, Any]:
    """Moves attributes into the parameters of their names, where `trans_a` stands for `transA`."""
    names = {re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower(): name for name in attributes}
    keywords: dict[str, Any] = {}
    for name, parameter in parameters.items():
        group = parameter.annotation
        is_keyword = parameter.kind is parameter.KEYWORD_ONLY
        if group is Form:
            keywords[name] = form
        elif is_keyword and isinstance(group, type) and is_dataclass(group):
            keywords[name] = group(**_taken(attributes, inspect.signature(group).parameters, form))
        elif name in names:
            keywords[name] = _attribute(attributes.pop(names[name]), parameter)
        elif is_keyword:
            require(parameter.default is not parameter.empty, f"it lacks its attribute {name}")
    return keywords


def _attribute(given: Argument, parameter: inspect.Parameter) -> Any:
    wanted = _required(parameter.annotation)
    if isinstance(given, Mapping) and wanted is Value:
        return _literal(given["values"], parameter, str(given["type"]))
    if wanted in (Value, float, Floats):
        return _literal(given, parameter, "float32")
    return convert(given, wanted, parameter.name)
