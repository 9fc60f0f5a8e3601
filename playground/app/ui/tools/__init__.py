"""The tools in the header. To add one, subclass `Tool` in a new module and list it here."""

from playground.app.ui.tools.compare import Compare
from playground.app.ui.tools.devices import Devices
from playground.app.ui.tools.examples import Examples
from playground.app.ui.tools.model import ModelTool
from playground.app.ui.tools.tool import Tool
from playground.app.ui.tools.triage import Export, HuntTool, SweepTool, TriageTool

TOOLS: list[type[Tool]] = [
    Examples,
    ModelTool,
    TriageTool,
    SweepTool,
    HuntTool,
    Compare,
    Devices,
    Export,
]
