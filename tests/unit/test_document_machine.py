"""Whatever the user does, what is shown is a fresh run of the document, and nothing is lost."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from playground.app.ui import models
from playground.app.ui.holds import Hold
from playground.app.ui.results import Result, Results
from playground.core.report import Program
from playground.core.repro import Repro
from playground.formats.npy import dump_array
from playground.formats.saved import dump_repro
from playground.run import is_program, run
from tests.oracle.models import ModelBuilder
from tests.unit.faulty import FaultyEngine, ReleaseList
from tests.unit.tab import Tab

SCRIPTS = [
    "const x = tf.tensor([1, 2, 3]);\nconst y = x.sum();",
    "const x = tf.range(0, 4);\nconst n = tf.neg(x);\nconst m = tf.neg(n);\nconst y = tf.abs(m);",
    "const wide = tf.ones([2, 5]);\nconst e = tf.exp(wide);\nconst total = e.max(1);",
]
PASSING = ["", '{"name": "phone", "max_texture_size": "large"}', "#v1.cutoff"]
PROFILE = json.dumps({"name": "phone", "max_texture_size": 2048})
LINES = ["const extra = tf.neg(tf.ones([7]));", "// A comment.", "tf.sqrt(tf.scalar(4));"]
SAVED = dump_repro(
    Repro("const x = tf.zeros([3]);\nconst y = tf.square(x);"), {"x": np.float32([5, 6, 7])}
)
ENGINES = ["own", "tfjs@4.22.0", "tfjs@3.7.0"]
EDITED = " // edited "


def model_files():
    model = ModelBuilder()
    x = model.input("x", [1, 3])
    weights = model.weight(np.linspace(-1, 1, 3 * 1700, dtype=np.float32).reshape(3, 1700))
    model.add("Tanh", model.add("MatMul", x, weights), name="out")
    return model.files()


DROPS = [
    {"saved.json": SAVED.encode()},
    {"script.js": SCRIPTS[1].encode()},
    {"x.npy": dump_array(np.float32([[4, 5, 6]]))},
    {"noise.dat": bytes(40)},
    {"phone.json": PROFILE.encode()},
    model_files(),
]


class ShadingEngine(FaultyEngine):
    """Each step has a shader that depends on the setup. Edits go by numbers, as in engines."""

    def __init__(self, repro):
        super().__init__(repro, lambda step: None)
        self.edits = {(edit.step, edit.program): edit.source for edit in repro.edits}
        self.setup = repro.engine, sorted(repro.options.items()), repro.device

    async def observe(self, graph):
        calls = enumerate(graph.steps)
        async for seen in super().observe(graph):
            index, call = next(calls)
            own = f"{call.op} {call.results[0].shape} {self.setup}"
            program = Program(call.op, own, ok=True, log="")
            if edit := self.edits.get((index, 0)):
                program = replace(program, source=edit, original=own)
                seen = replace(seen, values=tuple(each + 1 for each in seen.values))
            yield replace(seen, programs=(program,))


def digest(report):
    steps = [(s.name, s.verdict, [p.source for p in s.programs]) for s in report.steps]
    values = {name: output.gpu.tobytes() for name, output in report.outputs.items()}
    return report.verdict, report.message, steps, values


def edits_in(document):
    return sorted(edit.source for edit in (*document.repro.edits, *document.aside))


class Page(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.tab = Tab(ReleaseList())
        # By the key of its entry, each document as it was left.
        self.left = {}
        self.found, self.asked = Results(1000), []
        self.count = 0

    def teardown(self):
        """Back reaches every document that was left, whole."""
        tab, seen = self.tab, set()
        try:
            tab.go(len(tab.entries) - 1 - tab.at)
            for _ in tab.entries:
                assert tab.document == self.left[self.key]
                seen.add(self.key)
                if tab.at:
                    tab.go(-1)
            assert seen >= self.left.keys()
        finally:
            tab.close()

    @property
    def key(self):
        return self.tab.entries[self.tab.at][0]["key"]

    @initialize(script=st.sampled_from(SCRIPTS))
    def start(self, script):
        self.left[self.key] = self.tab.document
        self.tab.write(script)

    @rule(script=st.sampled_from(SCRIPTS))
    def paste(self, script):
        key, before = self.key, self.tab.document
        self.tab.write(script)
        assert self.tab.text == script
        if before.source.strip() and script not in before.source:
            is_undo = before.beneath and before.beneath.source == script
            assert is_undo or not self.tab.document.inputs
            assert self.key != key

    @rule(texts=st.lists(st.sampled_from(PASSING), max_size=2, unique=True))
    def paste_a_profile(self, texts):
        work = self.tab.document.work
        for text in [*texts, PROFILE]:
            self.left[self.key] = self.tab.document
            self.tab.write(text)
        assert (self.tab.text, self.tab.document.tensors) == (work.source, work.tensors)
        assert self.tab.document.repro.device["max_texture_size"] == 2048

    @rule(line=st.sampled_from(LINES))
    def type_a_line_above(self, line):
        before = self.tab.document
        self.tab.write(f"{line}\n{before.source}")
        assert self.tab.document.inputs.keys() == before.inputs.keys()
        assert edits_in(self.tab.document) == edits_in(before)

    @rule(script=st.sampled_from(SCRIPTS), engine=st.sampled_from(ENGINES))
    def follow_a_link(self, script, engine):
        self.tab.follow(Repro(script, engine))

    @rule(files=st.sampled_from(DROPS))
    def drop(self, files):
        before = self.tab.document
        self.tab.drop(files)
        assert "noise.dat" not in files or self.tab.document == before

    @precondition(lambda self: self.tab.session.step)
    @rule(number=st.integers(0, 5), runs=st.booleans())
    def edit_a_shader(self, number, runs):
        steps = self.tab.session.report.steps
        step = steps[number % len(steps)]
        self.count += 1
        text = f"{step.programs[0].original or step.programs[0].source}{EDITED}{self.count}"
        self.tab.do(self.tab.session.edit_shader, step.index, 0, text)
        if runs:
            self.tab.run()
            assert self.tab.session.step.programs[0].source == text

    @precondition(lambda self: self.tab.session.step)
    @rule(number=st.integers(0, 5))
    def select(self, number):
        self.tab.do(self.tab.session.select, number % len(self.tab.session.report.steps))

    @rule(engine=st.sampled_from(ENGINES), returns=st.booleans())
    def pick_an_engine(self, engine, returns):
        tab, before = self.tab, self.tab.document
        tab.do(tab.session.change, before.on_engine(engine))
        if returns:
            self.left[self.key] = tab.document
            tab.do(tab.session.change, tab.document.on_engine(before.repro.engine))
            assert tab.document.repro.options == before.repro.options
        assert edits_in(tab.document) == edits_in(before)

    @rule(value=st.integers(0, 2))
    def set_an_option(self, value):
        session = self.tab.session
        self.tab.do(session.update, replace(session.repro, options={"option": value}))

    @precondition(lambda self: self.tab.document.model)
    @rule(value_range=st.sampled_from(["0..1", "-1..1"]))
    def pick_a_range(self, value_range):
        session, before = self.tab.session, self.tab.text
        setup = replace(session.document.model, value_range=value_range)
        self.tab.do(session.work, lambda: models.set_up(session, setup))
        assert session.document.model.value_range == value_range
        assert [line in self.tab.text for line in LINES] == [line in before for line in LINES]

    @rule(is_overtaken=st.booleans())
    def use_a_tool(self, is_overtaken):
        session, document = self.tab.session, self.tab.document.unedited()

        async def work():
            self.found.keep(document, await Result.of(document, session.host))

        self.tab.do(session.work, work, wait=not is_overtaken)
        if is_overtaken:
            self.tab.write(f"{LINES[0]}\n{self.tab.text}")

    @precondition(lambda self: not is_program(self.tab.text, self.tab.document.inputs))
    @rule()
    def press_run(self):
        self.tab.run()
        assert self.tab.session.verdict

    @rule(steps=st.sampled_from([-2, -1, 1]))
    def go_back_or_forward(self, steps):
        if 0 <= self.tab.at + steps < len(self.tab.entries):
            self.tab.go(steps)
            assert self.tab.document == self.left[self.key]

    @rule()
    def reload(self):
        before = self.tab.document
        self.tab.reload()
        assert self.tab.document == before
        assert self.tab.session.hold is not Hold.UNFINISHED

    @invariant()
    def shows_a_fresh_run_of_the_document(self):
        session, document = self.tab.session, self.tab.document
        self.left[self.key] = document
        assert self.tab.text == document.source
        assert self.tab.address == (document.link_or_none() or "")
        if session.hold:
            assert session.hold is (Hold.EDITED if document.repro.edits else Hold.PROGRAM)
            assert document.repro.edits or is_program(document.source, document.inputs)
            return
        assert session.result.document.subject == document.subject
        if document.source not in PASSING:
            fresh = self.fresh(document)
            # The page goes on to say what became of edits.
            assert session.report.message.startswith(fresh.message)
            assert digest(replace(session.report, message=fresh.message)) == digest(fresh)
        for step in session.report.steps:
            (program,) = step.programs
            assert not program.original or program.source.startswith(program.original + EDITED)

    @invariant()
    def shows_a_tools_result_only_with_its_document(self):
        document = self.tab.document.unedited()
        if found := self.found.about(document):
            assert digest(found.report) == digest(self.fresh(document))

    def fresh(self, document):
        running = run(document.repro, self.tab.host, inputs=document.inputs)
        return self.tab.loop.run_until_complete(running)


@pytest.mark.parametrize("examples", [15, pytest.param(400, marks=pytest.mark.long)])
def test_the_page_never_mixes_up_or_loses_work(monkeypatch, examples):
    async def nothing(*_):
        return {}

    async def unchanged(repro, host, report, graph):
        return report

    monkeypatch.setattr("playground.run.observer_for", lambda repro, *_: ShadingEngine(repro))
    monkeypatch.setattr("playground.run.shortfalls", nothing)
    monkeypatch.setattr("playground.run.row_slicing", nothing)
    monkeypatch.setattr("playground.run.with_second_opinion", unchanged)
    chosen = settings(
        max_examples=examples,
        stateful_step_count=20,
        deadline=None,
        derandomize=True,
        # Shrinking takes minutes, and twenty steps can be read as they are.
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Page, settings=chosen)
