"""The sizes and values that a model gets where the user gives none.

ONNX says nothing of what an input means, so these go by the nodes that read it, and by its name.
"""

import collections
import math
import re
from collections.abc import Iterator, Mapping

import numpy as np

from playground.core.graph import Argument, Array, Shape
from playground.sources.models.inputs import noise_range, noise_shape, open_axes
from playground.sources.models.topology import ModelInput
from playground.sources.onnx.branches import with_all_branches
from playground.sources.onnx.model import OnnxModel
from playground.sources.onnx.structure import OnnxNode

_LENGTH, _SIDE, _COLOURS = 16, 224, 3
_SAMPLE_RATE = 16_000
# Whisper and its kin take 30 seconds, and no other length.
_MEL_FRAMES = 3_000
# What other published models take in place of a default. A length of 1 tests least, so it is last.
OTHER_SIZES = {
    _SIDE: (_SIDE, 256, 48, 384, 512, 640, 32, 64, 128),
    _LENGTH: (512, 64, 128, 1),
    _SAMPLE_RATE: (512, 1024),
}
_BY_AXIS_NAME = (
    (r"batch", 1),
    # A decoder's first call, when its cache is empty.
    (r"^past\w*$", 0),
    (r"channels?$", _COLOURS),
    (r"height|width", _SIDE),
)
_SEQUENCE = re.compile(r"seq|len|time|frames|tokens|samples", re.IGNORECASE)
_SOUND = re.compile(r"audio|wave|speech|signal|pcm|^input_values$", re.IGNORECASE)
_LENGTHS = re.compile(r"len(s|gths?)?$", re.IGNORECASE)
# That of a recurrent layer, whose batch is its second axis.
_STATE = re.compile(r"state|[hc]_?0?")
_FACTOR = re.compile(r"speed|scale|temperature")
# These hand on the values of their first input.
_MOVERS = {"Cast", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze"}
# These pick from a table, along the axis that this attribute gives.
_TABLE_AXES = {"Gather": "axis", "GatherElements": "axis", "GatherBlockQuantized": "gather_axis"}
_SMALL_INTEGERS = {"uint8": (0, 256), "int8": (-128, 128)}


class Defaults:
    def __init__(self, model: OnnxModel) -> None:
        self._model = model
        self._nodes = list(with_all_branches(model.nodes))
        self._readers: dict[str, list[tuple[OnnxNode, int]]] = collections.defaultdict(list)
        for node in self._nodes:
            for place, value in enumerate(node.inputs):
                self._readers[value].append((node, place))

    def fixed_sizes(self) -> dict[str, int]:
        """Those that are open in name only, since a weight fits no other."""
        return {
            name: size
            for wanted in self._model.inputs
            for axis, name in open_axes(wanted).items()
            if (size := self._fitting_size(wanted, axis))
        }

    def size(self, wanted: ModelInput, axis: int, name: str) -> int:
        """The default of the open size with this name, which is at this axis."""
        shape = wanted.shape or ()
        # A name that we made up says nothing.
        label = name if name in wanted.axis_names else ""
        for pattern, size in _BY_AXIS_NAME:
            if re.search(pattern, label, re.IGNORECASE):
                return size
        if axis == 0:
            is_batch = len(shape) > 1 or _LENGTHS.search(wanted.name)
            if is_batch and not _SEQUENCE.search(label):
                return 1
        if (axis, len(shape)) == (1, 3) and _STATE.fullmatch(wanted.name):
            return 1
        if wanted.dtype == "float32" and axis == len(shape) - 1:
            if wanted.name == "input_features":
                return _MEL_FRAMES
            if _SOUND.search(wanted.name):
                return _SAMPLE_RATE
        if len(shape) != 4 or axis == 0 or _SEQUENCE.search(label):
            return _LENGTH
        # ONNX's pictures have their channels first.
        is_bare = all(length is None for length in shape[1:])
        return (_COLOURS if axis == 1 else _SIDE) if is_bare else noise_shape(wanted)[axis]

    def array(self, wanted: ModelInput, shapes: Mapping[str, Shape]) -> Array | None:
        """None for an input that can take noise."""
        shape, name = shapes[wanted.name], wanted.name.lower()
        places = np.arange(shape[-1] if shape else 1)
        values: Array | int
        if "mask" in name and 0 < len(shape) < 4:
            # The last quarter is padding.
            values = places < places.size - places.size // 4
        elif wanted.dtype == "float32":
            if not (_FACTOR.search(name) and math.prod(shape) <= 4):
                return None
            values = 1
        elif name in ("sr", "sample_rate", "sampling_rate"):
            values = _SAMPLE_RATE
        elif _LENGTHS.search(name) and len(shape) < 2:
            values = self._sequence_length(shapes)
        elif name == "position_ids" and shape:
            values = places
        elif wanted.dtype == "bool" and math.prod(shape) == 1:
            values = False
        elif wanted.dtype != "bool" and self._range(wanted)[1] < 2:
            # An index into a table of one row.
            values = 0
        else:
            return None
        return np.broadcast_to(values, shape).astype(wanted.dtype)

    def noise(
        self, wanted: ModelInput, shape: Shape, value_range: str | None
    ) -> tuple[Argument, ...]:
        """The arguments of `randomUniform`."""
        is_float = wanted.dtype == "float32"
        low, high = noise_range(wanted, value_range) if is_float else self._range(wanted)
        seed = self._model.inputs.index(wanted) + 1
        return shape, low, high, wanted.dtype, seed

    def _range(self, wanted: ModelInput) -> tuple[int, int]:
        if wanted.dtype == "bool":
            return 0, 1
        if rows := list(self._table_rows(wanted.name)):
            return 0, min(*rows, _SMALL_INTEGERS.get(wanted.element, (0, 2**31))[1])
        return _SMALL_INTEGERS.get(wanted.element, (0, 2))

    def _table_rows(self, value: str) -> Iterator[int]:
        """The length of each axis that this value picks from."""
        values = [value]
        while values:
            for node, place in self._readers[values.pop()]:
                if node.op in _MOVERS and place == 0:
                    values += node.outputs[:1]
                elif node.op in _TABLE_AXES and place == 1:
                    table = self._shape(node.inputs[0])
                    axis = node.attributes.get(_TABLE_AXES[node.op], 0)
                    yield from filter(None, table[axis:][:1] if isinstance(axis, int) else ())
                elif node.op == "EmbedLayerNormalization" and place == 0 and node.inputs[2:]:
                    yield from filter(None, self._shape(node.inputs[2])[:1])

    def _fitting_size(self, wanted: ModelInput, axis: int) -> int | None:
        for node, place in self._readers[wanted.name]:
            weight = self._shape(node.inputs[1]) if place == 0 and len(node.inputs) > 1 else ()
            if node.op == "Conv" and axis == 1 and len(weight) > 2 and weight[1]:
                groups = node.attributes.get("group", 1)
                return weight[1] * groups if isinstance(groups, int) else None
            if node.op == "MatMul" and axis == len(wanted.shape or ()) - 1 and len(weight) > 1:
                return weight[-2]
        return None

    def _sequence_length(self, shapes: Mapping[str, Shape]) -> int:
        """The last open size of the first input that has one besides its batch."""
        for wanted in self._model.inputs:
            if axes := [axis for axis in open_axes(wanted) if axis]:
                return shapes[wanted.name][axes[-1]]
        return 1

    def _shape(self, value: str) -> tuple[int | None, ...]:
        """Of a weight, which may be stored quantised, or of an input. Else empty."""
        for node in self._nodes:
            if node.op in ("DequantizeLinear", "Cast") and node.outputs[:1] == (value,):
                value = next(iter(node.inputs), value)
                break
        if value in self._model.weights:
            return tuple(self._model.weights[value].dims)
        return next((each.shape or () for each in self._model.inputs if each.name == value), ())
