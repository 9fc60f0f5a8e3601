"""A primitive's GLSL, as data that knows nothing of textures, dialects or devices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from playground.core.graph import DType

LANES = 4
# Mesa ends all of a shader's loops after 65535 turns in total, and a texel has four lanes.
MAX_TURNS = 15_000
# In multiply-adds. Smaller steps keep their plain shaders, which are short to read, and which the
# edits in stored links were made for.
FEWEST_TO_TUNE = 2**16


@dataclass(frozen=True)
class Kernel:
    """The bodies of functions of `int index`, a position in the row-major result.

    In a body, `T` and `T4` are the result's scalar and vector types. For an operand `x`, `x(i)`
    reads element i, `x4(i)` reads four from a multiple of four, and `xHolds(i)` says whether this
    pass can read it. `repeat (i, N) {` counts i from 0 to below the size N, and
    `repeat (i, N, 4) {` does so in steps. Never multiply two sizes: the product would be folded
    into a constant that the device may refuse.
    """

    name: str
    # A name for each of the node's inputs.
    operands: tuple[str, ...]
    # Returns element `index`.
    element: str
    # Returns the four elements from `index`, where that beats four calls of `element`. With several
    # targets it adds to `total`, and with eight to `totalBelow`, which hold a texel a column.
    texel: str | None = None
    # Constants or uniforms, as the options and the device decide.
    sizes: Mapping[str, int] = field(default_factory=dict)
    # Always uniforms: a compiler folds `x * 0.0` to zero, NaN or not.
    values: Mapping[str, tuple[float, DType]] = field(default_factory=dict)
    # Whole functions that the bodies call, by name.
    helpers: Mapping[str, str] = field(default_factory=dict)


def tile_halves(targets: int) -> list[tuple[str, int]]:
    """What ends the name of each mat4 that holds four targets, and the first of those."""
    return list(zip(("", "Below"), range(0, targets, LANES), strict=False))


def aligned(*sizes: int) -> bool:
    return all(size % LANES == 0 for size in sizes)


def glsl_type(dtype: DType) -> str:
    """A bool is an int that is 0 or 1."""
    return "float" if dtype == "float32" else "int"


def glsl_vector_type(dtype: DType) -> str:
    return "vec4" if dtype == "float32" else "ivec4"


def lines(*parts: str | Iterable[str]) -> str:
    found: list[str] = []
    for part in parts:
        found += [part] if isinstance(part, str) else part
    return "\n".join(found)
