import asyncio
from dataclasses import replace

import pytest

from playground.core.repro import Repro
from playground.desktop.cli.jobs import Job
from playground.desktop.cli.pipeline import Pipeline, lane

SMALL = Repro("const y = tf.neg(tf.ones([2]));")


def run_all(lanes, fails=lambda item, neighbours: False):
    """Each item's result, and for each attempt the items that were under way beside it."""
    under_way, attempts = {}, []

    async def run(item):
        neighbours = set(under_way)
        for others in under_way.values():
            others.add(item)
        under_way[item] = neighbours
        attempts.append((item, neighbours))
        # Earlier items take longer, so later ones finish first.
        for _ in range(2 * (len(lanes) - item)):
            await asyncio.sleep(0)
        del under_way[item]
        return "failed" if fails(item, neighbours) else item

    async def collect():
        pipeline = Pipeline(run, lambda result: result == "failed")
        return [result async for result in pipeline.results(enumerate(lanes))]

    return asyncio.run(collect()), attempts


def test_only_later_items_of_one_lane_overlap_and_order_is_kept():
    results, attempts = run_all(["a", "a", "a", None, "b", "b", "b"])
    assert results == list(range(7))
    assert {item: beside for item, beside in attempts if beside} == {1: {2}, 2: {1}, 5: {6}, 6: {5}}


def test_an_item_is_not_blamed_for_its_neighbour():
    results, _ = run_all(["a"] * 7, fails=lambda item, neighbours: 2 in {item, *neighbours})
    assert results == [0, 1, "failed", 3, 4, 5, 6]


@pytest.mark.parametrize(
    "change",
    [{"engine": "tfjs@4.22.0"}, {"source": "tf.ones([1000, 1000])"}, {"source": "tf.nothing("}],
)
def test_what_is_not_small_and_ours_runs_alone(change):
    assert lane(Job(SMALL, {}))
    assert lane(Job(replace(SMALL, **change), {})) is None
