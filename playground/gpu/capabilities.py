"""What an open context offers, once a profile has lowered the real GPU's limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Capabilities:
    renderer: str = ""
    webgl: int = 2
    max_texture_size: int = 8192
    texture_units: int = 16
    fragment_uniform_vectors: int = 224
    renders_float32: bool = True
    renders_float16: bool = True
    # How many float32 textures one draw can fill: 1, 4 or 8. WebGL 2 promises only one.
    render_targets: int = 4
    # The largest integer constant that the compiler takes; apart from `int_bits`.
    max_int_literal: int = 2**31 - 1
    # The width of a highp int at run time, sign included.
    int_bits: int = 32
