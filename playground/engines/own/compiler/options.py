"""The built-in engine's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from playground.core.errors import InvalidInputError
from playground.core.graph import Setting
from playground.core.trace import Storage

CHOICES: Mapping[str, tuple[Setting, ...]] = {
    "webgl": (2, 1),
    "layout": ("packed", "unpacked"),
    "shapes": ("baked", "uniform"),
    "storage": ("float32", "float16", "bytes"),
}


@dataclass(frozen=True)
class Options:
    # None means the best that the device has.
    webgl: int | None = None
    layout: str = "packed"
    # None means baked, but for the small draws of a long run.
    shapes: str | None = None
    storage: Storage | None = None

    @staticmethod
    def parse(settings: Mapping[str, Setting]) -> "Options":
        chosen: dict[str, Any] = {}
        for key, value in settings.items():
            if key not in CHOICES:
                hint = "; it looks like a tf.js flag, for a tf.js engine" if key.isupper() else ""
                known = ", ".join(CHOICES) + hint
                raise InvalidInputError(f"the built-in engine has no option {key}, only {known}")
            allowed = {str(choice): choice for choice in CHOICES[key]}
            if str(value) not in allowed:
                raise InvalidInputError(f"{key} must be {' or '.join(allowed)}, not {value}")
            chosen[key] = allowed[str(value)]
        return Options(**chosen)
