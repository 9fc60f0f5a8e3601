"""The tools, and when each is on offer. To add one, subclass `Tool` and list it here."""

from collections.abc import Callable
from dataclasses import dataclass

from playground.app.ui.session import Session
from playground.app.ui.tools.backends import Backends
from playground.app.ui.tools.compare import Compare
from playground.app.ui.tools.devices import Devices
from playground.app.ui.tools.examples import Examples
from playground.app.ui.tools.model import ModelTool
from playground.app.ui.tools.tool import Tool
from playground.app.ui.tools.triage import Export, HuntTool, SweepTool, TriageTool
from playground.core.report import Verdict


def _always(session: Session) -> bool:
    return True


def _never(session: Session) -> bool:
    return False


def _has_model(session: Session) -> bool:
    return bool(session.tray.files) or ModelTool.presents(session.repro)


def _has_fault(session: Session) -> bool:
    verdict = session.report.verdict if session.report else Verdict.INVALID
    return verdict.failed and verdict is not Verdict.INVALID


def _has_failing_step(session: Session) -> bool:
    return _has_fault(session) and _has_steps(session)


def _has_steps(session: Session) -> bool:
    """Or will have, once it has run."""
    return bool(session.hold or not session.report or session.report.graph)


@dataclass(frozen=True)
class Offer:
    kind: type[Tool]
    purpose: str
    applies: Callable[[Session], bool] = _always
    # Whether it is a likely next move, and so stands in the header. The others are under More.
    is_next: Callable[[Session], bool] = _never


TOOLS = (
    Offer(Examples, "Real faults, and scripts to start from", is_next=_always),
    Offer(ModelTool, "Check a model, layer by layer", is_next=_has_model),
    Offer(TriageTool, "Shrink the fault, and find what avoids it", _has_failing_step, _always),
    Offer(Backends, "Is it wrong on WebGL, on WebGPU, on WASM?", _has_steps, _has_failing_step),
    Offer(Compare, "Two engines, releases or devices, side by side", _has_steps),
    Offer(Devices, "Run it on emulated phones, or measure this one"),
    Offer(SweepTool, "Map the sizes and arguments at which it fails", _has_steps),
    Offer(HuntTool, "Search an engine for faults, with random scripts"),
    Offer(Export, "A bug report, a test, or a page for a phone", is_next=_has_fault),
)
