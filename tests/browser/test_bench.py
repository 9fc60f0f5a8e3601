"""The benchmark times both sides, and only while they agree."""

import pytest

from playground.core.errors import EngineError
from playground.core.repro import Repro
from playground.core.resources import STATIC
from playground.desktop.site import releases
from playground.run import load
from playground.tools.bench.kernels import Workload
from playground.tools.bench.workloads import GPU_KERNELS, KERNELS, TFJS_VERSION
from tests.browser.page_host import PageHost

SMALL = "tf.matMul(tf.randomUniform([8, 5]), tf.randomUniform([5, 3])).relu()"


@pytest.fixture(scope="module")
def bench():
    with PageHost() as host:
        for script in releases.fetch(TFJS_VERSION), STATIC / "services/bench.js":
            host.run(host.page.add_script_tag(path=script))
        yield host


@pytest.mark.parametrize("measure", [Workload.against_webgl, Workload.against_cpu])
def test_a_row_has_both_times(bench, measure):
    row = bench.run(measure(Workload(bench, "small", SMALL), 1))
    assert list(row) == ["name", "own_ms", "tfjs_ms"]
    assert row["own_ms"] > 0


def test_wrong_values_are_not_timed(bench):
    """tf.js 4.22.0 gives 84 for 78 here, where the inputs are on the GPU."""
    script = "const x = tf.randomUniform([13, 13], 0, 1e-9); tf.matMul(x.add(2), x.add(3))"
    bench.evaluate("tf.env().set('WEBGL_CPU_FORWARD', false)")
    with pytest.raises(EngineError, match="disagree"):
        bench.run(Workload(bench, "dirty", script).against_webgl(1))


def test_every_workload_is_a_valid_script():
    for name, script in {**KERNELS, **GPU_KERNELS}.items():
        assert load(Repro(script)).steps[-1].inputs, name
