"""What only the real page shows of the document: the browser's history and storage, and the tools.

The rules themselves are tested in tests/browser/test_document.py.
"""

import numpy as np
import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro, ShaderEdit
from playground.formats.saved import dump_repro
from tests.oracle.models import dilated_network
from tests.page.test_editing import GPU, HEAVY, NEGATE, shader_with
from tests.page.test_model import drop
from tests.page.test_triage import RELU, download

SUM = "const x = tf.tensor([1,2,3]); const y = x.sum();"
WITH_INPUT = dump_repro(
    Repro("const x = tf.zeros([3]);\nconst y = tf.square(x);"), {"x": np.float32([5, 6, 7])}
).encode()
# Holds back the next piece of GPU work until `release()`.
HOLD_THE_GPU = """() => {
  const { services } = Playground, execute = services["gl.execute"];
  const released = new Promise((resolve) => { self.release = resolve; });
  self.isHeld = false;
  services["gl.execute"] = async (...batch) => {
    services["gl.execute"] = execute;
    self.isHeld = true;
    await released;
    return execute(...batch);
  };
}"""
# The furthest that anything in the tool reaches to the right, shadow roots included.
RIGHT_EDGE = """() => {
  const edge = (root) => Math.max(0, ...[...root.querySelectorAll("*")].map((each) =>
    Math.max(each.getBoundingClientRect().right, each.shadowRoot ? edge(each.shadowRoot) : 0)));
  return edge(document.getElementById("tool"));
}"""


@pytest.mark.long
def test_documents_come_back_whole_through_the_history_and_a_reload(visitor, tool):
    page = visitor.page
    drop(visitor, {"r.json": WITH_INPUT})
    expect(visitor.banner).to_contain_text("x from a file")
    visitor.click("Copy link")
    expect(page.locator("#toast")).to_contain_text("a file is needed")
    drop(visitor, dilated_network().files())
    expect(visitor.banner).to_contain_text("All 8 steps match")
    visitor.write(SUM)
    expect(visitor.column(GPU)).to_have_text(["6"])
    edit = ShaderEdit(1, 0, shader_with("o = vec4(4242.0);"))
    assert visitor.follow(Repro(NEGATE, edits=(edit,))) is None

    page.reload()
    assert visitor.verdict() is None
    expect(visitor.banner).to_contain_text("An edited shader runs only when you say so")
    expect(visitor.shader).to_contain_text("4242.0")
    page.go_back()
    expect(visitor.column(GPU)).to_have_text(["6"])
    page.go_back()
    expect(tool.get_by_role("button", name="Choose an image")).to_be_visible()
    page.go_back()
    expect(visitor.column(GPU)).to_have_text(["25", "36", "49"])

    visitor.script.press("ControlOrMeta+End")
    page.keyboard.insert_text("\nconst z = y.sum();")
    expect(visitor.column(GPU)).to_have_text(["110"])
    page.go_back()
    expect(visitor.column(GPU)).to_have_text(["25", "36", "49"])
    page.go_back()
    expect(visitor.shader).to_contain_text("4242.0")


@pytest.mark.parametrize("line", ["// A comment.", "a.shape", "// Not tf."])
def test_enter_ends_the_line_and_takes_no_completion(visitor, line):
    visitor.write("")
    visitor.script.press_sequentially(line)
    visitor.page.wait_for_timeout(300)
    visitor.page.keyboard.press("Enter")
    visitor.page.keyboard.insert_text("next")
    expect(visitor.script.locator(".cm-line")).to_have_text([line, "next"])


def test_tab_takes_a_completion(visitor):
    visitor.write("")
    visitor.script.press_sequentially("tf.image.resizeBi")
    expect(visitor.page.locator(".cm-tooltip-autocomplete")).to_be_visible()
    visitor.page.wait_for_timeout(300)
    visitor.page.keyboard.press("Tab")
    expect(visitor.script).to_have_text("tf.image.resizeBilinear")


