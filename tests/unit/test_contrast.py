import numpy as np
import pytest

from playground.core.report import Program, Report, Verdict
from playground.tools.contrast import (
    Side,
    StepContrast,
    changed_span,
    contrast,
    shader_diff,
    unequal,
)


def test_a_diff_keeps_each_sides_line_numbers_and_ignores_layout():
    (hunk,) = shader_diff("a;\nb = 1;\nc;", "\n  a;\n\n  b = 2;\n  d;\n  c;")
    assert [(row.left, row.right) for row in hunk if row.changed] == [
        ((2, "b = 1;"), (4, "  b = 2;")),
        (None, (5, "  d;")),
    ]
    assert shader_diff("a;\nb;", "  a;\n\nb;\n") == []


@pytest.mark.parametrize(
    ("text", "other", "changed"),
    [("getW(2, 8, q)", "getW(2, 2, q)", "8"), ("aa", "a", "a"), ("a", "aa", ""), ("a", "a", "")],
)
def test_the_changed_part_of_a_line(text, other, changed):
    assert text[slice(*changed_span(text, other))] == changed


def test_nan_equals_nan_and_sizes_must_agree():
    left, right = np.array([np.nan, np.nan, np.inf, 1]), np.array([[np.nan, 0], [np.inf, 2]])
    assert unequal(left, right).tolist() == [False, True, False, True]
    assert unequal(left, right[0]) is None
    assert unequal(left, None) is None


def test_a_pasted_shader_is_one_step():
    program = Program("pasted", "void main() {}", ok=True, log="")
    (step,) = contrast(Report(Verdict.COMPILED, "", pasted=(program,)), Report(Verdict.LIMIT, ""))
    assert [side.verdict for side in step.sides] == ["compiled", "limit"]
    assert step.of_shaders("AB") == "a shader in A only"


def step_of(left, right):
    """A source that starts with `read` is that of a read."""

    def program(source):
        return Program("dataSync" if source.startswith("read") else "op", source, ok=True, log="")

    return StepContrast("", tuple(Side(programs=tuple(map(program, s))) for s in (left, right)))


@pytest.mark.parametrize(
    ("left", "right", "words"),
    [
        ([], [], "no shaders"),
        (["read;"], [], "no shaders"),
        ([], ["a;"], "a shader in B only"),
        (["a = 1; // 4x4"], ["a=1;"], "same shaders"),
        (["a;", "read bytes;"], ["a;", "read floats;"], "same shaders"),
        (["a;", "b;"], ["b;", "a;", "a;"], "same shaders"),
        (["pack;", "a;"], ["a;"], "same shaders, 1 more in A"),
        (["a;"], ["b;"], "shaders differ"),
    ],
)
def test_only_shaders_that_differ_are_said_to(left, right, words):
    assert step_of(left, right).of_shaders("AB") == words


def test_the_pair_on_show_is_one_that_differs():
    assert step_of(["pack 1;", "a;"], ["pack 2;", "a;"]).telling_programs([1, 1]) == [0, 0]
    assert step_of(["pack 1;", "a;"], ["pack 2;", "b;"]).telling_programs([1, 1]) == [1, 1]
    assert step_of(["pack;", "a;"], ["a;"]).telling_programs([1, 0]) == [1, 0]
