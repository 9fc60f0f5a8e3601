"""ONNX models on real WebGL, on our engine and on tf.js, and in the page's document."""

from dataclasses import replace

import numpy as np
import pytest

from playground.app.ui import models
from playground.formats.link import decode_link
from playground.formats.npy import dump_array
from playground.run import load, run
from playground.tools.depth import layer_errors
from playground.tools.extract import extract
from tests.oracle.models import assert_same
from tests.oracle.onnx_models import CASES, expected_of, opened, opened_case, written
from tests.oracle.onnx_samples import DATA, EMBEDDING, UNKNOWN, with_external
from tests.unit.tab import Tab

TFJS, ORT = "tfjs@4.22.0", "ort@1.31.1"
WITH_VALUES = [name for name in CASES if "expected" in CASES[name]]


@pytest.fixture
def tab(host):
    tab = Tab(host)
    yield tab
    tab.close()


def report_on(host, repro, inputs, **settings):
    return host.run(run(replace(repro, **settings), host, inputs=inputs))


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        *((name, "own") for name in WITH_VALUES),
        ("webgl-conv-two-activations/model.onnx", TFJS),
        *(
            pytest.param(name, TFJS, marks=pytest.mark.long, id=f"{name}-long")
            for name in WITH_VALUES
        ),
    ],
)
def test_a_case_gives_the_outputs_of_onnxruntime(host, name, engine):
    report = report_on(host, *opened_case(name), engine=engine)
    assert report.verdict == "match", report.message
    assert_same({key: output.gpu for key, output in report.outputs.items()}, expected_of(name))


def test_a_float16_model_overflows_as_it_would_in_float16(host):
    report = report_on(host, *opened_case("rmsnorm-float16/model.onnx"))
    assert report.verdict in ("mismatch", "limit")
    assert (report.cause.kind, report.steps[report.cause.step].name) == ("float16-overflow", "sq")


@pytest.mark.parametrize(("last", "verdict"), [("Softmax", "precision"), ("Neg", "mismatch")])
def test_a_float16_overflow_fails_only_if_it_harms_an_output(host, last, verdict):
    text = f"net (float16[3] x) => (float16[3] y) {{ masked = Add(x, m)\n y = {last}(masked) }}"
    model = written(text, m=np.float16([0, 0, -65504]))
    report = report_on(host, *opened(model, {"x": np.float16([1, 2, -30])}))
    assert (report.verdict, "masked" in report.message) == (verdict, True), report.message


@pytest.mark.parametrize(
    ("weights", "x"),
    [([1, 2], [1, 2**40]), ([1, 2**40], [1, 2]), ([1, 2**20], [1, 2**20])],
    ids=["input", "weight", "result"],
)
def test_int64_beyond_int32_is_a_limit(host, weights, x):
    model = written("net (int64[2] x) => (int64[2] y) { y = Mul(x, w) }", w=np.int64(weights))
    report = report_on(host, *opened(model, {"x": np.int64(x)}))
    assert (report.verdict, "int32" in report.message) == ("limit", True)


def test_int64_within_int32_is_exact(host):
    model = written("net (int64[2] x) => (int64[2] y) { y = Add(x, w) }", w=np.int64([1, -1]))
    report = report_on(host, *opened(model, {"x": np.int64([2**31 - 2, 1 - 2**31])}))
    assert (report.verdict, report.outputs["y"].gpu.tolist()) == ("match", [2**31 - 1, -(2**31)])


def test_a_verdict_on_part_of_a_model_says_so(host):
    report = report_on(host, *opened(UNKNOWN))
    assert (report.verdict, "Part of the model was left out" in report.message) == ("match", True)
    assert "Mystery" in next(f.message for f in report.findings if f.kind == "left-out")
    nothing = report_on(
        host, *opened(written("n (float[1] x) => (float[1] y) { y = local.Odd(x) }"))
    )
    assert (nothing.verdict, "Odd was left out" in nothing.message) == ("invalid", True)


