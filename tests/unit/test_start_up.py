"""Every visit and every command pays for what is imported before the first verdict."""

import subprocess
import sys

from playground.core.resources import ROOT

UP_TO_A_SCRIPT = """
import sys
import playground.app.ui.banner, playground.app.ui.shell, playground.app.worker.commands
from playground.core.repro import Repro
from playground.run import load
load(Repro("const y = tf.ones([2]).relu();"))
print(*sys.modules)
"""
NOT_NEEDED = (
    "bokeh",
    "panel",
    "google",
    "onnx",
    "segno",
    "playground.app.ui.panes",
    "playground.app.ui.tools",
    "playground.engines.ort.observer",
    "playground.sources.generator",
    "playground.sources.onnx.nodes",
    "playground.tools.exports",
    "playground.tools.probe",
    "playground.tools.triage",
)


def test_a_script_needs_no_panes_no_tools_and_no_onnx():
    command = [sys.executable, "-c", UP_TO_A_SCRIPT]
    modules = subprocess.check_output(command, cwd=ROOT, text=True).split()
    assert "playground.sources.script.evaluator" in modules
    assert [name for name in modules if name.startswith(NOT_NEEDED)] == []
