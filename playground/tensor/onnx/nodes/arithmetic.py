"""Elementwise arithmetic, comparisons and logic."""

import functools
import math
from typing import Literal

from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, call, tf, where
from playground.tensor.primitives.view import broadcast_shapes

# tf.js has each under the same name, but for its first letter.
_UNARY = """
    Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor IsNaN Log Log1p Reciprocal
    Relu Round Sin Sinh Softplus Sqrt Tan Tanh
"""
_BINARY = {
    "And": "logicalAnd",
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greaterEqual",
    "Less": "less",
    "LessOrEqual": "lessEqual",
    "Or": "logicalOr",
    "Xor": "logicalXor",
}


def _register_unary(name: str, op: str, *, grows: bool = False) -> None:
    @node(name, grows=grows)
    def unary(x: Value) -> Value:
        return call(op, x)


def _register_binary(name: str, op: str, *, grows: bool = False) -> None:
    @node(name, grows=grows)
    def binary(a: Value, b: Value) -> Value:
        return call(op, a, b)


for _name in _UNARY.split():
    _register_unary(_name, _name[0].lower() + _name[1:])
_register_unary("Not", "logicalNot")
for _name in "Abs", "Neg":
    _register_unary(_name, _name.lower(), grows=True)
for _name, _op in _BINARY.items():
    _register_binary(_name, _op)
for _name in "Add", "Sub", "Mul":
    _register_binary(_name, _name.lower(), grows=True)


@node("Sign")
def sign(x: Value) -> Value:
    return where(tf.isNaN(x), x, tf.sign(x)) if x.dtype == "float32" else tf.sign(x)


@node("Div", grows=True)
def divide(a: Value, b: Value) -> Value:
    """Ints are truncated, as in C."""
    if a.dtype == "float32":
        return a / b
    floored = a // b
    return where((floored * b).equals(a) | (floored >= 0), floored, floored + 1)


@node("Mod")
def modulo(a: Value, b: Value, *, fmod: bool = False) -> Value:
    if fmod:
        rest = tf.abs(a) % tf.abs(b)
        return where(a < 0, -rest, rest)
    if a.dtype != "float32":
        return a % b
    return where(tf.isInf(b) & tf.isFinite(a), where(tf.sign(a) * b < 0, b, a), a % b)


@node("Pow", grows=True)
def power(x: Value, y: Value) -> Value:
    if x.dtype == y.dtype:
        return tf.pow(x, y)
    raised = tf.pow(x.cast("float32"), y.cast("float32"))
    if x.dtype == "float32":
        return raised
    # A whole power must not fall short by a rounding, and then be truncated.
    return where(tf.floor(y).equals(y), tf.pow(x, y.cast("int32")), raised.cast("int32"))


@node("Sum")
def total(*terms: Value) -> Value:
    return functools.reduce(tf.add, terms)


@node("Mean")
def mean(*terms: Value) -> Value:
    return total(*terms) / len(terms)


@node("Max")
def greatest(*terms: Value) -> Value:
    return functools.reduce(tf.maximum, terms)


@node("Min")
def least(*terms: Value) -> Value:
    return functools.reduce(tf.minimum, terms)


@node("Clip")
def clip(x: Value, min: Value | None = None, max: Value | None = None) -> Value:
    x = x.at_least(min.reshape()) if min else x
    return x.at_most(max.reshape()) if max else x


@node("Where")
def choose(condition: Value, x: Value, y: Value) -> Value:
    return where(condition, x, y)


@node("IsInf")
def is_inf(x: Value, *, detect_negative: bool = True, detect_positive: bool = True) -> Value:
    if detect_negative != detect_positive:
        return x.equals(math.inf if detect_positive else -math.inf)
    return tf.isInf(x) if detect_positive else tf.zeros(x.shape, "bool")


@node("BitwiseAnd")
def bitwise_and(a: Value, b: Value) -> Value:
    shape = broadcast_shapes(a.shape, b.shape)
    return tf.bitwiseAnd(a.broadcast(shape), b.broadcast(shape))


@node("BitwiseOr")
def bitwise_or(a: Value, b: Value) -> Value:
    return a - bitwise_and(a, b) + b


@node("BitwiseXor")
def bitwise_xor(a: Value, b: Value) -> Value:
    common = bitwise_and(a, b)
    return (a - common) + (b - common)


@node("BitwiseNot", grows=True)
def bitwise_not(x: Value) -> Value:
    return -1 - x


@node("BitShift", grows=True)
def bit_shift(x: Value, y: Value, *, direction: Literal["LEFT", "RIGHT"]) -> Value:
    """A shift by a negative amount, or by the width or more, moves every bit out."""
    amount = where(y < 0, 64, y.at_most(64))
    if direction == "LEFT":
        return where(amount < 64, x * tf.pow(x.like(2), amount), 0)
    halved = x // tf.pow(x.like(2), amount.at_most(30))
    return where(amount > 30, halved // 2, halved)
