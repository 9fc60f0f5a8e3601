"""Where a repro runs, in words."""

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


def setup_text(repro: Repro) -> str:
    device = repro.device
    name = device if isinstance(device, str) else str(device.get("name", "a custom profile"))
    settings = (format_setting(key, value) for key, value in repro.options.items())
    return ", ".join([repro_engine(repro).label, name, *settings])
