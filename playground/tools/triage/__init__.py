"""From a failing repro to its smallest form, its remedies and its history."""

from playground.tools.triage.investigation import DEFAULT_SECONDS, pinpoint, triage
from playground.tools.triage.result import STOPPED, Triage, triage_json

__all__ = ["DEFAULT_SECONDS", "STOPPED", "Triage", "pinpoint", "triage", "triage_json"]
