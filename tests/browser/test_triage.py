"""Triage on real tf.js. A remedy must work as a user applies it: pasted above the original."""

from dataclasses import replace
from pathlib import Path

import pytest

from playground.core.repro import Repro
from playground.run import is_program, run
from playground.tools.triage import triage
from playground.tools.triage.remedies import RemedyKind
from playground.tools.triage.sweep import Sweep
from playground.tools.triage.trials import Trials, Variant

CASES = Path(__file__).parents[1] / "cases"
NEWEST, PHONE = "tfjs@4.22.0", "iphone-ios12"
PROGRAMS = CASES.parent / "programs"
# The shape of `unique`'s result depends on its values, so that step is opaque.
AFTER_OPAQUE = """const seen = tf.unique(tf.tensor([3, 3, -Infinity, 2])).values;
let y;
for (const bias of [0, 1]) y = tf.relu(seen.add(bias));"""
UNDERFLOW = """const x = tf.randomUniform([1, 128], 0, 0.0001);
const n = x.square().sum(1, true).sqrt();
const y = x.div(n);"""
long = pytest.mark.long


def case(name):
    return (CASES / f"{name}.js").read_text()


def triaged(host, repro, brief=True):
    found = host.run(triage(repro, host, seconds=500, brief=brief))
    assert found.complete
    assert found.smallest is None or not is_program(found.smallest)
    for remedy in found.remedies:
        engine = f"tfjs@{remedy.release}" if remedy.release else repro.engine
        # The option `backend` wins over all code, so the remedy takes its place.
        is_moved = remedy.kind is RemedyKind.BACKEND
        options = {k: v for k, v in repro.options.items() if not (is_moved and k == "backend")}
        pasted = replace(repro, source=remedy.code + repro.source, engine=engine, options=options)
        report = host.run(run(pasted, host))
        assert report.verdict in ("match", "precision"), (remedy.title, report.message)
    return found


def kinds(found):
    return {remedy.kind for remedy in found.remedies}


def kernels(found):
    (moved,) = (r.kernels for r in found.remedies if r.kind is RemedyKind.CPU_KERNELS)
    return set(moved)


def test_an_underflow_is_shrunk_to_its_step_and_cured_on_the_cpu(host):
    found = triaged(host, Repro(UNDERFLOW, NEWEST, PHONE))
    smallest = host.run(run(found.repro_of(found.smallest), host))
    assert smallest.cause.kind == "float16-underflow"
    assert [step.call.op for step in smallest.steps if step.call.inputs] == ["square"]
    assert kernels(found) == {"Square", "Sum"}
    assert all(remedy.drift < 0.1 for remedy in found.remedies)
    assert "Scale the values up" in found.advice[0]


@long
@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("const y = tf.randomUniform([4, 4], 200, 400).square();", "float16-overflow"),
        ((CASES.parent / "trust/argmax-3000.js").read_text(), "float16-integer"),
        (
            "const ids = tf.tensor1d([2049, 3001, 17]).toInt();\n"
            "const y = tf.gather(tf.randomNormal([5000, 4]), ids);",
            "float16-integer",
        ),
        (
            "const x = tf.tensor1d([1000.1, 1000.2, 1000.15, 1000.05]), c = x.sub(x.mean());\n"
            "const y = c.div(c.square().mean().add(0.001).sqrt());",
            "float16-cancellation",
        ),
    ],
    ids=["overflow", "index", "ids", "cancellation"],
)
def test_each_cause_survives_shrinking_and_gets_remedies(host, source, kind):
    found = triaged(host, Repro(source, NEWEST, PHONE))
    assert host.run(run(found.repro_of(found.smallest), host)).cause.kind == kind
    assert kinds(found) >= {"cpu-kernels", "backend"}


@long
@pytest.mark.parametrize(
    ("repro", "expected"),
    [
        (Repro(case("core-depthwise-dilation4-small"), "tfjs@3.8.0"), "flags cpu-kernels release"),
        (Repro(case("core-split-65536"), "tfjs@0.13.5", "galaxy-s5"), "shim backend"),
        (
            Repro(
                "await tf.setBackend('webgl');\ntf.env().set('WEBGL_PACK_DEPTHWISECONV', true);\n"
                + case("core-depthwise-dilation4-small"),
                "tfjs@3.8.0",
            ),
            "flags cpu-kernels backend",
        ),
        (
            Repro(UNDERFLOW, NEWEST, options={"WEBGL_FORCE_F16_TEXTURES": True}),
            "flags cpu-kernels backend",
        ),
    ],
    ids=["depthwise", "literal", "set by the script", "set by an option"],
)
def test_remedies_pass_when_pasted(host, repro, expected):
    assert kinds(triaged(host, repro)) >= set(expected.split())


