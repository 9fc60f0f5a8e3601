"""One element: both values with their bits, its error, its texel, and what it is made from."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from playground.app.ui.focus import Compared, Focus
from playground.app.ui.markup import button, count, facts, html, join
from playground.app.ui.panes.numbers import allowance, coordinates, number, signed_difference
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Tensor
from playground.core.report import Comparison, Report
from playground.judge.dependence import dependencies
from playground.judge.placement import LANE_NAMES, place_of
from playground.judge.ulps import allowed_ulps, bits, ulps

# Tracing takes time in proportion to the inputs, so for larger ones it waits for a click.
_TRACED_UNASKED = 2**16
_INPUTS_SHOWN, _INPUTS_FOLDED = 4, 200
_MAX_TENSORS = 8
_MOST_LISTED = 5


def inspector(report: Report, focus: Focus, compared: Compared) -> Markup:
    """Its actions: `element`, and `input` with a tensor's id and a flat index."""
    assert focus.result is not None
    at = focus.element
    gpu, reference = compared.gpu.flat[at], compared.reference.flat[at]
    is_wrong = compared.wrong.flat[at]
    tolerance = None if compared.tolerance is None else compared.tolerance.flat[at]
    rows = [
        ("GPU", _with_bits(gpu, reference)),
        ("Reference", _with_bits(reference, gpu)),
        ("Error", _error(gpu, reference, tolerance)),
        *_texel(focus.result, at),
        *_reads(report, focus),
    ]
    return html(
        '<section class="inspector {}" aria-label="Element"><p class="row"><b class="mono">{}{}</b>'
        '<span class="badge">{}</span><span class="end muted">flat index {:,}</span></p>{}'
        "</section>",
        "bad" if is_wrong else "idle",
        focus.result.name,
        coordinates(at, compared.gpu.shape),
        "≠ wrong" if is_wrong else "",
        at,
        facts(rows),
    )


def _with_bits(value: Any, other: Any) -> Markup:
    """The bits from the first that differs are marked."""
    own, others = bits(value), bits(other)
    same = next((at for at, bit in enumerate(own) if bit != others[at : at + 1]), len(own))
    return html(
        '<span class="row"><code>{}</code><code class="end bits">{}<mark>{}</mark></code></span>',
        number(value),
        own[:same],
        own[same:],
    )


def _error(gpu: Any, reference: Any, tolerance: float | None) -> str:
    error = signed_difference(gpu, reference)
    allowed = "" if tolerance is None else allowance(reference, tolerance)
    if isinstance(gpu, np.float32) and isinstance(reference, np.float32):
        error += _in_ulps(float(ulps(np.asarray(gpu), np.asarray(reference))))
        if tolerance is not None and (leeway := allowed_ulps(float(reference), float(tolerance))):
            allowed += _in_ulps(leeway)
    return f"{error}, where {allowed} is allowed" if allowed else error


def _in_ulps(distance: float) -> str:
    return f" ({count(int(distance), 'ULP')})" if np.isfinite(distance) else ""


def _texel(result: Comparison, element: int) -> list[tuple[str, str]]:
    if not (layout := result.layout):
        return []
    place = place_of(layout, result.tensor.shape, element)
    lane = "all four bytes" if layout.format == "rgba8" else f"lane {LANE_NAMES[place.lane]}"
    texture = f" of texture {place.texture + 1}" if len(layout.slices) > 1 else ""
    return [("Texel", f"x {place.x}, y {place.y}{texture}, {lane}")]


def _reads(report: Report, focus: Focus) -> Iterator[tuple[str, Markup | str]]:
    assert focus.step is not None
    call = focus.step.call
    size = sum(tensor.size for tensor in (*call.inputs, call.results[focus.number]))
    if not call.inputs:
        return
    if not focus.is_picked and size > _TRACED_UNASKED:
        yield "Reads", button("Trace its inputs", "element", focus.element)
        return
    results = {each.tensor.id: each for step in report.steps for each in step.results}
    values = {
        tensor.id: known.reshape(tensor.shape)
        for tensor in call.inputs
        if (known := _as_read(results[tensor.id])) is not None
    }
    try:
        found = dependencies(call, focus.number, focus.element, values)
    except (KeyError, InvalidInputError):
        yield "Reads", "That depends on indices whose values are wrong, or were not kept."
        return
    read = [tensor for tensor in call.inputs if found[tensor.id].size]
    for place, tensor in enumerate(read[:_MAX_TENSORS]):
        name = results[tensor.id].name
        yield "" if place else "Reads", _input(name, tensor, found[tensor.id], values)
    if len(read) > _MAX_TENSORS:
        yield "", f"and {count(len(read) - _MAX_TENSORS, 'more tensor')}"
    if not read:
        yield "Reads", "No element of any input."


def _as_read(result: Comparison) -> Array | None:
    """What the step was given: the GPU's values, where they could be read."""
    is_usable = result.gpu is not None and result.gpu.size == result.tensor.size
    return result.gpu if is_usable else result.reference


def _input(name: str, tensor: Tensor, elements: Array, values: Mapping[int, Array]) -> Markup:
    def link(element: int) -> Markup:
        value = f" = {number(values[tensor.id].flat[element])}" if tensor.id in values else ""
        label = f"{name}{coordinates(element, tensor.shape)}{value}"
        return button(label, "input", f"{tensor.id}:{element}", look="link")

    links = [link(int(element)) for element in elements[:_INPUTS_FOLDED]]
    if elements.size <= _INPUTS_SHOWN:
        return html('<span class="links">{}</span>', join(links))
    more = elements.size - len(links)
    return html(
        '<details><summary><code>{}</code> {}</summary><span class="links">{}{}</span></details>',
        name + _region(elements, tensor.shape),
        count(elements.size, "element"),
        join(links),
        f"and {more:,} more" if more else "",
    )


def _region(elements: Array, shape: tuple[int, ...]) -> str:
    """The positions that the elements take on each axis, as in `[0, 2…5, {1,4}]`."""
    sides = []
    for positions in np.unravel_index(elements, shape):
        taken = np.flatnonzero(np.bincount(positions))
        if taken.size == 1:
            sides.append(str(taken[0]))
        elif taken.size <= _MOST_LISTED and taken[-1] - taken[0] >= taken.size:
            sides.append(f"{{{','.join(map(str, taken))}}}")
        else:
            sides.append(f"{taken[0]}…{taken[-1]}")
    return f"[{', '.join(sides)}]"