def test_a_sweep_is_of_the_document_on_show_or_says_that_it_is_not(visitor, tool):
    visitor.follow(Repro(NEGATE))
    visitor.page.evaluate(HOLD_THE_GPU)
    visitor.write("const wide = tf.ones([5]);\nconst e = tf.exp(wide);")
    visitor.open_tool("Sweep")
    expect(tool).to_contain_text("still running")
    visitor.page.evaluate("release()")
    expect(tool.get_by_label("Across", exact=True)).to_have_value("wide.shape[0]")
    tool.get_by_label("Across over").fill("1, 2")
    visitor.click("Start the sweep")
    expect(tool.get_by_role("status")).to_contain_text("match 2")

    visitor.page.locator("#pickers").get_by_label("Device").select_option("pixel-2")
    expect(tool).to_contain_text(
        "not of what is on show. It is of this script on built-in WebGL, this device"
    )
    visitor.page.locator("#pickers").get_by_label("Device").select_option("native")
    expect(tool).to_contain_text("This script, on built-in WebGL, this device.")


def test_heavy_work_that_is_running_says_so(visitor):
    assert visitor.follow(Repro(HEAVY)) is None
    visitor.page.evaluate(HOLD_THE_GPU)
    visitor.click("Run it")
    expect(visitor.banner).to_have_text("running…")
    expect(visitor.steps.last).to_contain_text("running…")
    visitor.click("Stop")
    expect(visitor.banner).to_contain_text("Stopped")
    visitor.page.evaluate("release()")


def test_stop_ends_the_reading_of_texels(visitor):
    values = visitor.page.locator("#values")
    visitor.follow(Repro(NEGATE))
    visitor.page.evaluate(HOLD_THE_GPU)
    visitor.click("Texture")
    expect(values).to_contain_text("Reading the texels…")
    visitor.page.wait_for_function("isHeld")
    visitor.click("Stop")
    visitor.page.evaluate("release()")
    expect(values).to_contain_text("Stopped.")
    values.locator("button.tab").first.click()


def test_all_devices_runs_nothing_for_a_log_and_fits_a_phone(visitor, tool, phone):
    visitor.follow(Repro("Error: Failed to compile fragment shader."))
    visitor.open_tool("Devices")
    visitor.click("All devices")
    visitor.click("Run on every device")
    expect(tool.get_by_role("status")).to_contain_text("Nothing ran")
    assert phone.evaluate(RIGHT_EDGE) <= 360


def test_the_hunts_fields_fit_a_phone(visitor, tool, phone):
    visitor.open_tool("Hunt")
    expect(tool.get_by_label("Seed")).to_be_visible()
    assert phone.evaluate(RIGHT_EDGE) <= 360


@pytest.mark.long
def test_a_hunt_outlives_a_mistyped_op_and_the_next_hunt_and_fits_a_phone(visitor, tool, phone):
    visitor.follow(Repro("tf.scalar(1);", "tfjs@4.22.0"))
    visitor.open_tool("Hunt")
    tool.get_by_label("Cases").fill("2")
    for ops, shown in (("maxPoolWithArgmax", "2 of 2"), ("ngg", "no op"), ("neg", "Earlier, on")):
        tool.get_by_label("Ops").fill(ops)
        visitor.click("Start the hunt")
        expect(tool).to_contain_text(shown)
        expect(tool.get_by_role("button", name="Start the hunt")).to_be_visible(timeout=150_000)
        expect(tool.locator(".listing").first).to_contain_text("maxPoolWithArgmax")
        assert phone.evaluate(RIGHT_EDGE) <= 360


@pytest.mark.long
def test_a_bug_report_waits_for_the_triage(visitor, tool):
    visitor.follow(Repro(f"{RELU.source} // again", RELU.engine))
    visitor.open_tool("Triage")
    expect(tool.get_by_role("button", name="Stop and keep")).to_be_visible()
    visitor.open_tool("Export")
    report = download(visitor, "Bug report")
    assert "cut short" not in report
    assert "tf.tensor([-Infinity], [1])" in report
