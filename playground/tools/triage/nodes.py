"""Changes to the arguments of an ONNX step, which must leave it a valid node."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from playground.core.graph import UNDEFINED, Argument, Call
from playground.tools.triage.knobs import Path


def simpler(path: Path, value: Argument) -> Iterator[Argument]:
    """An attribute or the last input may go, but nothing may change its type."""
    match path, value:
        case (0,), (*earlier, _) if earlier:
            yield tuple(earlier)
        case (1, str()), _:
            yield UNDEFINED
    if isinstance(value, float) and math.isfinite(value):
        yield from dict.fromkeys((0, 1, round(value)))


def with_form_fitted(call: Call) -> Call:
    """Without what its form says of inputs that it no longer has."""
    inputs, attributes, form = _parts(call)
    fitted = {
        "types": form.get("types", ())[: len(inputs)],
        "weights": tuple(at for at in form.get("weights", ()) if at < len(inputs)),
    }
    kept = {key: value for key, value in {**form, **fitted}.items() if value != ()}
    return replace(call, args=(inputs, attributes, kept))


def with_each_argument(call: Call, change: Callable[[str, Argument], Argument]) -> Call:
    """`change` gets each attribute with its name, and each input with none."""
    inputs, attributes, form = _parts(call)
    changed = {name: change(name, value) for name, value in attributes.items()}
    return replace(call, args=(tuple(change("", each) for each in inputs), changed, form))


def _parts(call: Call) -> tuple[Any, Mapping[str, Any], Mapping[str, Any]]:
    inputs, *objects = (*call.args, {}, {})[:3]
    attributes, form = (each if isinstance(each, Mapping) else {} for each in objects)
    return inputs, attributes, form
