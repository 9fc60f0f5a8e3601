"""A repro as JSON: a saved file, and the inside of a link or a draft."""

import base64
import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, TypeVar

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Setting
from playground.core.repro import Repro, ShaderEdit
from playground.core.text import parse_json
from playground.formats.npy import dump_array, read_npy

FORMAT = "webgl-tensor-playground"
VERSION = 1

# Never a file, tag or address: a stranger's link must not choose what code gets loaded.
_PORTABLE_ENGINE = re.compile(r"own|tfjs@\d+\.\d+\.\d+(-(alpha|beta|rc)\.?\d*)?", re.ASCII)

T = TypeVar("T")


def is_portable(engine: str) -> bool:
    """Whether a link or a file can name this engine."""
    return _PORTABLE_ENGINE.fullmatch(engine) is not None


def to_fields(repro: Repro) -> dict[str, Any]:
    return {
        "source": repro.source,
        "engine": repro.engine,
        "device": repro.device if isinstance(repro.device, str) else dict(repro.device),
        "options": dict(sorted(repro.options.items())),
        "selected_step": repro.selected_step,
        "edits": [asdict(edit) for edit in repro.edits],
    }


def from_fields(fields: Any) -> Repro:
    """Missing fields take their defaults, and unknown ones are ignored."""
    fields = _checked(fields, dict, "content")
    default = Repro("")
    device = fields.get("device", default.device)
    step = fields.get("selected_step")
    options = _checked(fields.get("options", {}), dict, "options")
    return Repro(
        source=_checked(fields.get("source"), str, "source"),
        engine=_checked(fields.get("engine", default.engine), str, "engine"),
        device=device if isinstance(device, dict) else _checked(device, str, "device"),
        options={key: _setting(key, value) for key, value in options.items()},
        selected_step=None if step is None else _index(step, "selected_step"),
        edits=tuple(map(_edit, _checked(fields.get("edits", []), list, "edits"))),
    )


def require_portable(repro: Repro) -> Repro:
    if not is_portable(repro.engine):
        raise InvalidInputError(
            "A link or a saved repro can name only the own engine or an exact tf.js version, "
            f"such as tfjs@4.22.0, not {repro.engine[:60]!r}."
        )
    return repro


def dump_repro(repro: Repro, inputs: Mapping[str, Array] | None = None) -> str:
    document = {"format": FORMAT, "version": VERSION, **to_fields(require_portable(repro))}
    if inputs:
        packed = {name: base64.b64encode(dump_array(array)) for name, array in inputs.items()}
        document["inputs"] = {name: data.decode() for name, data in packed.items()}
    return json.dumps(document, indent=2) + "\n"


def load_repro(text: str) -> Repro:
    document = _checked(parse_json(text, "This saved repro"), dict, "content")
    check_version(_index(document.get("version"), "version"), "This repro")
    return require_portable(from_fields(document))


def load_inputs(text: str) -> dict[str, Array]:
    """The tensors that a saved repro brings along."""
    listed = _checked(parse_json(text, "This saved repro").get("inputs", {}), dict, "inputs")
    try:
        files = {name: base64.b64decode(data, validate=True) for name, data in listed.items()}
    except (TypeError, ValueError):
        raise _malformed("inputs") from None
    return {name: read_npy(f"The repro's input {name}", data) for name, data in files.items()}


def check_version(version: int, subject: str) -> None:
    if version > VERSION:
        raise InvalidInputError(
            f"{subject} is from a newer version of the playground (format {version}; this one "
            f"reads up to {VERSION}). Update the playground to open it."
        )
    if version < 1:
        raise InvalidInputError(f"{subject} is damaged: there is no format {version}.")


def _edit(fields: Any) -> ShaderEdit:
    edit: Mapping[str, Any] = _checked(fields, dict, "edits")
    return ShaderEdit(
        step=_index(edit.get("step"), "edits"),
        program=_index(edit.get("program"), "edits"),
        source=_checked(edit.get("source"), str, "edits"),
    )


def _setting(key: str, value: Any) -> Setting:
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return _whole(value)
    raise _malformed(f"option {key[:60]}")


def _whole(value: T) -> T | int:
    """Some tools write 1 as 1.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _index(value: Any, name: str) -> int:
    value = _whole(value)
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise _malformed(name)
    return int(value)


def _checked(value: Any, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise _malformed(name)
    return value


def _malformed(name: str) -> InvalidInputError:
    return InvalidInputError(f"This repro is damaged: its {name} is missing or malformed.")
