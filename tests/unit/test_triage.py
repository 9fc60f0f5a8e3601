"""What triage reaches, and at what cost, on faults whose smallest form is known."""

import asyncio

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.core.report import Verdict
from playground.core.repro import Repro, ShaderEdit
from playground.core.trace import Failure
from playground.run import run
from playground.sources.script import parse
from playground.tools.triage import triage
from playground.tools.triage.sweep import Sweep, read_values
from playground.tools.triage.timeline import Release, came_in
from tests.unit.faulty import HANG, NO_DRAW, REFUSED, WRONG, plant

NEG = "const y = tf.neg(tf.range(0, 40));"


@pytest.fixture
def triaged(monkeypatch):
    def triage_with(fault, source, engine="own", **keywords):
        host = plant(monkeypatch, fault)
        found = asyncio.run(triage(Repro(source, engine), host, **keywords))
        for script, fails in ((found.smallest, True), (found.nearest_passing, False)):
            if script and found.complete:
                assert asyncio.run(run(Repro(script, engine), host)).verdict.failed == fails
        return found

    return triage_with


def shapes(script):
    return [tensor.shape for tensor in parse(script).steps[-1].inputs]


def ops(script):
    return [call.op for call in parse(script).steps if call.inputs]


@pytest.mark.parametrize("limit", [17, 2048, 65535])
def test_a_threshold_is_found_exactly(triaged, limit):
    found = triaged(
        lambda s: s.op == "split" and max(s.shape) > limit and REFUSED,
        "const parts = tf.split(tf.zeros([1, 100000, 1, 2]), 2, 3);",
    )
    assert np.prod(shapes(found.smallest)[0]) == limit + 1
    assert np.prod(shapes(found.nearest_passing)[0]) == limit
    assert found.runs < 80


@pytest.mark.parametrize("limit", [4096, 50_001, 65535])
def test_a_threshold_is_found_among_sizes_that_fail_otherwise(triaged, limit):
    """As on tf.js 0.13.5, which cannot fold a length with a large prime factor into a texture."""

    def fault(step):
        if step.op == "neg" and step.shape[0] % 7 == 3:
            return Failure(Verdict.LIMIT, "needs too large a texture")
        return step.op == "neg" and step.shape[0] > limit and REFUSED

    assert shapes(triaged(fault, "tf.neg(tf.zeros([100000]));").smallest) == [(limit + 1,)]


def test_sizes_that_must_agree_shrink_together(triaged):
    found = triaged(
        lambda s: s.op == "matMul" and s.shape[1] % 2 and s.shape[1] > 4 and WRONG,
        "const y = tf.matMul(tf.randomUniform([40, 77]), tf.randomUniform([77, 30]));",
    )
    assert shapes(found.smallest) == [(1, 5), (5, 1)]


def test_the_argument_that_matters_is_named(triaged):
    def fault(step):
        return step.op == "conv2d" and step.call.args[5:6] in [(3,), (4,)] and WRONG

    found = triaged(
        fault,
        "const x = tf.randomNormal([2, 20, 20, 8]), w = tf.randomNormal([3, 3, 8, 6]);\n"
        "const y = tf.conv2d(x, w, 1, 'same', 'NHWC', 4);",
    )
    assert [np.prod(shape) for shape in shapes(found.smallest)] == [1, 1]
    assert found.nearest_change == "dilations of y is 2, not 3"


def test_an_argument_is_not_lowered_until_the_result_is_empty(triaged):
    found = triaged(lambda s: s.op == "tile" and REFUSED, "tf.tile(tf.ones([4]), [3]);")
    assert "tf.tile(x, [1])" in found.smallest


def test_the_one_value_that_matters_survives(triaged):
    values = [*range(37), "-Infinity", *range(22)]
    found = triaged(
        lambda s: s.op == "relu" and np.isinf(s.inputs[0]).any() and WRONG,
        f"const y = tf.relu(tf.tensor([{', '.join(map(str, values))}], [3, 4, 5]));",
    )
    assert "tf.tensor([-Infinity], [1])" in found.smallest


