"""Where a repro runs, in words."""

from collections.abc import Mapping
from typing import Any

from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.engines import Engine, OwnEngine, engine_named
from playground.formats.settings import format_setting


def repro_engine(repro: Repro) -> Engine:
    """A damaged draft may name no engine. Its verdict says so, and the controls show ours."""
    try:
        return engine_named(repro.engine)
    except InvalidInputError:
        return OwnEngine()


def device_label(device: str | Mapping[str, Any]) -> str:
    if isinstance(device, str):
        return "this device" if device == Repro.device else device
    return str(device.get("name", "a custom profile"))


def setup_text(repro: Repro) -> str:
    settings = (format_setting(key, value) for key, value in repro.options.items())
    return ", ".join([repro_engine(repro).label, device_label(repro.device), *settings])
