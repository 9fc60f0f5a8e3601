"""Our kernels against tf.js on WebGL, and our reference against tf.js on the CPU."""

import json
import statistics
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from playground.core.errors import EngineError
from playground.core.graph import Array, Graph, Tensor
from playground.core.host import Host
from playground.core.plan import Command, ReadTexture
from playground.engines.own.compiler.options import Options
from playground.engines.own.compiler.planner import Planner
from playground.engines.own.compiler.target import Target
from playground.engines.own.compiler.textures import Stored
from playground.gpu.context import Context
from playground.gpu.profiles import resolve
from playground.gpu.wire import Encoder
from playground.sources.script import parse
from playground.tensor.ops import lower, random_values
from playground.tensor.primitives.estimate import FLOAT32
from playground.tensor.primitives.evaluate import evaluate, in_own_dtype

# For each step. A driver goes on optimising a program in the background after its first draws.
_WARM_UP_MS = 100
# A sample repeats its work until it lasts about this long, so that the clock and the wait vanish.
_SAMPLE_MS = 60
_MOST_REPEATS = 500
# Of the largest magnitude. Looser than a verdict, since MobileNet is checked end to end.
_AGREEMENT = 1e-3


class Workload:
    def __init__(self, host: Host, name: str, script: str) -> None:
        self._host, self._name = host, name
        self._graph: Graph = parse(script)
        made = {step: random_values(call) for step, call in enumerate(self._graph.steps)}
        self._timed = [step for step, values in made.items() if values is None]
        self._inputs = {
            self._graph.steps[step].results[0].id: values
            for step, values in made.items()
            if values is not None
        }

    async def against_webgl(self, rounds: int) -> dict[str, Any]:
        result = await self._prepare_own()
        await self._prepare_tfjs("webgl")
        repeats = {side: await self._warm_up(side) for side in ("own", "tfjs")}
        samples: dict[str, list[float]] = {side: [] for side in repeats}
        for _ in range(rounds):
            for side, count in repeats.items():
                samples[side].append(await time_of(self._host, side, count))
        texels = (await result_of(self._host, "own")).reshape(-1, result.layout.width, 4)
        return await self._row(samples, result.layout.decode([texels]))

    async def _warm_up(self, side: str) -> int:
        """Gives the repeats that make a sample."""
        await time_of(self._host, side, 1)
        deadline = time.perf_counter() + _WARM_UP_MS * len(self._timed) / 1000
        repeats = 1
        while time.perf_counter() < deadline:
            each = max(await time_of(self._host, side, repeats), _SAMPLE_MS / _MOST_REPEATS)
            repeats = max(round(_SAMPLE_MS / each), 1)
        return repeats

    async def against_cpu(self, rounds: int) -> dict[str, Any]:
        await self._prepare_tfjs("cpu")
        samples: dict[str, list[float]] = {"own": [], "tfjs": []}
        for _ in range(rounds + 1):
            start = time.perf_counter()
            values = self._reference_with_tolerances()
            samples["own"].append((time.perf_counter() - start) * 1000)
            samples["tfjs"].append(await time_of(self._host, "tfjs", 1))
        return await self._row({side: times[1:] for side, times in samples.items()}, values)

    def _reference_with_tolerances(self) -> Array:
        tensors = dict(self._inputs)
        for call in (self._graph.steps[step] for step in self._timed):
            (estimate,) = evaluate(lower(call), tensors, FLOAT32, finish=in_own_dtype)
            values = tensors[call.results[0].id] = estimate.value
        return values

    async def _row(self, samples: Mapping[str, list[float]], ours: Array) -> dict[str, Any]:
        theirs = await result_of(self._host, "tfjs")
        await self._host.call("bench.close", {})
        require_agreement(self._name, ours, theirs)
        medians = {f"{side}_ms": statistics.median(times) for side, times in samples.items()}
        return {"name": self._name, **{key: round(ms, 4) for key, ms in medians.items()}}

    async def _prepare_own(self) -> Stored:
        profile = resolve("native")
        async with await Context.open(self._host, profile, 2) as context:
            planner = Planner(Target.of(context.capabilities, Options()))
        uploads: list[Command] = []
        timed: list[Command] = []
        last = len(self._graph.steps) - 1
        for step, call in enumerate(self._graph.steps):
            compiled = planner.compile(call)
            commands = [
                command for command in compiled.plan if not isinstance(command, ReadTexture)
            ]
            (timed if step in self._timed else uploads).extend(commands)
            dead = [t for t in self._graph.dead_after(step) if t.id not in self._inputs]
            timed += planner.release(dead) if step < last else ()
        encoder = Encoder()
        job = {
            "profile": profile.emulation,
            "uploads": [encoder.command(command) for command in uploads],
            **encoder.batch(timed),
            "result": compiled.results[0].textures[0],
        }
        await self._host.call("bench.own", job, encoder.buffers)
        return compiled.results[0]

    async def _prepare_tfjs(self, backend: str) -> None:
        def plain(argument: Tensor | Mapping[str, Any]) -> dict[str, Any]:
            return {"tensor": argument.id} if isinstance(argument, Tensor) else dict(argument)

        calls = [
            {
                "op": call.op,
                "chained": call.chained,
                "args": json.dumps(call.args, default=plain),
                "id": call.results[0].id,
            }
            for call in (self._graph.steps[step] for step in self._timed)
        ]
        inputs = [{"id": key, "shape": values.shape} for key, values in self._inputs.items()]
        job = {"backend": backend, "inputs": inputs, "calls": calls}
        await self._host.call("bench.tfjs", job, [v.tobytes() for v in self._inputs.values()])


async def time_of(host: Host, side: str, repeats: int) -> float:
    """Milliseconds for each repeat of the work that a side has been given."""
    return float((await host.call("bench.time", {"side": side, "repeats": repeats})).payload)


async def result_of(host: Host, side: str) -> Array:
    return np.frombuffer((await host.call("bench.read", {"side": side})).buffers[0], np.float32)


def require_agreement(name: str, ours: Array | None, theirs: Array) -> None:
    """The two sides share no code, so each vouches for the other."""
    if ours is None or not np.abs(ours.ravel() - theirs).max() <= _AGREEMENT * np.abs(theirs).max():
        raise EngineError(f"{name}: the two sides disagree, so their times mean nothing")
