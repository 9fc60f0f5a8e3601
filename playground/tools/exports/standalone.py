"""One HTML file that shows a fault with a library alone: the release, the repro and a check."""

from collections.abc import Mapping
from dataclasses import replace

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, SetBackend, SetFlag
from playground.core.host import Host
from playground.core.report import Comparison, Report, StepReport, Verdict
from playground.core.repro import Repro
from playground.engines import TfjsEngine, engine_named
from playground.engines.post_repros import subject_of
from playground.engines.tfjs import versions
from playground.engines.tfjs.backends import package_files
from playground.formats.capture import capture_in
from playground.run import run
from playground.sources.script import print_graph
from playground.tools.captured_script import as_script
from playground.tools.exports.evidence import as_answer, telling_step
from playground.tools.exports.standalone_page import Standalone, async_function, loosened
from playground.tools.exports.templates import filled, inline
from playground.tools.triage.scripts import Printer
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.sources import Drawn
from playground.tools.triage.trials import Trials, on_nearest_release, what_ran

_MOST_DRAWN_WRITTEN_OUT = 100_000
_NOT_SHOWN = "But these steps passed as a plain script, so this page may not show the fault."
# Stands in the script for the function's parameter.
_BACKEND = "$backend"


async def standalone_html(repro: Repro, host: Host, inputs: Mapping[str, Array]) -> str:
    """A repro on the own engine is exported for the newest release."""
    if repro.edits:
        raise InvalidInputError("No library runs an edited shader. Export a replay instead.")
    report = captured = None
    if engine_named(repro.engine).release or capture_in(repro) or subject_of(repro) != repro:
        report = await run(repro, host, inputs=inputs)
        repro = what_ran(repro, report)
    if capture_in(repro) and report and report.graph:
        captured = report
        repro, inputs = as_script(await on_nearest_release(repro, host), report.graph)
        report = await run(repro, host, inputs=inputs)
    engine = engine_named(repro.engine)
    if report and engine.runs_onnx:
        from playground.tools.exports.standalone_ort import ort_page

        return await (await ort_page(repro, report, host, inputs)).html(host)
    if report is None or not isinstance(engine, TfjsEngine):
        engine = TfjsEngine(versions.NEWEST)
        repro = replace(repro, engine=engine.name, options={})
        report = await run(repro, host, inputs=inputs)
    if report.verdict is Verdict.INVALID:
        raise InvalidInputError(report.message, report.position)
    if report.graph is None:
        raise InvalidInputError("A tf.js page needs a script, not a log or a shader.")
    step = _step_to_check(report, report.graph)
    sketch = _up_to_target(Sketch.of(report.graph, step.index if step else -1))
    # tf.js draws other numbers than we do, and then only its cpu backend knows the answer.
    is_known = not any(isinstance(source.pattern, Drawn) for source in sketch.sources.values())
    trials = Trials(repro, host)
    printer = await Printer.prepared(trials, report.graph)
    recorded = f"On {report.renderer}: {report.verdict}. {report.message}"
    is_indirect = report.graph.is_recorded or repro.files
    if is_indirect and report.verdict.failed and (await trials.run(sketch.graph)).passed:
        recorded += f" {_NOT_SHOWN}"
    if captured:
        place = f"{captured.engine} and {captured.renderer}"
        recorded += f" As captured on {place}: {captured.verdict}. {captured.message}"
    graph = printer.with_settings(sketch.graph)
    backend, script = _function_body(graph, sketch)
    results = step.results if step and is_known else None
    expected = results and [_checked(result, report, repro) for result in results]
    library = await _library(engine, graph, host)
    function = async_function("backend", script)
    return await Standalone(repro, backend, "cpu", recorded, function, library, expected).html(host)


def _checked(result: Comparison, report: Report, repro: Repro) -> Comparison:
    if report.cause and repro.max_drift is not None:
        return as_answer(result, repro.max_drift)
    return loosened(result)


async def _library(engine: TfjsEngine, graph: Graph, host: Host) -> str:
    backends = [s.name for s in graph.statements if isinstance(s, SetBackend)]
    request = {"version": engine.version, "packages": package_files(engine.version, backends)}
    texts = (await host.call("tfjs.texts", request)).payload
    scripts = (
        f"<script>{inline(text)}</script>" for text in (texts["release"], *texts["backends"])
    )
    return filled("standalone_tfjs.html", release="\n".join(scripts))


def _step_to_check(report: Report, graph: Graph) -> StepReport | None:
    plain = (step for step in reversed(report.steps) if not step.call.is_opaque)
    step = telling_step(report) or next(plain, None)
    if (step and step.call.is_opaque) or all(call.is_opaque for call in graph.steps):
        raise InvalidInputError(
            "A tf.js page holds plain steps, and neither a program's code nor its custom kernels. "
            "Export a replay instead."
        )
    return step


def _up_to_target(sketch: Sketch) -> Sketch:
    keys = list(sketch.items)
    sketch = sketch.only(set(keys[: keys.index(sketch.target) + 1]))
    small = (k for k, s in sketch.sources.items() if s.tensor.size <= _MOST_DRAWN_WRITTEN_OUT)
    return sketch.edited({key: sketch.sources[key].listed() for key in small})


def _function_body(graph: Graph, sketch: Sketch) -> tuple[str, str]:
    """The backend that the target runs on, and the script with that left to a parameter."""
    start = next(n for n, statement in enumerate(graph.statements) if isinstance(statement, Call))
    opening, rest = graph.statements[:start], graph.statements[start:]
    usual = SetBackend("webgl", graph.statements[0].position)
    first = next((s for s in reversed(opening) if isinstance(s, SetBackend)), usual)
    statements = [*(s for s in opening if isinstance(s, SetFlag)), first, *rest]
    place, last = [(n, s) for n, s in enumerate(statements) if isinstance(s, SetBackend)][-1]
    statements[place] = replace(last, name=_BACKEND)
    script = print_graph(replace(graph, statements=tuple(statements)))
    target = sketch.calls[sketch.target]
    names = [graph.names[tensor.id] for tensor in target.results]
    if target.structure == "complex":
        names = [f"tf.{part}({sketch.name(sketch.target)})" for part in ("real", "imag")]
    return last.name, script.replace(f"'{_BACKEND}'", "backend") + f"return [{', '.join(names)}];"
