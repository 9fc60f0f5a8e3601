"""What a layers model's JSON says of its layers, inputs and outputs. tf.js itself builds it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from playground.core.errors import InvalidInputError

_MARKS = {"model_config", "class_name", "keras_version"}
_SHAPE_KEYS = ("batch_input_shape", "batch_shape", "build_input_shape")


class KerasInput(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int | None, ...]


def layers_topology(document: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """None for any other model. Keras's `to_json` gives the topology alone."""
    for part in (document.get("modelTopology"), document):
        if isinstance(part, dict) and _MARKS & part.keys():
            return part
    return None


class KerasModel:
    def __init__(self, topology: Mapping[str, Any]) -> None:
        config = topology.get("model_config", topology)["config"]
        # An early Sequential is a bare list.
        self._config = config if isinstance(config, dict) else {"layers": config}
        self._layers = {_name(layer): layer for layer in self._config["layers"]}
        if not self._layers:
            raise InvalidInputError("The model has no layers.")

    @property
    def classes(self) -> dict[str, str]:
        """By the layer's name."""
        return {name: str(layer["class_name"]) for name, layer in self._layers.items()}

    @property
    def outputs(self) -> list[tuple[str, int]]:
        """The layer of each, and which of its results it is."""
        if "output_layers" in self._config:
            return list(_ends(self._config["output_layers"]))
        return [(list(self._layers)[-1], 0)]

    @property
    def inputs(self) -> list[KerasInput]:
        if "input_layers" in self._config:
            return [self._input(name, name) for name, _ in _ends(self._config["input_layers"])]
        first, kind = next(iter(self.classes.items()))
        return [self._input(first, first if kind == "InputLayer" else f"{first}_input")]

    def _input(self, layer_name: str, name: str) -> KerasInput:
        layer = self._layers[layer_name]
        config = layer["config"]
        shapes = (part.get(key) for part in (config, self._config) for key in _SHAPE_KEYS)
        if shape := next(filter(None, shapes), None):
            lengths = tuple(None if length is None else int(length) for length in shape)
            return KerasInput(name, str(config.get("dtype") or "float32"), lengths)
        if isinstance(config, list) or "layers" in config:
            return KerasModel(layer).inputs[0]
        raise InvalidInputError(
            f"The model's first layer, {layer_name}, does not say what shape it takes. "
            "Give it an input shape, and save the model again."
        )


def _name(layer: Mapping[str, Any]) -> str:
    return str(layer.get("name") or layer["config"]["name"])


def _ends(listed: Any) -> Iterator[tuple[str, int]]:
    """Each is [layer, call, result]. They come alone, in lists or by name."""
    if isinstance(listed, list) and listed and isinstance(listed[0], str):
        yield listed[0], int(listed[2])
    elif isinstance(listed, list | dict):
        for item in listed.values() if isinstance(listed, dict) else listed:
            yield from _ends(item)
    else:
        raise TypeError("the model's inputs or outputs")
