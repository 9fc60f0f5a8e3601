"""What the page's tools rely on. Runs on real WebGL are tested in tests/page."""

import asyncio

from playground.app.ui.document import Document
from playground.app.ui.holds import Hold
from playground.app.ui.session import Session
from playground.core.errors import InvalidInputError
from playground.core.repro import Repro, ShaderEdit


class ListeningHost:
    def __init__(self):
        self.heard = []

    def notify(self, method, payload, buffers=()):
        self.heard.append((method, payload))

    async def call(self, method, payload, buffers=()):
        self.heard.append((method, payload))
        await asyncio.Event().wait()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0)


def test_new_work_waits_until_the_work_that_it_replaces_has_cleaned_up():
    events = []

    async def first():
        events.append("first")
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.01)
            events.append("cleaned up")

    async def second():
        events.append("second")

    async def scenario():
        session = Session(ListeningHost())
        session.work(first)
        await until(lambda: events)
        session.work(second)
        await until(lambda: not session.busy)

    asyncio.run(scenario())
    assert events == ["first", "cleaned up", "second"]


def test_a_tools_error_is_shown_and_leaves_the_verdict_alone():
    async def refuse():
        raise InvalidInputError("Nothing to triage.")

    async def scenario():
        session = Session(ListeningHost())
        session.open(Repro("tf.reul(tf.ones([2]))"))
        await until(lambda: not session.busy)
        session.work(refuse)
        await until(lambda: not session.busy)
        assert session.verdict == "invalid"
        assert session.host.heard == [("page.toast", {"text": "Nothing to triage."})]

    asyncio.run(scenario())


def test_a_strangers_shader_edit_reaches_the_gpu_only_after_run():
    async def scenario():
        session = Session(ListeningHost())
        edits = (ShaderEdit(1, 0, "void main() {}"),)
        session.arrive(Document(Repro("tf.ones([2]).neg()", edits=edits)))
        session.update(Repro("tf.ones([3]).neg()", edits=edits))
        assert (session.hold, session.busy, session.host.heard) == (Hold.EDITED, False, [])
        session.run()
        await until(lambda: session.host.heard)
        session.stop()
        assert (session.hold, session.verdict) == (Hold.STOPPED, None)

    asyncio.run(scenario())
