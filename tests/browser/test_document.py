"""The page's document on real WebGL, with no page: what belongs to it, and what comes back."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from playground.app.ui import models
from playground.app.ui.gallery import examples
from playground.app.ui.holds import Hold
from playground.app.ui.triages import investigate, recall
from playground.core.kinds import FindingKind
from playground.core.repro import Repro, ShaderEdit
from playground.formats.link import decode_link, encode_link
from playground.formats.saved import dump_repro
from playground.tools.extract import extract
from tests.oracle.models import dilated_network

TFJS = "tfjs@4.22.0"
NEGATE = "const x = tf.tensor1d([1, 2, 3]);\nconst y = tf.neg(x);"
SUM = "const x = tf.tensor([1,2,3]); const y = x.sum();"
REPLACED = "const x = tf.zeros([3]);\nconst y = tf.square(x);"
WITH_INPUT = {"r.json": dump_repro(Repro(REPLACED), {"x": np.float32([5, 6, 7])}).encode()}
RELU = "const y = tf.relu(tf.tensor([3, -Infinity, 2, 1]));"
SEVENS = "#version 300 es\nprecision highp float;\nout vec4 o;\nvoid main() { o = vec4(7.0); }"
MODEL = dilated_network(side=24).files()


def picture(colour=(255, 0, 51), size=(40, 30), kind="PNG"):
    stream = io.BytesIO()
    Image.new("RGB", size, colour).save(stream, kind)
    return stream.getvalue()


def open_model(tab):
    """Its input is too large for the script, so that it has tensors and no link."""
    tab.drop(dilated_network(side=160).files() | {"red.png": picture()})
    assert tab.document.inputs
    assert (tab.session.verdict, tab.address) == ("match", "")


def edit(tab, name, source=SEVENS):
    step = next(step for step in tab.session.report.steps if step.name == name)
    number = max(n for n, program in enumerate(step.programs) if program.op == step.call.op)
    tab.do(tab.session.edit_shader, step.index, number, source)
    tab.run()


def edited_steps(tab):
    return [s.name for s in tab.session.report.steps if any(p.original for p in s.programs)]


def set_aside(tab):
    return [f.detail for f in tab.session.report.findings if f.kind is FindingKind.UNUSED_EDIT]


def change(tab, **fields):
    tab.do(tab.session.update, replace(tab.session.repro, **fields))


def pick_engine(tab, engine):
    tab.do(tab.session.change, tab.document.on_engine(engine))


def pick_range(tab, value_range):
    setup = replace(tab.document.model, value_range=value_range)
    tab.do(tab.session.work, lambda: models.set_up(tab.session, setup))


def test_a_script_pasted_over_a_model_or_its_layer_has_its_own_values(tab):
    open_model(tab)
    report = tab.session.report
    index = next(step.index for step in report.steps if step.call.inputs)
    layer = tab.loop.run_until_complete(extract(tab.session.repro, tab.host, report, index))
    tab.write(SUM)
    assert (tab.session.verdict, tab.output("y")) == ("match", 6)

    tab.do(tab.session.open, *layer[:2])
    assert "x" in tab.document.inputs
    text = tab.text
    tab.write(SUM)
    assert (tab.session.verdict, tab.output("y")) == ("match", 6)
    # As the editor's Undo does.
    tab.write(text)
    assert (tab.session.verdict, "x" in tab.document.inputs) == ("match", True)


def test_an_input_stands_for_its_variable_until_that_is_declared_anew(tab):
    tab.drop(WITH_INPUT)
    tab.write(f"{REPLACED}\nconst z = y.sum();")
    assert tab.output("z") == 110
    tab.write(tab.text.replace("zeros", "ones"))
    assert tab.output("z") == 3
    tab.write(tab.text.replace("ones", "zeros"))
    assert tab.output("z") == 110


@pytest.mark.parametrize("engine", ["own", TFJS])
def test_an_edit_follows_its_shader_or_is_set_aside(tab, engine):
    tab.follow(Repro(NEGATE, engine))
    edit(tab, "y")
    # The first has the very same shader.
    tab.write(f"const a = tf.neg(tf.tensor1d([4, 5, 6]));\nconst b = a.abs();\n{NEGATE}")
    assert (edited_steps(tab), tab.output("y"), tab.output("b")) == (["y"], [7] * 3, [4, 5, 6])
    assert decode_link(tab.address).edits[0].step == 4

    change(tab, options={"layout": "unpacked"} if engine == "own" else {"WEBGL_PACK": False})
    assert (tab.session.verdict, set_aside(tab)) == ("match", [SEVENS])
    change(tab, options={})
    assert (edited_steps(tab), set_aside(tab)) == (["y"], [])

    tab.write("const q = tf.range(0, 9);\nconst y = tf.sqrt(q);")
    assert (tab.session.verdict, set_aside(tab)) == ("match", [SEVENS])


def test_an_edit_that_does_not_compile_finds_its_shader_beyond_the_step_that_it_broke(tab):
    tab.follow(Repro(NEGATE))
    edit(tab, "y", "nonsense")
    tab.write(NEGATE.replace("\n", "\nconst a = x.abs();\n").replace("neg(x)", "neg(a)"))
    assert (tab.session.verdict, tab.session.report.first_divergence.name) == ("compile-error", "y")


def test_a_stored_edit_applies_by_its_numbers_but_only_to_its_own_script(tab):
    stored = Repro(NEGATE, edits=(ShaderEdit(1, 0, SEVENS),))
    tab.follow(stored)
    tab.run()
    assert tab.output("y") == [7, 7, 7]
    tab.write(f"const a = tf.ones([2]).exp();\n{NEGATE}")
    assert edited_steps(tab) == ["y"]

    tab.follow(stored)
    tab.write(f"const a = tf.ones([2]).exp();\n{NEGATE}")
    tab.run()
    assert (tab.session.verdict, set_aside(tab)) == ("match", [SEVENS])


def test_edits_and_options_wait_for_their_engine(tab):
    tab.follow(Repro(NEGATE, options={"shapes": "uniform"}))
    edit(tab, "y")
    pick_engine(tab, TFJS)
    assert (tab.session.verdict, tab.session.repro.options) == ("match", {})
    change(tab, options={"WEBGL_PACK": False})
    pick_engine(tab, "own")
    assert (tab.output("y"), tab.session.repro.options) == ([7, 7, 7], {"shapes": "uniform"})
    pick_engine(tab, TFJS)
    tab.reload()
    assert tab.session.repro.options == {"WEBGL_PACK": False}
    pick_engine(tab, "own")
    assert tab.session.hold is Hold.EDITED


def test_back_from_another_engine_finds_the_edit(tab):
    tab.follow(Repro(NEGATE))
    edit(tab, "y")
    pick_engine(tab, TFJS)
    tab.go(-1)
    tab.run()
    assert tab.output("y") == [7, 7, 7]


def test_a_damaged_draft_says_so_and_keeps_its_text(tab):
    tab.draft = {"version": 1, "finished": True, "repro": {"source": NEGATE}, "model": 7}
    tab.reload()
    assert "damaged" in tab.session.report.message
    tab.run()
    assert tab.output("y") == [-1, -2, -3]


def test_a_range_or_a_picture_keeps_the_changes_to_a_models_script(tab):
    tab.drop(MODEL)
    tab.write(f"// Mine.\n{tab.text}const mine = tf.ones([2]);\n")
    pick_range(tab, "-1..1")
    assert ", -1, 1, " in tab.text
    tab.drop({"red.png": picture()})
    assert "randomUniform" not in tab.text
    assert tab.text.startswith("// Mine.\n")
    assert tab.text.endswith("const mine = tf.ones([2]);\n")
    assert (tab.session.verdict, tab.toasts) == ("match", [])


def test_a_range_that_rewrites_a_changed_line_says_so(tab):
    tab.drop(MODEL)
    mine = tab.text.replace(", 0, 1, ", ", 0, 3, ")
    tab.write(mine)
    pick_range(tab, "-1..1")
    assert "Back returns" in tab.toasts[0]
    tab.go(-1)
    assert tab.text == mine


def test_back_and_forward_bring_every_document_whole_after_a_reload_too(tab):
    tab.drop(WITH_INPUT)
    open_model(tab)
    model = tab.document
    tab.write(SUM)
    tab.reload()
    tab.go(-1)
    assert (tab.document, tab.session.verdict) == (model, "match")
    tab.reload()
    assert (tab.document, tab.session.verdict) == (model, "match")
    tab.go(-1)
    assert tab.output("y") == [25, 36, 49]


def test_a_change_after_back_leaves_the_newer_work_in_the_history(tab):
    tab.follow(Repro(NEGATE))
    tab.write(SUM)
    tab.go(-1)
    tab.reload()
    tab.write(f"{NEGATE} // more")
    tab.go(-1)
    assert tab.text == NEGATE
    tab.go(-1)
    assert tab.text == SUM


def test_tensors_that_the_browser_has_dropped_are_missed_aloud(tab):
    tab.drop(WITH_INPUT)
    tab.shelf.clear()
    tab.reload()
    assert tab.text == REPLACED
    assert "no longer holds the files" in tab.toasts[0]


def test_a_link_is_refused_where_an_input_replaces_a_variable(tab):
    tab.drop(WITH_INPUT)
    assert "values of x, so a file is needed" in tab.send("ui.link")["error"]
    assert tab.address == ""


def test_the_graph_is_that_of_the_document_on_show_or_none(tab):
    tab.follow(Repro(NEGATE))
    tab.write(SUM, wait=False)
    assert (tab.session.graph, tab.session.result.document.source) == (None, NEGATE)
    tab.wait()
    assert tab.session.graph.steps[-1].op == "sum"


def test_queued_work_waits_for_a_triage_which_outlives_the_next(tab):
    session, seen = tab.session, []

    async def export():
        seen.append(recall(session))

    # An edited shader makes for a short triage.
    tab.follow(Repro(NEGATE))
    edit(tab, "y")
    tab.do(session.work, lambda: investigate(session, 60, lambda: None), wait=False)
    tab.do(session.queue, export)
    assert seen == [recall(session)]
    assert "Stopped" not in seen[0].status

    tab.follow(Repro(SUM))
    assert recall(session) is None
    tab.do(session.work, lambda: investigate(session, 60, lambda: None))
    assert recall(session)
    tab.go(-1)
    assert recall(session) is seen[0]


def test_the_panes_turn_to_the_failing_step_of_another_script(tab):
    tab.follow(Repro(NEGATE, TFJS))
    tab.do(tab.session.select, 0)
    tab.write(f"const one = tf.ones([1]);\n{NEGATE}")
    assert tab.session.step.name == "x"
    tab.write(f"{tab.text}\n{RELU.replace('const y', 'const r')}")
    assert tab.session.step.name == "r"
    tab.do(tab.session.select, 0)
    tab.write(RELU)
    assert tab.session.step.name == "y"


def test_the_panes_stay_on_a_mended_shader(tab):
    script = f"{NEGATE}\nconst z = tf.abs(y);"
    tab.follow(Repro(script))
    mended = tab.session.report.steps[1].programs[0].source + "\n// Mended."
    tab.follow(Repro(script, edits=(ShaderEdit(1, 0, "nonsense"),)))
    tab.run()
    assert tab.session.verdict == "compile-error"
    edit(tab, "y", mended)
    assert (tab.session.verdict, tab.session.step.name) == ("match", "y")


@pytest.mark.parametrize(
    ("repro", "hold"),
    [
        (Repro(NEGATE, edits=(ShaderEdit(1, 0, SEVENS),)), Hold.EDITED),
        (Repro("const x = tf.ones([500, 500]);\nconst y = tf.matMul(x, x);"), Hold.HEAVY),
    ],
)
def test_a_reload_keeps_the_wait_for_run(tab, repro, hold):
    tab.follow(repro)
    tab.reload()
    assert (tab.session.hold, tab.address) == (hold, encode_link(repro))


def test_a_run_that_a_reload_cut_off_is_not_begun_again(tab):
    tab.write(NEGATE, wait=False)
    tab.reload()
    assert (tab.text, tab.session.hold) == (NEGATE, Hold.UNFINISHED)


def test_text_typed_while_python_was_down_is_a_change_like_any_other(tab):
    tab.drop(WITH_INPUT)
    tab.draft |= {"heard": tab.text, "repro": {**tab.draft["repro"], "source": SUM}}
    tab.reload()
    assert tab.output("y") == 6
    tab.go(-1)
    assert tab.output("y") == [25, 36, 49]


@pytest.mark.parametrize("between", [[], [""]], ids=["at once", "after clearing"])
def test_work_pasted_over_an_example_does_not_inherit_its_old_release(tab, between):
    example = next(each.repro for each in examples() if each.repro.engine == "tfjs@3.7.0")
    tab.follow(example)
    for text in (*between, "const mine = tf.scalar(5).neg();"):
        tab.write(text)
    assert tab.document.repro == Repro("const mine = tf.scalar(5).neg();")