def test_a_node_has_its_errors_and_can_be_extracted_on_a_device(host):
    repro, inputs = opened({"net.onnx": DATA})
    repro = replace(repro, device="iphone-ios12")
    report = report_on(host, repro, inputs)
    product, last = layer_errors(report)
    assert (product.step.name, last.step.name, 0 < product.own < 0.01) == ("h", "y", True)
    alone = report_on(host, *host.run(extract(repro, host, report, product.step.index)))
    np.testing.assert_array_equal(alone.steps[-1].results[0].gpu, product.step.results[0].gpu)


def test_external_data_can_follow_and_the_draft_and_the_link_keep_the_model(tab):
    files = with_external()
    tab.drop({"net.onnx": files["net.onnx"]})
    assert "net.onnx_data is missing" in tab.session.tray.trouble
    tab.drop({"net.onnx_data": files["net.onnx_data"]})
    assert (tab.session.verdict, tab.tool) == ("match", "Model")
    assert decode_link(tab.address).files["model.onnx"] == files["net.onnx"]
    before = tab.output("y")
    tab.reload()
    assert (tab.output("y"), tab.document.model.sizes_used) == (before, {"batch": 1})


def set_sizes(tab, **sizes):
    setup = replace(models.setup_on_show(tab.session), sizes=sizes)
    tab.do(tab.session.work, lambda: models.set_up(tab.session, setup))


def test_sizes_and_inputs_can_be_changed(tab):
    tab.drop({"net.onnx": EMBEDDING.SerializeToString()})
    set_sizes(tab, length=2)
    assert tab.output("kept") == [[2, 2]]
    tab.drop({"ids.npy": dump_array(np.int64([[0, 1, 2]]))})
    assert tab.output("kept") == [[3, 3, 3]]
    tab.drop({"ids.npy": dump_array(np.float32([[0.5]]))})
    assert "ids takes int64" in tab.session.tray.trouble


def test_a_model_that_its_default_sizes_do_not_fit_waits_for_others(tab):
    model = written("net (float[n] x, float[3] b) => (float[] y) { y = MatMul(x, b) }")
    tab.drop({"net.onnx": model.SerializeToString()})
    assert ("n=16" in tab.session.tray.trouble, tab.document.model) == (True, None)
    set_sizes(tab, n=3)
    assert (tab.session.verdict, tab.session.tray.trouble) == ("match", "")


@pytest.mark.parametrize(
    ("backend", "verdict", "named"), [("wasm", "match", "inner"), ("webgl", "engine-error", "pick")]
)
def test_ort_has_a_step_for_each_node_of_a_branch(host, backend, verdict, named):
    model = written("""net (float[3] x, bool c) => (float[3] y) { [pick] y = If(c) <
        then_branch = a () => (float[3] p) { [other] p = Abs(x) },
        else_branch = b () => (float[3] q) <float two = {2}> { [inner] q = Mul(x, two) }> }""")
    report = report_on(host, *opened(model), engine=ORT, options={"backend": backend})
    assert {step.name: step.verdict for step in report.steps}[named] == verdict, report.message
    assert report.verdict == verdict


def test_ort_may_come_to_its_own_sizes_after_a_quantisation(host):
    """Its Sigmoid is off by a ULP of 1, which is many levels here."""
    model = written("""net (float x) => (float[n] y) <float step = {1e-8}, float zero = {0},
        float one = {1}> { s = Sigmoid(x)\n q = QuantizeLinear(s, step)
        n = Cast <to = 1> (q)\n y = Range(zero, n, one) }""")
    repro, inputs = opened(model, {"x": np.array(-15.5, np.float32)})
    report = report_on(host, repro, inputs, engine=ORT, options={"backend": "wasm"})
    assert report.outputs["y"].gpu.shape != load(repro, inputs).outputs["y"].shape
    assert not report.verdict.failed, report.message


def test_no_node_is_blamed_for_an_open_size_on_webgl_and_the_advice_works(host):
    repro, inputs = opened(written("net (float[n, 3] x) => (float[n, 3] y) { y = Neg(x) }"))
    report = report_on(host, repro, inputs, engine=ORT)
    assert (report.verdict, report.first_divergence) == ("engine-error", None)
    assert "leaves a size open" in report.message
    edited = report_on(host, repro, inputs, engine=ORT, source=f"{repro.source}\nawait x.data();")
    assert edited.verdict == "match", edited.message
