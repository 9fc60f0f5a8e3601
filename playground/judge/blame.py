"""Whose fault a verdict is, and whose it is not."""

from contextlib import aclosing
from dataclasses import replace

from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError
from playground.core.graph import Array, Graph, SetBackend, Witness
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Finding, Report, StepReport, Verdict
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.gpu.profiles import resolve
from playground.judge.tolerance import wrong_elements
from playground.judge.witness import compare_with
from playground.sources.script.variables import literal_call

# tf.js's cpu backend does about this many in a second.
_MAX_MULTIPLY_ADDS = 10**8


def untried(repro: Repro, report: Report) -> tuple[Finding, ...]:
    """A pass on our own shaders says nothing of the library that the user's app runs on."""
    if report.verdict.failed or engine_named(repro.engine).release or not report.graph:
        return ()
    message = "This ran on the built-in engine, so your library's own code was not tried."
    chosen = next((s for s in report.graph.statements if isinstance(s, SetBackend)), None)
    if chosen:
        place = f"on line {chosen.position.line}"
        message += f" The setBackend('{chosen.name}') {place} was not followed."
    advice = "Choose one of its releases as the engine to test that."
    return (Finding(FindingKind.OTHER_ENGINE, f"{message} {advice}"),)


async def with_second_opinion(repro: Repro, host: Host, report: Report, run: Graph) -> Report:
    """Says so if the release's cpu backend is wrong in the same way. `run` is the Graph as run."""
    engine, step = engine_named(repro.engine), report.first_divergence
    is_wrong = step and step.verdict is Verdict.MISMATCH and not step.call.given
    is_on_gpu = "cpu" in engine.choices.get("backend", ()) and repro.options.get("backend") != "cpu"
    if not (step and is_wrong and is_on_gpu and (alone := _alone(report, step, run))):
        return report
    observer = engine.observer(host, resolve("native"), {"backend": "cpu"})
    try:
        async with aclosing(observer.observe(alone)) as observations:
            values = [seen.values async for seen in observations][-1]
    except (DeviceLimitError, EngineError, InvalidInputError):
        return report
    pairs = [(r, cpu) for r, cpu in zip(step.results, values or (), strict=False) if r.wrong_count]
    if not pairs or any(_agree(cpu, result.expected) for result, cpu in pairs):
        return report
    if all(_is_wrong_alike(result, cpu) for result, cpu in pairs):
        how = "gives the same values there, so the API differs, not the GPU"
    else:
        how = "differs from the reference too, though with other values"
    message = f"The cpu backend of {engine.label} {how}."
    finding = Finding(FindingKind.CPU_BACKEND, message, step.call.position.line, step=step.index)
    return replace(report, findings=(finding, *report.findings))


def _alone(report: Report, step: StepReport, run: Graph) -> Graph | None:
    """The step on the inputs that it had, if those were kept and it is quick."""
    call = run.steps[step.index]
    had = {r.tensor: r.gpu for earlier in report.steps[: step.index] for r in earlier.results}
    uploads = [
        literal_call(tensor, values, call.position)
        for tensor in call.inputs
        if (values := had.get(tensor)) is not None and values.size == tensor.size
    ]
    is_possible = len(uploads) == len(call.inputs) and call.multiply_adds <= _MAX_MULTIPLY_ADDS
    return Graph((*uploads, call), run.names, {}) if is_possible else None


def _is_wrong_alike(result: Comparison, on_cpu: Array) -> bool:
    wrong = wrong_elements(result)
    if wrong is None or result.gpu is None or wrong.shape != on_cpu.shape:
        return _agree(on_cpu, result.gpu)
    return _agree(on_cpu[wrong], result.gpu[wrong])


def _agree(on_cpu: Array, other: Array | None) -> bool:
    if other is None:
        return False
    return not compare_with(Witness.CPU_BACKEND, on_cpu, other, "float32").verdict.failed
