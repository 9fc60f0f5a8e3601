"""From a kernel that tf.js ran to the op that means the same."""

from collections.abc import Mapping

from playground.core.graph import Argument
from playground.tensor.kernels.methods import as_kernel
from playground.tensor.kernels.table import Spelling, spelled

__all__ = ["as_call"]


def as_call(
    kernel: str, inputs: Mapping[str, Argument], attrs: Mapping[str, Argument]
) -> Spelling | None:
    """The op and its arguments, or None for a kernel that we cannot compute.

    A list of inputs has the keys "0", "1" and so on. A method of an old backend is the kernel
    `backend.METHOD`, with its arguments in the attribute `args`. `ops.infer` checks the result.
    """
    if not kernel.startswith("backend."):
        return spelled(kernel, inputs, attrs)
    modern = as_kernel(kernel.removeprefix("backend."), attrs.get("args"))
    return modern and spelled(*modern)
