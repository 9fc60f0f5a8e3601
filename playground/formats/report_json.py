"""A report as the JSON object that `playground run --json` prints."""

import math
from dataclasses import asdict
from typing import Any

from playground.core.graph import Array
from playground.core.report import Candidate, Comparison, Program, Report, StepReport
from playground.formats.link import link_or_none
from playground.gpu.wire import json_number

MAX_LISTED_VALUES = 10_000


def report_json(report: Report) -> dict[str, Any]:
    divergence, position = report.first_divergence, report.position
    layouts = {
        result.tensor.id: _layout(result, step, report)
        for step in report.steps
        for result in step.results
    }
    return {
        "verdict": report.verdict.value,
        "message": report.message,
        "position": position and {"line": position.line, "column": position.column},
        "engine": report.engine or None,
        "backend": report.backend or None,
        "device": report.device or None,
        "cause": _cause(report),
        "drift": None if report.drift is None else _number(report.drift),
        "console": list(report.console),
        "candidates": [_candidate(candidate) for candidate in report.candidates],
        "renderer": report.renderer,
        "draws": report.draws,
        "first_divergence": divergence and _place(divergence),
        "steps": [
            _step(step) | {"layouts": [layouts[result.tensor.id] for result in step.results]}
            for step in report.steps
        ],
        "programs": [
            *(_program(program, None) for program in report.pasted),
            *(_program(program, step.index) for step in report.steps for program in step.programs),
        ],
        "findings": [asdict(finding) for finding in report.findings],
        "outputs": {
            name: _output(output) | {"layout": layouts.get(output.tensor.id)}
            for name, output in report.outputs.items()
        },
    }


def _cause(report: Report) -> dict[str, Any] | None:
    if not (cause := report.cause):
        return None
    return {"kind": cause.kind, **_place(report.steps[cause.step]), "message": cause.message}


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "kind": candidate.kind,
        "line": candidate.line,
        "verdict": candidate.verdict,
        "link": link_or_none(candidate.repro),
    }


def _place(step: StepReport) -> dict[str, Any]:
    position = step.call.position
    place = {"name": step.name, "op": step.call.op, "line": position.line}
    return place | {"file": position.file} if position.file else place


def _step(step: StepReport) -> dict[str, Any]:
    return {
        **_place(step),
        "verdict": step.verdict and step.verdict.value,
        "message": step.message,
        "draws": step.draws,
        "judged_by": step.judged_by,
        "on_cpu": step.on_cpu,
    }


def _layout(result: Comparison, step: StepReport, report: Report) -> dict[str, Any] | None:
    if result.layout is None:
        return None
    return {
        "shape": list(result.tensor.shape),
        "format": result.layout.format,
        "lanes": result.layout.lanes,
        "slices": [list(size) for size in result.layout.slices],
        "units": step.units,
        "by_rows": report.row_slicing.get(result.tensor.id),
    }


def _program(program: Program, step: int | None) -> dict[str, Any]:
    return {
        "op": program.op,
        "source": program.source,
        "language": program.language,
        "ok": program.ok,
        "log": program.log,
        "step": step,
        "shared_with": program.shared_with,
        "read_back": program.read_back,
    }


def _output(output: Comparison) -> dict[str, Any]:
    return {
        "shape": list(output.tensor.shape),
        "dtype": output.tensor.dtype,
        "gpu": _values(output.gpu),
        "reference": _values(output.reference),
        "truncated": output.tensor.size > MAX_LISTED_VALUES,
    }


def _values(array: Array | None) -> list[float | str] | None:
    if array is None:
        return None
    listed = array.flat[:MAX_LISTED_VALUES]
    if array.dtype.kind != "f":
        return [int(value) for value in listed.tolist()]
    return [_number(value) for value in listed.tolist()]


def _number(value: float) -> float | str:
    """Unlike on the wire, -0 stays a number."""
    return value if math.isfinite(value) else json_number(value)