@long
def test_a_program_ends_in_a_plain_script(host):
    found = triaged(host, Repro(AFTER_OPAQUE, NEWEST))
    assert "tf.tensor([-Infinity], [1])" in found.smallest
    assert kernels(found) == {"Relu"}


@long
def test_a_program_that_sets_its_backend_gets_every_remedy(host):
    found = triaged(host, Repro((PROGRAMS / "loop-over-backends.js").read_text(), "tfjs@3.6.0"))
    assert "depthwiseConv2d" in found.smallest
    assert (kinds(found), found.fixed_in) == ({*RemedyKind} - {"shim"}, "3.9.0")


@long
def test_a_page_is_cured_by_a_script_element_above_it(host):
    page = f"<!doctype html><canvas></canvas><script>{AFTER_OPAQUE}</script>"
    found = host.run(triage(Repro(page, NEWEST), host, seconds=500, brief=True))
    assert kinds(found) >= {"cpu-kernels", "backend"}


def test_a_custom_kernel_is_not_shrunk_but_flags_are_tried(host):
    found = triaged(host, Repro((PROGRAMS / "custom-kernel.js").read_text(), NEWEST))
    assert (found.smallest, found.remedies) == (None, ())
    assert "custom" in found.unshrunk
    assert {"WEBGL_VERSION": 1} in found.tried


@pytest.mark.parametrize(
    "source",
    [
        (PROGRAMS / "custom-kernel.js").read_text(),
        "const x = tf.ones([2]), y = x.neg(); for (;;) break; // @expect y x",
        "for (const x of [tf.ones([2])]) tf.unique(x).values.neg();",
    ],
    ids=["custom kernel", "expect", "two opaque results"],
)
def test_a_sweep_does_not_pass_the_steps_that_it_leaves_out(host, source):
    repro = Repro(source, NEWEST)
    sweep = Sweep(repro, host.run(run(repro, host)).graph)
    label, knob = next(iter(sweep.knobs.items()))

    async def cells():
        return [cell async for cell in sweep.cells({label: [knob.value]}, host)]

    (cell,) = host.run(cells())
    assert (cell.verdict, "a sweep cannot judge" in cell.message) == ("compiled", True)


@long
def test_a_fault_that_the_recorded_steps_lack_is_pursued_on_the_program(host):
    source = """const x = tf.tensor([1, 2]), expected = tf.tensor([2, 4]);
let y = x.mul(2);
if (tf.ENV.get('WEBGL_PACK')) y = x.mul(3);
// @expect y expected"""
    found = triaged(host, Repro(source, NEWEST))
    assert (found.smallest, found.workarounds) == (None, ({"WEBGL_PACK": False},))
    assert "do not fail in the same way" in found.unshrunk
    assert "flags" in kinds(found)


def test_only_a_flag_that_tfjs_asks_for_costs_a_run(host):
    trials, script = Trials(Repro("", NEWEST), host), "tf.range(0, 9).abs().sin();"

    def runs_for(**settings):
        before = trials.count
        outcome = host.run(trials.run(script, Variant(settings=settings)))
        return trials.count - before, outcome.verdict

    assert runs_for() == (1, "match")
    assert runs_for(WEBGL_PACK_DEPTHWISECONV=False) == runs_for(WEBGL_PACK=True) == (0, "match")
    assert runs_for(WEBGL_NO_SUCH_FLAG=True) == (0, "invalid")
    assert runs_for(WEBGL_PACK_UNARY_OPERATIONS=False) == runs_for(WEBGL_PACK=False) == (1, "match")


@long
@pytest.mark.parametrize(
    ("name", "backend", "verdict"),
    [
        ("webgpu-transpose-onehot", "webgpu", "compile-error"),
        ("wasm-conv-same-stride", "wasm", "mismatch"),
    ],
)
def test_a_fault_of_another_backend_is_shrunk_and_tried_on_all_four(host, name, backend, verdict):
    source = (CASES.parent / f"backends/{name}.js").read_text()
    found = triaged(host, Repro(source, NEWEST, options={"backend": backend}))
    verdicts = dict.fromkeys(("webgl", "webgpu", "wasm", "cpu"), "match") | {backend: verdict}
    assert {row.backend: row.verdict for row in found.backends} == verdicts
    assert host.run(run(Repro(found.smallest, NEWEST), host)).verdict == verdict
    moves = {remedy.settings.get("backend") for remedy in found.remedies}
    assert moves >= verdicts.keys() - {backend}
