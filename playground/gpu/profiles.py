"""Device profiles: the built-in ones, and the stored format that files and links hold."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from playground.core.errors import InvalidInputError, Position
from playground.core.text import unfenced

FORMAT_VERSION = 1

_INTEGER_RANGES = {
    "webgl": (1, 2),
    "max_texture_size": (64, 2**20),
    "texture_units": (8, 2**10),
    "fragment_uniform_vectors": (16, 2**20),
    "max_int_literal": (255, 2**31 - 1),
    "int_bits": (9, 32),
}
_SWITCHES = ("renders_float32", "renders_float16")
LIMITS = (*_INTEGER_RANGES, *_SWITCHES, "hidden_extensions")
_NOTES = ("name", "description", "sources", "measured")
_MAX_NAME_LENGTH = 200
_EDITED = " (edited)"
_JSON_OBJECT = re.compile(r'\{\s*"')
_KEY = re.compile(r'"(\w+)"\s*:')


@dataclass(frozen=True)
class Profile:
    """A device's limits. One that is None is left as the real GPU has it."""

    name: str = "custom"
    description: str = ""
    webgl: int | None = None
    max_texture_size: int | None = None
    texture_units: int | None = None
    fragment_uniform_vectors: int | None = None
    renders_float32: bool | None = None
    renders_float16: bool | None = None
    # The largest magnitude of an integer constant that compiles; apart from `int_bits`.
    max_int_literal: int | None = None
    # The width of a highp int at run time, sign included.
    int_bits: int | None = None
    hidden_extensions: tuple[str, ...] | None = None
    # For each limit, where it comes from. A guess starts with "assumption".
    sources: Mapping[str, str] = field(default_factory=dict)
    # What a measurement found besides the limits. It is shown, and not emulated.
    measured: Mapping[str, Any] = field(default_factory=dict)

    @property
    def emulation(self) -> dict[str, Any]:
        """What `static/es5/device/wrapper.js` takes."""
        return {key: value for key, value in self.to_data().items() if key in ("name", *LIMITS)}

    def to_data(self) -> dict[str, Any]:
        stated = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
            if value not in (None, "", {})
        }
        return {"version": FORMAT_VERSION, **stated}

    def to_json(self) -> str:
        return json.dumps(self.to_data(), indent=2, ensure_ascii=False) + "\n"

    def source_of(self, limit: str) -> str:
        return self.sources.get(limit, "assumption")

    def as_device(self) -> str | dict[str, Any]:
        """For a Repro's `device`: the name of a built-in profile, else the whole of it."""
        return self.name if builtin().get(self.name) == self else self.to_data()

    def edited(self, key: str, value: object) -> "Profile":
        """With one field changed. A changed limit has no source, nor a built-in device's name."""
        data = {**self.to_data(), key: value}
        if key in LIMITS:
            data["sources"] = {limit: text for limit, text in self.sources.items() if limit != key}
            if self.name == "native":
                data |= {"name": None, "description": None}
            elif self.name in builtin():
                data["name"] = self.name + _EDITED
        return _from_data(data)


@cache
def builtin() -> Mapping[str, Profile]:
    """By name, `native` first."""
    text = Path(__file__).with_name("builtin.json").read_text(encoding="utf-8")
    return {data["name"]: _from_data(data) for data in json.loads(text)}


def resolve(device: str | Mapping[str, Any]) -> Profile:
    """The profile that a Repro's `device` names or spells out."""
    if not isinstance(device, str):
        return _from_data(device)
    if device not in builtin():
        raise InvalidInputError(f"There is no device {_shown(device)}. {_hint(device, builtin())}")
    return builtin()[device]


def is_profile(text: str) -> bool:
    """Whether this is meant as a profile, sound or not."""
    if not _JSON_OBJECT.match(_bare(text)):
        return False
    keys = set(_KEY.findall(text))
    # A saved repro and a replay's result may hold a profile.
    if keys & {"source", "replay_result"}:
        return False
    return not keys.isdisjoint(LIMITS) or ("name" in keys and keys <= {"version", *_NOTES})


def from_json(text: str) -> Profile:
    """Reads a profile's file, or the profile in a replay's result."""
    try:
        data = json.loads(_bare(text))
        is_result = isinstance(data, dict) and "replay_result" in data
        return _from_data(data.get("profile") if is_result else data)
    except json.JSONDecodeError as error:
        message = f"The device profile is not valid JSON: {error.msg}."
        raise InvalidInputError(message, Position(error.lineno, error.colno)) from None
    except (RecursionError, ValueError):
        raise InvalidInputError("The device profile is too deeply nested or too large.") from None


def _bare(text: str) -> str:
    return unfenced(text.removeprefix("\ufeff"))


def _from_data(data: object) -> Profile:
    if not isinstance(data, Mapping):
        raise InvalidInputError('A device profile is a JSON object, such as {"webgl": 1}.')
    version = data.get("version", FORMAT_VERSION)
    if type(version) not in (int, float) or not version >= 1:
        raise _bad("version", version, f"{FORMAT_VERSION}")
    if version > FORMAT_VERSION:
        raise InvalidInputError(
            f"This device profile has version {version}: it is from a newer playground. "
            f"This one reads version {FORMAT_VERSION}."
        )
    stated = {key: value for key, value in data.items() if key != "version"}
    checked = {key: _checked(key, value) for key, value in stated.items()}
    return Profile(**{key: value for key, value in checked.items() if value is not None})


def _checked(key: str, value: Any) -> Any:
    if key not in (*LIMITS, *_NOTES):
        hint = _hint(key, (*LIMITS, *_NOTES))
        raise InvalidInputError(f"A device profile has no field {_shown(key)}. {hint}")
    if value is None:
        return None
    if key in _INTEGER_RANGES:
        low, high = _INTEGER_RANGES[key]
        if type(value) not in (int, float) or not low <= value <= high or value % 1:
            raise _bad(key, value, f"a whole number from {low} to {high}")
        return int(value)
    if key in _SWITCHES and not isinstance(value, bool):
        raise _bad(key, value, "true or false")
    if key == "hidden_extensions":
        if not isinstance(value, list | tuple) or not _all_text(value):
            raise _bad(key, value, "a list of extension names")
        return tuple(value)
    if key == "name" and not (isinstance(value, str) and 0 < len(value) <= _MAX_NAME_LENGTH):
        raise _bad(key, value, f"text of 1 to {_MAX_NAME_LENGTH} characters")
    if key == "description" and not isinstance(value, str):
        raise _bad(key, value, "text")
    if key == "sources" and not (isinstance(value, Mapping) and _all_text(value.values())):
        raise _bad(key, value, "an object whose values are text")
    if key == "measured" and not (isinstance(value, Mapping) and _is_strict_json(value)):
        raise _bad(key, value, "an object of plain JSON values")
    return value


def _all_text(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _is_strict_json(value: object, depth: int = 8) -> bool:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return depth > 0 and all(_is_strict_json(item, depth - 1) for item in items)
    return not isinstance(value, float) or abs(value) < float("inf")


def _bad(key: str, value: object, wanted: str) -> InvalidInputError:
    return InvalidInputError(f"A device profile's {key} must be {wanted}, not {_shown(value)}.")


def _shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 60 else text[:59] + "…"


def _hint(name: str, known: Iterable[str]) -> str:
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower()[:100], names, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from {', '.join(names)}."
