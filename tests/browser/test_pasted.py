import html
import re
from pathlib import Path

import pytest

from playground.gpu.profiles import resolve
from playground.sources.logs import examine, is_pasted

LOGS = Path(__file__).parents[1] / "logs"
FAILED = "Uncaught Error: Failed to compile fragment shader.\n    at kr (tf.min.js:2:1)\n"
BARE = """
precision highp float;
varying vec2 uv; varying float depth;
void main() {
  float x = dot(uv, vec2(
    1 , 2));
  gl_FragColor = vec4(x, depth, 0.0, 1.0);
}
"""
BARE_3 = """#version 300 es
precision highp float;
flat in ivec2 cell;
out vec4 colour;
float f(in float x) { return x; }
void main() { colour = vec4(cell, f(1.0), 1); }"""


@pytest.fixture
def report_on(host):
    def run(text, device="native"):
        assert is_pasted(text)
        return host.run(examine(text, host, resolve(device)))

    return run


def log(name):
    return (LOGS / f"{name}.log").read_text()


def error_line(text):
    return int(re.search(r"ERROR: 0:(\d+)", text)[1])


def without_driver_log(text):
    return re.sub(r"(?m)^.*ERROR.*\n", "", text)


def from_line(number, text):
    return text[re.search(rf"(?m)^(\S+ +)?{number} ", text).start() :]


def lines_of(report, kind):
    return [finding.line for finding in report.findings if finding.kind == kind]


@pytest.mark.parametrize("first", [1, 2, 4, 10, 12, 30])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("depthwise-3.7.0", "is used, but not declared"),
        ("rank5-4.22.0", "No function `lessThan`"),
        ("rank6-0.13.5", "types do not agree"),
        ("leaked-value-0.6.1", "JavaScript value `null`"),
    ],
)
def test_errors_are_found_again_at_the_listings_own_lines(report_on, name, cause, first):
    whole = log(name)
    # With the start of the preamble gone too, only the log can vouch for an error.
    text = from_line(first, without_driver_log(whole) if first < 13 else whole)
    report = report_on(text)
    assert report.verdict == "compile-error"
    assert cause in report.message
    assert report.findings[0].line == error_line(whole)
    assert set(lines_of(report, "shader-error")) <= set(lines_of(report_on(whole), "shader-error"))


@pytest.mark.parametrize("first", [31, 45, 70, 100])
def test_a_name_that_tfjs_never_declared_is_found_without_its_library_or_a_log(report_on, first):
    whole = log("depthwise-3.7.0")
    report = report_on(from_line(first, without_driver_log(whole)))
    assert report.findings[0].line == error_line(whole)
    assert set(lines_of(report, "shader-error")) <= set(lines_of(report_on(whole), "shader-error"))


@pytest.mark.parametrize(
    "mangle",
    [
        lambda text: html.escape(text, quote=False),
        lambda text: re.sub(r"\n(tf.min.js:\d+ ERROR)", r" \1", text),
    ],
    ids=["as HTML", "message run into a line"],
)
def test_a_mangled_copy_gets_no_errors_of_its_own(report_on, mangle):
    whole = log("depthwise-3.7.0")
    assert mangle(whole) != whole
    assert report_on(mangle(whole)).findings == report_on(whole).findings


@pytest.mark.parametrize("name", ["literal-0.13.5", "literal-4.22.0"])
@pytest.mark.parametrize("first", [1, 5])
def test_a_large_literal_is_refused_on_the_phone_and_pointed_out_elsewhere(report_on, name, first):
    line, text = error_line(log(name)), from_line(first, without_driver_log(log(name)))
    refused = report_on(text, "galaxy-s5")
    assert refused.verdict == "compile-error"
    assert (refused.findings[0].kind, refused.findings[0].line) == ("int-literal", line)
    assert refused.findings[0].emulated

    native = report_on(text)
    assert native.verdict == "compiled"
    assert "The log reports a failure, but its shader compiles here" in native.message
    assert re.search(rf"galaxy-s5 \(.*line {line}\b", native.message)
    assert "pixel-2" not in native.message


