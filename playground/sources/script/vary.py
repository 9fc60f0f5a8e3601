"""Replaces constant inputs, behind which a fault can hide, with random ones."""

import re

from playground.core.errors import Position
from playground.core.graph import Call
from playground.sources.script.evaluator import parse
from playground.sources.script.source import Source
from playground.sources.script.syntax import Tree, items_of, parse_syntax, start_of

_CONSTANT_OPS = ("zeros", "ones", "fill")


def vary_constants(text: str) -> str:
    """Rewrite `tf.zeros`, `tf.ones` and `tf.fill` as seeded `tf.randomUniform`, in place.

    Integer and boolean constants stay: they are mostly indices and masks, which must be valid.
    """
    calls: dict[Position, list[Call]] = {}
    for call in parse(text).steps:
        calls.setdefault(call.position, []).append(call)
    source = Source(text)
    edits = []
    for chain in parse_syntax(source).find_data("chain"):
        made = calls.get(source.position(start_of(chain)), [])
        is_constant = made and all(_is_float_constant(call) for call in made)
        if is_constant and (parts := _parts(chain, source)):
            edits.append(parts)

    # The edits are placed by line and column, since `source` has dropped carriage returns.
    starts = [int(text.startswith("\ufeff")), *(m.end() for m in re.finditer("\r\n?|\n", text))]

    def offset(within_code: int) -> int:
        position = source.position(within_code)
        return starts[position.line - 1] + position.column - 1

    pieces, done = [], 0
    for seed, (start, shape_start, shape_end, end) in enumerate(sorted(edits), start=1):
        if offset(start) >= done:
            shape = text[offset(shape_start) : offset(shape_end)].strip().removesuffix(",")
            pieces += [
                text[done : offset(start)],
                f"randomUniform({shape}, -1, 1, 'float32', {seed}",
            ]
            done = offset(end)
    return "".join([*pieces, text[done:]])


def _is_float_constant(call: Call) -> bool:
    return call.op in _CONSTANT_OPS and call.results[0].dtype == "float32"


def _parts(chain: Tree, source: Source) -> tuple[int, int, int, int] | None:
    """Where the op's name starts, its first argument starts and ends, and its arguments end."""
    if [link.data for link in chain.children[:3]] != ["name", "member", "arguments"]:
        return None
    _, member, arguments = chain.children[:3]
    shape, *others = items_of(arguments)
    if shape is None or shape.data == "spread":
        return None
    end = start_of(arguments.children[-1])
    second = start_of(others[0]) if others and others[0] else None
    shape_end = end if second is None else source.code.rindex(",", 0, second)
    return start_of(member), start_of(shape), shape_end, end
