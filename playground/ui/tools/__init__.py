"""The tools in the header. To add one, subclass `Tool` in a new module and list it here."""

from playground.ui.tools.compare import Compare
from playground.ui.tools.devices import Devices
from playground.ui.tools.examples import Examples
from playground.ui.tools.model import ModelTool
from playground.ui.tools.tool import Tool
from playground.ui.tools.triage import Export, HuntTool, SweepTool, TriageTool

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