def test_no_cut_of_a_sound_listing_invents_an_error(report_on):
    lines = without_driver_log(log("literal-4.22.0")).split("\n")
    for cut in range(3, 240, 13):
        for kept in (lines[cut:], lines[:cut] + lines[cut + 6 :], [*lines[:cut], FAILED]):
            report = report_on("\n".join(kept))
            assert report.verdict in ("compiled", "compile-error"), (cut, report.message)
            assert not lines_of(report, "shader-error"), (cut, report.message)
            assert not any(program.log for program in report.programs)


def test_a_listing_without_its_faulty_line_is_not_called_sound(report_on):
    report = report_on(re.sub(r".* 110 .*\n", "", log("leaked-value-0.6.1")))
    assert (report.verdict, lines_of(report, "logged-error")) == ("compile-error", [110])


def test_a_few_lines_are_explained_from_their_own_text(report_on):
    whole = log("depthwise-3.7.0")
    line = error_line(whole)
    report = report_on("\n".join(from_line(line - 2, whole).split("\n")[:6]))
    assert report.verdict == "compile-error"
    assert lines_of(report, "logged-error") == [line]
    assert "not declared" in report.message
    assert "too partial" in report.message


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        BARE_3,
        f"\n\n{BARE_3}\n",
        f"Here is my shader:\n```glsl\n{BARE_3}\n```\nand\n```js\nrun();\n```",
        "#extension GL_OES_standard_derivatives : enable" + BARE.replace("0.0", "dFdx(x)"),
        BARE.replace("float x", "for (float i = 0.0; i < 1e9; i += 0.0) {} float x"),
    ],
)
def test_a_bare_shader_compiles(report_on, text):
    report = report_on(text)
    assert (report.verdict, report.message) == ("compiled", "The shader compiles here.")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (BARE.replace("0.0", "oops"), 7),
        ("// A note.\n/* And\nmore. */" + BARE.replace("0.0", "oops"), 9),
        ("\n" + BARE_3.replace("return x", "return 1"), 6),
        (BARE.replace("1.0);\n}", "1.0)"), 7),
        (BARE.replace("precision highp", "precison highp"), 2),
    ],
)
def test_a_bare_shaders_errors_are_on_its_own_lines(report_on, text, line):
    report = report_on(text)
    assert (report.verdict, report.findings[0].line) == ("compile-error", line)


@pytest.mark.parametrize("is_numbered", [True, False])
def test_a_blank_line_above_the_version_is_the_fault_if_the_log_says_so(report_on, is_numbered):
    lines = enumerate(f"\n{BARE_3}".split("\n"), 1)
    listing = "\n".join(f"{number}: {line}" if is_numbered else line for number, line in lines)
    error = "ERROR: 0:2: '\n' : #version directive must occur on the first line of the shader"
    report = report_on(f"{error}\n{listing}")
    assert report.verdict == "compile-error"
    assert "must be the very first line" in report.message
    assert "too partial" not in report.message


def test_an_unnumbered_dump_after_a_lost_context(report_on):
    shader = report_on(log("literal-4.22.0")).pasted[0].source.replace("69890", "6989")
    text = f"tf.js:17 Couldn't parse line number in error: \ntf.js:17 {shader}\ntf.js:17 {FAILED}"
    report = report_on(text + "WebGL: CONTEXT_LOST_WEBGL: loseContext: context lost")
    assert report.verdict == "compiled"
    assert report.pasted[0].source.rstrip() == shader.rstrip()
    assert "context-lost" in [finding.kind for finding in report.findings]


def test_a_webgl_2_shader_on_a_webgl_1_phone(report_on):
    assert report_on(BARE_3, "galaxy-s5").verdict == "limit"
    report = report_on(BARE_3.replace("cell,", "cell * 70000,"), "galaxy-s5")
    assert (report.verdict, lines_of(report, "int-literal")) == ("compile-error", [6])


