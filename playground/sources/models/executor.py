"""Lets a tf.js release run a graph model's nodes through its own executor.

The script says what TensorFlow means by each node, and is judged by that. A file beside it says
which node each of its steps ends, for `static/frame/graph-node.js`. A stored format: see
docs/formats.md.
"""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Argument, Array, Call, Graph, Tensor
from playground.core.repro import Repro
from playground.sources.models.annotations import lines_of
from playground.sources.models.topology import ModelNode

NODES_FILE = "graph-nodes.json"


@dataclass
class Execution:
    """A node, and the steps that stand for it. The last of them gives the node's results."""

    node: ModelNode
    operands: Sequence[Tensor]
    # By their place among all steps.
    calls: Mapping[int, Call]
    # Nodes that made no step, such as those that were folded. A release may still lack their type.
    passed: list[ModelNode] = field(default_factory=list)


def nodes_file(
    executions: Sequence[Execution], known: Mapping[int, Array], lines: Sequence[str]
) -> dict[str, bytes]:
    """`lines` has one for each step."""
    entries = [
        {
            "lines": [_checksum(lines[step]) for step in each.calls],
            "op": each.node.op,
            "attr": each.node.stored_attributes,
            "operands": [_operand(tensor, each.calls.values(), known) for tensor in each.operands],
            "passed": [[node.name, node.op] for node in each.passed],
        }
        for each in executions
    ]
    return {NODES_FILE: json.dumps(entries, separators=(",", ":")).encode()} if entries else {}


def with_nodes(graph: Graph, repro: Repro) -> Graph:
    """The same steps, each with the node that it ends, unless the user has edited that node."""
    if NODES_FILE not in repro.files:
        return graph
    lines = lines_of(repro.source)
    steps = {_checksum(lines[call.position.line - 1]): call for call in graph.steps}
    ending: dict[int, Call] = {}
    try:
        for entry in json.loads(repro.files[NODES_FILE]):
            if all(line in steps for line in entry["lines"]):
                calls = [steps[line] for line in entry["lines"]]
                ending[id(calls[-1])] = replace(calls[-1], node=_request(entry, calls))
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise InvalidInputError(f"The repro's {NODES_FILE} is damaged.") from None
    return replace(graph, statements=tuple(ending.get(id(s), s) for s in graph.statements))


def _checksum(line: str) -> int:
    return zlib.crc32(line.strip().encode(errors="replace"))


def _operand(tensor: Tensor, calls: Iterable[Call], known: Mapping[int, Array]) -> dict[str, Any]:
    """Which input of which step it is, or its values where the steps take it as a setting."""
    for step, call in enumerate(calls):
        if tensor in call.inputs:
            return {"step": step, "input": call.inputs.index(tensor)}
    values = known[tensor.id].ravel().tolist()
    return {"values": values, "shape": tensor.shape, "dtype": tensor.dtype}


def _request(entry: Mapping[str, Any], calls: Sequence[Call]) -> Argument:
    def operand(stored: Mapping[str, Any]) -> Argument:
        if "step" in stored:
            tensor: Tensor = calls[stored["step"]].inputs[stored["input"]]
            return tensor
        values = tuple(np.array(stored["values"], float).ravel().tolist())
        return values, tuple(map(int, stored["shape"])), str(stored["dtype"])

    return {
        "op": str(entry["op"]),
        "attr": json.dumps(entry["attr"]),
        "operands": tuple(map(operand, entry["operands"])),
        "passed": tuple((str(name), str(op)) for name, op in entry["passed"]),
    }
