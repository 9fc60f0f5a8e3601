"""Scripts that call one op twice, on shapes that an engine might take for the same."""

import contextlib

from playground.core.errors import InvalidInputError
from playground.core.graph import Shape
from playground.sources.generator.draft import (
    ONNX_RECIPES,
    Draft,
    Taste,
    Value,
    generate,
    recipes_with,
)
from playground.sources.script import print_graph

_ATTEMPTS = 20


def generate_twins(seed: int | str, op: str, taste: Taste) -> str:
    """Both calls make the same random choices, so only their shapes tell them apart.

    Or, for a node of ONNX, they read the same tensor, and only their attributes do.
    """
    for attempt in range(_ATTEMPTS):
        draft = Draft(f"{seed}/{attempt}", taste)
        first, second = _look_alikes(draft, op)
        choices = draft.random.getstate()
        with contextlib.suppress(InvalidInputError):
            draft.call(op, "r1", first)
            if op in ONNX_RECIPES and draft.flag():
                second = first
            else:
                draft.random.setstate(choices)
            draft.call(op, "y", second)
            if draft.is_affordable:
                return print_graph(draft.graph)
    return generate(seed, [op, op], taste)


def _look_alikes(draft: Draft, op: str) -> tuple[Value, Value]:
    recipe = recipes_with(op)[op]
    ranks = [rank for rank in recipe.ranks if 2 <= rank <= 4] or list(recipe.ranks)
    shape = list(draft.shape(draft.pick(*ranks)))
    if shape and draft.flag(0.7):
        shape[draft.between(0, len(shape) - 1)] = 1
    x = draft.tensor(shape, draft.pick(*recipe.dtypes))
    if op in ONNX_RECIPES or draft.flag():
        return x, draft.tensor(draft.pick(_shuffled, _nudged)(draft, x.shape), x.dtype)
    # A reshape of a computed tensor keeps its texture, so one texture stands for two shapes.
    computed = "logicalNot" if x.dtype == "bool" else "neg"
    x = draft.define(computed, [x], x.shape, x.dtype)
    other = _shuffled(draft, x.shape)
    return x, draft.define("reshape", [x, other], other, x.dtype, chained=True)


def _shuffled(draft: Draft, shape: Shape) -> Shape:
    """Mostly by moving an axis of length 1, which shaders squeeze away."""
    lengths = list(shape)
    if 1 in lengths and draft.flag(0.7):
        lengths.remove(1)
        lengths.insert(draft.between(0, len(lengths)), 1)
    else:
        draft.random.shuffle(lengths)
    return tuple(lengths)


def _nudged(draft: Draft, shape: Shape) -> Shape:
    """One length goes from odd to even, or back: a packed texture may keep its size."""
    axis = draft.between(0, len(shape) - 1)
    return tuple(n + (1 if n % 2 else -1) * (a == axis and n > 0) for a, n in enumerate(shape))
