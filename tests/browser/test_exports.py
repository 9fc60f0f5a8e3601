"""The standalone page, opened from a file as its reader would."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from playground.app.ui.gallery import examples
from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.core.resources import STATIC
from playground.engines import engine_named
from playground.run import run
from playground.tools.exports.issue import issue_markdown
from playground.tools.exports.replay import replay_html
from playground.tools.exports.standalone import standalone_html
from playground.tools.triage import Triage
from tests.oracle.onnx_models import opened as opened_model
from tests.oracle.onnx_models import opened_case, written

CASES = Path(__file__).parents[1] / "cases"
HUNTED = [example for example in examples() if example.group.startswith("Found by a hunt")]
COLLIDING = {"WEBGL_USE_SHAPES_UNIFORMS": True, "WEBGL_PACK": False}
PROGRAMS = CASES.parent / "programs"
ROUNDED_IDS = (CASES.parent / "trust/ids-through-float.js").read_text()


def case(name, *settings):
    return Repro((CASES / f"{name}.js").read_text(), *settings)


@pytest.fixture
def opened(host, tmp_path):
    """The verdict and the details that a repro's page shows."""

    async def visit(file, query, before):
        page, requests = await host.browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        try:
            await page.add_init_script(before)
            await page.goto(file.as_uri() + query)
            await page.wait_for_selector("html[data-state=done]", timeout=120_000)
            outside = [url for url in requests if not url.startswith(("blob:", "data:"))]
            assert outside == [file.as_uri() + query]
            return await page.get_attribute("html", "data-verdict"), await page.inner_text("body")
        finally:
            await page.close()

    def export_and_visit(repro, query="", before=";", inputs=None):
        file = tmp_path / "page.html"
        file.write_text(host.run(standalone_html(repro, host, inputs or {})), "utf-8")
        return host.run(visit(file, query, before))

    return export_and_visit


@pytest.mark.parametrize(
    ("repro", "expected", "evidence"),
    [
        (case("core-depthwise-dilation4-small", "tfjs@3.7.0"), "compile-error", "undeclared"),
        (case("core-key-keptdims-2d", "tfjs@3.8.0", "native", COLLIDING), "mismatch", "expected 5"),
        (Repro("tf.randomUniform([9]).exp(); // </script><!--"), "match", "tf.js 4.22.0"),
        (Repro("const y = tf.range(0, 3).neg(); // @node .hidden/0"), "match", "const y"),
        (Repro(ROUNDED_IDS, "tfjs@4.22.0", "iphone-ios12"), "mismatch", "cpu backend"),
    ],
    ids=["compile-error", "mismatch", "match", "a node named with a dot", "a ruined answer"],
)
def test_the_plain_page_shows_the_same_verdict(opened, repro, expected, evidence):
    verdict, text = opened(repro)
    assert verdict == expected
    assert evidence in text


@pytest.mark.parametrize(
    ("name", "backend", "expected", "evidence"),
    [
        ("webgpu-transpose-onehot", "webgpu", "compile-error", "i32"),
        ("wasm-conv-same-stride", "wasm", "mismatch", "wasm 0, expected"),
    ],
)
def test_the_plain_page_loads_the_backend(opened, name, backend, expected, evidence):
    source = (CASES.parent / f"backends/{name}.js").read_text()
    verdict, text = opened(Repro(source, "tfjs@4.22.0", options={"backend": backend}))
    assert verdict == expected
    assert evidence in text


@pytest.mark.parametrize(
    ("backend", "expected"),
    [("webgl", "mismatch"), pytest.param("wasm", "match", marks=pytest.mark.long)],
)
def test_the_plain_page_of_a_model_shows_a_fault_that_needs_fusion(opened, backend, expected):
    repro, inputs = opened_case("webgl-conv-two-activations/model.onnx")
    repro = replace(repro, engine="ort@1.31.1", options={"backend": backend})
    verdict, text = opened(repro, inputs=inputs)
    assert verdict == expected
    assert f"ONNX Runtime Web 1.31.1 on {backend}" in text


def test_the_plain_page_takes_no_engines_word_for_a_node_that_nothing_judged(opened):
    repro, inputs = opened_model(written("g (float[2,2] x) => (float y) { y = Det(x) }"))
    repro = replace(repro, engine="ort@1.31.1", options={"backend": "wasm"})
    verdict, text = opened(repro, inputs=inputs)
    assert verdict == "compiled"
    assert "not checked" in text


def test_a_model_on_the_built_in_engine_gets_a_page_of_tfjs(opened):
    verdict, text = opened(opened_case("conv-relu.onnx")[0])
    assert verdict == "match"
    assert "conv2d" in text


def test_the_plain_page_emulates_a_device_and_the_shim_cures_it_there(opened):
    repro = case("core-split-65536", "tfjs@0.13.5", "galaxy-s5")
    verdict, text = opened(repro)
    assert verdict == "compile-error"
    assert "65536" in text
    assert "are emulated" in text
    assert opened(repro, before=(STATIC / "es5/int-literal-shim.js").read_text())[0] == "match"


def test_a_bug_report_quotes_the_line_that_an_emulated_device_refuses(host):
    repro = case("core-split-65536", "tfjs@0.13.5", "galaxy-s5")
    report = issue_markdown(Triage(repro, host.run(run(repro, host))))
    assert re.search(r"```glsl\n\d+: .*\b65536\b", report)


def test_a_bug_report_lists_the_wrong_values_of_a_ruined_answer(host):
    repro = Repro(ROUNDED_IDS, "tfjs@4.22.0", "iphone-ios12")
    report = issue_markdown(Triage(repro, host.run(run(repro, host))))
    assert re.search(r"`y` is wrong in 1\d of 20 elements", report)
    assert "Advice, not run" in report


@pytest.mark.parametrize(
    ("name", "engine", "expected"),
    [
        ("loop-over-backends", "tfjs@3.6.0", "compile-error"),
        pytest.param("optimizer-minimize", "tfjs@4.22.0", "match", marks=pytest.mark.long),
        pytest.param("fft-round-trip", "own", "match", marks=pytest.mark.long),
    ],
)
def test_a_programs_exports_hold_its_steps_and_not_its_code(host, opened, name, engine, expected):
    repro = Repro((PROGRAMS / f"{name}.js").read_text() + "const unseen = 'PLANTED';", engine)
    assert opened(repro)[0] == expected
    for write in (standalone_html, replay_html):
        assert "PLANTED" not in host.run(write(repro, host, {}))


def test_a_failing_custom_kernel_has_a_replay_and_no_plain_page(host):
    repro = Repro((PROGRAMS / "custom-kernel.js").read_text(), "tfjs@4.22.0")
    assert "exp(getXAtOutCoords())" in host.run(replay_html(repro, host))
    with pytest.raises(InvalidInputError, match="Export a replay"):
        host.run(standalone_html(repro, host, {}))


def test_a_shader_has_no_plain_page(host):
    with pytest.raises(InvalidInputError, match="needs a script"):
        host.run(standalone_html(Repro("void main() { gl_FragColor = vec4(1.0); }"), host, {}))


@pytest.mark.long
@pytest.mark.parametrize("example", HUNTED, ids=lambda example: example.title)
def test_the_library_alone_confirms_a_fault_that_a_hunt_found(host, opened, example):
    """Its backend on the CPU gives what we expect, so the fault does not rest on our reference."""
    repro = example.repro
    assert opened(repro)[0] == example.verdict
    cpu = engine_named(repro.engine).choices["backend"][-1]
    assert opened(Repro(repro.source, repro.engine, options={"backend": cpu}))[0] == "match"
