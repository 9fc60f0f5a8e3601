"""Which values an export shows. Where float16 is the cause, only the answer may look wrong."""

from dataclasses import replace

import numpy as np

from playground.core.report import Comparison, Report, StepReport
from playground.judge.answer import final_results

# Another GPU rounds a step's inputs otherwise, and the step may amplify that.
AMPLIFICATION = 8


def telling_step(report: Report) -> StepReport | None:
    """The failing step, or the maker of the final result that float16 harmed most."""
    finals = final_results(report.graph) if report.graph and report.cause else set()
    harmed = [
        (result.drift, step.index)
        for step in report.steps
        for result in step.results
        if result.drift and result.tensor.id in finals and not step.call.is_opaque
    ]
    return report.steps[max(harmed)[1]] if harmed else report.first_divergence


def as_answer(result: Comparison, max_drift: float) -> Comparison:
    """Set against the end-to-end reference, and not against what its own inputs should give."""
    allowed = max_drift * result.magnitude if result.tensor.dtype == "float32" else 0.0
    return replace(result, expected=result.reference, tolerance=np.array(allowed))
