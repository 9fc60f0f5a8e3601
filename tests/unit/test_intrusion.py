"""The verdict where a run's outputs are not those of the run that exposed its steps."""

import asyncio

import numpy as np
import pytest

from playground.core.kinds import FindingKind
from playground.core.trace import Observation
from playground.judge.intrusion import as_untouched
from playground.judge.judge import Judge
from playground.sources.script import parse
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of

CHAIN = "x = tf.tensor([1, 2, 3, 4])\na = x.mul(8)\nb = a.add(1)\nc = b.floor()\ny = c.neg()"


class Faulty:
    """Multiplies the result `wrong` by `factor`, unless a step in `cures` is exposed."""

    renderer = ""

    def __init__(self, wrong, factor, cures, storage="float32"):
        graph = self.graph = parse(CHAIN)
        self._fault, self._cures = (wrong, factor), set(cures)
        exposed = self._values(())
        self.observations = [
            Observation((exposed[call.results[0].id],), storage=storage) for call in graph.steps
        ]
        self.untouched = self._values(range(4))

    def _values(self, hidden):
        names = [self.graph.names[call.results[0].id] for call in self.graph.steps]
        (wrong, factor), values, shown = self._fault, {}, {}
        is_cured = not self._cures <= {names[step] for step in hidden}
        for step, call in enumerate(self.graph.steps):
            (result,) = reference_of(call, lower(call), values)
            is_hit = names[step] == wrong and not is_cured
            values[call.results[0].id] = result * np.float32(factor) if is_hit else result
            if step not in hidden or names[step] == "y":
                shown[call.results[0].id] = values[call.results[0].id]
        return shown

    async def hiding(self, steps):
        return self._values(steps)

    async def unfused(self):
        return self._values(())

    def report(self):
        judge = Judge(self.graph, 0.1)
        for seen in self.observations:
            judge.add(seen)
        return asyncio.run(as_untouched(judge.report(""), self, 0.1))


def test_a_small_fault_that_needs_fusion_is_found_at_its_step():
    report = Faulty("b", 1.05, cures="a").report()
    assert (report.verdict, report.first_divergence.name) == ("mismatch", "b")
    assert report.findings[0].kind is FindingKind.NEEDS_FUSION
    assert "the result of a is made an output" in report.message


def test_rounding_that_a_later_step_magnifies_is_no_fault():
    report = Faulty("b", 1 - 2**-22, cures="a").report()
    assert (report.verdict, report.first_divergence) == ("precision", None)
    assert report.outputs["y"].gpu.tolist() == [-8, -16, -24, -32]
    assert report.drift == pytest.approx(1 / 33)


def test_the_drift_that_halves_may_have_does_not_excuse_a_wrong_step():
    report = Faulty("b", 1.0625, cures="", storage="float16").report()
    assert (report.verdict, report.first_divergence.name) == ("mismatch", "b")
