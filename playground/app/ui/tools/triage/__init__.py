"""The tools that run variants of a script. Each imports its work only when it is first used."""

from playground.app.ui.tools.triage.export import Export
from playground.app.ui.tools.triage.hunt import HuntTool
from playground.app.ui.tools.triage.sweep import SweepTool
from playground.app.ui.tools.triage.tool import TriageTool

__all__ = ["Export", "HuntTool", "SweepTool", "TriageTool"]
