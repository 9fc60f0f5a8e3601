"""The standalone page for a model on ONNX Runtime Web. It checks the model's own outputs."""

import base64
import gzip
from collections.abc import Mapping
from dataclasses import replace

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Graph, Tensor
from playground.core.host import Host
from playground.core.report import Comparison, Report, StepReport, Verdict
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.engines.ort.cutting import Cutter
from playground.engines.ort.settings import files_of, settings_of
from playground.judge.tolerance import wrong_elements
from playground.sources.onnx.by_node import node_graph
from playground.sources.onnx.export import write_onnx
from playground.sources.onnx.stored import has_onnx
from playground.tensor.ops import uses_halves
from playground.tools.exports.evidence import as_answer
from playground.tools.exports.standalone_page import (
    ERROR_OF_HALVES,
    Standalone,
    async_function,
    loosened,
)
from playground.tools.exports.templates import as_json, filled, inline
from playground.tools.triage.model_file import ModelFile

_MOST_MODEL_BYTES = 100 * 2**20
# What honest rounding in the earlier nodes may add to an output, as a share of its magnitude.
_DRIFT = 1e-4
_NOT_SHOWN = "But its outputs were close to the expected ones, so this page may not show the fault."
_TOO_LARGE = "This model is too large for one page. Triage it, and export its smallest form."


async def ort_page(
    repro: Repro, report: Report, host: Host, inputs: Mapping[str, Array]
) -> Standalone:
    if report.verdict is Verdict.INVALID or report.graph is None:
        raise InvalidInputError(report.message, report.position)
    engine = engine_named(repro.engine)
    assert engine.release
    file, outputs = _model_of(repro, report.graph, inputs)
    if len(file.model) > _MOST_MODEL_BYTES:
        raise InvalidInputError(_TOO_LARGE)
    names = files_of(engine.release, repro.options)
    reply = await host.call("ort.files", {"version": engine.release, "files": names})
    files = {
        "release": dict(zip(names, map(_packed, reply.buffers), strict=True)),
        "model": _packed(file.model),
        "inputs": [
            {"name": name, "type": x.dtype.name, "shape": x.shape, "data": _packed(x.tobytes())}
            for name, x in file.feeds.items()
        ],
        "outputs": list(outputs),
    }
    library = filled("standalone_ort.html", loader=inline(reply.payload), files=as_json(files))

    backend = str(settings_of(engine.release, repro.options)["backend"])
    session = engine.settings_code({}, repro.options).replace(f"'{backend}'", "backend")
    function = async_function("ort, model, feeds, backend", f"{session}return session.run(feeds);")
    results = {r.tensor: _as_judged(r, step) for step in report.steps for r in step.results}
    expected = [
        _checked(results.get(tensor, Comparison(name, tensor)), report, repro)
        for name, tensor in outputs.items()
    ]
    recorded = f"On {report.renderer}: {report.verdict}. {report.message}"
    if report.verdict is Verdict.MISMATCH and not any(map(_is_off, expected)):
        recorded += f" {_NOT_SHOWN}"
    # Only the files of the WebGPU provider have another one in them.
    cpu = "wasm" if backend == "webgpu" else None
    return Standalone(repro, backend, cpu, recorded, function, library, expected)


def _model_of(
    repro: Repro, graph: Graph, inputs: Mapping[str, Array]
) -> tuple[ModelFile, Mapping[str, Tensor]]:
    """With its outputs by name."""
    if not has_onnx(repro):
        written = write_onnx(graph)
        return ModelFile(written.model, written.feeds), written.outputs
    nodes = node_graph(repro, inputs)
    return ModelFile(Cutter(nodes.model, nodes.feeds).whole().model, nodes.feeds), graph.outputs


def _as_judged(result: Comparison, step: StepReport) -> Comparison:
    """The reference of a step that we cannot compute is only what the engine itself gave."""
    if not step.call.is_opaque:
        return result
    return replace(result, reference=result.expected if step.judged_by else None)


def _checked(result: Comparison, report: Report, repro: Repro) -> Comparison:
    if report.cause and repro.max_drift is not None:
        return as_answer(result, repro.max_drift)
    has_halves = any(uses_halves(step.call) for step in report.steps)
    drift = as_answer(result, ERROR_OF_HALVES if has_halves else _DRIFT)
    own = loosened(result).tolerance
    assert own is not None and drift.tolerance is not None
    is_alike = drift.expected is not None and own.shape in ((), drift.expected.shape)
    return replace(drift, tolerance=drift.tolerance + own) if is_alike else drift


def _is_off(result: Comparison) -> bool:
    wrong = wrong_elements(result)
    return wrong is None or bool(wrong.any())


def _packed(data: bytes | memoryview) -> str:
    return base64.b64encode(gzip.compress(data, compresslevel=1, mtime=0)).decode()
