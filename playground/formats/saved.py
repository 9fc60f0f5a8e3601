"""A repro as JSON: a saved file, and the inside of a link or a draft."""

import base64
import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, TypeVar

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Setting
from playground.core.repro import DEFAULT_MAX_DRIFT, Repro, ShaderEdit
from playground.core.text import parse_json
from playground.engines import is_portable
from playground.formats.npy import dump_array, read_npy

FORMAT = "webgl-tensor-playground"
VERSION = 1

T = TypeVar("T")


def to_fields(repro: Repro) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "source": repro.source,
        "engine": repro.engine,
        "device": repro.device if isinstance(repro.device, str) else dict(repro.device),
        "options": dict(sorted(repro.options.items())),
        "selected_step": repro.selected_step,
        "edits": [edit_fields(edit) for edit in repro.edits],
    }
    if repro.files:
        fields["files"] = _encoded(repro.files)
    if repro.max_drift != DEFAULT_MAX_DRIFT:
        fields["max_drift"] = repro.max_drift
    if repro.chosen:
        fields["chosen"] = sorted(repro.chosen)
    return fields


def from_fields(fields: Any) -> Repro:
    """Missing fields take their defaults, and unknown ones are ignored."""
    fields = _checked(fields, dict, "content")
    default = Repro("")
    device = fields.get("device", default.device)
    step = fields.get("selected_step")
    options = _checked(fields.get("options", {}), dict, "options")
    chosen = _checked(fields.get("chosen", []), list, "chosen")
    return Repro(
        source=_checked(fields.get("source"), str, "source"),
        engine=_checked(fields.get("engine", default.engine), str, "engine"),
        device=device if isinstance(device, dict) else _checked(device, str, "device"),
        options={key: _setting(key, value) for key, value in options.items()},
        selected_step=None if step is None else _index(step, "selected_step"),
        edits=tuple(map(read_edit, _checked(fields.get("edits", []), list, "edits"))),
        files=_decoded(fields, "files"),
        max_drift=_share(fields.get("max_drift", default.max_drift)),
        chosen=frozenset(_checked(name, str, "chosen") for name in chosen),
        is_foreign=True,
    )


def edit_fields(edit: ShaderEdit) -> dict[str, Any]:
    return {key: value for key, value in asdict(edit).items() if value != "" or key == "source"}


def read_edit(fields: Any) -> ShaderEdit:
    edit: Mapping[str, Any] = _checked(fields, dict, "edits")
    return ShaderEdit(
        step=_index(edit.get("step"), "edits"),
        program=_index(edit.get("program"), "edits"),
        source=_checked(edit.get("source"), str, "edits"),
        made_for=_checked(edit.get("made_for", ""), str, "edits"),
        step_name=_checked(edit.get("step_name", ""), str, "edits"),
    )


def require_portable(repro: Repro) -> Repro:
    if not is_portable(repro.engine):
        raise InvalidInputError(
            "A link or a saved repro can name only the built-in engine or an exact release, "
            f"such as tfjs@4.22.0 or ort@1.31.1, not {repro.engine[:60]!r}."
        )
    return repro


def dump_repro(repro: Repro, inputs: Mapping[str, Array] | None = None) -> str:
    document = {"format": FORMAT, "version": VERSION, **to_fields(require_portable(repro))}
    if inputs:
        document["inputs"] = _encoded({name: dump_array(array) for name, array in inputs.items()})
    return json.dumps(document, indent=2) + "\n"


def load_repro(text: str) -> Repro:
    document = _checked(parse_json(text, "This saved repro"), dict, "content")
    if "format" not in document and not isinstance(document.get("version"), int | float):
        raise InvalidInputError('This JSON has a "source" but no "version": 1, so it is no repro.')
    check_version(_index(document.get("version"), "version"), "This repro")
    return require_portable(from_fields(document))


def load_inputs(text: str) -> dict[str, Array]:
    """The tensors that a saved repro brings along."""
    files = _decoded(parse_json(text, "This saved repro"), "inputs")
    return {name: read_npy(f"The repro's input {name}", data) for name, data in files.items()}


def check_version(version: int, subject: str) -> None:
    if version > VERSION:
        raise InvalidInputError(
            f"{subject} is from a newer version of the playground (format {version}; this one "
            f"reads up to {VERSION}). Update the playground to open it."
        )
    if version < 1:
        raise InvalidInputError(f"{subject} is damaged: there is no format {version}.")


def _encoded(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: base64.b64encode(data).decode() for name, data in files.items()}


def _decoded(fields: Mapping[str, Any], key: str) -> dict[str, bytes]:
    listed = _checked(fields.get(key, {}), dict, key)
    try:
        return {name: base64.b64decode(data, validate=True) for name, data in listed.items()}
    except (TypeError, ValueError):
        raise _malformed(key) from None


def _share(value: Any) -> float | None:
    if value is None or (type(value) in (int, float) and 0 <= value < math.inf):
        return None if value is None else float(value)
    raise _malformed("max_drift")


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
    return InvalidInputError(f"This repro is damaged: `{name}` is missing or malformed.")
