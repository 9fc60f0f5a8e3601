"""Programs in the page: when they may run, and the files that they are given."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from playground.app.ui.gallery import examples
from playground.app.ui.holds import Hold
from playground.app.ui.results import Result
from playground.app.ui.triages import investigate
from playground.core.repro import Repro
from playground.formats.npy import dump_array
from playground.formats.saved import dump_repro
from playground.run import is_program
from tests.browser.test_document import MODEL, NEGATE, TFJS, edit, edited_steps, picture
from tests.oracle.models import dense_layers
from tests.unit.tab import Tab

LOOP = """let y = tf.tensor([1, 2, 3]);
for (let i = 0; i < 2; i++) y = y.square();
console.log('<b>done</b>');"""
OTHER = "const z = tf.range(0, 3);\nwhile (z.size < 0) {}"
FETCHING = "const y = tf.tensor(await (await fetch('data/v.json')).json()).neg();"
FOLDER = Path(__file__).parents[1] / "programs" / "script-loads-graph-model"


class Watching:
    """Counts the calls that carry a program's text to the frame."""

    def __init__(self, host):
        self.host, self.runs = host, 0

    async def call(self, method, payload, buffers=()):
        self.runs += "<b>done</b>" in str(payload)
        return await self.host.call(method, payload, buffers)


@pytest.fixture
def tab(host):
    tab = Tab(Watching(host))
    yield tab
    tab.close()


def test_a_pasted_program_runs_on_run_and_then_as_it_is_typed(tab):
    tab.write(LOOP)
    assert (tab.session.hold, tab.host.runs) == (Hold.PROGRAM, 0)
    tab.run()
    assert (tab.output("y"), tab.session.report.console) == ([1, 16, 81], ("<b>done</b>",))
    assert tab.host.runs
    tab.write(LOOP.replace("i < 2", "i < 1"))
    assert tab.output("y") == [1, 4, 9]
    tab.write(OTHER)
    assert tab.session.hold is Hold.PROGRAM


def test_running_a_script_gives_no_leave_to_code_that_is_pasted_into_it(tab):
    script = "".join(f"const a{n} = tf.ones([{n + 1}]);\n" for n in range(12))
    tab.write(script)
    tab.run()
    tab.write(script + LOOP)
    assert (tab.session.hold, tab.host.runs) == (Hold.PROGRAM, 0)


@pytest.mark.parametrize(
    "arrive",
    [
        lambda tab: tab.follow(Repro(LOOP)),
        lambda tab: tab.drop({"r.json": dump_repro(Repro(LOOP)).encode()}),
        lambda tab: tab.drop({"loop.js": LOOP.encode()}),
        lambda tab: tab.write(f"It hangs when I run this:\n\n```js\n{LOOP}\n```\n\nAny ideas?"),
    ],
    ids=["link", "saved", "dropped", "post"],
)
def test_nothing_runs_a_strangers_program_before_the_click(tab, arrive):
    tab.write(NEGATE)
    tab.run()
    arrive(tab)
    moves = [
        lambda: None,
        tab.reload,
        lambda: (tab.go(-1), tab.go(1)),
        lambda: tab.write(f"{tab.text}\n"),
        lambda: tab.do(tab.session.change, tab.document.on_engine(TFJS)),
        lambda: tab.do(tab.session.update, replace(tab.session.repro, is_foreign=False)),
        lambda: tab.do(lambda: tab.session.go_to(tab.session.examined, run_now=True)),
        lambda: tab.do(tab.session.work, lambda: Result.of(tab.session.examined, tab)),
        lambda: tab.do(tab.session.work, lambda: investigate(tab.session, 5, lambda: None)),
    ]
    for move in moves:
        move()
        assert (tab.session.hold, tab.host.runs) == (Hold.PROGRAM, 0)
    assert "press Run" in tab.toasts[-1]


def test_a_program_that_has_run_waits_again_when_it_comes_back(tab):
    tab.write(LOOP)
    tab.run()
    tab.reload()
    assert tab.session.hold is Hold.PROGRAM


def test_a_misspelt_op_is_shown_without_a_click(tab):
    tab.follow(Repro("const y = tf.reul(tf.ones([2]));"))
    assert (tab.session.verdict, tab.marks[0]["line"]) == ("invalid", 1)


@pytest.mark.parametrize("text", ["", "// Nothing yet.\n"])
def test_text_with_no_code_is_no_program(tab, text):
    tab.write(text)
    assert (tab.session.verdict, tab.session.hold) == ("invalid", None)


def test_an_example_needs_no_click(tab, monkeypatch):
    example = replace(examples()[0], repro=Repro(LOOP))
    monkeypatch.setattr("playground.app.ui.holds.examples", lambda: (example,))
    assert is_program(LOOP)
    tab.follow(Repro(LOOP))
    assert tab.session.verdict == "match"


def test_files_dropped_onto_a_program_answer_it_and_come_back_with_it(tab):
    tab.write(FETCHING)
    tab.drop({"v.json": b"[1, 2]"})
    assert (tab.text, tab.session.hold) == (FETCHING, Hold.PROGRAM)
    tab.reload()
    tab.run()
    assert tab.output("y") == [-1, -2]
    tab.drop({"data/v.json": b"[3]"})
    assert tab.output("y") == [-3]
    tab.write(NEGATE)
    assert not tab.document.files


def test_a_folder_opens_as_its_program_with_the_files_beside_it(tab):
    files = {f"bug/app/{file.name}": file.read_bytes() for file in FOLDER.iterdir()}
    tab.drop(files | {"bug/secret.txt": b"Above its folder."})
    assert (sorted(tab.document.files), tab.tool) == (["model.json", "weights.bin"], None)
    tab.run()
    assert tab.session.verdict == "match"


def test_a_layers_model_runs_unasked_and_takes_an_input(tab):
    tab.drop(dense_layers()[0])
    assert tab.session.verdict == "match"
    before = tab.session.report.outputs
    tab.reload()
    tab.drop({"input.npy": dump_array(np.float32([[4, 3, 2, 9]]))})
    assert (tab.session.verdict, tab.session.tray.trouble) == ("match", "")
    (name,) = before
    assert tab.output(name) != before[name].gpu.tolist()


def test_what_a_program_does_not_load_opens_as_ever(tab):
    tab.write(LOOP)
    tab.drop({"red.png": picture()})
    assert (tab.text, len(tab.toasts), len(tab.document.files)) == (LOOP, 1, 0)
    tab.drop(MODEL | {"notes.js": NEGATE.encode()})
    assert tab.document.model


def test_a_script_comes_with_the_array_for_its_variable(tab):
    tab.drop({"neg.js": NEGATE.encode(), "x.npy": dump_array(np.float32([8]))})
    assert (tab.output("y"), len(tab.document.files)) == ([-8], 0)


@pytest.mark.parametrize("engine", ["own", pytest.param(TFJS, marks=pytest.mark.long)])
def test_a_programs_shader_can_be_edited_and_the_edit_follows_it(tab, engine):
    program = f"{NEGATE}\nif (y.size) console.log(1);"
    tab.follow(Repro(program, engine))
    tab.run()
    edit(tab, "y")
    assert tab.output("y") == [7, 7, 7]
    tab.write(f"const a = tf.ones([2]).exp();\n{program}")
    assert (edited_steps(tab), tab.output("y")) == (["y"], [7, 7, 7])
