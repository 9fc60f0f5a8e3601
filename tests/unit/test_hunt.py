import asyncio

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.core.trace import Failure
from playground.gpu.profiles import resolve
from playground.sources.generator import ONNX_RECIPES, RECIPES, generate_case
from playground.sources.script import parse
from playground.tools.triage.hunt import Hunt, LocalBench, Sighting, chosen_ops
from tests.unit.faulty import REFUSED, WRONG, plant

OPS = ["abs", "add", "neg"]


def hunted(monkeypatch, fault, numbers=range(30), engine="own"):
    bench, hunt = LocalBench(plant(monkeypatch, fault)), Hunt(Repro("", engine), OPS, 0, numbers)
    asyncio.run(hunt.search(bench, lambda: None))
    asyncio.run(hunt.shrink(bench, lambda _: None))
    return [group.to_json() for group in hunt.groups.values()]


def test_failures_are_grouped_by_cause_and_each_is_shrunk(monkeypatch):
    def fault(step):
        if step.op in ("abs", "neg") and len(step.shape) == 3:
            return REFUSED
        return step.op == "add" and step.call.results[0].dtype == "float32" and WRONG

    faults = {tuple(fault["ops"]): fault for fault in hunted(monkeypatch, fault)}
    assert faults.keys() == {("abs", "neg"), ("add",)}
    assert faults["add",]["cause"].startswith("add: ")
    assert "tf.zeros([1, 1, 1]" in faults["abs", "neg"]["smallest"]
    assert all(fault["smallest_link"].startswith("#") for fault in faults.values())


def test_shards_share_out_the_same_cases(monkeypatch):
    def failing(numbers):
        faults = hunted(monkeypatch, lambda s: s.op == "add" and REFUSED, numbers)
        return [number for fault in faults for number in fault["cases"]]

    whole = failing(range(20))
    assert whole == sorted(failing(range(0, 20, 2)) + failing(range(1, 20, 2))) != []


def test_an_honest_limit_is_no_fault_of_the_own_engine(monkeypatch):
    def fault(step):
        return step.op == "add" and Failure(Verdict.LIMIT, "does not fit")

    assert hunted(monkeypatch, fault, range(6)) == []
    assert len(hunted(monkeypatch, fault, range(6), "tfjs@6.0.0")) == 1


def test_a_call_that_both_backends_throw_on_is_no_fault(monkeypatch):
    throws = Failure(Verdict.ENGINE_ERROR, "made tf.js throw: no", "no")
    assert hunted(monkeypatch, lambda s: s.op == "add" and throws, range(6), "tfjs@6.0.0") == []


def test_a_bad_option_is_not_a_hunt_that_found_nothing():
    hunt = Hunt(Repro("", options={"layout": "diagonal"}), OPS, 0, range(1))
    with pytest.raises(InvalidInputError, match="not diagonal"):
        asyncio.run(hunt.search(LocalBench(None), lambda: None))


def test_ops_may_be_named_as_in_a_script():
    assert chosen_ops("tf.add, resizeBilinear", "own") == ["add", "image.resizeBilinear"]


def test_all_means_every_op_that_can_be_judged():
    assert chosen_ops("all", "own") == chosen_ops("", "own") == sorted(RECIPES)
    assert chosen_ops("All, add", "tfjs@4.22.0") == sorted({*RECIPES} - {"dropout", "multinomial"})
    assert chosen_ops("tf.all", "own") == ["all"]


@pytest.mark.parametrize(("deaths", "groups"), [(1, 0), (2, 1)])
def test_a_case_whose_browser_died_runs_again_and_only_steps_are_judged(deaths, groups):
    died = Sighting(Verdict.ENGINE_ERROR, "The page failed.", "engine-error: The page failed.")
    fates, seen = [None, None, *[died] * deaths], []

    class Bench:
        async def examine(self, repro):
            seen.append(repro)
            return (fates and fates.pop(0)) or Sighting(Verdict.MATCH, "")

    hunt = Hunt(Repro(""), OPS, 0, range(3))
    asyncio.run(hunt.search(Bench(), lambda: None))
    assert (hunt.searched, len(hunt.groups), seen[2]) == (3, groups, seen[3])
    assert {repro.max_drift for repro in seen} == {None}


def test_cases_are_seeded_and_lean_on_the_devices_limits():
    def cases(seed):
        return [generate_case(seed, number, OPS, resolve("galaxy-s5")) for number in range(150)]

    first = cases(1)
    assert first == cases(1) != cases(2)
    graphs = list(map(parse, first))
    assert {sum(bool(call.inputs) for call in graph.steps) for graph in graphs} == {1, 2, 3, 4}
    shapes = {call.results[0].shape for graph in graphs for call in graph.steps}
    assert any(len(shape) > 6 for shape in shapes)
    assert any(abs(length - 65535) <= 2 for shape in shapes for length in shape)


def test_a_hunt_for_onnx_runtime_is_in_onnxs_ops():
    assert chosen_ops("all", "ort@1.31.1") == chosen_ops("onnx", "own") == sorted(ONNX_RECIPES)
    assert chosen_ops("Conv, tf.onnx.Pad", "ort@1.31.1") == ["onnx.Conv", "onnx.Pad"]
    with pytest.raises(InvalidInputError, match="Did you mean Conv"):
        chosen_ops("conv", "ort@1.31.1")


def test_no_case_writes_one_place_twice():
    for number in range(20):
        graph = parse(generate_case(0, number, ["sparseToDense"], resolve("native")))
        indices = next(c for c in graph.steps if graph.steps[-1].args[0] in c.results)
        rows = np.reshape(indices.args[0], indices.results[0].shape)
        assert len(np.unique(rows, axis=0)) == len(rows)
