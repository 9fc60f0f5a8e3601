"""A pytest file that fails for as long as a repro does."""

import json
import pprint
from collections.abc import Mapping
from dataclasses import replace

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.core.repro import Repro
from playground.engines import TfjsEngine, is_portable
from playground.engines.post_repros import subject_of
from playground.engines.tfjs.versions import NEWEST
from playground.formats.capture import capture_in
from playground.formats.saved import dump_repro
from playground.gpu.profiles import resolve
from playground.run import is_program, load
from playground.sources.logs import is_pasted

# With the flags that a build takes, where a saved repro cannot name the build itself.
_STAND_IN = TfjsEngine(NEWEST).name
_SOME_BUILD = TfjsEngine("tf.min.js").name
_NEEDS_CONSENT = (
    "This is a program from a link or a saved repro, and the test would run it. Read it first; then"
    " click Run, or add --allow-code."
)
_TEMPLATE = '''\
"""Fails while this repro goes wrong in the browser.

It needs the WebGL Tensor Playground, which is not on PyPI. Clone its repository, and then:

    pip install pytest PATH/TO/THE/CLONE

That in turn needs Node.js 20 or newer with npm, and Chromium.
"""

pytest_plugins = ["playground.pytest_plugin"]

REPRO = {repro}


def test_matches_the_cpu_reference(playground):
    playground.check({arguments})
'''


def pytest_file(repro: Repro, inputs: Mapping[str, Array], build: str = _SOME_BUILD) -> str:
    """`build` names the user's own tf.js by its path, if the repro runs on one."""
    repro = subject_of(repro)
    resolve(repro.device)
    arguments = "REPRO"
    if is_program(repro.source, inputs):
        if repro.is_foreign:
            raise InvalidInputError(_NEEDS_CONSENT)
        arguments += ', "--allow-code"'
    elif not (is_pasted(repro.source) or capture_in(repro)):
        load(repro, inputs)
    if not is_portable(repro.engine):
        repro = replace(repro, engine=_STAND_IN)
        arguments += f', "--engine", {build!r}'
    saved = json.loads(dump_repro(repro, inputs))
    literal = pprint.pformat(saved, width=90, sort_dicts=False).replace("\n", "\n        ")
    return _TEMPLATE.format(repro=literal, arguments=arguments)
