"""Programs that run each gradient and complex kernel, in the forms that need care."""

_SETUP = """
let seed = 1;
const noise = (...shape) => tf.randomUniform(shape, -1, 1, 'float32', seed++);
const back = (f, ...xs) => tf.grads((...given) => {
  const y = f(...given);
  return y.mul(noise(...y.shape)).sum();
})(xs);
const signal = (...shape) => tf.complex(noise(...shape), noise(...shape));
"""
_CALLS = {
    "conv2d": [
        f"back((x, w) => tf.conv2d(x, w, {rest}), noise(2, 7, 6, 3), noise(3, 2, 3, 4))"
        for rest in ("1, 'same'", "2, 'same'", "[3, 2], 'valid'")
    ],
    "conv2d, later forms": [
        "back(w => tf.conv2d(noise(4, 4, 2), w, 1, [[0,0],[2,0],[1,3],[0,0]]), noise(3, 2, 2, 2))",
        "back((x, w) => tf.conv2d(x, w, 2, 'same', 'NCHW'), noise(2, 3, 5, 6), noise(3, 3, 3, 4))",
    ],
    "conv3d": [
        f"back((x, w) => tf.conv3d(x, w, {rest}), noise(2, 4, 5, 3, 2), noise(2, 3, 2, 2, 3))"
        for rest in ("1, 'same'", "2, 'valid'")
    ],
    "depthwise": [
        f"back((x, w) => tf.depthwiseConv2d(x, w, {rest}), noise(2, 7, 5, 4), noise(3, 4, 4, {m}))"
        for rest, m in (("1, 'same'", 1), ("2, 'same'", 3), ("2, 'valid'", 1))
    ],
    "pools": [
        f"back(x => tf.{op}(x, {rest}), noise(2, 7, 6, 4))"
        for op in ("maxPool", "avgPool")
        for rest in ("2, 2, 'valid'", "3, 2, 'same'", "[2, 3], 1, 'same'", "3, 1, 1")
    ],
    "tied maxima": ["back(x => tf.maxPool(x, 2, 1, 'same'), noise(1, 6, 6, 2).relu().round())"],
    "pools in 3-D": [
        f"back(x => tf.{op}3d(x, {rest}), noise(2, 4, 5, 4, 2))"
        for op in ("maxPool", "avgPool")
        for rest in ("2, 2, 'valid'", "3, 1, 'same'")
    ],
    "resizes": [
        f"back(x => tf.image.resize{kind}(x, {rest}), noise({batch}, 8, 8, 2))"
        for kind, batch in (("Bilinear", 2), ("NearestNeighbor", 1))
        for rest in ("[12, 16]", "[3, 4], true", "[24, 6]", "[13, 22], true", "[1, 1], true")
    ],
    "activations": [
        "back(x => tf.localResponseNormalization(x, 2, 1.5, 0.7, 0.75), noise(1, 2, 3, 7))",
        "back(x => tf.elu(x.sub(1)).add(x.relu()), noise(9))",
    ],
    "dilation": [
        f"back((x, w) => tf.dilation2d(x, w, {rest}), noise(2, 6, 7, 3), noise(2, 3, 3))"
        for rest in ("1, 'same'", "2, 'valid'", "1, 'same', 2")
    ],
    "complex": [
        "const z = signal(2, 3), w = signal(2, 3); tf.abs(z.mul(w).add(w).sub(z))",
        "const z = signal(2, 3); tf.concat([z, z], 1).reshape([3, 4]); tf.real(z)",
        "const z = signal(2, 3); tf.imag(z); z.cast('int32')",
        "noise(4).cast('complex64'); tf.abs(tf.complex([3e30, 0, 1e-30], [4e30, 0, 0]))",
    ],
    "complex, later forms": [
        "const z = signal(2, 3); tf.onesLike(z).add(tf.zerosLike(z))",
    ],
    "fft": [f"tf.spectral.ifft(tf.spectral.fft(signal(2, {n})))" for n in (1, 6, 64, 67, 134, 360)],
}
# What tf.js gets right on WebGL, but not on its cpu backend.
_WEBGL_CALLS = [
    "back(x => tf.image.resizeBilinear(x, [9, 5]), noise(2, 4, 7, 2))",
    "back(x => tf.image.resizeNearestNeighbor(x, [8, 14]), noise(2, 4, 7, 2))",
    "signal(2, 3).mul(signal(3))",
]


def _program(calls):
    return _SETUP + "\n".join(f"{{ {call}; }}" for call in calls)


PROGRAMS = {name: _program(calls) for name, calls in _CALLS.items()}
WEBGL_PROGRAM = _program(_WEBGL_CALLS)