def test_an_unused_earlier_step_stays_if_the_fault_needs_it(triaged):
    noise = [f"const n{n} = tf.ones([{n + 1}]).sin();" for n in range(20)]
    pair = ["tf.exp(tf.ones([4, 4]));", *noise[7:14], "const y = tf.abs(tf.ones([5]).neg());"]
    found = triaged(
        lambda s: s.op == "abs" and any(call.op == "exp" for call in s.earlier) and WRONG,
        "\n".join([*noise[:7], *pair, *noise[14:]]),
    )
    assert ops(found.smallest) == ["exp", "abs"]
    assert found.nearest_change == "without exp = exp"
    assert found.runs < 80


def test_a_feeding_step_stays_if_an_upload_would_hide_the_fault(triaged):
    def fault(step):
        added = [call.results[0] for call in step.earlier if call.op == "add"]
        return step.op == "sum" and step.call.inputs[0] in added and WRONG

    found = triaged(fault, "const y = tf.ones([9, 9]).cos().exp().add(2).sum(1).sqrt();")
    assert ops(found.smallest) == ["add", "sum"]


@pytest.mark.parametrize("other", [REFUSED, Failure(Verdict.MISMATCH, "has the wrong shape")])
def test_it_does_not_drift_to_a_fault_that_looks_different(triaged, other):
    found = triaged(lambda s: s.op == "neg" and (WRONG if s.shape[0] > 20 else other), NEG)
    assert shapes(found.smallest) == [(21,)]


def test_errors_are_told_apart_by_the_engines_words_and_not_by_ours(triaged):
    def fault(step):
        size = step.shape[0] if step.op == "neg" else 0
        error = f"no room for {size} texels" if size > 20 else "not a function"
        return size and Failure(Verdict.ENGINE_ERROR, "x" * size, error)

    assert shapes(triaged(fault, NEG).smallest) == [(21,)]


def test_the_smallest_scripts_message_has_its_own_lines(triaged):
    found = triaged(lambda s: s.op == "neg" and WRONG, "\n" * 9 + NEG, "tfjs@3.0.0")
    line = parse(found.smallest).steps[-1].position.line
    assert f"neg on line {line} " in found.smallest_message


def test_it_does_not_drift_to_a_fault_that_has_another_cure(triaged):
    def fault(step):
        is_packed = step.repro.options.get("layout") != "unpacked"
        return step.op == "neg" and (step.shape[0] <= 20 or is_packed) and WRONG

    found = triaged(fault, NEG)
    assert found.workarounds == ({"layout": "unpacked"},)
    assert shapes(found.smallest) == [(21,)]


def test_a_flag_that_only_moves_the_step_to_the_cpu_is_no_workaround(triaged):
    def fault(step):
        options = step.repro.options
        if options.get("WEBGL_PACK") is False or options.get("backend") == "cpu":
            return NO_DRAW
        return step.op == "neg" and options.get("WEBGL_VERSION") != 1 and WRONG

    found = triaged(fault, NEG, "tfjs@3.0.0")
    assert found.workarounds == ({"WEBGL_VERSION": 1},)
    assert {"WEBGL_PACK": False} in found.tried
    assert found.cpu_verdict == "match"


def test_two_options_are_tried_together_where_neither_helps(triaged):
    cure = {"webgl": 1, "shapes": "uniform"}

    def fault(step):
        options = {key: str(value) for key, value in step.repro.options.items()}
        return step.op == "neg" and options != {"webgl": "1", "shapes": "uniform"} and WRONG

    (workaround,) = triaged(fault, NEG).workarounds
    assert workaround == cure


def test_a_history_need_not_be_monotonic(triaged):
    history = {1: WRONG, 2: None, 3: REFUSED, 4: WRONG, 5: None, 6: WRONG}
    found = triaged(lambda s: s.op == "neg" and history[s.major], NEG, "tfjs@4.0.0")
    verdicts = ["mismatch", "match", "compile-error", "mismatch", "match", "mismatch"]
    assert [release.verdict for release in found.releases] == verdicts
    assert (found.came_in, found.fixed_in, found.workarounds) == ("3.0.0", "5.0.0", ())


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [("invalid invalid", "3.0.0"), ("invalid limit", "2.0.0"), ("limit limit", None), ("", None)],
)
def test_a_fault_may_come_in_with_its_op(earlier, expected):
    verdicts = enumerate(earlier.split(), start=1)
    timeline = [Release(f"{n}.0.0", Verdict(verdict), "", False) for n, verdict in verdicts]
    assert came_in(timeline, "3.0.0") == expected


