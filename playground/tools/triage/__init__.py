"""From a failing repro to its smallest form, its workarounds and its history."""

from playground.tools.triage.investigation import DEFAULT_SECONDS, triage
from playground.tools.triage.result import STOPPED, Triage, triage_json

__all__ = ["DEFAULT_SECONDS", "STOPPED", "Triage", "triage", "triage_json"]
