"""From a kernel that tf.js ran to the op that means the same."""

from collections.abc import Mapping

from playground.core.graph import Argument, Complex, Shape
from playground.tensor.kernels.methods import as_kernel
from playground.tensor.kernels.table import Spelling, spelled

__all__ = ["as_call"]


def as_call(
    kernel: str,
    inputs: Mapping[str, Argument],
    attrs: Mapping[str, Argument],
    shape: Shape | None = None,
) -> Spelling | None:
    """The op and its arguments, or None for a kernel that we cannot compute.

    A list of inputs has the keys "0", "1" and so on. A method of an old backend is the kernel
    `backend.METHOD`, with its arguments in the attribute `args`. `shape` is that of the first
    result, where it is known. `ops.infer` checks what this returns.
    """
    if kernel.startswith("backend."):
        modern = as_kernel(kernel.removeprefix("backend."), attrs.get("args"))
        return modern and as_call(*modern, shape)
    z = inputs.get("input")
    if kernel in ("Real", "Imag") and isinstance(z, Complex) and shape not in (None, z.real.shape):
        # tf.js hands out a part in the shape that it was made in: [1, n] after the FFT of a vector.
        return "reshape", (z.real if kernel == "Real" else z.imag, shape)
    return spelled(kernel, inputs, attrs)
