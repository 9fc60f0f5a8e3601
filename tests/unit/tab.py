"""A browser tab without a browser: the page's Python, behind what `static/page/shell.js` does."""

import asyncio
import json

from playground.app.ui.drawer import Drawer
from playground.app.ui.session import Session
from playground.app.ui.shell import Shell
from playground.core.host import Reply
from playground.formats.link import encode_link


class Tab:
    """Its history, draft and shelf outlive `reload`. `host` gets the calls that are not theirs."""

    def __init__(self, host):
        self.host = host
        self.loop = asyncio.new_event_loop()
        # Each is [state, link].
        self.entries, self.at = [[None, ""]], 0
        self.shelf, self.history = {}, None
        self.draft = {"version": 1, "finished": True, "repro": {"source": ""}}
        self.toasts, self.downloads, self.marks = [], {}, []
        self.drawer = Drawer()
        self.session = None
        self.reload()

    def close(self):
        self.do(self.session.stop)
        self.loop.run_until_complete(self.loop.shutdown_asyncgens())
        self.loop.close()

    @property
    def document(self):
        return self.session.document

    @property
    def text(self):
        return self.draft["repro"]["source"]

    @property
    def address(self):
        return self.entries[self.at][1]

    def output(self, name):
        return self.session.report.outputs[name].gpu.tolist()

    def reload(self):
        if self.session:
            draft = self.draft
            self.session.watchers.clear()
            self.do(self.session.stop)
            self.draft = draft
        self.session = Session(self)
        shell = Shell(self.session, self.drawer)
        self.session.watchers.append(shell.send_status)
        self._handlers = shell.handlers()
        self._open(draft=self.draft, history=self.history)

    def follow(self, repro):
        self.at += 1
        self.entries[self.at :] = [[None, repro if isinstance(repro, str) else encode_link(repro)]]
        self._open()

    def go(self, steps):
        assert 0 <= self.at + steps < len(self.entries)
        self.at += steps
        self._open()

    def write(self, text, *, wait=True):
        self.draft = {**self.draft, "repro": {**self.draft["repro"], "source": text}}
        self.send("ui.edit", source=text, wait=wait)

    def drop(self, files):
        self.send("ui.files", list(files.values()), names=list(files))

    def run(self):
        self.send("ui.run")

    def send(self, method, buffers=(), wait=True, **payload):
        payload = json.loads(json.dumps({"revision": 0, **payload}))
        reply = self.loop.run_until_complete(self._handlers[method](payload, buffers))
        if wait:
            self.wait()
        return reply and reply.payload

    def do(self, action, *args, wait=True):
        """As a click in a pane."""

        async def click():
            action(*args)

        self.loop.run_until_complete(click())
        if wait:
            self.wait()

    def wait(self, condition=None):
        async def until():
            async with asyncio.timeout(120):
                await asyncio.sleep(0)
                while not condition() if condition else self.session.busy:
                    await asyncio.sleep(0.0005)

        self.loop.run_until_complete(until())

    @property
    def tool(self):
        return self.drawer.title

    async def call(self, method, payload, buffers=()):
        if method == "page.recall":
            return Reply(*self.shelf.get(payload["key"], (None, ())))
        return await self.host.call(method, payload, buffers)

    def notify(self, method, payload, buffers=()):
        payload = json.loads(json.dumps(payload))
        if method == "page.keep":
            self.shelf[payload["key"]] = payload["value"], list(buffers)
        elif method == "page.toast":
            self.toasts.append(payload["text"])
        elif method == "page.download":
            self.downloads[payload["name"]] = buffers[0]
        elif method == "page.status":
            self.draft, self.marks = (
                {**self.draft, "finished": payload["finished"]},
                payload["marks"],
            )
        elif method == "page.document":
            self.draft = {"version": 1, "finished": self.draft["finished"], **payload["stored"]}
            self._write_history(payload["entries"], payload["link"])
            self.history = payload["history"]

    def _open(self, draft=None, **more):
        entry, link = self.entries[self.at]
        self.send("ui.open", entry=entry, link=link, text=self.text, draft=draft, **more)

    def _write_history(self, entries, link):
        first, *rest = entries
        if first != self.entries[self.at][0]:
            self.entries[self.at] = [first, ""]
        for entry in rest:
            self.at += 1
            self.entries[self.at :] = [[entry, ""]]
        self.entries[self.at][1] = link or ""
