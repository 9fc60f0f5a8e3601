"""Recurrent layers, unrolled within one step."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from playground.core.limits import MAX_STEPS
from playground.tensor.onnx.elements import UnsupportedError
from playground.tensor.onnx.nodes import activation
from playground.tensor.onnx.table import Floats, Names, node
from playground.tensor.onnx.values import Value, tf, where
from playground.tensor.ops.arguments import require, require_length, require_rank
from playground.tensor.primitives.view import show

Activation: TypeAlias = Callable[[Value], Value]
States: TypeAlias = Sequence[Value]

# A bound leaves out the product of two errors, which is all that two shut gates let through.
_PRODUCT_ERROR = 2.0**-40


def _affine(x: Value, alpha: float = 1, beta: float = 0) -> Value:
    return x * alpha + beta


def _scaled_tanh(x: Value, alpha: float = 1, beta: float = 1) -> Value:
    return tf.tanh(x * beta) * alpha


_ACTIVATIONS: Mapping[str, Callable[..., Value]] = {
    "relu": tf.relu,
    "tanh": tf.tanh,
    "sigmoid": activation.sigmoid,
    "softplus": tf.softplus,
    "softsign": activation.softsign,
    "elu": activation.elu,
    "leakyrelu": activation.leaky_relu,
    "thresholdedrelu": activation.thresholded_relu,
    "hardsigmoid": activation.hard_sigmoid,
    "affine": _affine,
    "scaledtanh": _scaled_tanh,
}


@dataclass(frozen=True)
class Recurrence:
    hidden_size: int = 0
    direction: Literal["forward", "reverse", "bidirectional"] = "forward"
    # Whether the batch is the first axis.
    layout: bool = False
    clip: float | None = None
    activations: Names = ()
    activation_alpha: Floats = ()
    activation_beta: Floats = ()

    # The worst case grows with every turn, until any value would pass. Honest errors do not.
    state_error: ClassVar[float] = 2.0**-14

    def operand(self, x: Value) -> Value:
        """What the weights multiply."""
        return x

    @property
    def are_reversed(self) -> list[bool]:
        """For each direction."""
        return {"forward": [False], "reverse": [True]}.get(self.direction, [False, True])

    def functions(self, defaults: Names) -> list[list[Activation]]:
        """For each direction. Each function takes the next alpha and beta, if it has one."""
        count = len(defaults) * len(self.are_reversed)
        names = self.activations[:count] or defaults * len(self.are_reversed)
        require_length(names, count, "activations")
        waiting = {"alpha": list(self.activation_alpha), "beta": list(self.activation_beta)}
        made: list[Activation] = []
        for name in names:
            require(name.lower() in _ACTIVATIONS, f"{name} is not an activation")
            function = _ACTIVATIONS[name.lower()]
            taken = inspect.signature(function).parameters
            given = {key: left.pop(0) for key, left in waiting.items() if key in taken and left}
            made.append(functools.partial(function, **given))
        return [made[at : at + len(defaults)] for at in range(0, count, len(defaults))]

    def clipped(self, x: Value) -> Value:
        return x if self.clip is None else tf.clipByValue(x, -self.clip, self.clip)


@dataclass(frozen=True)
class _Direction:
    number: int
    # As [hidden, gates × hidden].
    weights: Value
    bias: Value | None
    functions: list[Activation]

    def recurred(self, state: Value, first: int = 0, stop: int | None = None) -> Value:
        """What a state adds to these gates."""
        size = state.shape[1]
        columns = first * size, stop * size if stop else self.weights.shape[1]
        product = tf.matMul(state, self.weights.narrow(1, *columns))
        return product.plus(self.bias and self.bias.narrow(0, *columns))


# From what the input adds to the gates, and the states, to the next states.
Cell: TypeAlias = Callable[[_Direction, Value, States], States]


def _entry(x: Value, number: int) -> Value:
    """By a gather, so that one shader serves every turn."""
    return tf.gather(x, tf.fill((), number, "int32"))


def _unrolled(
    cell: Cell,
    defaults: Names,
    how: Recurrence,
    inputs: tuple[Value, Value, Value, Value | None, Value | None],
    initial: Sequence[Value | None],
) -> list[Value]:
    x, w, r, b, lengths = inputs
    for name, given in ("X", x), ("W", w), ("R", r):
        require_rank(given.node, name, 3)
    if how.layout:
        x, initial = x.move_axis(0, 1), [each and each.move_axis(0, 1) for each in initial]
    (turns, batch, _), hidden = x.shape, r.shape[2]
    if turns > MAX_STEPS:
        raise UnsupportedError(f"its sequence is longer than {MAX_STEPS:,}")
    for state in filter(None, initial):
        fits = state.shape[1:] == (batch, hidden)
        require(fits, f"a state of {show(state.shape)} does not fit a batch of {batch} by {hidden}")
    sequences, finals = [], []
    for number, functions in enumerate(how.functions(defaults)):
        input_bias, bias = _entry(b, number).split(2, 0) if b else (None, None)
        direction = _Direction(number, _entry(r, number).transpose(1, 0), bias, functions)
        gates = tf.matMul(how.operand(x), _entry(w, number), False, True).plus(input_bias)
        states = [_entry(each, number) if each else tf.zeros((batch, hidden)) for each in initial]
        order = range(turns)[:: -1 if how.are_reversed[number] else 1]
        outputs = {}
        for turn in order:
            new = [
                each.doubted(_PRODUCT_ERROR).capped(how.state_error)
                for each in cell(direction, _entry(gates, turn), states)
            ]
            if lengths is None:
                outputs[turn], states = new[0], new
                continue
            is_running = lengths.along(0, 2) > turn
            outputs[turn] = where(is_running, new[0], 0)
            states = [where(is_running, *pair) for pair in zip(new, states, strict=True)]
        sequences.append(tf.stack(tuple(outputs[turn] for turn in range(turns))))
        finals.append(states)
    y, last = tf.stack(tuple(sequences), 1), [tf.stack(each) for each in zip(*finals, strict=True)]
    if how.layout:
        y, last = y.move_axis(2, 0), [each.move_axis(1, 0) for each in last]
    return [y, *last]


@node("RNN")
def simple(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    *,
    how: Recurrence,
) -> list[Value]:
    def cell(direction: _Direction, given: Value, states: States) -> States:
        return [direction.functions[0](how.clipped(given + direction.recurred(states[0])))]

    return _unrolled(cell, ("Tanh",), how, (x, w, r, b, sequence_lens), [initial_h])


@node("GRU")
def gated(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    *,
    how: Recurrence,
    linear_before_reset: bool = False,
) -> list[Value]:
    def cell(direction: _Direction, given: Value, states: States) -> States:
        (gate, squash), (state,) = direction.functions, states
        size = state.shape[1]
        gates = given.narrow(1, 0, 2 * size) + direction.recurred(state, 0, 2)
        update, reset = gate(how.clipped(gates)).split(2, 1)
        if linear_before_reset:
            recalled = reset * direction.recurred(state, 2)
        else:
            recalled = direction.recurred(reset * state, 2)
        candidate = squash(how.clipped(given.narrow(1, 2 * size, 3 * size) + recalled))
        return [(1 - update) * candidate + update * state]

    return _unrolled(cell, ("Sigmoid", "Tanh"), how, (x, w, r, b, sequence_lens), [initial_h])


@node("LSTM")
def long_short_term(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    initial_c: Value | None = None,
    p: Value | None = None,
    *,
    how: Recurrence,
    input_forget: bool = False,
) -> list[Value]:
    peepholes = [_entry(p, at).split(3, 0) for at in range(p.shape[0])] if p else []

    def cell(direction: _Direction, given: Value, states: States) -> States:
        (gate, squash, emit), (hidden, memory) = direction.functions, states
        *gates, candidate = (given + direction.recurred(how.operand(hidden))).split(4, 1)

        def opened(number: int, seen: Value) -> Value:
            peek = seen * peepholes[direction.number][number] if peepholes else None
            return gate(how.clipped(gates[number].plus(peek)))

        admitted = opened(0, memory)
        kept = 1 - admitted if input_forget else opened(2, memory)
        memory = kept * memory + admitted * squash(how.clipped(candidate))
        return [opened(1, memory) * emit(memory), memory]

    inputs = x, w, r, b, sequence_lens
    return _unrolled(cell, ("Sigmoid", "Tanh", "Tanh"), how, inputs, [initial_h, initial_c])
