"""Options and flags as users type them: `KEY=VALUE`."""

import json
import math
from dataclasses import replace

from playground.core.errors import InvalidInputError
from playground.core.graph import Setting
from playground.core.repro import Repro
from playground.engines import engine_named


def parse_setting(text: str) -> tuple[str, Setting]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not key or not value:
        raise InvalidInputError(f"A setting is written KEY=VALUE, not {text!r}.")
    if value.lower() in ("true", "false"):
        return key, value.lower() == "true"
    for number in (int, float):
        try:
            if math.isfinite(number(value)):
                return key, number(value)
        except (ValueError, OverflowError):
            continue
    return key, value.strip("'\"")


def format_setting(key: str, value: Setting) -> str:
    return f"{key}={value if isinstance(value, str) else json.dumps(value)}"


def with_engine(repro: Repro, engine: str) -> Repro:
    """Shader edits belong to one engine. Flags carry over from one tf.js release to another."""
    if engine == repro.engine:
        return repro
    is_kin = engine_named(engine).shares_settings_with(engine_named(repro.engine))
    options = repro.options if is_kin else {}
    return replace(repro, engine=engine, options=options, edits=())
