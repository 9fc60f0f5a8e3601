"""Mangled posts, logs and shaders. Each must end in a verdict, and soon."""

import random
import time
from pathlib import Path

import pytest

from playground.core.errors import InvalidInputError
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.formats.inputs import identify
from playground.run import run
from playground.sources.logs import is_pasted
from playground.sources.logs.paste import read_paste
from playground.sources.logs.symptoms import known_messages
from playground.sources.posts import read_post

LOGS = Path(__file__).parents[1] / "logs"
SAMPLES = [
    *(path.read_text() for path in sorted(LOGS.glob("pasted/*")) if path.suffix != ".json"),
    (LOGS / "leaked-value-0.6.1.log").read_text(),
    "\n".join(row.example for row in known_messages()),
]
SCRAPS = [
    *"`'\"(){}[]<>#\\ \t\n\r\0\u2028\ud800é9@.:-",
    *("```", "\n```js\n", "\n---\n", "\n> ", "/*", "*/", "//", "<script>", "</script>", "<pre>"),
    *("\n#if ", "\n#endif\n", "\n#else\n", "\n#define A(", "\n#define ", "\n#line 99999999999\n"),
    *("\n99999 ", "\nvoid main() {", "setOutput(", "\nERROR: 0:0: ", "undefined", "tf.", "\n^^^\n"),
    *(" tfjs 0.0.1 ", " WEBGL_PACK=-007 ", " iPhone ", "\nconst x = ", "\n    at ", "&lt;", "{0}"),
]


def mangled(seed):
    dice = random.Random(seed)
    text = dice.choice(SAMPLES)
    for _ in range(dice.randint(1, 8)):
        start = dice.randint(0, len(text))
        end = start + dice.choice([0, 0, 1, 20, 400, 4000])
        other = dice.choice(SAMPLES)
        at = dice.randrange(len(other))
        choices = ["", dice.choice(SCRAPS), dice.choice(SCRAPS) * 300, other[at : at + 600]]
        text = text[:start] + dice.choice(choices) + text[end:]
    return text


def read(text):
    try:
        identify("x", text.encode(errors="replace"))
    except InvalidInputError as error:
        assert error.message.startswith("x ")
    post = read_post(text)
    assert not post or all(find.content.source.strip() for find in post.finds)
    if is_pasted(text):
        read_paste(text).logged()


@pytest.mark.parametrize(
    "seeds", [range(25), pytest.param(range(25, 500), marks=pytest.mark.long)], ids=str
)
def test_a_mangled_paste_ends_in_a_verdict(host, seeds):
    for seed in seeds:
        read(mangled(seed))
        # A foreign program is not run, so nothing but the readers can fail.
        report = host.run(run(Repro(mangled(seed), is_foreign=True), host), timeout=60)
        assert report.message.strip(), seed
        assert report.verdict is not Verdict.ENGINE_ERROR or report.findings, (seed, report.message)


def seconds_for(text):
    start = time.process_time()
    read(text)
    return time.process_time() - start


@pytest.mark.long
@pytest.mark.parametrize("opening", ["", "Hi, I get:\nprecision highp float;\nERROR: 0:1: x\n"])
@pytest.mark.parametrize(
    "scrap",
    [
        *SCRAPS,
        *("a", "a ", "a.", "A", "1.", "a(", "at ", "loss ", "tfjs ", "x = 1;\n", "1 int a;\n"),
        *("Hi.\n\ntf.ones([1]);\n\n", "Error: no\n---\n", "void main() {}\n", "`tf.ones(", "\n\n1"),
    ],
    ids=ascii,
)
def test_no_repeated_scrap_makes_reading_slower_than_linear(opening, scrap):
    small, large = (
        seconds_for(opening + scrap * (size // len(scrap))) for size in (10_000, 80_000)
    )
    assert large < 0.3 + 20 * small
