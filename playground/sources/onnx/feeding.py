"""What goes into each input of an ONNX model, and the sizes that they share."""

from collections.abc import Mapping

import numpy as np

from playground.core.cost import check_size
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Shape
from playground.sources.models.inputs import (
    Feed,
    Image,
    by_input,
    fitted,
    open_axes,
    require_open,
    with_sizes,
)
from playground.sources.models.topology import ModelInput
from playground.sources.onnx.defaults import Defaults
from playground.sources.onnx.model import OnnxModel
from playground.sources.onnx.tensors import as_element


class Feeding:
    """A file's shape wins over the user's sizes, and those over the defaults."""

    def __init__(
        self,
        model: OnnxModel,
        feeds: Mapping[str, Feed],
        value_range: str | None,
        sizes: Mapping[str, int],
    ) -> None:
        require_open(model, sizes)
        self.defaults = Defaults(model)
        self.sizes = {**self.defaults.fixed_sizes(), **sizes}
        # The default of each size that nothing settles. A picture does not, as it can be resized.
        self.guessed = {
            name: self.defaults.size(wanted, axis, name)
            for wanted in model.inputs
            for axis, name in open_axes(wanted).items()
            if name not in self.sizes
        }
        self.arrays: dict[str, Array] = {}
        feeds = by_input(model, feeds)
        for wanted in model.inputs:
            if (feed := feeds.get(wanted.name)) is not None:
                self._feed(wanted, feed, value_range)
        self.shapes = {wanted.name: self._shape(wanted) for wanted in model.inputs}
        for wanted in model.inputs:
            check_size(f"The input {wanted.name}", self.shapes[wanted.name])
            if (
                wanted.name not in self.arrays
                and (array := self.defaults.array(wanted, self.shapes)) is not None
            ):
                self.arrays[wanted.name] = array

    def _feed(self, wanted: ModelInput, feed: Feed, value_range: str | None) -> None:
        axes = open_axes(wanted)
        if isinstance(feed, Image):
            colours = {axes[1]: 3} if {1, 2, 3} <= axes.keys() else {}
            wanted = with_sizes(wanted, {**colours, **self.sizes})
        else:
            self.guessed = {n: size for n, size in self.guessed.items() if n not in axes.values()}
        array = self.arrays[wanted.name] = exactly(wanted, fitted(wanted, feed, value_range))
        self.sizes |= {name: array.shape[axis] for axis, name in axes.items()}

    def _shape(self, wanted: ModelInput) -> Shape:
        if wanted.name in self.arrays:
            return self.arrays[wanted.name].shape
        if wanted.shape is None:
            raise InvalidInputError(
                f"The model does not say what shape its input {wanted.name} has. "
                "Give it a .npy file."
            )
        axes = open_axes(wanted)
        for axis, name in axes.items():
            self.sizes.setdefault(name, self.defaults.size(wanted, axis, name))
        return tuple(self.sizes[axes[i]] if n is None else n for i, n in enumerate(wanted.shape))


def exactly(wanted: ModelInput, values: Array) -> Array:
    """In the input's own type. A float may be rounded, but nothing else may change."""
    held = as_element(values, wanted.element)
    is_lost = np.isinf(held) & np.isfinite(values) if held.dtype.kind == "f" else held != values
    if is_lost.any():
        raise InvalidInputError(
            f"The input {wanted.name} is {wanted.element}, which cannot hold {values[is_lost][0]}."
        )
    return held
