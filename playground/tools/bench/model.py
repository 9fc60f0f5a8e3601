"""A verdict on every layer of a graph model, and one inference of it on tf.js's cpu backend."""

import json
import statistics
import time
from typing import Any

import numpy as np

from playground.core.host import Host
from playground.core.repro import Repro
from playground.sources.models.files import ModelFiles
from playground.sources.models.importer import import_model
from playground.sources.models.inputs import noise_range, noise_shape
from playground.sources.models.topology import read_model
from playground.tools.bench.kernels import require_agreement, result_of, time_of
from playground.tools.bench.scaling import passing_run

_INFERENCES = 3


async def time_model(host: Host, document: bytes, shard: bytes) -> dict[str, Any]:
    """For a model with one input, one output and one shard. Importing it is not timed."""
    model = read_model(ModelFiles("model.json", json.loads(document), lambda _: shard))
    (wanted,) = model.inputs
    shape, (low, high) = noise_shape(wanted), noise_range(wanted, None)
    feed = np.linspace(low, high, np.prod(shape), endpoint=False).astype(wanted.dtype)
    imported = import_model(model, {wanted.name: feed.reshape(shape)})
    repro = Repro(imported.source, files=imported.files)

    row = {}
    # The second run finds its shaders compiled, as after a change of input.
    for key in "own_ms", "again_ms":
        start = time.perf_counter()
        report = await passing_run(host, repro, imported.inputs)
        row[key] = (time.perf_counter() - start) * 1000

    job = {"shape": shape, "dtype": wanted.dtype}
    await host.call("bench.model", job, [document, shard, feed.astype(np.float32).tobytes()])
    times = [await time_of(host, "tfjs", 1) for _ in range(1 + _INFERENCES)]
    (output,) = report.outputs.values()
    require_agreement(model.name, output.gpu, await result_of(host, "tfjs"))
    return row | {"tfjs_ms": statistics.median(times[1:]), "steps": len(report.steps)}
