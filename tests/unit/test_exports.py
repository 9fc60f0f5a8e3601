"""The exports that need no browser."""

import ast
import asyncio
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.core.trace import Failure
from playground.formats.inputs import read_inputs, read_repro
from playground.tools.exports.issue import issue_markdown
from playground.tools.exports.regression import pytest_file
from playground.tools.triage import triage
from tests.unit.faulty import WRONG, plant

HOSTILE = ["```", "````\n# PLANTED", "~~~\r<img src=PLANTED>", "`[PLANTED](x)`` @PLANTED", '"""\\']


def outside_code(markdown):
    """As CommonMark reads fences and spans."""
    prose, fence = [], None
    for line in re.split(r"\r\n?|\n", markdown):
        if fence:
            fence = None if re.fullmatch(rf" {{0,3}}{fence}`*\s*", line) else fence
        elif opening := re.fullmatch(r"(`{3,})[^`]*", line):
            fence = opening[1]
        else:
            prose.append(re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", line))
    assert fence is None
    return "\n".join(prose)


def report_on(monkeypatch, repro, fault):
    return issue_markdown(asyncio.run(triage(repro, plant(monkeypatch, fault))))


def test_a_bug_report_has_values_a_workaround_the_fix_and_a_link(monkeypatch):
    def fault(step):
        is_packed = step.repro.options.get("WEBGL_PACK", True)
        return step.op == "neg" and step.major < 4 and is_packed and WRONG

    report = report_on(monkeypatch, Repro("tf.neg(tf.tensor([2, 3]));", "tfjs@3.0.0"), fault)
    for part in (
        "- Engine: `tfjs@3.0.0`",
        "```js\ntf.neg(tf.tensor([2, 3]));\n```",
        "| [1] | 7 | -3 |",
        "- `WEBGL_PACK=false`",
        "```js\ntf.ENV.set('WEBGL_PACK', false);\n```",
        "4.0.0 is the first later release that matches",
        "playground run '#v1.",
    ):
        assert part in report


def test_a_bug_report_links_to_the_smallest_script_where_the_original_needs_a_file(monkeypatch):
    host = plant(monkeypatch, lambda step: step.op == "neg" and WRONG)
    repro = Repro("const x = tf.zeros([2]); x.neg();")
    report = issue_markdown(asyncio.run(triage(repro, host, inputs={"x": np.float32([1, 2])})))
    assert "The smallest script, in the WebGL" in report


@pytest.mark.parametrize("fails", [True, False])
def test_a_bug_report_states_every_flag_that_the_run_had(monkeypatch, fails):
    source = "tf.env().set('WEBGL_PACK', true); tf.env().set('DEBUG', true); tf.ones([2]).neg();"
    repro = Repro(source, "tfjs@3.0.0", options={"DEBUG": False})
    report = report_on(monkeypatch, repro, lambda step: step.op == "neg" and fails and WRONG)
    assert "- Settings: `WEBGL_CPU_FORWARD=false`, `WEBGL_PACK=true`, `DEBUG=false`\n" in report


@pytest.mark.parametrize("text", HOSTILE)
def test_no_text_breaks_out_of_a_bug_report(monkeypatch, text):
    source = f"/*\n{text}\nPLANTED */ tf.neg(tf.ones([2]));"
    repro = Repro(source, "tfjs@3.0.0", options={"FLAG": f"{text} PLANTED"})
    failure = Failure(Verdict.ENGINE_ERROR, f"threw\n{text}\nPLANTED")
    report = report_on(monkeypatch, repro, lambda step: step.op == "neg" and failure)
    assert report.count("PLANTED") >= 2
    assert "PLANTED" not in outside_code(report)
    assert "### Link" in outside_code(report)


def test_a_programs_pytest_file_allows_code_and_holds_its_files():
    repro = Repro("for (const n of [1]) await fetch('w.bin');", files={"w.bin": b"\0\1"})
    text = pytest_file(repro, {})
    assert 'playground.check(REPRO, "--allow-code")' in text
    assert read_repro(json.dumps(ast.literal_eval(ast.parse(text).body[2].value))) == repro
    with pytest.raises(InvalidInputError, match="--allow-code"):
        pytest_file(replace(repro, is_foreign=True), {})


@pytest.mark.parametrize("text", HOSTILE)
def test_a_pytest_file_holds_the_repro_as_data(text):
    repro = Repro(f"/* {text} */\nconst y = tf.neg(x);", "tfjs@4.22.0", options={"A": False})
    module = ast.parse(pytest_file(repro, {"x": np.float32([1, np.nan])}))
    _, _, assignment, _ = module.body
    saved = json.dumps(ast.literal_eval(assignment.value))
    assert read_repro(saved) == repro
    np.testing.assert_array_equal(read_inputs(saved)["x"], [1, np.nan])
