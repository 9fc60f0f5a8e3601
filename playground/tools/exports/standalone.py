"""One HTML file that shows a fault with tf.js alone: the release, the script and a check."""

import html
import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from importlib import resources
from string import Template
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, SetBackend, SetFlag
from playground.core.host import Host
from playground.core.report import Comparison, Verdict
from playground.core.repro import Repro
from playground.engines import TfjsEngine, engine_named
from playground.engines.tfjs import versions
from playground.gpu.profiles import resolve
from playground.gpu.wire import json_number
from playground.judge.tolerance import wrong_elements
from playground.run import run
from playground.sources.posts import subject_of
from playground.sources.script import print_graph
from playground.tensor.primitives.estimate import magnitudes
from playground.tools.triage.scripts import Printer
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.sources import Drawn
from playground.tools.triage.trials import Trials, what_ran

_MOST_DRAWN_WRITTEN_OUT = 100_000
_SAMPLES = 500
# Another GPU rounds the step's inputs otherwise, and the step may amplify that.
_AMPLIFICATION = 8


async def standalone_html(repro: Repro, host: Host, inputs: Mapping[str, Array]) -> str:
    """A repro on the own engine is exported for the newest release."""
    if repro.edits:
        raise InvalidInputError("tf.js alone cannot run an edited shader. Export a replay instead.")
    report = None
    if engine_named(repro.engine).release or subject_of(repro) != repro:
        report = await run(repro, host, inputs=inputs)
        repro = what_ran(repro, report)
    engine = engine_named(repro.engine)
    if report is None or not isinstance(engine, TfjsEngine):
        engine = TfjsEngine(versions.NEWEST)
        repro = replace(repro, engine=engine.name, options={})
        report = await run(repro, host, inputs=inputs)
    if report.verdict is Verdict.INVALID:
        raise InvalidInputError(report.message, report.position)
    if report.graph is None:
        raise InvalidInputError("A tf.js page needs a script, not a log or a shader.")
    step = report.first_divergence or next(reversed(report.steps), None)
    sketch = _up_to_target(Sketch.of(report.graph, step.index if step else -1))
    # tf.js draws other numbers than we do, and then only its cpu backend knows the answer.
    is_known = not any(isinstance(source.pattern, Drawn) for source in sketch.sources.values())
    printer = await Printer.prepared(Trials(repro, host))
    backend, script = _function_body(printer.with_settings(sketch.graph), sketch)
    texts = (await host.call("tfjs.texts", {"version": engine.version})).payload
    emulation = None if repro.device == "native" else resolve(repro.device).emulation
    data = {
        "backend": backend,
        "emulation": emulation,
        "expected": [_samples(result) for result in step.results] if step and is_known else None,
    }
    page = resources.files(__package__).joinpath("standalone.html").read_text(encoding="utf-8")
    return Template(page).substitute(
        title=engine.label if engine.is_portable else "A tf.js build",
        recorded=html.escape(f"On {report.renderer}: {report.verdict}. {report.message}"),
        data=json.dumps(data, allow_nan=False).replace("<", r"\u003c"),
        device=_inline("\n".join(texts["device"])) if emulation else "",
        release=_inline(texts["release"]),
        script=textwrap.indent(script, "  "),
    )


def _up_to_target(sketch: Sketch) -> Sketch:
    keys = list(sketch.items)
    sketch = sketch.only(set(keys[: keys.index(sketch.target) + 1]))
    small = (k for k, s in sketch.sources.items() if s.tensor.size <= _MOST_DRAWN_WRITTEN_OUT)
    return sketch.edited({key: sketch.sources[key].listed() for key in small})


def _function_body(graph: Graph, sketch: Sketch) -> tuple[str, str]:
    """The backend that the script starts on, and the script with that left to a parameter."""
    start = next(n for n, statement in enumerate(graph.statements) if isinstance(statement, Call))
    opening, rest = graph.statements[:start], graph.statements[start:]
    backends = ["webgl", *(s.name for s in opening if isinstance(s, SetBackend))]
    flags = tuple(statement for statement in opening if isinstance(statement, SetFlag))
    names = (graph.names[tensor.id] for tensor in sketch.calls[sketch.target].results)
    return backends[-1], (
        print_graph(Graph(flags, {}, {}))
        + "await tf.setBackend(backend);\n"
        + print_graph(replace(graph, statements=rest))
        + f"return [{', '.join(names)}];"
    )


def _samples(result: Comparison) -> dict[str, Any]:
    """The first wrong elements and a spread of others, as [index, value, tolerance]."""
    expected = result.reference if result.expected is None else result.expected
    elements: list[list[Any]] = []
    if expected is not None:
        wrong = wrong_elements(result)
        chosen = {*range(0, expected.size, expected.size // _SAMPLES | 1)}
        chosen |= set() if wrong is None else set(np.flatnonzero(wrong)[:_SAMPLES].tolist())
        allowed = np.broadcast_to(_allowed(result, expected), expected.shape)
        elements = [
            [at, json_number(float(expected.flat[at])), json_number(float(allowed.flat[at]))]
            for at in sorted(chosen)
        ]
    return {"shape": result.tensor.shape, "dtype": result.tensor.dtype, "elements": elements}


def _allowed(result: Comparison, expected: Array) -> Array | float:
    if result.tolerance is not None:
        return _AMPLIFICATION * result.tolerance
    # The step gave no values here, so it has no error bound: allow what half floats need.
    is_float = result.tensor.dtype == "float32"
    return 1e-2 * float(magnitudes(expected).max(initial=0)) if is_float else 0


def _inline(code: str) -> str:
    return re.sub(r"<(?=/script|!--)", r"\\x3c", code, flags=re.IGNORECASE)
