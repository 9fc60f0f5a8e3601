"""Judges a recorded step against values that a release's cpu backend or `// @expect` gave."""

import numpy as np

from playground.core.graph import Array, Witness
from playground.core.report import Verdict
from playground.core.trace import Storage
from playground.judge.tolerance import NOTICEABLE, Judgement, scale_of, worst_element
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import (
    FLOAT16_EXACT_INTEGERS,
    FLOAT16_LARGEST,
    FLOAT16_SMALLEST_NORMAL,
    FLOAT32_SMALLEST_NORMAL,
    magnitudes,
)
from playground.tensor.primitives.view import show

NAMES = {
    Witness.REFERENCE: "the CPU reference",
    Witness.CPU_BACKEND: "the release's cpu backend",
    Witness.EXPECT: "the expected tensor",
}
# A kernel of unknown make may store a few partial results as halves.
_SHARE_IN_HALVES = 0.01


def compare_with(witness: Witness, expected: Array, gpu: Array, storage: Storage) -> Judgement:
    """How the values were computed is unknown, so the tolerance is what a user would notice."""
    name = NAMES[witness]
    strict = tolerance = np.zeros(expected.shape)
    if expected.dtype == np.float32:
        scale = scale_of(expected)
        strict = tolerance = NOTICEABLE * scale + FLOAT32_SMALLEST_NORMAL
        if storage == "float16":
            tolerance = _SHARE_IN_HALVES * scale + FLOAT16_SMALLEST_NORMAL

    def judged(verdict: Verdict, clause: str, wrong: int = 0, *, lost: bool = False) -> Judgement:
        return Judgement(verdict, clause, expected, tolerance, wrong, witness, lost)

    if gpu.shape != expected.shape or gpu.dtype != expected.dtype:
        forms = (f"{array.dtype} {show(array.shape)}" for array in (gpu, expected))
        return judged(Verdict.MISMATCH, f"gave {f', but {name} has '.join(forms)}", gpu.size)
    distance = distance_between(gpu, expected)
    if (wrong := distance > tolerance).any():
        count = f" in {wrong.sum():,} of {wrong.size:,} elements" if wrong.size > 1 else ""
        example = worst_element(gpu, expected, wrong, name)
        most = FLOAT16_LARGEST if expected.dtype == np.float32 else FLOAT16_EXACT_INTEGERS
        lost = storage == "float16" and bool((magnitudes(expected[wrong]) > most).all())
        return judged(Verdict.MISMATCH, f"is wrong{count}: {example}", int(wrong.sum()), lost=lost)
    if (outside := distance > strict).any():
        example = worst_element(gpu, expected, outside, name)
        return judged(Verdict.PRECISION, f"differs only by float16 storage: {example}")
    return judged(Verdict.MATCH, f"matches {name}")
