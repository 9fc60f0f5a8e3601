"""The scripts that are timed. Steps that make random inputs are set-up, and are not."""

from collections.abc import Callable, Mapping

TFJS_VERSION = "4.22.0"

_MOBILENET_BLOCKS = (
    *((64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2)),
    *((512, 1),) * 5,
    *((1024, 2), (1024, 1)),
)


def _random(*shape: int, size: float = 1) -> str:
    return f"tf.randomUniform({list(shape)}, {-size:.3g}, {size:.3g})"


def _layer(op: str, weights: str, stride: int, channels: int) -> str:
    return (
        f"x = tf.fused.{op}({{x, filter: {weights}, strides: {stride}, pad: 'same',"
        f" bias: {_random(channels, size=0.1)}, activation: 'relu6'}});"
    )


def _mobilenet() -> str:
    """Version 1 at full width, on 224×224 pixels."""
    lines = [f"let x = {_random(1, 224, 224, 3)};", _layer("conv2d", _random(3, 3, 3, 32), 2, 32)]
    channels = 32
    for outputs, stride in _MOBILENET_BLOCKS:
        pointwise = _random(1, 1, channels, outputs, size=(6 / channels) ** 0.5)
        lines.append(
            _layer("depthwiseConv2d", _random(3, 3, channels, 1, size=0.8), stride, channels)
        )
        lines.append(_layer("conv2d", pointwise, 1, outputs))
        channels = outputs
    features = "tf.avgPool(x, 7, 1, 'valid').reshape([1, 1024])"
    return "\n".join([*lines, f"tf.matMul({features}, {_random(1024, 1000, size=0.05)});"])


def _mat_mul(size: int) -> str:
    return f"tf.matMul({_random(size, size)}, {_random(size, size)})"


KERNELS: Mapping[str, str] = {
    "depthwise dilation 4": (
        f"tf.depthwiseConv2d({_random(1, 65, 65, 960)}, {_random(3, 3, 960, 1)},"
        " 1, 'same', 'NHWC', 4)"
    ),
    "depthwise stride 2": (
        f"tf.depthwiseConv2d({_random(1, 112, 112, 64)}, {_random(3, 3, 64, 1)}, 2, 'same')"
    ),
    "conv 1x1": f"tf.conv2d({_random(1, 28, 28, 256)}, {_random(1, 1, 256, 256)}, 1, 'same')",
    "conv 3x3 first layer": (
        f"tf.conv2d({_random(1, 224, 224, 3)}, {_random(3, 3, 3, 32)}, 2, 'same')"
    ),
    "conv 3x3": f"tf.conv2d({_random(1, 56, 56, 64)}, {_random(3, 3, 64, 64)}, 1, 'same')",
    "matMul 512": _mat_mul(512),
    "resizeBilinear": f"tf.image.resizeBilinear({_random(500, 600, 3)}, [241, 289])",
    "broadcast add": f"tf.add({_random(1, 112, 112, 128)}, {_random(128)})",
    "softmax": f"tf.softmax({_random(1024, 1000, size=5)})",
    "sum": f"tf.sum({_random(2048, 2048)})",
    "maxPool": f"tf.maxPool({_random(1, 112, 112, 64)}, 3, 2, 'same')",
    "transpose to NCHW": f"tf.transpose({_random(1, 112, 112, 64)}, [0, 3, 1, 2])",
    "transpose a matrix": f"tf.transpose({_random(1024, 1024)})",
    "MobileNet": _mobilenet(),
}
# Too long for a software renderer, and for either CPU side.
GPU_KERNELS: Mapping[str, str] = {"matMul 2048": _mat_mul(2048)}


def _linear_ops(elements: int) -> str:
    return f"tf.add({_random(elements // 100, 100)}, {_random(100)}).relu().transpose().sum(1)"


def _chain(steps: int) -> str:
    return f"let x = {_random(8, 8)};\n" + "x = x.add(1).neg();\n" * (steps // 2)


# A script of a given size, and the usual size.
SCALING: Mapping[str, tuple[Callable[[int], str], int]] = {
    "elements": (_linear_ops, 200_000),
    "steps": (_chain, 100),
}
