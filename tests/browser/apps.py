"""Opens an app's page with capture.js in it, and takes its file apart."""

import base64
import gzip
import itertools
import json
from dataclasses import dataclass

import numpy as np

from playground.desktop.site.build import capture_script

DTYPES = {"float32": np.float32, "int32": np.int32, "bool": np.uint8}
AS_TEXT = """async () => {
  const reader = new FileReader();
  reader.readAsDataURL(await playgroundCapture.stop());
  await new Promise((resolve) => (reader.onload = resolve));
  return reader.result.split(",")[1];
}"""


def tfjs(version="4.22.0"):
    return f"/tfjs/releases/{version}/tf.min.js"


def script(address, attributes=""):
    return f'<script src="{address}" {attributes}></script>'


def recorder(**options):
    settings = json.dumps({"software": True, **options})
    return f"<script>playgroundCaptureOptions = {settings}</script>" + script("/capture.js")


@dataclass
class Captured:
    file: bytes

    def __post_init__(self):
        self.line, rest = gzip.decompress(self.file).split(b"\n", 1)
        self.header = json.loads(self.line)
        bounds = [0, *itertools.accumulate(self.header["sizes"])]
        assert bounds[-1] == len(rest)
        self.buffers = [rest[start:end] for start, end in itertools.pairwise(bounds)]
        self.steps = [step for each in self.header["recordings"] for step in each["steps"]]
        self.kernels = [step["call"]["kernel"] for step in self.steps if step["call"]]

    def step(self, *names):
        return next(s for s in self.steps if s["call"] and s["call"]["kernel"] in names)

    def values(self, result):
        return np.frombuffer(self.buffers[result["values"]], DTYPES[result["dtype"]])


class App:
    """A tab of the host's browser, and a folder that it serves as /app/."""

    def __init__(self, host, folder):
        self.host, self.folder = host, folder
        host.mount("/app/", folder)
        host.mount("/capture.js", capture_script())
        self.page = host.run(host.browser.new_page())
        self.errors, self.requests = [], []
        self.listen("pageerror", lambda error: self.errors.append(str(error)))
        self.listen("request", lambda request: self.requests.append(request.url))

    def listen(self, event, listener):
        async def on_playwrights_thread():
            self.page.on(event, listener)

        self.host.run(on_playwrights_thread())

    def open(self, head, code="", **files):
        for name, text in {"app": code, **files}.items():
            (self.folder / f"{name}.js").write_text(text)
        page = f'<!doctype html><meta charset="utf-8">{head}<body>{script("app.js")}'
        (self.folder / "index.html").write_text(page)
        self.host.run(self.page.goto(f"{self.host.page.url}app/index.html"))
        return self

    def evaluate(self, expression):
        return self.host.run(self.page.evaluate(expression))

    def captured(self):
        return Captured(base64.b64decode(self.evaluate(AS_TEXT)))

    def close(self):
        self.host.run(self.page.close())
