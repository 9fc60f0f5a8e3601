"""A model of any kind, from its files to a script. ONNX's modules load when they are needed."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeAlias

from playground.sources.models.files import Found, OnnxFiles
from playground.sources.models.importer import ImportedModel, import_model
from playground.sources.models.inputs import Feed
from playground.sources.models.topology import Model, read_model

if TYPE_CHECKING:
    from playground.sources.onnx.model import OnnxModel

AnyModel: TypeAlias = "Model | OnnxModel"


def read_any(found: Found) -> AnyModel:
    if not isinstance(found, OnnxFiles):
        return read_model(found)
    from playground.sources.onnx.model import read_onnx

    return read_onnx(found.name, found.data, found.read)


def import_any(
    model: AnyModel,
    feeds: Mapping[str, Feed],
    value_range: str | None = None,
    sizes: Mapping[str, int] = MappingProxyType({}),
) -> ImportedModel:
    if isinstance(model, Model):
        return import_model(model, feeds, value_range, sizes)
    from playground.sources.onnx.importer import import_onnx

    return import_onnx(model, feeds, value_range, sizes)
