"""Gradient, complex and FFT kernels on real WebGL."""

import numpy as np
import pytest

from playground.core.repro import Repro
from playground.run import run
from tests.oracle.gradients import PROGRAMS
from tests.oracle.kernels import recorded_kernels


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("device", ["native", "iphone-ios12"])
def test_own(host, name, device):
    bad = []
    for k in recorded_kernels("4.22.0", [PROGRAMS[name]]):
        if name != "complex" and not any(w in k.kernel for w in ("Grad", "Backprop", "FFT")):
            continue
        r = host.run(run(Repro("", device=device), host, graph=k.graph()))
        if r.verdict != "match":
            bad.append(
                (k.kernel, k.attrs, str(r.verdict), r.message)
            ) if r.verdict != "precision" or device == "native" else 0
    assert not bad, "\n".join(map(str, bad))
