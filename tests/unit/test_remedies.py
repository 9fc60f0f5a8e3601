"""Remedies and exact releases, on planted faults."""

import asyncio

import pytest

from playground.core.repro import Repro
from playground.tools.triage import pinpoint, triage, triage_json
from tests.unit.faulty import REFUSED, UNREAD, WRONG, plant

NEG = "const y = tf.neg(tf.range(0, 40));"
TWO = "const a = tf.abs(tf.range(0, 9));\nconst b = tf.neg(tf.range(0, 9));"


def triaged(host, source=NEG, engine="tfjs@3.0.0", **keywords):
    return asyncio.run(triage(Repro(source, engine), host, **keywords))


def titles(found):
    return [remedy.title for remedy in found.remedies]


def test_each_kind_of_remedy_has_its_code_and_drift(monkeypatch):
    def fault(step):
        is_spared = step.is_on_cpu or step.repro.options.get("WEBGL_VERSION") == 1
        return step.op == "neg" and step.major < 5 and not is_spared and WRONG

    remedies = triage_json(triaged(plant(monkeypatch, fault)))["remedies"]
    assert [(remedy["kind"], remedy["code"].splitlines()[-1]) for remedy in remedies] == [
        ("flags", "tf.ENV.set('WEBGL_VERSION', 1);"),
        ("cpu-kernels", '(function () {})(tf, ["neg"]);'),
        ("backend", "tf.setBackend('cpu');"),
        ("release", "// Needs tf.js 5.0.0: npm install --save-exact @tensorflow/tfjs@5.0.0"),
    ]
    assert {remedy["drift"] for remedy in remedies} == {0}


def test_no_kernel_is_moved_that_need_not_be(monkeypatch):
    def fault(step):
        is_exp_moved = "exp" in step.repro.options.get("cpu-kernels", "")
        is_spared = is_exp_moved or step.repro.options.get("backend") == "cpu"
        return step.op == "neg" and not is_spared and WRONG

    found = triaged(plant(monkeypatch, fault), "tf.ones([3]).sin().exp().neg().abs();")
    assert titles(found) == ["Run exp on the CPU", "Use the cpu backend"]


def test_a_large_original_runs_only_to_confirm_the_kernels(monkeypatch):
    moves = []

    def fault(step):
        if step.op == "neg" and len(step.earlier) > 100:
            moves.append(step.repro.options.get("cpu-kernels"))
        return step.op in ("neg", "exp") and not step.is_on_cpu and WRONG

    source = "let x = tf.ones([3]);" + "x = x.sin();" * 101 + "x.neg().abs().exp();"
    assert titles(triaged(plant(monkeypatch, fault), source))[0] == "Run neg, exp on the CPU"
    assert list(filter(None, moves)) == ["neg,exp"]


@pytest.mark.parametrize("second", [WRONG, REFUSED])
def test_workarounds_and_releases_are_about_the_fault_that_was_shrunk(monkeypatch, second):
    def fault(step):
        options = step.repro.options
        if step.op == "abs" and not step.is_on_cpu:
            return 2 <= step.major < 5 and options.get("WEBGL_PACK_CLIP", True) and WRONG
        is_spared = step.is_on_cpu or options.get("WEBGL_VERSION") == 1
        return step.op == "neg" and not is_spared and second

    found = triaged(plant(monkeypatch, fault), TWO)
    assert "abs" in found.smallest
    assert found.workarounds == ({"WEBGL_PACK_CLIP": False},)
    assert [release.passed for release in found.releases] == [True, *[False] * 3, True, True]
    assert (found.came_in, found.fixed_in, found.releases_of) == ("2.0.0", "5.0.0", "reduced")
    # A remedy cures both, and no release does.
    assert titles(found) == [
        "Set WEBGL_VERSION=1 WEBGL_PACK_CLIP=false",
        "Run abs, neg on the CPU",
        "Use the cpu backend",
    ]


def test_an_earlier_fault_of_another_release_does_not_hide_the_fix(monkeypatch):
    def fault(step):
        return (step.op == "abs" and step.major > 3 and REFUSED) or (
            step.op == "neg" and step.major < 4 and WRONG
        )

    found = triaged(plant(monkeypatch, fault), "tf.range(0, 9).abs().neg();")
    assert (found.fixed_in, found.remedies) == ("4.0.0", ())


def test_a_run_that_does_not_judge_the_failing_step_is_no_pass(monkeypatch):
    def fault(step):
        is_unread = step.major == 4 or step.is_on_cpu
        return step.op == "neg" and (UNREAD if is_unread else step.major < 5 and WRONG)

    found = triaged(plant(monkeypatch, fault))
    assert (found.fixed_in, found.releases[3].verdict) == ("5.0.0", "invalid")
    assert found.cpu_verdict is None


def between(first, fixed):
    return lambda step: step.op == "neg" and first <= step.version < fixed and WRONG


@pytest.mark.parametrize("minor", [1, 9, 20, 21])
def test_bisection_finds_the_very_releases(monkeypatch, minor):
    host = plant(monkeypatch, between((2, 8, 3), (3, minor, 0)))
    found = triaged(host, may_fetch=True)
    assert (found.came_in, found.fixed_in) == ("2.8.3", f"3.{minor}.0")
    assert (found.before_onset, found.before_fix) == ([], [])
    assert titles(found) == [f"Use tf.js 3.{minor}.0"]
    assert len(host.fetched) <= 9


@pytest.mark.parametrize(("first", "offered"), [((3, 4, 0), ["Use tf.js 3.3.0"]), ((2, 8, 3), [])])
def test_without_a_fix_the_remedy_is_an_earlier_release_of_that_major(monkeypatch, first, offered):
    found = triaged(plant(monkeypatch, between(first, (9,))), engine="tfjs@3.8.0", may_fetch=True)
    assert (titles(found), found.came_in) == (offered, ".".join(map(str, first)))


def test_the_page_fetches_only_when_asked_and_survives_being_offline(monkeypatch):
    host = plant(monkeypatch, between((0,), (3, 20, 0)))
    found = triaged(host)
    assert (found.fixed_in, len(found.before_fix), host.fetched) == ("4.0.0", 21, [])
    host.is_offline = True
    found = asyncio.run(pinpoint(found, host))
    assert (found.fixed_in, found.fetch_error) == ("4.0.0", "npm cannot be reached.")
    host.is_offline = False
    exact = asyncio.run(pinpoint(found, host))
    assert (exact.fixed_in, exact.before_fix, exact.fetch_error) == ("3.20.0", [], None)
    assert exact.runs == found.runs + len(host.fetched)


def test_our_engines_options_are_no_code_to_paste(monkeypatch):
    def fault(step):
        return step.op == "neg" and step.repro.options.get("layout") != "unpacked" and WRONG

    found = triaged(plant(monkeypatch, fault), engine="own")
    assert (found.workarounds, found.remedies) == (({"layout": "unpacked"},), ())
