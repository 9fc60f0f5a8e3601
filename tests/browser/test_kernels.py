"""Gradient, complex and FFT kernels on real WebGL."""

import re
from pathlib import Path

import numpy as np
import pytest

from playground.core.repro import Repro
from playground.core.resources import ROOT
from playground.run import run
from tests.oracle.gradients import PROGRAMS, WEBGL_PROGRAM

ENGINES = ["own", "tfjs@4.22.0"]
SUITE = ROOT / "node_modules/@tensorflow/tfjs-core/dist"
FILES_AT_ONCE = 14
TAKES_GRADIENTS = r"tf\.(grads?|valueAndGrads?|variableGrads|customGrad)\("


def report_of(host, source, engine="own", device="native"):
    return host.run(run(Repro(source, engine=engine, device=device), host))


def fault_in(report):
    """Why this is not a run whose every step our reference judged and passed."""
    if report.verdict not in ("match", "precision"):
        return report.message
    unjudged = {step.call.op for step in report.steps if step.judged_by != "reference"}
    return f"the reference did not judge {unjudged}" if unjudged or not report.steps else None


@pytest.mark.long
@pytest.mark.parametrize(
    ("engine", "name"),
    # tf.js has no gradient of a dilation on WebGL.
    [(e, name) for e in ENGINES for name in PROGRAMS if (e, name) != ("tfjs@4.22.0", "dilation")],
)
def test_each_kernel(host, engine, name):
    assert fault_in(report_of(host, PROGRAMS[name], engine)) is None


def test_our_shaders_for_routed_gradients_and_a_prime_fft(host):
    source = """
        const x = tf.randomUniform([1, 4, 4, 2], -1, 1, 'float32', 1);
        tf.grad((x) => tf.image.resizeBilinear(tf.maxPool(x, 2, 1, 'valid'), [5, 4]).square())(x);
        tf.spectral.fft(tf.complex(tf.range(0, 67), tf.range(67, 0)));
    """
    report = report_of(host, source)
    assert fault_in(report) is None
    assert {"MaxPoolGrad", "ResizeBilinearGrad"} < {step.call.op for step in report.steps}


@pytest.mark.long
@pytest.mark.parametrize("points", [4096, 4093])
def test_a_long_fft(host, points):
    source = f"const x = tf.randomNormal([2, {points}]); y = tf.real(tf.fft(tf.complex(x, x)))"
    report = report_of(host, source)
    assert fault_in(report) is None
    spectrum = np.fft.fft(report.outputs["x"].gpu.astype(float) * (1 + 1j))
    np.testing.assert_allclose(report.outputs["y"].gpu, spectrum.real, atol=1e-3)


@pytest.mark.long
def test_a_literal_divisor_is_rounded_to_a_half_as_a_named_one_is(host):
    sources = (f"const c = tf.scalar(0.1), y = tf.range(0, 300, 0.1).mod({b})" for b in (0.1, "c"))
    literal, named = (report_of(host, each, "tfjs@4.22.0", "iphone-ios12") for each in sources)
    assert literal.steps[-1].message == named.steps[-1].message
    assert "rounding of float16" in literal.steps[-1].message


@pytest.mark.long
def test_what_only_webgl_gets_right(host):
    assert fault_in(report_of(host, WEBGL_PROGRAM, "tfjs@4.22.0")) is None


def suite_programs():
    """tf.js's tests of gradients, optimizers and FFTs, several files to a program."""
    whole = ("gradients_test.js", "optimizers/*_test.js", "ops/**/*fft_test.js")
    wanted = dict.fromkeys(SUITE.glob("ops/**/*_test.js"), TAKES_GRADIENTS)
    wanted |= {file: "." for pattern in whole for file in SUITE.glob(pattern)}
    texts = {file: re.sub(r"(?m)^(import |//#).*", "", file.read_text()) for file in wanted}
    blocks = [
        f"wanted = /{pattern}/;\n{{\n{texts[file]}\n}}"
        for file, pattern in sorted(wanted.items())
        if re.search(pattern, texts[file])
    ]
    prelude = Path(__file__).with_name("jasmine_prelude.js").read_text()
    for first in range(0, len(blocks), FILES_AT_ONCE):
        yield "\n".join([prelude, *blocks[first : first + FILES_AT_ONCE], "await runTests();"])


def shortfalls(source, report):
    """For each test that failed, or has a step that was not judged or was found wrong, why."""
    lines = source.splitlines()
    found = dict.fromkeys(report.console[:-1], "it failed")
    for step in report.steps:
        if step.judged_by != "reference" or step.verdict not in ("match", "precision"):
            above = reversed(lines[: step.call.position.line])
            test = next((line.strip() for line in above if re.match(r"\s*it\(", line)), "")
            found[test] = f"{step.call.op}: {step.verdict}, by {step.judged_by}. {step.message}"
    return found


@pytest.mark.long
@pytest.mark.parametrize("engine", ENGINES)
def test_the_gradient_optimizer_and_fft_tests_of_tfjs(host, engine):
    count, short = 0, []
    for source in suite_programs():
        report = report_of(host, source, engine)
        ran = re.fullmatch(r"ran (\d+)", "".join(report.console[-1:]))
        assert ran and report.steps, report.message
        count += int(ran[1])
        short += (found := shortfalls(source, report)).items()
        print(f"{engine}: {count - len(short)} of {count} tests so far", found, flush=True)
    assert count > 400
    assert len(short) <= 0.03 * count
