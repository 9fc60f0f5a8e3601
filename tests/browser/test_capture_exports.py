"""What triage and the replay make of a capture."""

from pathlib import Path

import pytest

from playground.formats.capture import capture_repro
from playground.sources.logs.replay_result import read_replay_result
from playground.tools.exports.replay import replay_html
from playground.tools.exports.standalone import standalone_html
from playground.tools.triage import triage
from tests.browser.captured import BAD_DRIVER, NETWORK, capture_of, small_app

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    "later",
    ["", "tf.relu(tf.fill([2000], -Infinity)).data();"],
    ids=["alone", "before a fault of the library"],
)
def test_a_fault_of_the_captured_device_alone_is_left_to_a_replay(host, tmp_path, later):
    repro = capture_repro(capture_of(host, small_app(tmp_path, NETWORK + later, above=BAD_DRIVER)))
    found = host.run(triage(repro, host))
    assert (found.shown.verdict, found.smallest) == ("mismatch", None)
    assert "Export a replay" in found.status
    assert "As captured on" in host.run(standalone_html(repro, host, {}))


def test_a_captures_replay_says_which_flags_pass(host, tmp_path):
    code = (Path(__file__).parents[1] / "cases/core-depthwise-dilation4-small.js").read_text()
    repro = capture_repro(
        capture_of(host, small_app(tmp_path, f"{code}\ny.print()", release="3.8.0"))
    )
    file = tmp_path / "replay.html"
    file.write_text(host.run(replay_html(repro, host)), encoding="utf-8")

    async def offered():
        async with await host.browser.new_page() as page:
            await page.goto(file.as_uri())
            await page.wait_for_selector("html[data-state=done]", timeout=120_000)
            return await page.input_value("textarea")

    report = read_replay_result(host.run(offered())).report
    assert report.verdict == "mismatch"
    assert "Flags that pass on this device: WEBGL_PACK_DEPTHWISECONV=false" in report.message
