"""What goes into a model: the user's array, the user's image, or seeded noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.graph import Array, Shape
from playground.core.limits import MAX_ELEMENTS
from playground.sources.models.layer import UnsupportedError
from playground.sources.models.topology import ModelInput, OpenShape

RANGES = {"0..1": (0, 1), "-1..1": (-1, 1), "0..255": (0, 255)}
# For dimensions that a model leaves open: an image's side, the most that a user's image keeps,
# and any other length but the batch.
_SIDE, _MAX_SIDE, _LENGTH = 224, 512, 16
_CHANNELS = (1, 3, 4)
_KINDS = {"f": "floats", "i": "integers", "u": "integers", "b": "booleans"}


@dataclass(frozen=True, eq=False)
class Image:
    # [height, width, 3], from 0 to 255.
    pixels: Array


Feed: TypeAlias = "Array | Image"


class Fed(Protocol):
    """A model of any kind."""

    @property
    def name(self) -> str: ...

    @property
    def inputs(self) -> Sequence[ModelInput]: ...


def by_input(model: Fed, given: Mapping[str, Feed]) -> dict[str, Feed]:
    """Users may know an input by its node's name, with or without `:0`, or by its signature.

    `input` stands for the only one.
    """
    names = {
        alias: each.name
        for each in model.inputs
        for alias in (each.key, f"{each.name}:0", each.name)
    }
    if len(model.inputs) == 1:
        names.setdefault("input", model.inputs[0].name)
    if unknown := [name for name in given if name not in names]:
        known = ", ".join(each.name for each in model.inputs) or "none"
        raise InvalidInputError(f"{model.name} has no input {unknown[0]}. Its inputs: {known}.")
    return {names[name]: feed for name, feed in given.items()}


def open_axes(wanted: ModelInput) -> dict[int, str]:
    """The name of each size that the model leaves open. Inputs may share one."""
    names = dict(enumerate(wanted.axis_names))
    return {
        axis: names.get(axis) or f"{wanted.name}.{axis}"
        for axis, length in enumerate(_known_shape(wanted) or ())
        if length is None
    }


def with_sizes(wanted: ModelInput, sizes: Mapping[str, int]) -> ModelInput:
    chosen = {axis: sizes[name] for axis, name in open_axes(wanted).items() if name in sizes}
    shape = (chosen.get(*each) for each in enumerate(_known_shape(wanted) or ()))
    return replace(wanted, shape=tuple(shape)) if chosen else wanted


def require_open(model: Fed, sizes: Mapping[str, int]) -> None:
    names = dict.fromkeys(name for each in model.inputs for name in open_axes(each).values())
    if unknown := [name for name in sizes if name not in names]:
        known = ", ".join(names) or "none"
        raise InvalidInputError(f"{model.name} has no open size {unknown[0]}. It has: {known}.")


def default_range(wanted: ModelInput) -> str:
    return "0..255" if wanted.dtype == "int32" else "0..1"


def noise_shape(wanted: ModelInput) -> Shape:
    shape = _known_shape(wanted)
    if shape is None:
        raise UnsupportedError("the model does not say what shape it has, so it needs a .npy file")
    if axes := _image_axes(shape):
        return _filled(shape, dict(zip(axes, (_SIDE, _SIDE, 3), strict=True)))
    return _filled(shape, dict.fromkeys(range(1, len(shape)), _LENGTH))


def noise_range(wanted: ModelInput, value_range: str | None) -> tuple[int, int]:
    """From the first number up to, but without, the second."""
    low, high = RANGES[value_range or default_range(wanted)]
    if wanted.dtype == "float32":
        return low, high
    # Integers that are no pixels may be indices, and 0 and 1 are the safest of those.
    is_image = wanted.dtype == "int32" and _image_axes(noise_shape(wanted))
    return (0, 256) if is_image else (0, 2 if wanted.dtype == "int32" else 1)


def fitted(wanted: ModelInput, feed: Feed, value_range: str | None) -> Array:
    if isinstance(feed, Image):
        return _from_image(wanted, feed.pixels, value_range)
    if wanted.element and _KINDS[feed.dtype.kind] != _KINDS[wanted.dtype[0]]:
        raise InvalidInputError(
            f"The input {wanted.name} takes {wanted.element}, but its file holds "
            f"{_KINDS[feed.dtype.kind]}. Save the array as {wanted.element}."
        )
    shape = wanted.shape
    array = feed[np.newaxis] if shape and feed.ndim == len(shape) - 1 else feed
    if shape is not None and not (
        array.ndim == len(shape)
        and all(length in (None, given) for length, given in zip(shape, array.shape, strict=True))
    ):
        raise InvalidInputError(
            f"The input {wanted.name} takes shape {show_shape(shape)}, not {list(feed.shape)}."
        )
    if wanted.element:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(wanted.dtype)
    if wanted.dtype != "float32" and (lost := array[converted != array]).size:
        raise InvalidInputError(
            f"The input {wanted.name} is {wanted.dtype}, which cannot hold {lost[0]}."
        )
    return converted


def show_shape(shape: OpenShape) -> str:
    return f"[{', '.join('?' if length is None else str(length) for length in shape)}]"


def takes_image(wanted: ModelInput) -> bool:
    shape = _known_shape(wanted)
    return wanted.dtype != "bool" and (shape is None or _image_axes(shape) is not None)


def _known_shape(wanted: ModelInput) -> OpenShape | None:
    shape, signed = wanted.shape, wanted.signed_shape
    if shape is None or signed is None or len(shape) != len(signed):
        return signed if shape is None else shape
    return tuple(b if a is None else a for a, b in zip(shape, signed, strict=True))


def _image_axes(shape: OpenShape) -> tuple[int, int, int] | None:
    """Those of the height, the width and the channels."""
    if len(shape) not in (3, 4):
        return None
    first = len(shape) - 3
    # An open length before a fixed one is a batch, as of sound clips, and no height.
    if not first and shape[0] is None and shape[1] is not None:
        return None
    if shape[-1] not in _CHANNELS and first and shape[first] in _CHANNELS:
        return first + 1, first + 2, first
    is_image = shape[-1] in _CHANNELS or (first and shape[-1] is None)
    return (first, first + 1, first + 2) if is_image else None


def _filled(shape: OpenShape, lengths: Mapping[int, int]) -> Shape:
    return tuple(lengths.get(axis, 1) if n is None else n for axis, n in enumerate(shape))


def _from_image(wanted: ModelInput, pixels: Array, value_range: str | None) -> Array:
    open_shape = _known_shape(wanted)
    open_shape = (1, None, None, 3) if open_shape is None else open_shape
    axes = _image_axes(open_shape)
    if axes is None or not takes_image(wanted):
        raise InvalidInputError(
            f"The input {wanted.name} is {wanted.dtype} {show_shape(open_shape)}, which is no "
            "image. Give it a .npy file."
        )
    shrink = min(1, _MAX_SIDE / max(pixels.shape[:2]))
    natural = (*(max(1, round(side * shrink)) for side in pixels.shape[:2]), 3)
    shape = _filled(open_shape, dict(zip(axes, natural, strict=True)))
    height, width, channels = (shape[axis] for axis in axes)
    if math.prod(shape) > MAX_ELEMENTS:
        raise PastLimitError(
            f"The input {wanted.name} has shape {list(shape)}, past the limit of "
            f"{MAX_ELEMENTS:,} elements in a tensor."
        )
    # In this order, what lies between is no larger than the photo or the result.
    if height * pixels.shape[1] <= width * pixels.shape[0]:
        image = _resized(_resized(pixels, 0, height), 1, width)
    else:
        image = _resized(_resized(pixels, 1, width), 0, height)
    if channels == 1:
        image = (image * (0.299, 0.587, 0.114)).sum(axis=2, keepdims=True)
    elif channels == 4:
        image = np.pad(image, ((0, 0), (0, 0), (0, 1)), constant_values=255)
    if wanted.dtype == "int32":
        image = np.floor(image + 0.5)
    else:
        low, high = RANGES[value_range or default_range(wanted)]
        image = low + image * (high - low) / 255
    ordered = image.transpose(np.argsort(axes))
    return np.broadcast_to(ordered, shape).astype(wanted.dtype, order="C")


def _resized(image: Array, axis: int, length: int) -> Array:
    """Bilinear with half-pixel centres, in NumPy so that the page and the CLI agree."""
    last = image.shape[axis] - 1
    places = np.clip((np.arange(length) + 0.5) * image.shape[axis] / length - 0.5, 0, last)
    before = places.astype(np.intp)
    weights = (places - before).reshape(-1, *[1] * (image.ndim - 1 - axis))
    near, far = image.take(before, axis), image.take(np.minimum(before + 1, last), axis)
    return np.asarray(near * (1 - weights) + far * weights)
