"""What a script can reach: `tf`, tensors' members, `Math`, `console` and a few globals."""

import functools
import math
import random
from collections.abc import Callable

import numpy as np

from playground.core.errors import InvalidInputError, NotAScriptError, Position
from playground.core.graph import UNDEFINED, Complex, SetBackend, SetFlag, Tensor, TypedArray
from playground.sources.script.arrays import Arrays
from playground.sources.script.builder import GraphBuilder
from playground.sources.script.flow import Flow
from playground.sources.script.values import (
    Budget,
    Builtin,
    Function,
    Namespace,
    Promise,
    Unknown,
    Value,
    as_unknown,
    calculate,
    describe,
    power,
    suggestion,
    to_string,
)
from playground.tensor import ops
from playground.tensor.ops.losses import Reduction

_CONSTANTS = {
    "true": True,
    "false": False,
    "null": None,
    "undefined": UNDEFINED,
    "True": True,
    "False": False,
    "None": None,
    "NaN": math.nan,
    "Infinity": math.inf,
}
_NUMBER = {
    "EPSILON": 2.0**-52,
    "MAX_VALUE": float(np.finfo(np.float64).max),
    "MIN_VALUE": 5e-324,
    "MAX_SAFE_INTEGER": 2**53 - 1,
    "MIN_SAFE_INTEGER": 1 - 2**53,
    "POSITIVE_INFINITY": math.inf,
    "NEGATIVE_INFINITY": -math.inf,
    "NaN": math.nan,
}
_MATH_CONSTANTS = {
    "PI": math.pi,
    "E": math.e,
    "SQRT2": math.sqrt(2),
    "SQRT1_2": math.sqrt(0.5),
    "LN2": math.log(2),
    "LN10": math.log(10),
    "LOG2E": math.log2(math.e),
    "LOG10E": math.log10(math.e),
}
_MATH_UNARY: dict[str, Callable[..., Value]] = {
    **{
        name: getattr(np, name)
        for name in (
            *("abs", "ceil", "floor", "trunc", "sqrt", "cbrt", "exp", "expm1", "log"),
            *("log2", "log10", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin"),
            *("acos", "atan", "asinh", "acosh", "atanh"),
        )
    },
    "fround": np.float32,
    "sign": lambda x: x and np.sign(x),
    "round": lambda x: np.ceil(x) - (np.ceil(x) - 0.5 > x),
}
_MATH_BINARY: dict[str, Callable[..., Value]] = {"pow": power, "atan2": np.arctan2}
_MATH_VARIADIC: dict[str, Callable[..., Value]] = {
    "max": lambda *values: max(values, key=_rank, default=-math.inf),
    "min": lambda *values: -max((-value for value in values), key=_rank, default=-math.inf),
    "hypot": math.hypot,
}
_CONSOLE = ("log", "info", "warn", "error", "debug", "dir", "table", "time", "timeEnd", "assert")
_READS = ("print", "data", "dataSync", "array", "arraySync", "buffer", "bufferSync", "toString")
_PROMISED_READS = ("data", "array", "buffer")
# A tensor of this dtype takes over such an array, and makes no copy.
_SHARED_KINDS = {"float32": "Float32Array", "int32": "Int32Array", "bool": "Uint8Array"}
# What people do to values that they have read, on the way to logging them.
_METHODS_OF_UNKNOWN = (
    *("slice", "subarray", "join", "toString", "toFixed", "toPrecision", "flat", "at", "get"),
    *("map", "filter", "forEach", "reduce", "some", "every", "includes", "indexOf"),
    *("push", "concat"),
)
_QUERIES = (
    *("getBackend", "memory", "ENV.get", "ENV.getBool", "ENV.getNumber", "ENV.getFlags"),
    "ENV.getFeatures",
)
_PROPERTIES = ("version", "version_core", "ENV.flags", "ENV.features")


class Library:
    def __init__(self, builder: GraphBuilder, budget: Budget, flow: Flow) -> None:
        self._builder = builder
        self._budget = budget
        self._flow = flow
        self._flags: set[str] = set()
        self.arrays = Arrays(budget, flow, self._call_back)
        self._constructors = self.arrays.constructors()
        self._wrapping = self._wrapping_functions()
        self.globals = self._globals()

    def call(self, function: Value, args: list[Value]) -> Value:
        self._budget.spend()
        if isinstance(function, Function):
            return function.call(args)
        if not isinstance(function, Namespace) or not function.path:
            raise InvalidInputError(f"Expected a function to call, not {describe(function)}.")
        if wrapping := self._wrapping.get(function.path):
            return wrapping(*[*args, UNDEFINED, UNDEFINED][:2])
        if function.path == "engine.runKernel":
            return self._run_kernel(args)
        if function.path in ops.KERNELS:
            raise NotAScriptError(f"tf.{function.path} is not an op.")
        return self._op(function.path, args)

    def member(self, holder: Value, key: Value, *, called: bool = False) -> Value:
        holder = as_unknown(holder) or holder
        match holder, key:
            case Promise(), "then" | "catch" | "finally" if called:
                return Function(key, functools.partial(self._settle, holder, key))
            case Promise(), str() if called:
                raise InvalidInputError(f"A promise has no `{key}`. Is an `await` missing?")
            case Promise(), _:
                return Unknown("a promise that is not awaited")
            case Unknown(), _ if not called:
                return holder
            case Unknown(), _ if key in _METHODS_OF_UNKNOWN:
                return Function(key, functools.partial(self.arrays.visit_unknown, holder))
            case ((list() | TypedArray()), _):
                return self.arrays.member(holder, key, called=called)
            case ((Tensor() | Complex()), str()):
                return self._tensor_member(holder, key, called)
            case Namespace(""), "Reduction":
                return {reduction.name: int(reduction) for reduction in Reduction}
            case Namespace(path), str():
                path = f"{path}.{key}" if path else key
                return Unknown(f"tf.{path}") if path in _PROPERTIES else Namespace(path)
            case dict(), str() | int():
                self._flow.read(holder)
                if (name := to_string(key)) in holder:
                    return holder[name]
                raise NotAScriptError(f"The object has no `{name}`.{suggestion(name, holder)}")
            case Function(name), str() if f"{name}.{key}" in self._constructors:
                return self._constructors[f"{name}.{key}"]
            case ((int() | float()), "toFixed" | "toString"):
                return _unknown_result(key)
        shown = f"`{key}`" if isinstance(key, str) else f"item {describe(key)}"
        raise NotAScriptError(f"Cannot take {shown} of {describe(holder)}.")

    def _call_back(self, function: Value, args: list[Value]) -> Value:
        """An array's method passes more than most ops take, and that should be in no step."""
        op = ops.FUNCTIONS.get(function.path) if isinstance(function, Namespace) else None
        return self.call(function, args[: max(2, len(op.parameters))] if op else args)

    def _op(self, name: str, args: list[Value]) -> Value:
        result = self._builder.call(name, args)
        given = args[0] if args else None
        kind = _SHARED_KINDS[result.dtype] if isinstance(result, Tensor) else None
        if isinstance(given, TypedArray) and given.kind == kind:
            self.arrays.share(given)
        return result

    def _run_kernel(self, args: list[Value]) -> Value:
        name = args[0] if args else None
        if not (isinstance(name, str) and name in ops.KERNELS):
            raise NotAScriptError("A script runs only the kernels that no op of tf.js reaches.")
        return self._builder.call(name, args[1:])

    def _settle(self, promise: Promise, method: str, args: list[Value]) -> Promise:
        def callback() -> Value:
            value = self._flow.wait(promise)
            if method == "then":
                return self.call(args[0], [value])
            self._flow.wait(self.call(args[0], []))
            return value

        return promise if method == "catch" or not args else self._flow.promise(callback)

    def _all(self, args: list[Value]) -> Promise:
        items = self.arrays.items(args[0] if args else UNDEFINED)
        return self._flow.promise(lambda: list(map(self._flow.resolve, items)))

    def _tensor_member(self, tensor: Tensor | Complex, key: str, called: bool) -> Value:
        part = tensor.real if isinstance(tensor, Complex) else tensor
        if key == "shape":
            return self.arrays.share(list(part.shape))
        properties = {
            "size": part.size,
            "rank": len(part.shape),
            "dtype": "complex64" if isinstance(tensor, Complex) else tensor.dtype,
        }
        if key in properties:
            return properties[key]
        if not called:
            hint = f" Call it: `{key}(…)`." if key in (*ops.METHODS, *_READS) else ""
            hint = hint or suggestion(key, ["shape", *properties])
            raise InvalidInputError(f"A tensor has no property `{key}`.{hint}")
        if key in _READS:
            return Function(key, lambda _: self._read(tensor, key))
        if key == "dispose":
            return Function(key, lambda _: self._dispose(tensor))
        return Function(key, lambda args: self._builder.call(key, [tensor, *args], chained=True))

    def _read(self, tensor: Value, method: str) -> Value:
        if not isinstance(tensor, Tensor | Complex):
            raise InvalidInputError(f"{method} needs a tensor, not {describe(tensor)}.")
        self._builder.read(tensor, method)
        if method in _PROMISED_READS:
            return Promise(Unknown(f"{method}()"))
        return UNDEFINED if method == "print" else Unknown(f"{method}()")

    def _dispose(self, value: Value) -> Value:
        self._builder.dispose(value)
        return UNDEFINED

    def _wrapping_functions(self) -> dict[str, Callable[[Value, Value], Value]]:
        """The functions under `tf` that are not ops. None takes more than two arguments."""
        return {
            **{path: functools.partial(lambda path, *_: Unknown(path), path) for path in _QUERIES},
            **dict.fromkeys(("ready", "nextFrame"), lambda *_: Promise(UNDEFINED)),
            "disableDeprecationWarnings": lambda *_: UNDEFINED,
            "disposeVariables": _procedure(lambda _: self._builder.dispose_variables()),
            "env": lambda *_: Namespace("ENV"),
            "ENV.set": self._set_flag,
            "ENV.setFlags": self._set_flags,
            "enableProdMode": lambda *_: self._set_flag("PROD", True),
            "enableDebugMode": lambda *_: self._set_flag("DEBUG", True),
            "setBackend": self._set_backend,
            "engine": lambda *_: Namespace("engine"),
            "engine.startScope": _procedure(lambda _: self._builder.start_scope()),
            "engine.endScope": _procedure(self._builder.end_scope),
            "tidy": self._tidy,
            "keep": self._keep,
            "dispose": lambda value, _: self._dispose(value),
            "print": lambda tensor, _: self._read(tensor, "print"),
        }

    def _set_flag(self, name: Value, value: Value) -> Value:
        if not isinstance(name, str) or not isinstance(value, int | float | str):
            raise NotAScriptError("A flag needs a name, and a boolean, number or string value.")
        self._flags.add(name)
        self._builder.add(SetFlag(name, value, self._builder.position))
        return UNDEFINED

    def _set_flags(self, flags: Value, _: Value) -> Value:
        if not isinstance(flags, dict):
            raise InvalidInputError(f"setFlags needs an object, not {describe(flags)}.")
        if self._flags - flags.keys():
            raise NotAScriptError("setFlags also takes back the flags that were set before it.")
        self._flow.read(flags)
        for name, value in flags.items():
            self._set_flag(name, value)
        return UNDEFINED

    def prefer_webgpu(self, position: Position) -> None:
        """As tf.js does once that backend's package is imported."""
        self._builder.add(SetBackend("webgpu", position))

    def _set_backend(self, name: Value, _: Value) -> Value:
        if not isinstance(name, str):
            raise InvalidInputError(f"setBackend needs a backend's name, not {describe(name)}.")
        self._builder.add(SetBackend(name, self._builder.position))
        return Promise(True)

    def _tidy(self, name_or_body: Value, body: Value) -> Value:
        position = self._builder.position
        self._builder.start_scope()
        result = self.call(body if isinstance(name_or_body, str) else name_or_body, [])
        self._builder.position = position
        self._builder.end_scope(UNDEFINED if isinstance(result, Promise) else result)
        return result

    def _keep(self, value: Value, _: Value) -> Value:
        self._builder.keep(value)
        return value

    def _log(self, args: list[Value]) -> Value:
        for value in args:
            self._builder.show(value)
        return UNDEFINED

    def _globals(self) -> dict[str, Value]:
        log = Function("log", self._log)
        # Python promises to keep this sequence for a given seed, so links keep their numbers.
        generator = random.Random(0)
        return {
            **_CONSTANTS,
            **{name: make for name, make in self._constructors.items() if "." not in name},
            "tf": Namespace(),
            "require": Function("require", lambda args: module(to_string(args[0]) if args else "")),
            "print": log,
            "console": Builtin(dict.fromkeys(_CONSOLE, log)),
            "Math": Builtin(_math(), random=Function("random", lambda _: generator.random())),
            "Number": Builtin(_NUMBER),
            "Promise": Builtin(
                all=Function("all", self._all),
                resolve=Function(
                    "resolve", lambda args: self._flow.promise(lambda: [*args, UNDEFINED][0])
                ),
            ),
            "JSON": Builtin(stringify=_unknown_result("JSON.stringify")),
            "performance": Builtin(now=_unknown_result("performance.now")),
            "Date": Builtin(now=_unknown_result("Date.now")),
        }


def module(name: str) -> Namespace:
    if "tfjs" not in name and "tensorflow" not in name and not name.endswith("tf.min.js"):
        raise NotAScriptError(f"Only tf.js can be imported, not '{name}'.")
    return Namespace()


def _rank(value: float) -> tuple[bool, float, float]:
    """NaN wins, and zero is above minus zero."""
    return math.isnan(value), value, math.copysign(1, value)


def _procedure(act: Callable[[Value], None]) -> Callable[[Value, Value], Value]:
    def call(first: Value, _: Value) -> Value:
        act(first)
        return UNDEFINED

    return call


def _unknown_result(name: str) -> Function:
    return Function(name, lambda _: Unknown(name))


def _math() -> dict[str, Value]:
    def wrap(name: str, function: Callable[..., Value], count: int | None) -> Function:
        def call(args: list[Value]) -> Value:
            if unknown := as_unknown(args):
                return unknown
            if len(args) < (count or 0):
                raise NotAScriptError(f"Math.{name} is missing an argument.")
            return calculate(function, *args[:count])

        return Function(name, call)

    return _MATH_CONSTANTS | {
        name: wrap(name, function, count)
        for functions, count in ((_MATH_UNARY, 1), (_MATH_BINARY, 2), (_MATH_VARIADIC, None))
        for name, function in functions.items()
    }
