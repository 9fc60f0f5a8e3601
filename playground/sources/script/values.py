"""What a script's expressions stand for, and JavaScript's rules for them.

Numbers, strings, booleans, lists, dicts and None stand for themselves.
"""

import difflib
import enum
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError
from playground.core.graph import UNDEFINED, Argument, Complex, Tensor, TypedArray
from playground.core.limits import MAX_ELEMENTS, MAX_NESTING, MAX_SCRIPT_BYTES
from playground.sources.script.lexer import TOO_DEEP
from playground.sources.script.literals import number, number_text
from playground.tensor import ops

Value: TypeAlias = Any


class Vacancy(enum.Enum):
    """What stands where there is no value, not even `undefined`. No expression gives one."""

    # An item of `Array(3)`, which `map` and its kin skip.
    HOLE = enum.auto()
    # A `let` or `const` before its declaration.
    UNDECLARED = enum.auto()


class Builtin(dict[str, Value]):
    """An object of JavaScript's own, such as `Math`."""


@dataclass(frozen=True)
class Function:
    """A built-in, or a function of the script's own, which is expanded where it is called."""

    name: str
    call: Callable[[list[Value]], Value]
    # What it does after `new`.
    construct: Callable[[list[Value]], Value] | None = None


@dataclass(frozen=True, eq=False)
class Promise:
    """It never rejects."""

    value: Value
    # The turns that have run once it is settled: see `Flow`.
    after: int = 0


@dataclass(eq=False)
class Keys:
    """The iterator of `array.keys()`; None once it is spent."""

    array: list[Value] | TypedArray | None


@dataclass(frozen=True)
class Namespace:
    """`tf`, or something within it, such as `tf.image` or `tf.add`."""

    path: str = ""


@dataclass(frozen=True)
class Unknown:
    """A value that exists only at run time. It can be logged, but nothing can depend on it."""

    origin: str


# As the first item of a list, it says that the list's length and order are unknown too.
SOME = Unknown("gathering values that were read")


def as_unknown(value: Value) -> Unknown | None:
    if isinstance(value, list):
        return SOME if value and value[0] is SOME else None
    return value if isinstance(value, Unknown) else None


class Budget:
    """Bounds the work of reading a script, which helper functions could make exponential."""

    def __init__(self) -> None:
        self._operations = 2_000_000
        self._elements = 4 * MAX_ELEMENTS

    def spend(self) -> None:
        self._operations -= 1
        if self._operations < 0:
            raise NotAScriptError(
                "Reading the script passes the limit of 2,000,000 operations on plain values; "
                "make large inputs with tf.range, tf.fill or tf.randomUniform."
            )

    def allocate(self, count: int) -> None:
        if count > MAX_ELEMENTS:
            raise PastLimitError(
                f"An array of {count:,} elements is past the limit of {MAX_ELEMENTS:,}."
            )
        self._elements -= count
        if self._elements < 0:
            raise NotAScriptError(
                f"The script's plain arrays pass the limit of {4 * MAX_ELEMENTS:,} elements in all."
            )

    def is_flat(self, items: list[Value]) -> bool:
        """Pay for one pass over a list, and say whether it holds only numbers."""
        self.spend()
        self.allocate(len(items))
        return set(map(type, items)) <= {int, float, bool}


def freeze(value: Value, budget: Budget, depth: int = 0) -> Argument:
    """A copy of the value as a Graph holds it."""
    if depth > MAX_NESTING:
        raise PastLimitError(TOO_DEEP)
    if isinstance(value, list) and budget.is_flat(value):
        return tuple(value)
    budget.spend()
    if isinstance(value, list):
        return tuple([freeze(item, budget, depth + 1) for item in value])
    if isinstance(value, dict):
        return {key: freeze(item, budget, depth + 1) for key, item in value.items()}
    if isinstance(value, TypedArray):
        budget.allocate(value.values.size)
        return TypedArray(value.kind, value.values.copy())
    if value is Vacancy.HOLE:
        return UNDEFINED
    if isinstance(value, Promise):
        raise InvalidInputError("An op cannot take a promise. Is an `await` missing?")
    if isinstance(value, Unknown | Function | Namespace | Keys):
        raise NotAScriptError(f"An op cannot take {describe(value)}.")
    frozen: Argument = value
    return frozen


