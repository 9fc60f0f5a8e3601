"""From a call to primitives: the one path that shapes, the reference and shaders all take."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from playground.core import limits
from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError
from playground.core.graph import UNDEFINED, Argument, Array, Call, DType, Shape, Structure
from playground.tensor.ops.arguments import MOST_ELEMENTS, require_rank_within_limit
from playground.tensor.ops.complex_numbers import applied
from playground.tensor.ops.registry import FUNCTIONS, KERNELS, METHODS, ONNX_PREFIX, Op, Result
from playground.tensor.primitives.fourier import Pair
from playground.tensor.primitives.node import Node, in_order
from playground.tensor.primitives.sources import Generated, constant
from playground.tensor.primitives.view import show

# Padding for a sort or a long sum may make an op's inner tensors somewhat larger than its own.
_MAX_INNER_ELEMENTS = 2 * limits.MAX_ELEMENTS
# tf.js has these, so they are no misspelt ops, however like one they look.
_FOR_PROGRAMS = re.compile(
    r"(browser\.|image\.nonMaxSuppression|layers\.|ragged|sparse\.|string\.|train\.).*"
    r"|(spectral\.)?i?rfft|signal\.stft|grads?|valueAndGrads?|variableGrads|customGrad"
    r"|sequential|model|input|load(Layers)?Model|multiRNNCell|rand|buffer(Sync)?"
    r"|unique|(where|booleanMask|setdiff1d)Async"
)


@dataclass(frozen=True)
class Inference:
    results: tuple[tuple[Shape, DType], ...]
    structure: Structure
    multiply_adds: int


def find(name: str, *, chained: bool = False) -> Op:
    table = METHODS if chained else FUNCTIONS
    if name in table:
        return table[name]
    if name in KERNELS and not chained:
        return KERNELS[name]
    if name.startswith(ONNX_PREFIX) and not chained:
        # That table is made of this one, and most runs never need it.
        from playground.tensor.onnx import op_named

        return op_named(name)
    written = f".{name}()" if chained else f"tf.{name}"
    if _FOR_PROGRAMS.fullmatch(name):
        raise NotAScriptError(f"{written} runs only in a program")
    if chained and name in FUNCTIONS:
        raise InvalidInputError(f"tensors have no method {name}; call tf.{name}(…)")
    # Compare without case or namespace, so that `resizebilinear` finds `image.resizeBilinear`.
    known = {spelling.lower(): op for op in reversed(table) for spelling in (op, op.split(".")[-1])}
    known |= {op.lower(): op for op in table}
    nearest = difflib.get_close_matches(name.lower().replace("_", ""), known, n=1)
    if not nearest:
        raise NotAScriptError(f"{written} is not a known op")
    raise InvalidInputError(f"{written} is not a known op; did you mean {known[nearest[0]]}?")


def infer(op: str, args: tuple[Argument, ...], *, chained: bool) -> Inference:
    found = find(op, chained=chained)
    try:
        return inference_of(applied(found, args))
    except InvalidInputError as error:
        raise type(error)(f"{op}: {error.message}") from None


def inference_of(result: Result) -> Inference:
    nodes, structure = flatten(result)
    inner = in_order(nodes)
    _check_sizes(nodes, inner)
    results = tuple((node.shape, node.dtype) for node in nodes)
    return Inference(results, structure, sum(node.multiply_adds for node in inner))


def lower(call: Call) -> tuple[Node, ...]:
    """A node for each of the call's results."""
    if call.is_opaque and call.given:
        return tuple(
            constant(values, t.dtype)
            for values, t in zip(call.given.values, call.results, strict=True)
        )
    return flatten(applied(find(call.op, chained=call.chained), seeded_args(call)))[0]


def uses_halves(call: Call) -> bool:
    """Whether its float results are float16 tensors, to be stored and judged as halves."""
    return not call.is_opaque and find(call.op, chained=call.chained).gives_halves(call.args)


def takes_seed(call: Call) -> bool:
    return not call.is_opaque and "seed" in find(call.op, chained=call.chained).parameters


def seeded_args(call: Call) -> tuple[Argument, ...]:
    """The call's arguments, with the seed written out if it takes one."""
    if not takes_seed(call):
        return call.args
    position = find(call.op, chained=call.chained).parameters.index("seed")
    args = [*call.args, *[UNDEFINED] * (position + 1 - len(call.args))]
    if args[position] is None or args[position] is UNDEFINED:
        args[position] = call.seed
    return tuple(args)


def random_values(call: Call) -> Array | None:
    """What a call that only makes a random tensor yields; None for any other."""
    if not takes_seed(call):
        return None
    (node,) = lower(call)
    return node.values if isinstance(node, Generated) else None


def flatten(result: Result) -> tuple[tuple[Node, ...], Structure]:
    if isinstance(result, Node):
        return (result,), "tensor"
    if isinstance(result, Pair):
        return (result.real, result.imag), "complex"
    if isinstance(result, Mapping):
        return tuple(result.values()), tuple(result)
    return tuple(result), "array"


def _check_sizes(results: tuple[Node, ...], inner: list[Node]) -> None:
    for node in results:
        require_rank_within_limit(node.rank)
    for nodes, most in (results, limits.MAX_ELEMENTS), (inner, _MAX_INNER_ELEMENTS):
        for node in nodes:
            if node.size > most:
                raise PastLimitError(
                    f"shape {show(node.shape)} has {node.size} elements,"
                    f" above the limit of {MOST_ELEMENTS} in a tensor"
                )
