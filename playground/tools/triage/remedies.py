"""What makes the whole original pass, and advice, which nothing has tried."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from playground.core.graph import Settings
from playground.core.kinds import CauseKind
from playground.core.repro import Repro
from playground.engines import Engine
from playground.engines.tfjs.workarounds import CPU_KERNELS
from playground.formats.settings import format_setting
from playground.gpu.wire import json_number

SHIM_CAVEAT = "Tested under emulation only, not on a real device."
_PARTLY = "The recorded steps pass{}. The app stopped there, so capture it again with this."
ADVICE: Mapping[CauseKind, str] = {
    CauseKind.FLOAT16_OVERFLOW: "Scale the values down before this step, so that none passes"
    " 65504, and scale the result back up; or clip them.",
    CauseKind.FLOAT16_UNDERFLOW: "Scale the values up before this step, for instance by dividing"
    " them by their largest magnitude, and keep any epsilon above 6.1e-5.",
    CauseKind.FLOAT16_INTEGER: "Keep integers up to 2048 on the GPU: split a large index into a"
    " row and a column, or work with it in JavaScript.",
    CauseKind.FLOAT16_CANCELLATION: "Subtract the common offset before the values reach the GPU,"
    " so that their differences are what gets stored.",
    CauseKind.FLOAT16_ROUNDING: "Half floats keep three digits, and the steps after this one need"
    " more. Compute that part in JavaScript, or in a form that is less sensitive.",
}


class RemedyKind(enum.StrEnum):
    """In the order that they are listed."""

    FLAGS = "flags"
    CPU_KERNELS = "cpu-kernels"
    BACKEND = "backend"
    SHIM = "shim"
    RELEASE = "release"


@dataclass(frozen=True)
class Remedy:
    kind: RemedyKind
    # To paste above the user's own.
    code: str
    # What is left of it, in the run that passed.
    drift: float | None
    # Of `flags` and `backend`.
    settings: Settings = field(default_factory=dict)
    kernels: tuple[str, ...] = ()
    # Of `release`.
    engine: Engine | None = None
    # Whether it was tried on a capture that ends where its app threw.
    is_partial: bool = False

    @property
    def release(self) -> str | None:
        return self.engine.release if self.engine else None

    @property
    def title(self) -> str:
        match self.kind:
            case RemedyKind.FLAGS:
                return f"Set {settings_text(self.settings)}"
            case RemedyKind.CPU_KERNELS:
                return f"Run {', '.join(self.kernels)} on the CPU"
            case RemedyKind.BACKEND:
                return f"Use the {self.settings['backend']} backend"
            case RemedyKind.SHIM:
                return "Load the shim for large constants"
        assert self.engine
        return f"Use {self.engine.label}"

    @property
    def evidence(self) -> str:
        left = "" if self.drift is None else f", with a drift of {self.drift:.2g} left"
        passes = _PARTLY.format(left) if self.is_partial else f"The original passes{left}."
        return passes + f" {SHIM_CAVEAT}" * (self.kind is RemedyKind.SHIM)

    def applied_to(self, repro: Repro) -> Repro:
        """As options of the playground. There is none for the shim."""
        moved = {CPU_KERNELS: ",".join(self.kernels)} if self.kernels else {}
        engine = self.engine.name if self.engine else repro.engine
        return replace(repro, engine=engine, options={**repro.options, **self.settings, **moved})

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "code": self.code,
            "drift": None if self.drift is None else json_number(self.drift),
            "message": f"{self.title}. {self.evidence}",
            "settings": dict(self.settings),
            "kernels": list(self.kernels),
            "release": self.release,
        }


def settings_text(settings: Settings) -> str:
    return " ".join(format_setting(key, value) for key, value in settings.items())
