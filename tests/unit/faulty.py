"""An engine that gives the CPU reference, but for a fault that a test plants in it."""

import asyncio
from dataclasses import dataclass

from playground.core.errors import EngineError
from playground.core.graph import Call
from playground.core.host import Reply
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.core.trace import Failure, Observation
from playground.engines import engine_named
from playground.engines.versions import order
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of

RELEASES = ["1.0.0", "2.0.0", "3.0.0", "4.0.0", "5.0.0", "6.0.0"]
WRONG = "wrong"
NO_DRAW = "no draw"
HANG = "hang"
UNREAD = "unread"
REFUSED = Failure(Verdict.COMPILE_ERROR, "has a shader that does not compile")


@dataclass
class Step:
    """What a fault may depend on."""

    call: Call
    inputs: list
    earlier: tuple
    repro: Repro

    @property
    def op(self):
        return self.call.op

    @property
    def shape(self):
        return self.inputs[0].shape

    @property
    def version(self):
        return order(engine_named(self.repro.engine).release)[:3]

    @property
    def major(self):
        return self.version[0]

    @property
    def is_on_cpu(self):
        """Here an op is its own kernel."""
        options = self.repro.options
        moved = options.get("cpu-kernels", "").split(",")
        return options.get("backend") == "cpu" or self.op in moved


class FaultyEngine:
    renderer = "a stand-in"

    def __init__(self, repro, fault):
        """`fault` maps a Step to WRONG, NO_DRAW, HANG, UNREAD, a Failure, or something false."""
        self._repro, self._fault = repro, fault

    async def observe(self, graph):
        known = {}
        for index, call in enumerate(graph.steps):
            if any(tensor.id not in known for tensor in call.inputs):
                yield Observation(None)
                continue
            inputs = [known[tensor.id] for tensor in call.inputs]
            fate = self._fault(Step(call, inputs, graph.steps[:index], self._repro))
            kernels = (call.op,) * bool(inputs)
            if fate == HANG:
                await asyncio.Event().wait()
            if fate == UNREAD:
                yield Observation(None, kernels=kernels)
                continue
            if isinstance(fate, Failure):
                yield Observation(None, fate, kernels=kernels)
                continue
            values = reference_of(call, lower(call), known)
            if fate == WRONG:
                values = [(2 * abs(each) + 1).astype(each.dtype) for each in values]
            known |= {tensor.id: each for tensor, each in zip(call.results, values, strict=True)}
            draws = int(bool(inputs) and fate != NO_DRAW)
            yield Observation(tuple(values), draws=draws, kernels=kernels)


class ReleaseList:
    def __init__(self):
        self.fetched, self.is_offline = [], False

    async def call(self, method, payload, buffers=()):
        if method == "tfjs.fetch":
            if self.is_offline:
                raise EngineError("npm cannot be reached.")
            self.fetched.append(payload["version"])
            return Reply(payload)
        if method == "tfjs.run":
            raise EngineError("There is no tf.js here to give a second opinion.")
        if method in ("tfjs.stop", "tfjs.standBy"):
            return Reply({})
        return Reply({"tfjs.releases": RELEASES, "tfjs.moveToCpu": "function () {}"}[method])


def plant(monkeypatch, fault):
    """Every run from here on has the fault. Returns a host for them."""
    monkeypatch.setattr("playground.run.observer_for", lambda repro, *_: FaultyEngine(repro, fault))
    return ReleaseList()
