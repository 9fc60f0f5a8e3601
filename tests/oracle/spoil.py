"""Makes one argument of a valid script's last call wrong, or at least unusual."""

import re

from playground.sources.script import parse


def spoiled(script):
    """Each tensor with another dtype, rank and size in turn, and each integer out of range."""
    graph = parse(script)
    *setup, call = script.strip().splitlines()
    variants = []
    for tensor in graph.steps[-1].inputs:
        name = graph.names[tensor.id]
        changes = [f"cast('{dtype}')" for dtype in ("float32", "int32") if dtype != tensor.dtype]
        changes += ["expandDims(0).expandDims(0)", "flatten()"]
        if tensor.shape:
            changes.append(f"concat({name}, {len(tensor.shape) - 1})")
        variants += [re.sub(rf"\b{name}\b", f"{name}.{change}", call) for change in changes]
    for number in re.finditer(r"(?<=, )-?\d+(?=[,)](?![^\[]*\]))", call):
        variants += [call[: number.start()] + wrong + call[number.end() :] for wrong in ("-9", "9")]
    return ["\n".join([*setup, variant]) + "\n" for variant in variants]
