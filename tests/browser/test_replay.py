import json
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from playground.core.errors import InvalidInputError
from playground.core.repro import Repro, ShaderEdit
from playground.formats.link import decode_link
from playground.gpu.profiles import from_json
from playground.run import run
from playground.sources.logs.replay_result import read_replay_result
from playground.tools.exports.replay import replay_html
from tests.browser.page_host import STATIC

TESTS = Path(__file__).parents[1]
RANDOM = """const a = tf.randomNormal([90, 300]), b = tf.randomUniform([300, 70]);
const y = tf.softmax(tf.matMul(a, b));"""
TINY = {"name": "tiny", "max_texture_size": 64, "texture_units": 8}


@dataclass
class Shown:
    verdict: str
    text: str
    result: str


def case(name):
    return (TESTS / "cases" / f"{name}.js").read_text()


@pytest.fixture
def play(host, tmp_path):
    """Opens a replay from disk; `phone` is a profile to emulate underneath it."""

    async def open_file(browser, html, phone, click):
        (tmp_path / "replay.html").write_text(html, encoding="utf-8")
        page = await browser.new_page()
        trouble = []
        page.on("pageerror", trouble.append)
        page.on(
            "request", lambda request: request.url.startswith("file:") or trouble.append(request)
        )
        if phone:
            scripts = "\n".join(path.read_text() for path in STATIC.glob("es5/device/*.js"))
            await page.add_init_script(f"{scripts}\nPlayground.device.install({json.dumps(phone)})")
        await page.goto((tmp_path / "replay.html").as_uri())
        await page.wait_for_selector("html[data-state=done]", timeout=120_000)
        if click:
            await page.click(click)
            await page.wait_for_selector("html[data-state=done]", timeout=120_000)
        shown = Shown(
            await page.get_attribute("html", "data-verdict"),
            await page.inner_text("body"),
            await page.input_value("textarea"),
        )
        await page.close()
        assert not trouble
        return shown

    def play(html, *, on=host, phone=None, click=None):
        return on.run(open_file(on.browser, html, phone, click))

    return play


@pytest.fixture
def record(host):
    return lambda repro: host.run(replay_html(repro, host))


@pytest.mark.parametrize(
    ("repro", "verdict"),
    [
        (Repro(case("core-ssd-input-4096"), device="galaxy-s5"), "match"),
        (Repro(case("core-split-65536"), device="no-float-render"), "match"),
        (Repro(RANDOM, device=TINY), "match"),
        (Repro(RANDOM, device="iphone-ios12"), "precision"),
        (Repro(RANDOM, "tfjs@4.22.0"), "match"),
        (Repro(case("core-resize-bilinear"), "tfjs@0.13.5"), "match"),
        (Repro(case("matmul-dirty-padding-stock"), "tfjs@4.22.0"), "mismatch"),
        (Repro(case("core-depthwise-dilation4-small"), "tfjs@3.8.0", "iphone-ios12"), "mismatch"),
        (Repro(case("core-depthwise-dilation4-small"), "tfjs@3.7.0"), "compile-error"),
        (Repro((TESTS / "logs/rank5-4.22.0.log").read_text()), "compile-error"),
    ],
    ids=lambda value: value if isinstance(value, str) else value.engine,
)
@pytest.mark.long
def test_a_replay_gives_the_playgrounds_verdict(host, record, play, repro, verdict):
    html = record(repro)
    shown = play(html)
    assert shown.verdict == host.run(run(repro, host)).verdict == verdict, shown.text
    assert "cannot be tried again" not in shown.text
    assert len(html.encode()) < 200_000


def test_another_drivers_rounding_is_no_mismatch(record, play, llvmpipe_host):
    shown = play(record(Repro(RANDOM)), on=llvmpipe_host)
    assert shown.verdict in ("match", "precision"), shown.text
    assert "llvmpipe" in shown.result


