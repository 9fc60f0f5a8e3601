"""The real tf.js cpu backend, as an oracle for the reference and the argument checks."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from playground.sources.script import parse
from playground.tensor.ops import FUNCTIONS, METHODS
from tests.oracle.reference import reference_values


def record(mode, given, *build):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "records")
        command = ["node", Path(__file__).with_name("record.cjs"), mode, output, *build]
        done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-500:]
        return [json.loads(line) for line in output.read_text().splitlines()]


def run_scripts(scripts):
    return record("scripts", scripts)


def suite_calls():
    """The distinct calls of our ops in the op tests that tf.js ships, with what each gave."""
    records = record("suite", {"functions": list(FUNCTIONS), "methods": list(METHODS)})
    return list({each["script"]: each for each in records}.values())


def reference(script):
    """Our reference's results for the script's last step."""
    values = reference_values(graph := parse(script))
    return [values[tensor.id] for tensor in graph.steps[-1].results]


def disagreement(ours, theirs):
    """Why our arrays are not tf.js's recorded results, or None."""
    if len(ours) != len(theirs):
        return f"{len(ours)} results, not {len(theirs)}"
    for array, result in zip(ours, theirs, strict=True):
        if (list(array.shape), array.dtype.name) != (result["shape"], result["dtype"]):
            return f"{array.dtype} {array.shape}, not {result['dtype']} {result['shape']}"
        values = np.array([float(text) for text in result["values"]]).reshape(array.shape)
        if array.dtype == np.float32:
            scale = np.abs(values[np.isfinite(values)]).max(initial=0)
            same = np.allclose(array, values, 1e-4, 1e-5 * min(scale, 100) + 1e-6, equal_nan=True)
        else:
            same = np.array_equal(array, values != 0 if array.dtype == bool else values)
        if not same:
            return f"{array.ravel()[:12].tolist()}, not {values.ravel()[:12].tolist()}"
    return None
