"""complex64 tensors, each a pair of real ones."""

from collections.abc import Callable, Mapping, Sequence

from playground.core.graph import Argument, Complex, DType
from playground.tensor.ops.arguments import (
    Float32,
    Ints,
    require_min_rank,
    require_same_shape,
    unsupported,
)
from playground.tensor.ops.registry import Group, Op, Result
from playground.tensor.ops.shaping import transpose
from playground.tensor.ops.unary import abs_, sqrt
from playground.tensor.primitives.arithmetic import cast, equal, maximum, minimum, where
from playground.tensor.primitives.fourier import Pair, fourier
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import fill

group = Group("Complex numbers")


@group.op("complex")
def complex_(real: Float32, imag: Float32) -> Pair:
    require_same_shape(real, imag)
    return Pair(real, imag)


@group.op("real")
def real(input: Pair) -> Node:
    return input.real


@group.op("imag")
def imag(input: Pair) -> Node:
    return input.imag


def _register_transform(name: str, *, inverse: bool) -> None:
    @group.op(name, chained=True)
    @group.op(f"spectral.{name}")
    def transform(input: Pair) -> Pair:
        require_min_rank(input.real, "input", 1)
        return fourier(input, inverse=inverse)


_register_transform("fft", inverse=False)
_register_transform("ifft", inverse=True)


def _widened(x: Pair | Node) -> Pair:
    return x if isinstance(x, Pair) else Pair(cast(x, "float32"), fill(x.shape, 0))


def _add(a: Pair | Node, b: Pair | Node) -> Pair:
    a, b = _widened(a), _widened(b)
    return Pair(a.real + b.real, a.imag + b.imag)


def _sub(a: Pair | Node, b: Pair | Node) -> Pair:
    a, b = _widened(a), _widened(b)
    return Pair(a.real - b.real, a.imag - b.imag)


def _mul(a: Pair | Node, b: Pair | Node) -> Pair:
    return _widened(a).times(_widened(b))


def _abs(x: Pair) -> Node:
    """With no square of a part, which could overflow."""
    sizes = abs_(x.real), abs_(x.imag)
    larger, smaller = maximum(*sizes), minimum(*sizes)
    ratio = where(equal(larger, smaller), 1.0, smaller / larger)
    return larger * sqrt(ratio * ratio + 1)


def _cast(x: Pair | Node, dtype: DType | str) -> Pair | Node:
    match dtype:
        case "float32" | "int32" | "bool":
            return cast(_widened(x).real, dtype)
    unsupported(dtype != "complex64", f"a cast to {dtype}")
    return _widened(x)


def _ones_like(x: Pair) -> Pair:
    return _widened(fill(x.shape, 1))


def _transpose(x: Pair, perm: Ints | None = None, conjugate: bool = False) -> Pair:
    moved = x.map(lambda part: transpose(part, perm))
    # tf.js returns a vector before it looks at `conjugate`.
    return Pair(moved.real, -moved.imag) if conjugate and x.real.rank > 1 else moved


_ON_PAIRS: Mapping[str, Callable[..., Result]] = {
    "abs": _abs,
    "add": _add,
    "cast": _cast,
    "mul": _mul,
    "onesLike": _ones_like,
    "sub": _sub,
    "transpose": _transpose,
}
# These treat the real parts and the imaginary parts alike.
_PARTWISE = """
    as1D as2D as3D as4D as5D broadcastTo clone concat expandDims flatten gather neg reshape reverse
    slice squeeze stack stridedSlice tile zerosLike
"""


def applied(op: Op, args: Sequence[Argument]) -> Result:
    """The op on its arguments, whether or not complex numbers are among them."""
    is_widening = op.name == "cast" and "complex64" in args[1:2]
    if op.group == group.title or not (is_widening or any(map(_holds_complex, args))):
        return op.apply(args)
    if op.name in _ON_PAIRS:
        return Op(op.name, op.group, _ON_PAIRS[op.name]).apply(args)
    unsupported(op.name not in _PARTWISE.split(), "this op on complex numbers")
    parts = [op.apply([_part(arg, name) for arg in args]) for name in ("real", "imag")]
    return Pair(*(part for part in parts if isinstance(part, Node)))


def _holds_complex(argument: Argument) -> bool:
    """tf.js takes a list's dtype from its first tensor."""
    first = argument[0] if isinstance(argument, tuple) and argument else argument
    return isinstance(first, Complex)


def _part(argument: Argument, name: str) -> Argument:
    if isinstance(argument, Complex):
        return argument.real if name == "real" else argument.imag
    if isinstance(argument, tuple) and _holds_complex(argument):
        unsupported(not all(map(_holds_complex, argument)), "a mix of complex and real tensors")
        return tuple(_part(item, name) for item in argument)
    return argument
