"""The three triages of the manual, which the benchmark times."""

from collections.abc import Mapping

from playground.core.repro import Repro

_DEPTHWISE = """\
const x = tf.range(0, 4056000).reshape([1, 65, 65, 960]);
const w = tf.range(1, 8641).reshape([3, 3, 960, 1]);
const y = tf.depthwiseConv2d(x, w, 1, 'same', 'NHWC', 4);
"""
# By their places among twenty other lines.
_COLLIDING = {
    4: "const m = tf.neg(tf.range(1, 7).reshape([2, 3]));",
    11: "const first = tf.abs(m.reshape([1, 3, 2]));",
    18: "const y = tf.abs(m.reshape([3, 1, 2]));",
}


def _buried_pair() -> str:
    ops = enumerate(["sin", "exp"] * 10)
    lines = [f"const u{n} = tf.{op}(tf.ones([{n + 2}, 3]));" for n, op in ops]
    for place, line in _COLLIDING.items():
        lines.insert(place, line)
    return "\n".join(lines)


SAMPLES: Mapping[str, Repro] = {
    "split": Repro("tf.split(tf.zeros([1, 100000, 1, 2]), 2, 3)", "tfjs@0.13.5", "galaxy-s5"),
    "depthwise": Repro(_DEPTHWISE, "tfjs@3.8.0"),
    "colliding pair": Repro(
        _buried_pair(),
        "tfjs@3.8.0",
        options={"WEBGL_USE_SHAPES_UNIFORMS": True, "WEBGL_PACK": False},
    ),
}
