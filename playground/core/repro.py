"""Everything needed to show the same thing again: what a link, a saved file or a draft holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from playground.core.graph import Setting

# In a script, stands for values that come as an input. It is replaced, and never called.
FROM_FILE = "fromFile"
NEEDS_FILE = re.compile(rf"^const ([\w$]+) = {FROM_FILE}\(", re.MULTILINE)
DEFAULT_MAX_DRIFT = 0.1


@dataclass(frozen=True)
class ShaderEdit:
    """The user's text in place of one of a step's programs."""

    step: int
    program: int
    source: str
    # What it was made for, by which `tools/edits.py` finds it again: a digest, and the step's name.
    # Without them it goes by its numbers alone.
    made_for: str = field(default="", compare=False)
    step_name: str = field(default="", compare=False)


@dataclass(frozen=True)
class Repro:
    # A script, a program, a post, a console log or a shader.
    source: str
    # `own`, or `tfjs@` or `ort@` and an exact version.
    engine: str = "own"
    # The name of a built-in profile, or a whole profile as JSON data.
    device: str | Mapping[str, Any] = "native"
    options: Mapping[str, Setting] = field(default_factory=dict)
    selected_step: int | None = None
    edits: tuple[ShaderEdit, ...] = ()
    # What a program may fetch, by path relative to it.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # How far narrow storage may move a final result, as a share of its largest magnitude. With
    # None, as in a hunt, only the steps are judged.
    max_drift: float | None = DEFAULT_MAX_DRIFT
    # Of "engine" and "device", those that the user picked, even at their defaults. They win over
    # what a post names.
    chosen: frozenset[str] = frozenset()
    # Whatever was stored may be a stranger's: its program does not run until the user says so.
    is_foreign: bool = field(default=False, compare=False)
