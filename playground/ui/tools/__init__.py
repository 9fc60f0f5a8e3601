"""The tools in the header. To add one, subclass `Tool` in a new module and list it here."""

from playground.ui.tools.examples import Examples
from playground.ui.tools.tool import Tool

TOOLS: list[type[Tool]] = [
    Examples,
]
