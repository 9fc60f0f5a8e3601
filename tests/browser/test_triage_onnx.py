"""Triage, hunts and exports on real ONNX Runtime Web."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest

from playground.core.errors import InvalidInputError
from playground.core.kinds import FindingKind
from playground.core.repro import Repro
from playground.formats.link import decode_link
from playground.run import run
from playground.tensor.onnx import NODES
from playground.tools.exports.issue import issue_markdown
from playground.tools.exports.replay import replay_html
from playground.tools.triage import triage, triage_json
from playground.tools.triage.hunt import Hunt, LocalBench, chosen_ops
from tests.oracle.onnx_models import opened, opened_case, written

ORT = "ort@1.31.1"
JSEP = {"backend": "webgpu", "build": "jsep"}


def on_ort(repro_and_inputs, **options):
    repro, inputs = repro_and_inputs
    return replace(repro, engine=ORT, options=options), inputs


def triaged(host, repro, inputs):
    """Also gives the ops and the report of the smallest .onnx, opened as a user's file."""
    found = host.run(triage(repro, host, inputs=inputs, seconds=500))
    assert found.complete
    with zipfile.ZipFile(io.BytesIO(found.smallest_onnx.zipped())) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    model = onnx.load_from_string(files.pop("smallest.onnx"))
    onnx.checker.check_model(model, full_check=True)
    feeds = {name.removesuffix(".npy"): np.load(io.BytesIO(data)) for name, data in files.items()}
    again, inputs = on_ort(opened(model, feeds), **repro.options)
    report = host.run(run(again, host, inputs=inputs))
    assert report.verdict == found.report.verdict
    return found, [node.op_type for node in model.graph.node], report


@pytest.fixture(scope="module")
def cube(host):
    return triaged(host, *on_ort(opened_case("webgl-pow-negative/model.onnx")))


def test_the_smallest_model_is_one_node_and_fits_in_a_link(host, cube):
    found, ops, _ = cube
    assert (ops, [x.size for x in found.smallest_onnx.feeds.values()]) == (["Pow"], [1])
    linked = decode_link(triage_json(found)["smallest_link"])
    assert host.run(run(linked, host)).verdict == "mismatch"


def test_every_provider_is_reported_and_those_that_pass_are_remedies(cube):
    found = cube[0]
    verdicts = {row.backend: row.verdict for row in found.backends}
    assert verdicts == {"webgl": "mismatch", "webgpu": "match", "wasm": "match"}
    codes = {remedy.settings["backend"]: remedy.code for remedy in found.remedies}
    assert codes.keys() == {"webgpu", "wasm"}
    assert "executionProviders: ['wasm']" in codes["wasm"]


def test_the_bug_report_has_that_projects_fields_and_code_that_runs(host, cube):
    report = issue_markdown(cube[0], "https://example.org/play/")
    assert re.findall("^### (.*)", report, re.MULTILINE) == [
        "Describe the issue",
        "To reproduce",
        "Urgency",
        "ONNX Runtime Installation",
        "ONNX Runtime Version or Commit ID",
        "Execution Provider",
    ]
    assert "(<https://example.org/play/#v1." in report
    code = re.search(r"```js\n(const model.*?)```", report, re.DOTALL)[1]

    async def in_a_plain_page():
        page = await host.browser.new_page()
        await page.goto(host.page.url)
        await page.add_script_tag(url="ort/releases/1.31.1/ort.webgl.min.js")
        printing = "let found; const console = {log: (outputs) => found = [...outputs.cube.data]};"
        script = f"async () => {{ {printing} {code} return found; }}"
        try:
            return await page.evaluate(script)
        finally:
            await page.close()

    (fed,) = cube[0].smallest_onnx.feeds.values()
    assert fed.item() < 0 < host.run(in_a_plain_page())[0]


def test_a_replay_says_why_there_is_none(host, cube):
    with pytest.raises(InvalidInputError, match="Export the standalone page"):
        host.run(replay_html(cube[0].repro, host))


def test_an_op_that_the_provider_lacks_is_no_finding(host):
    hunt = Hunt(Repro("", ORT), chosen_ops("Softsign", ORT), 0, range(2))
    host.run(hunt.search(LocalBench(host), lambda: None))
    assert (hunt.tally, hunt.groups) == ({"unsupported": 2}, {})


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "options", "need", "most"),
    [
        ("webgl-conv-two-activations", {}, FindingKind.NEEDS_FUSION, 3),
        ("webgpu-reused-buffer", JSEP, FindingKind.NEEDS_REUSED_BUFFER, 6),
    ],
)
def test_a_hidden_fault_keeps_the_nodes_that_it_needs(host, name, options, need, most):
    found, ops, report = triaged(host, *on_ort(opened_case(f"{name}/model.onnx"), **options))
    assert 1 < len(ops) <= most
    assert need in {finding.kind for finding in report.findings}
    assert found.remedies


@pytest.mark.long
def test_a_node_that_we_cannot_compute_is_cut_out(host, monkeypatch):
    monkeypatch.delitem(NODES, "onnx.LRN")
    text = """g (float[1, 4, 2, 2] x) => (float[1, 4, 2, 2] y) {
        a = Exp(x) d = LRN<size = 3, alpha = 0.5>(a) y = Neg(d) }"""
    found, ops, report = triaged(host, *on_ort(opened(written(text, opset=13))))
    assert (ops, report.first_divergence.judged_by) == (["LRN"], "cpu-backend")
    linked = decode_link(triage_json(found)["smallest_link"])
    assert host.run(run(linked, host)).verdict == "mismatch"
