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
TAKES_GRADIENTS = r"tf\.(grads?|valueAndGrads?|variableGrads|customGrad)\("


def report_of(host, source, engine="own", device="native", **options):
    return host.run(run(Repro(source, engine=engine, device=device, options=options), host))


def fault_in(report):
    """Why this is not a run whose every step our reference judged and passed."""
    if report.verdict not in ("match", "precision"):
        return report.message
    unjudged = {step.call.op for step in report.steps if step.judged_by != "reference"}
    return f"the reference did not judge {unjudged}" if unjudged or not report.steps else None


@pytest.mark.long
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("device", ["native", "iphone-ios12"])
@pytest.mark.parametrize("engine", ENGINES)
def test_each_kernel(host, engine, device, name):
    assert fault_in(report_of(host, PROGRAMS[name], engine, device)) is None


@pytest.mark.long
def test_what_only_webgl_gets_right(host):
    assert fault_in(report_of(host, WEBGL_PROGRAM, "tfjs@4.22.0")) is None


def suite_files():
    """Each file of tests, with a pattern for the text of those that are wanted."""
    whole = ("gradients_test.js", "optimizers/*_test.js", "ops/**/*fft_test.js")
    files = {
        file: TAKES_GRADIENTS
        for file in SUITE.glob("ops/**/*_test.js")
        if re.search(TAKES_GRADIENTS, file.read_text())
    }
    return dict(sorted((files | {f: "." for each in whole for f in SUITE.glob(each)}).items()))


def suite_program(file, pattern, only="null"):
    prelude = Path(__file__).with_name("jasmine_prelude.js").read_text()
    tests = re.sub(r"(?m)^(import |//# sourceMappingURL).*", "", file.read_text())
    return f"{prelude}\n{tests}\nawait runTests(/{pattern}/, {only});"
