"""The kernels that a real tf.js runs on its cpu backend, each as a Graph of our ops."""

import json
from dataclasses import dataclass

import numpy as np

from playground.core.errors import Position
from playground.core.graph import UNDEFINED, Call, Complex, Graph, Tensor, TypedArray
from playground.desktop.site import releases
from playground.tensor import ops
from playground.tensor.kernels import as_call
from tests.oracle.tfjs_cpu import record

START = Position(1, 1)


@dataclass
class Recorded:
    kernel: str
    inputs: dict
    attrs: dict
    # By tensor id.
    values: dict
    results: list

    def call(self):
        """None for a kernel that the table lacks."""
        if not (spelling := as_call(self.kernel, self.inputs, self.attrs)):
            return None
        inference = ops.infer(*spelling, chained=False)
        forms = enumerate(inference.results, len(self.values))
        results = tuple(Tensor(number, *form) for number, form in forms)
        return Call(*spelling, results, START, inference.structure)

    def graph(self):
        call = self.call()
        uploads = [
            Call("tensor", (_typed(self.values[t.id]), t.shape, t.dtype), (t,), START)
            for t in call.inputs
        ]
        names = {t.id: f"t{t.id}" for t in (*call.inputs, *call.results)}
        return Graph((*uploads, call), names, {names[t.id]: t for t in call.results})


def _typed(values):
    kinds = {"float32": "Float32Array", "int32": "Int32Array", "bool": "Uint8Array"}
    return TypedArray(kinds[values.dtype.name], values.ravel())


def _decoded(given, values):
    match given:
        case list():
            return tuple(_decoded(item, values) for item in given)
        case {"object": fields}:
            return {key: _decoded(item, values) for key, item in fields.items()}
        case {"number": "undefined"}:
            return UNDEFINED
        case {"number": text}:
            return int(text) if text.lstrip("-").isdigit() and text != "-0" else float(text)
        case {"complex": parts}:
            return Complex(*(_decoded({"tensor": part}, values) for part in parts))
        case {"tensor": {"shape": shape, "dtype": dtype, "values": numbers}}:
            tensor = Tensor(len(values), tuple(shape), dtype)
            values[tensor.id] = np.array(numbers, float).astype(dtype).reshape(shape)
            return tensor
    return given


def recorded_kernels(release, scripts=()):
    """The distinct kernels of these scripts, or else of the op tests of tf.js 4.22."""
    build = releases.fetch(release)
    distinct = {json.dumps(each): each for each in record("kernels", scripts, build)}
    found = []
    for each in distinct.values():
        values = {}
        inputs, attrs = (_decoded(each[key], values) for key in ("inputs", "attrs"))
        results = [
            part for r in each["results"] for part in r.get("complex") or [r.get("tensor")] if part
        ]
        found.append(Recorded(each["kernel"], inputs, attrs, values, results))
    return found