def tensors_by_path(value: Value, budget: Budget, depth: int = 0) -> dict[str, Tensor]:
    """The tensors in a value, each under what follows its holder's name: `[0]`, `.key` or ``."""
    if isinstance(value, Tensor):
        return {"": value}
    if isinstance(value, Complex):
        return {".real": value.real, ".imag": value.imag}
    if depth > MAX_NESTING:
        raise PastLimitError(TOO_DEEP)
    items: Iterable[tuple[str, Value]] = ()
    if isinstance(value, Promise):
        items = [("", value.value)]
    elif isinstance(value, dict):
        items = ((f".{key}", item) for key, item in value.items())
    elif isinstance(value, list) and not budget.is_flat(value):
        items = ((f"[{index}]", item) for index, item in enumerate(value))
    found = {}
    for step, item in items:
        budget.spend()
        for rest, tensor in tensors_by_path(item, budget, depth + 1).items():
            found[step + rest] = tensor
    return found


def describe(value: Value) -> str:
    match value:
        case Tensor() | Complex():
            return "a tensor"
        case Promise():
            return "a promise"
        case Keys():
            return "an iterator"
        case list() | TypedArray():
            return "an array"
        case dict():
            return "an object"
        case str():
            return "a string"
        case Function():
            return "a function"
        case Namespace(path):
            return f"tf.{path}" if path else "tf"
        case Unknown(origin):
            return f"the result of {origin}, which is known only at run time"
    return to_text(value)


def suggestion(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name[:100], list(known), n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


def to_string(value: Value) -> str:
    """As JavaScript's `String(value)`, for what is no object."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return number_text(value)
    return "null" if value is None else "undefined"


def to_text(value: Value) -> str:
    """As it is written in code, where zero has a sign."""
    return "-0" if isinstance(value, float) and repr(value) == "-0.0" else to_string(value)


def to_float(value: Value) -> float:
    if not isinstance(value, int | float):
        message = f"Expected a number, not {describe(value)}."
        if isinstance(value, Tensor):
            raise InvalidInputError(f"{message} Use an op such as tf.add or tf.mul.")
        raise NotAScriptError(message)
    return float(value)


def require_decided(value: Value) -> None:
    """Another release may have what we lack under `tf`."""
    is_open = isinstance(value, Namespace) and value.path and value.path not in ops.FUNCTIONS
    if is_open or isinstance(value, Unknown):
        raise NotAScriptError(f"A choice cannot depend on {describe(value)}.")


def is_truthy(value: Value) -> bool:
    require_decided(value)
    if isinstance(value, float) and math.isnan(value):
        return False
    return bool(value) if isinstance(value, int | float | str) else not is_nullish(value)


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def join_text(parts: list[Value]) -> Value:
    """Concatenate. The text of a tensor or an array is only ever logged, so it is not built."""
    if not all(isinstance(part, str | int | float) or is_nullish(part) for part in parts):
        return Unknown("building a string")
    texts = [to_string(part) for part in parts]
    if sum(map(len, texts)) > MAX_SCRIPT_BYTES:
        raise PastLimitError(f"A string is past the limit of {MAX_SCRIPT_BYTES:,} characters.")
    return "".join(texts)


def calculate(function: Callable[..., Any], *operands: Value) -> Value:
    """Apply a NumPy function, whose infinities and NaNs are JavaScript's too."""
    if unknown := next((operand for operand in operands if isinstance(operand, Unknown)), None):
        return unknown
    with np.errstate(all="ignore"):
        result = function(*map(to_float, operands))
    return result if isinstance(result, bool) else number(float(result))


def _int32(value: float) -> int:
    return (int(value) + 2**31) % 2**32 - 2**31 if math.isfinite(value) else 0


def power(base: float, exponent: float) -> Any:
    if abs(base) == 1 and not math.isfinite(exponent):
        return math.nan
    # NumPy takes this power as a square root, which differs for these two.
    return np.power(abs(base) if exponent == 0.5 and base in (0, -math.inf) else base, exponent)


_ARITHMETIC: dict[str, Callable[[float, float], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    "%": np.fmod,
    "**": power,
    "<<": lambda left, right: _int32(_int32(left) << _int32(right) % 32),
    ">>": lambda left, right: _int32(left) >> _int32(right) % 32,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def apply_operator(symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, str) or isinstance(right, str):
        if symbol == "+":
            return join_text([left, right])
        if symbol[:2] in ("==", "!=") and isinstance(left, str) and isinstance(right, str):
            return (left == right) == (symbol[0] == "=")
    if symbol in ("===", "!==") and {type(left), type(right)} in ({bool, int}, {bool, float}):
        return symbol == "!=="
    return calculate(_ARITHMETIC[symbol[:2]], left, right)
