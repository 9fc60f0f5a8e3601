"""The table of ops. A Python function's signature is the op's: names, order, types, defaults."""

import inspect
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from playground.core.errors import InvalidInputError
from playground.core.graph import UNDEFINED, Argument
from playground.tensor.ops.arguments import convert, require
from playground.tensor.ops.literals import describe
from playground.tensor.ops.nulls import in_place_of_null
from playground.tensor.primitives.fourier import Pair
from playground.tensor.primitives.node import Node

Result: TypeAlias = Node | Pair | Sequence[Node] | Mapping[str, Node]
Builder = TypeVar("Builder", bound=Callable[..., Result])


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


@dataclass(frozen=True)
class Op:
    name: str
    group: str
    build: Callable[..., Result]

    @cached_property
    def _declared(self) -> dict[str, inspect.Parameter]:
        declared = inspect.signature(self.build).parameters
        return {camel_case(name): parameter for name, parameter in declared.items()}

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self._declared)

    @cached_property
    def takes_object(self) -> bool:
        """Keyword-only parameters are the keys of one object, as for `tf.fused.conv2d`."""
        return all(p.kind is p.KEYWORD_ONLY for p in self._declared.values())

    @property
    def signature(self) -> str:
        listed = ", ".join(_spelled(name, parameter) for name, parameter in self._declared.items())
        return f"{self.name}({{{listed}}})" if self.takes_object else f"{self.name}({listed})"

    def gives_halves(self, args: Sequence[Argument]) -> bool:
        """tf.js has no float16 tensors, but ONNX has."""
        return False

    def apply(self, args: Sequence[Argument]) -> Result:
        """As in JavaScript, surplus arguments are ignored."""
        given: Mapping[str, Argument] = dict(zip(self._declared, args, strict=False))
        if self.takes_object:
            if not (args and isinstance(args[0], Mapping)):
                raise InvalidInputError(f"it takes one object: {self.signature}")
            given = args[0]
        positional: list[Any] = []
        keywords = {}
        for position, (name, parameter) in enumerate(self._declared.items()):
            if parameter.kind is parameter.VAR_POSITIONAL:
                positional += [convert(arg, parameter.annotation, name) for arg in args[position:]]
            elif self.takes_object:
                keywords[parameter.name] = self._value(name, parameter, given)
            else:
                positional.append(self._value(name, parameter, given))
        return self.build(*positional, **keywords)

    def _value(self, name: str, parameter: inspect.Parameter, given: Mapping[str, Argument]) -> Any:
        argument = given.get(name, UNDEFINED)
        if argument is None:
            argument = in_place_of_null(self.name, name, parameter)
        if argument is not UNDEFINED:
            return convert(argument, parameter.annotation, name)
        if parameter.default is parameter.empty:
            raise InvalidInputError(f"{name} is missing: {self.signature}")
        return parameter.default


class _KernelOp(Op):
    """`tf.engine().runKernel(name, inputs, attrs)`. Its builder takes the keys of both objects."""

    @property
    def parameters(self) -> tuple[str, ...]:
        return "inputs", "attrs"

    @cached_property
    def takes_object(self) -> bool:
        return False

    def apply(self, args: Sequence[Argument]) -> Result:
        objects = [arg for arg in args[:2] if isinstance(arg, Mapping)]
        require(objects, "it takes an object of inputs and one of attributes")
        given = ChainMap(*map(dict, objects))
        return super().apply([given.get(name, UNDEFINED) for name in self._declared])


def _spelled(name: str, parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"...{name}"
    if parameter.default is parameter.empty:
        return name
    return f"{name}?" if parameter.default is None else f"{name} = {describe(parameter.default)}"


# By the path after `tf.`, and by the name in a chained call.
FUNCTIONS: dict[str, Op] = {}
METHODS: dict[str, Op] = {}
# The kernels that no function of tf.js reaches, by their names.
KERNELS: dict[str, Op] = {}
# What the op of a step starts with if it is a node of ONNX.
ONNX_PREFIX = "onnx."


def kernel(name: str) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        KERNELS[name] = _KernelOp(name, "Kernels", build)
        return build

    return register


@dataclass(frozen=True)
class Group:
    """Registers ops under one heading of the docs."""

    title: str
    prefix: str = ""

    def op(self, name: str, *, chained: bool = False) -> Callable[[Builder], Builder]:
        def register(build: Builder) -> Builder:
            FUNCTIONS[self.prefix + name] = Op(self.prefix + name, self.title, build)
            return self.method(name)(build) if chained else build

        return register

    def method(self, name: str) -> Callable[[Builder], Builder]:
        def register(build: Builder) -> Builder:
            METHODS[name] = Op(name, self.title, build)
            return build

        return register