def test_tensors_from_files_are_written_into_the_smallest_script(triaged):
    found = triaged(
        lambda s: s.op == "neg" and (s.inputs[0] == 77).any() and WRONG,
        "const y = tf.neg(photo);",
        inputs={"photo": np.arange(90_000, dtype=np.float32).reshape(300, 300)},
    )
    assert "tf.tensor([77], [1])" in found.smallest


def test_stopping_keeps_the_best_so_far(monkeypatch):
    host = plant(monkeypatch, lambda s: s.op == "neg" and s.shape[0] > 4 and WRONG)
    news = []

    def stop_once_smaller(found):
        news.append(found)
        if shapes(found.smallest) != [(40,)]:
            asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(triage(Repro(NEG), host, on_progress=stop_once_smaller))
    assert shapes(news[-1].smallest) < [(40,)]
    assert not news[-1].complete


def test_the_budget_ends_a_triage_that_hangs(triaged):
    found = triaged(
        lambda s: s.op == "neg" and (WRONG if s.shape[0] == 40 else HANG), NEG, seconds=2
    )
    assert "ran out" in found.status
    assert (shapes(found.smallest), found.complete) == ([(40,)], False)


@pytest.mark.parametrize(
    ("repro", "reason"),
    [
        (Repro("tf.abs(tf.ones([2]));"), "nothing to triage: the repro passes"),
        (Repro(NEG, device="no-such-phone"), "nothing to triage: the input is invalid"),
        (Repro(NEG, edits=(ShaderEdit(1, 0, ""),)), "Undo the edits"),
    ],
)
def test_it_says_why_it_has_nothing_to_do(monkeypatch, repro, reason):
    found = asyncio.run(triage(repro, plant(monkeypatch, lambda s: s.op == "neg" and WRONG)))
    assert reason in found.status
    assert (found.smallest, found.workarounds, found.fixed_in) == (None, (), None)


def test_a_sweep_maps_verdicts_and_other_sizes_follow(monkeypatch):
    host = plant(monkeypatch, lambda s: s.op == "matMul" and s.shape == (2, 5) and WRONG)
    repro = Repro("const a = tf.ones([2, 3]), b = tf.ones([3, 4]), y = a.matMul(b);")
    sweep = Sweep(repro, parse(repro.source))

    async def cells():
        axes = {"a.shape[0]": [-1, 2], "a.shape[1]": [4, 5]}
        return {cell.values: cell.verdict async for cell in sweep.cells(axes, host)}

    assert asyncio.run(cells()) == {
        (-1, 4): "invalid",
        (-1, 5): "invalid",
        (2, 4): "match",
        (2, 5): "mismatch",
    }
    assert shapes(sweep.repro_at({"a.shape[1]": 5}).source) == [(2, 5), (5, 4)]


def test_a_sweeps_messages_have_the_lines_of_the_users_script(monkeypatch):
    host = plant(monkeypatch, lambda s: s.op == "neg" and WRONG)
    repro = Repro("// Two on a line.\nconst a = tf.ones([2]), b = a.abs();\n\n\nconst y = b.neg();")
    cells = Sweep(repro, parse(repro.source)).cells({"a.shape[0]": [3]}, host)

    async def messages():
        return [cell.message async for cell in cells]

    (message,) = asyncio.run(messages())
    assert message.startswith("y = neg on line 5 ")


def test_a_sweeps_values_are_lists_and_spans():
    assert read_values("7, 1..3 0 .. 40 : 20") == [0, 1, 2, 3, 7, 20, 40]
    for text in ("", "1.5", "a..b", "1..999999999", "1..9:0"):
        with pytest.raises(InvalidInputError):
            read_values(text)
