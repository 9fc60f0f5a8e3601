"""What the Devices tool counts as a run."""

import pytest

from playground.app.ui.device_runs import has_run, tally
from playground.core.repro import Repro
from playground.run import run
from tests.browser.test_document import NEGATE, SEVENS


@pytest.mark.parametrize(
    ("source", "ran"),
    [
        (NEGATE, True),
        (SEVENS, True),
        ("tf.reul(tf.ones([2]));", False),
        ("Error: Failed to compile fragment shader.", False),
        ('{"replay_result": 1, "profile": null, "verdict": "match", "message": "",'
         ' "failed_builds": [], "steps": [], "link": ""}', False),
    ],
)  # fmt: skip
def test_all_devices_counts_only_what_ran(host, source, ran):
    assert has_run(source, host.run(run(Repro(source), host))) is ran


def test_the_tally_of_devices_says_when_nothing_ran(host):
    good, bad = (host.run(run(Repro(source), host)) for source in (NEGATE, "tf.reul(1);"))
    assert tally([("a", bad), ("b", bad)]).startswith("Nothing ran")
    assert tally([("a", good), ("b", bad)]) == "It passes on 1. It did not run on the other 1."
    assert tally([("a", good), ("b", good)]) == "It passes on all 2."


def test_a_shader_that_only_compiles_is_not_said_to_pass(host):
    report = host.run(run(Repro(SEVENS), host))
    assert tally([("a", report), ("b", report)]) == "It builds, with no values to check, on all 2."
