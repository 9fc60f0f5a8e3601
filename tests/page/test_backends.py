"""WebGPU, WASM and ONNX Runtime Web, from the pickers and the Backends tool."""

from pathlib import Path

from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.formats.link import decode_link
from tests.oracle.onnx_samples import with_external
from tests.page.test_editing import GPU, NEGATE
from tests.page.test_model import drop

CONV = (Path(__file__).parents[1] / "backends/wasm-conv-same-stride.js").read_text()


def picker(visitor, label):
    return visitor.page.locator("#pickers").get_by_label(label, exact=True)


def test_one_click_shows_which_backend_is_wrong(visitor):
    assert visitor.follow(Repro(CONV, "tfjs@4.22.0")) == "match"
    expect(picker(visitor, "Backend").locator(":checked")).to_have_text("auto (webgl)")
    visitor.click("Try every backend")
    tool = visitor.page.locator("#tool")
    expect(tool.get_by_role("status")).to_contain_text("fails on wasm, and passes on webgl, webgpu")
    tool.get_by_role("row", name="wasm").get_by_role("button", name="Open").click()
    expect(picker(visitor, "Backend")).to_have_value("wasm")
    assert visitor.verdict() == "mismatch"


def test_wgsl_is_coloured_and_can_be_edited_and_flags_leave_the_backend(visitor):
    visitor.follow(Repro(NEGATE, "tfjs@4.22.0"))
    picker(visitor, "Backend").select_option("webgpu")
    line = visitor.shader.locator(".cm-line", has_text="return -a;")
    expect(visitor.shader.locator("span", has_text="fn").first).to_have_text("fn")
    line.click()
    visitor.page.keyboard.press("End")
    visitor.page.keyboard.insert_text(" oops")
    visitor.click("Run")
    assert visitor.verdict() == "compile-error"
    expect(visitor.shader.locator(".cm-current")).to_be_in_viewport()
    visitor.click("Reset")

    picker(visitor, "Flags").fill("WEBGPU_DEFERRED_SUBMIT_BATCH_SIZE=1")
    picker(visitor, "Flags").press("Enter")
    visitor.page.wait_for_url(lambda url: len(decode_link(url).options) == 2)
    assert decode_link(visitor.page.url).options["backend"] == "webgpu"
    assert visitor.verdict() == "match"
    expect(visitor.column(GPU)).to_have_text(["-1", "-2", "-3"])


def test_an_onnx_model_leads_to_onnx_runtime_and_its_options(visitor):
    drop(visitor, with_external())
    visitor.page.get_by_role("button", name="Try ONNX Runtime Web").click()
    expect(picker(visitor, "Engine").locator(":checked")).to_contain_text("ONNX Runtime Web")
    expect(picker(visitor, "Flags")).to_have_count(0)
    expect(picker(visitor, "Build")).to_have_count(0)
    picker(visitor, "Backend").select_option("webgpu")
    expect(picker(visitor, "Build")).to_be_visible()
    assert visitor.verdict() == "match"


def test_a_release_that_cannot_be_is_refused_by_its_library(visitor):
    picker(visitor, "Engine").select_option("ort")
    expect(picker(visitor, "Version")).to_be_focused()
    expect(visitor.page.locator("#pickers datalist [value='1.17.3']")).to_have_count(1)
    picker(visitor, "Version").fill("1.2.0")
    picker(visitor, "Version").press("Enter")
    expect(visitor.page.locator("#toast")).to_contain_text("ONNX Runtime Web 1.2.0 is too old")
    picker(visitor, "Engine").select_option("own")
    expect(picker(visitor, "Version")).to_have_count(0)
