from pathlib import Path

import pytest

from playground.core.repro import Repro
from playground.judge.hazards import known_hazards
from playground.run import run

TESTS = Path(__file__).parents[1]
NARROW = (TESTS / "trust/narrow-texture-filter.js").read_text()
NEWEST = "tfjs@4.22.0"


def hazards_of(host, repro, verdict="match"):
    report = host.run(run(repro, host))
    assert report.verdict == verdict, report.message
    findings = [finding for finding in report.findings if finding.kind == "hazard"]
    assert len(findings) <= 1
    met = [h for h in known_hazards() for finding in findings if h.name in finding.message]
    for hazard in met:
        assert "\n" not in findings[0].message
        assert hazard.source in findings[0].detail
        assert hazard.way_round in findings[0].detail
    return [hazard.measure for hazard in met], findings


def test_a_narrow_texture_names_mali_and_its_step(host):
    _, (finding,) = hazards_of(host, Repro(NARROW, "tfjs@3.9.0", "pixel-2"))
    assert "Mali" in finding.message
    assert "3,600 times as long" in finding.detail


@pytest.mark.long
@pytest.mark.parametrize(
    ("engine", "options"),
    [
        (NEWEST, {"WEBGL_AUTO_SQUARIFY_NARROW_TEXTURE_SHAPE": True}),
        ("tfjs@3.9.0", {"WEBGL_MAX_TEXTURE_SIZE": 2048}),
        ("own", {"webgl": 1}),
    ],
    ids=str,
)
def test_the_ways_round_leave_no_narrow_texture(host, engine, options):
    met, _ = hazards_of(host, Repro(NARROW, engine, "pixel-2", options))
    assert "interpolated_aspect" not in met


@pytest.mark.parametrize(
    ("script", "engine", "met"),
    [
        ("tf.tensor([1, 255]).square()", "own", []),
        ("tf.tensor([1, 256, Infinity]).square()", "own", ["largest_float"]),
        ("tf.tensor([0, 1e-3]).square()", "own", ["smallness"]),
        ("tf.tensor([1, 1e-3]).square()", "own", []),
        ("tf.range(0, 2050).argMax()", "own", ["largest_integer"]),
        ("tf.randomUniform([300, 300]).transpose()", "own", []),
        ("tf.randomUniform([30, 30]).maximum(0.5)", "tfjs@3.9.0", []),
        ("tf.randomUniform([2, 300, 300]).transpose()", NEWEST, ["largest_constant"]),
        ("tf.randomUniform([8200, 6]).neg()", NEWEST, ["longest_side"]),
        ("tf.tensor([-1, 1]).sqrt()", NEWEST, ["nans"]),
    ],
)
def test_a_passing_run_lists_what_it_is_exposed_to(host, script, engine, met):
    assert hazards_of(host, Repro(script, engine))[0] == met


def test_a_failing_run_lists_none(host):
    repro = Repro((TESTS / "cases/core-split-65536.js").read_text(), "tfjs@0.13.5", "galaxy-s5")
    assert hazards_of(host, repro, "compile-error") == ([], [])