def test_a_device_that_computes_wrongly_is_caught(record, play):
    html = record(Repro("const y = tf.range(0, 5000).square();", "tfjs@4.22.0"))
    assert "x * x" in html
    shown = play(html.replace("x * x", "x * x * 1.001"))
    assert shown.verdict == "mismatch"
    assert re.search(r"element \d+ of y is [\d.]+ and should be", shown.text)


@pytest.mark.parametrize("device", ["iphone-ios12", "no-float-render", "native"])
def test_infinite_results_are_checked(record, play, device):
    html = record(
        Repro("const y = tf.tensor([1, -2, 8]).div(tf.tensor([0, 0, 4]));", device=device)
    )
    shown = play(html)
    assert "y = div on line 1: all 3 values are right" in shown.text
    assert '[0,"Infinity",' in html
    assert play(html.replace('[1,"-Infinity",0,"-Infinity"]', "[1,5,0,5]")).verdict == "mismatch"


def test_an_underflow_still_fails_on_a_phone_that_rounds_otherwise(record, play):
    source = (TESTS / "trust/l2norm-underflows.js").read_text()
    html = record(Repro(source, "tfjs@4.22.0", "iphone-ios12"))
    assert "x * x" in html
    shown = play(html.replace("x * x", "x * x + 6e-8"))
    assert shown.verdict == "mismatch", shown.text


def test_a_failure_that_the_phone_cannot_read_back_is_no_match(record, play):
    source = "const x = tf.range(0, 300).neg();\nconst y = x.square();"
    text = re.search(r'id="recording">(.*?)</script>', html := record(Repro(source)))[1]
    recording = json.loads(text)
    step = recording["steps"][2]
    step["recorded"]["verdict"] = "mismatch"
    recording["lines"].append("does not compile")
    recording["shaders"].append([len(recording["lines"]) - 1])
    for command in step["commands"]:
        if command["op"] == "draw":
            command |= {"readBack": True, "fragment": len(recording["shaders"]) - 1}
    shown = play(html.replace(text, json.dumps(recording)))
    assert shown.verdict == "mismatch", shown.text


def test_the_phone_decides_what_compiles(host, record, play):
    repro = Repro(case("core-split-65536"), "tfjs@0.13.5", "galaxy-s5")
    html = record(repro)
    assert play(html).verdict == "compiled"
    assert play(html, click="text=with galaxy-s5 emulated").verdict == "compile-error"

    shown = play(html, phone={"name": "phone", "webgl": 1, "max_int_literal": 65535})
    assert shown.verdict == "compile-error"
    assert re.search(r"(?m)^> \d+ .*65536", shown.text)
    mail = f"Here you go:\n```\n{shown.result}\n```\nSent from my phone"
    report = host.run(run(Repro(mail), host))
    assert report.verdict == "compile-error"
    assert "65536" in report.programs[0].source.split("\n")[report.findings[0].line - 1]
    result = read_replay_result(mail)
    assert (result.profile.webgl, result.profile.max_int_literal) == (1, 65535)
    assert from_json(shown.result) == result.profile
    assert decode_link(result.link) == repro
    assert host.run(run(Repro(shown.result[:-40]), host)).verdict == "invalid"


@pytest.mark.parametrize(
    ("phone", "words"),
    [({"webgl": 1}, "only WebGL 1"), ({"renders_float32": False}, "lacks rendering to rgba32f")],
)
def test_a_phone_that_lacks_something_is_told_what(record, play, phone, words):
    shown = play(record(Repro(RANDOM)), phone={"name": "phone", **phone})
    assert shown.verdict == "limit", shown.text
    assert words in shown.text


def test_users_text_stays_text(record, play):
    text = "</script><script>throw 1</script><!-- $scripts"
    edit = ShaderEdit(1, 0, f"// {text}\nbroken")
    repro = Repro("const y = tf.range(0, 9).neg();", device={"name": text}, edits=(edit,))
    shown = play(record(repro))
    assert shown.verdict == "compile-error"
    assert shown.text.count(text) >= 2


def test_a_bad_script_gives_no_file(record):
    with pytest.raises(InvalidInputError, match="not a known op"):
        record(Repro("tf.nothing()"))