@pytest.mark.parametrize(
    ("text", "verdict", "kind", "words"),
    [
        (log("texture-size-4.22.0"), "limit", "texture-size", "4360×4360"),
        (
            "Error: [Tensor] numSlices 22 > MAX_TEXTURE_IMAGE_UNITS 16",
            "limit",
            "texture-units",
            "22",
        ),
        (
            "FRAGMENT shader texture image units count exceeds MAX_TEXTURE_IMAGE_UNITS(16)\n"
            "Error: Failed to link vertex and fragment shaders.",
            "limit",
            "texture-units",
            "(16)",
        ),
        (
            "ERROR: 0:1: '300' : unsupported shader version\n"
            "Error: Failed to compile vertex shader.",
            "compile-error",
            "vertex-shader",
            "vertex shader did not compile",
        ),
        (FAILED, "compile-error", "compile-failed", "no driver log"),
        ("WebGL: CONTEXT_LOST_WEBGL: loseContext", "engine-error", "context-lost", "was lost"),
    ],
)
def test_a_log_with_no_shader_is_explained(report_on, text, verdict, kind, words):
    report = report_on(text)
    assert report.verdict == verdict
    assert words in report.message
    assert kind in [finding.kind for finding in report.findings]
    assert not report.programs


def kinds_of(report):
    return [finding.kind for finding in report.findings]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("words", ["Register allocation gave up", "vk: E1042 (pipeline)"])
def test_a_drivers_unknown_words_are_quoted(report_on, words, gap):
    report = report_on(f"{words}{gap}Error: Failed to link vertex and fragment shaders.")
    assert report.verdict == "compile-error"
    assert f"“{words}”" in report.message
    assert "no driver log" not in report.message


def test_an_unknown_error_is_quoted_and_not_diagnosed(report_on):
    report = report_on("Uncaught TypeError: t is not iterable\n    at run (app.js:3:9)")
    assert report.verdict == "invalid"
    assert "“Uncaught TypeError: t is not iterable”" in report.message


def test_a_cause_is_one_finding_however_often_it_is_printed(report_on):
    undeclared = report_on(log("depthwise-3.7.0"))
    assert kinds_of(undeclared).count("shader-error") == 1
    assert "The same on lines" in undeclared.message
    assert kinds_of(report_on(log("pasted/d3d-divide-by-zero") * 20)) == [
        "logged-error",
        "logged-op",
    ]


def test_the_shim_comes_with_a_large_literal(report_on):
    (shim,) = (f for f in report_on(log("literal-0.13.5")).findings if f.kind == "shim")
    assert "shaderSource" in shim.detail


@pytest.mark.parametrize("device", ["native", "pixel-2", "iphone-ios12"])
@pytest.mark.parametrize(
    "body",
    [
        "ivec2 at = getOutputCoords();\n  setOutput(getA(at.x, 0) * getBAtOutCoords());",
        "vec4 v = getX(imod(getOutputCoords().x, 2));\n  setOutput(v.yxwz);",
        "float x = getX();\n  setOutput(isnan(x) ? NAN : float(round(x)));",
    ],
)
def test_a_kernels_body_gets_a_prelude(report_on, body, device):
    report = report_on(f"void main() {{\n  {body}\n}}", device)
    assert (report.verdict, kinds_of(report)) == ("compiled", ["prelude"])


@pytest.mark.parametrize(
    ("value", "device", "kind"),
    [("oops", "native", "shader-error"), ("getX(int(getX()) / 70000)", "galaxy-s5", "int-literal")],
)
def test_a_kernels_body_keeps_its_line_numbers(report_on, value, device, kind):
    report = report_on(f"void main() {{\n\n  setOutput({value});\n}}", device)
    assert (report.verdict, lines_of(report, kind)) == ("compile-error", [3])


@pytest.mark.parametrize("around", ["{fps: 30}", "model.predict(x);", "for (const a of b) {}"])
def test_javascript_beside_a_shader_is_not_compiled(report_on, around):
    assert report_on(f"{{fps: 30}}{BARE}{around}").verdict == "compiled"


@pytest.mark.parametrize(
    "value",
    ["(" * 5000 + "1.0" + ")" * 5000, "- " * 5000 + "1.0", "F(" * 40 + "1.0" + ")" * 40],
    ids=["brackets", "signs", "macros"],
)
def test_a_shader_past_the_limits_is_refused(report_on, value):
    report = report_on("#define F(x) x + x" + BARE.replace("0.0", value))
    assert report.verdict == "invalid"
    assert re.search("line 7, .* past the limit", report.message)


def test_a_vertex_shader_is_not_compiled_as_a_fragment_shader(report_on):
    report = report_on("attribute vec4 p;\nvoid main() { gl_Position = p; }")
    assert report.verdict == "invalid"
    assert "vertex shader" in report.message
