"""The activations that tf.js lacks, or has with other parameters."""

import math
from typing import Literal, TypeAlias

from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, tf, where
from playground.tensor.primitives.estimate import ULP

Approximation: TypeAlias = Literal["none", "tanh"]

# Engines take a small sigmoid as a difference from 1 or from a half.
_SIGMOID_ERROR = 4 * ULP


@node("Sigmoid")
def sigmoid(x: Value) -> Value:
    return tf.sigmoid(x).doubted(_SIGMOID_ERROR)


@node("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float = 0.01) -> Value:
    return tf.leakyRelu(x, alpha)


@node("PRelu", grows=True)
def prelu(x: Value, slope: Value) -> Value:
    return where(x < 0, x * slope, x)


@node("ThresholdedRelu")
def thresholded_relu(x: Value, *, alpha: float = 1) -> Value:
    return where(x > alpha, x, 0)


@node("Elu")
def elu(x: Value, *, alpha: float = 1) -> Value:
    return tf.elu(x) if alpha == 1 else where(x < 0, tf.elu(x) * alpha, x)


@node("Selu")
def selu(x: Value, *, alpha: float = 1.6732632, gamma: float = 1.050701) -> Value:
    return elu(x, alpha=alpha) * gamma


@node("Celu")
def celu(x: Value, *, alpha: float = 1) -> Value:
    return tf.relu(x) + (tf.expm1(x / alpha) * alpha).at_most(0)


@node("HardSigmoid")
def hard_sigmoid(x: Value, *, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return tf.clipByValue(x * alpha + beta, 0, 1)


@node("HardSwish")
def hard_swish(x: Value) -> Value:
    return x * hard_sigmoid(x, alpha=1 / 6)


@node("Softsign")
def softsign(x: Value) -> Value:
    return x / (tf.abs(x) + 1)


@node("Mish")
def mish(x: Value) -> Value:
    return x * tf.tanh(tf.softplus(x))


@node("Swish")
def swish(x: Value, *, alpha: float = 1) -> Value:
    return x * sigmoid(x * alpha)


@node("Gelu")
def gelu(x: Value, *, approximate: Approximation = "none") -> Value:
    if approximate == "none":
        return x * 0.5 * (tf.erf(x * math.sqrt(0.5)) + 1)
    return x * 0.5 * (tf.tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1)


@node("SwiGLU")
def swish_gate(a: Value, b: Value, *, alpha: float = 1) -> Value:
    return swish(a, alpha=alpha) * b


@node("GeGLU")
def gelu_gate(a: Value, b: Value, *, approximate: Approximation = "none") -> Value:
    return gelu(a, approximate=approximate) * b


@node("Shrink")
def shrink(x: Value, *, bias: float = 0, lambd: float = 0.5) -> Value:
    real = x.cast("float32")
    return where(real < -lambd, real + bias, where(real > lambd, real - bias, 0)).cast(x.dtype)
