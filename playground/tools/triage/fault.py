"""What makes two failures the same, so that shrinking does not drift from one to another."""

import enum
import re
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array
from playground.core.kinds import CauseKind, FindingKind
from playground.core.report import Comparison, Report, StepReport, Verdict
from playground.glsl import driver_log
from playground.judge.tolerance import wrong_elements
from playground.tensor.primitives.estimate import FLOAT32_EXACT_INTEGERS


class Symptom(enum.StrEnum):
    ERROR = "an error"
    NO_VALUES = "no values"
    WRONG_DTYPE = "the wrong dtype"
    WRONG_SHAPE = "the wrong shape"
    LARGE_INTEGERS = "an int32 above 2^24 is lost"
    ROUNDED_INTEGERS = "an int32 result is rounded, not truncated"
    NOT_FINITE = "NaN or an infinity for a finite value"
    FINITE = "NaN or an infinity is lost"
    SLIGHTLY_WRONG = "slightly wrong values"
    WRONG = "wrong values"


# Stands for any call without inputs, since shrinking writes those in other ways.
UPLOAD = "an upload"
_REFUSALS = (
    FindingKind.INT_LITERAL,
    FindingKind.TEXTURE_SIZE,
    FindingKind.TEXTURE_UNITS,
    FindingKind.UNIFORM_VECTORS,
    FindingKind.RENDER_TARGET,
)
# Wrong values that have one cause in every op.
_TELLING = (Symptom.LARGE_INTEGERS, Symptom.ROUNDED_INTEGERS)
# A relative error up to this is another symptom than a larger one.
_SLIGHT = 1e-3
# As tf.js words it.
_UNSUPPORTED_RANK = re.compile(r"(rank|#-?D).* not .*(supported|implemented)", re.IGNORECASE)


@dataclass(frozen=True)
class Fault:
    verdict: Verdict
    # Empty where the run failed as a whole.
    op: str
    symptom: Symptom | FindingKind | CauseKind
    # What the driver or the engine said, free of the sizes and names that shrinking changes.
    error: str = ""
    collides: bool = False

    @staticmethod
    def of(report: Report) -> "Fault | None":
        if not report.verdict.failed or report.verdict is Verdict.INVALID:
            return None
        step = culprit(report)
        kinds = {found.kind for found in report.findings if not step or found.step == step.index}
        refusal = next((kind for kind in _REFUSALS if kind in kinds), None)
        if step is None:
            error = "" if refusal else _without_numbers(report.message)
            return Fault(report.verdict, "", refusal or Symptom.ERROR, error)
        if report.cause:
            op = step.call.op if step.call.inputs else UPLOAD
            return Fault(report.verdict, op, report.cause.kind)
        error = "" if refusal else _without_numbers(_error_of(step))
        symptom = refusal or (Symptom.ERROR if error else _symptom(report, step))
        collides = FindingKind.CACHE_COLLISION in kinds
        return Fault(report.verdict, step.call.op, symptom, error, collides)

    @property
    def is_of_storage(self) -> bool:
        """Whether narrow storage did the harm, and no shader is wrong."""
        return isinstance(self.symptom, CauseKind)

    def persists_in(self, other: "Fault | None") -> bool:
        """A collision may go, for then it was harmless; but none may appear."""
        if other and self.is_of_storage:
            # The verdict tells only how far the harm got.
            return (other.op, other.symptom) == (self.op, self.symptom)
        return other in (self, replace(self, collides=False))

    @property
    def group(self) -> str:
        """What a hunt files it under. An error tells its cause whatever the op; values do not."""
        if self.collides:
            return f"{self.op}: {FindingKind.CACHE_COLLISION}"
        if self.verdict is Verdict.ENGINE_ERROR and _UNSUPPORTED_RANK.search(self.error):
            return f"{self.verdict}: a rank that the backend does not support"
        is_vague = self.verdict is Verdict.MISMATCH and self.symptom not in _TELLING
        return f"{self.op if is_vague else self.verdict}: {self.error or self.symptom}"

    @property
    def sentence(self) -> str:
        return f"It fails{f' in {self.op}' * bool(self.op)}: {self.error or self.symptom}."


def culprit(report: Report) -> StepReport | None:
    """The step where the harm began, which need not be the one that shows it."""
    return report.steps[report.cause.step] if report.cause else report.first_divergence


def _error_of(step: StepReport) -> str:
    for program in step.programs:
        if not program.ok and not program.read_back:
            errors = [d.text for d in driver_log.parse(program.log) if d.is_error]
            return errors[0] if errors else program.log
    # A runtime quotes the node's name, which shrinking may change.
    return re.sub(rf"""(?<=['" ]){re.escape(step.name)}(?=['"])""", "#", step.error)


def _symptom(report: Report, step: StepReport) -> Symptom:
    if any(r.gpu is not None and r.gpu.dtype != r.tensor.dtype for r in step.results):
        return Symptom.WRONG_DTYPE
    wrong = next((result for result in step.results if result.wrong_count), None)
    if wrong is None:
        return Symptom.NO_VALUES
    inputs = {tensor.id for tensor in step.call.inputs}
    fed = [r.gpu for s in report.steps for r in s.results if r.tensor.id in inputs]
    return _wrongness(wrong, [values for values in fed if values is not None])


def _wrongness(result: Comparison, inputs: list[Array]) -> Symptom:
    wrong = wrong_elements(result)
    if wrong is None or result.gpu is None or result.expected is None:
        return Symptom.WRONG_SHAPE
    if _has_large_integers(result.expected[wrong]):
        return Symptom.LARGE_INTEGERS
    gpu, expected = result.gpu[wrong].astype(np.float64), result.expected[wrong].astype(np.float64)
    is_elementwise = [values.shape for values in inputs] == [result.tensor.shape]
    if is_elementwise and result.tensor.dtype == "int32" and (abs(gpu - expected) == 1).all():
        return Symptom.ROUNDED_INTEGERS
    if any(map(_has_large_integers, inputs)):
        return Symptom.LARGE_INTEGERS
    finite = np.isfinite(gpu) & np.isfinite(expected)
    if not finite.any():
        return Symptom.NOT_FINITE if np.isfinite(expected).any() else Symptom.FINITE
    is_slight = np.abs(gpu[finite] - expected[finite]) <= _SLIGHT * np.abs(expected[finite])
    return Symptom.SLIGHTLY_WRONG if is_slight.all() else Symptom.WRONG


def _has_large_integers(values: Array) -> bool:
    if values.dtype != np.int32 or not values.size:
        return False
    return max(int(values.max()), -int(values.min())) > FLOAT32_EXACT_INTEGERS


def _without_numbers(text: str) -> str:
    """Digits go from names as well: `xTexelC4` and `xTexelC8` are one mistake."""
    text = re.sub(r"(?<!int)(?<!float)(?<!\d)-?\d+([.,x] ?-?\d+)*", "#", text)
    return " ".join(text.replace("\0", "").split()).rstrip(".")
