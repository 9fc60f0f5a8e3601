"""The Triage, Sweep, Hunt and Export tools, as a visitor uses them."""

import re
import zipfile
from pathlib import Path

import onnx
import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.desktop.site.build import with_page
from playground.formats.link import decode_link

RELU = Repro("const y = tf.relu(tf.tensor([3, -Infinity, 2, 1]));", "tfjs@4.22.0")
DEPTHWISE = (Path(__file__).parents[1] / "cases/core-depthwise-dilation4-small.js").read_text()
TRIAGE_MS = 150_000


def saved(visitor, name):
    with visitor.page.expect_download(timeout=TRIAGE_MS) as saving:
        visitor.page.get_by_role("button", name=name).click()
    return saving.value.path()


def download(visitor, name):
    return saved(visitor, name).read_text()


def test_a_passing_repro_is_offered_no_triage(visitor):
    expect(visitor.page.locator("#tabs [data-value=Triage]")).to_have_count(0)


def test_one_click_triages_and_stop_keeps_the_best_so_far(visitor, tool):
    visitor.follow(RELU)
    visitor.open_tool("Triage")
    expect(tool).to_contain_text("tf.tensor([-Infinity], [1])")
    visitor.click("Stop and keep")
    expect(tool.get_by_role("status")).to_contain_text("Stopped; this is the best so far")
    assert visitor.verdict() == "mismatch"

    visitor.open_tool("Export")
    report = download(visitor, "Bug report")
    assert "cut short" in report
    assert "tf.tensor([-Infinity], [1])" in report

    visitor.open_tool("Triage")
    visitor.click("Open the smallest")
    expect(visitor.script).to_contain_text("tf.tensor([-Infinity], [1])")
    assert visitor.verdict() == "mismatch"


@pytest.mark.long
def test_a_whole_triage_shows_the_history_and_applies_a_workaround(visitor, tool):
    visitor.follow(Repro(DEPTHWISE, "tfjs@3.8.0"))
    visitor.open_tool("Triage")
    expect(tool.get_by_role("status")).to_contain_text("Done.", timeout=TRIAGE_MS)
    backends, releases = (each.locator(".badge") for each in tool.locator(".timeline").all())
    expect(backends).to_have_text([re.compile(rf"\b{v}") for v in ("mismatch", "match", "match")])
    verdicts = [text.split()[-1] for text in releases.all_inner_texts()]
    broken = ["mismatch", "mismatch", "compile-error", "compile-error", "mismatch"]
    assert verdicts == ["match"] * 4 + broken + ["match"] * 3
    expect(tool).to_contain_text("The first later one that matches is 3.9.0")

    visitor.try_remedy("WEBGL_PACK_DEPTHWISECONV=false")
    expect(visitor.banner).to_contain_text("match the CPU reference")
    visitor.page.go_back()
    expect(visitor.banner).to_contain_text("mismatch")
    visitor.open_tool("Triage")
    expect(tool.get_by_role("status")).to_contain_text("Done.")


def test_a_click_on_the_sweeps_map_opens_that_cell(visitor, tool):
    visitor.follow(Repro(DEPTHWISE, "tfjs@3.7.0"))
    visitor.open_tool("Sweep")
    tool.get_by_label("Across", exact=True).select_option("dilations of y")
    expect(tool.get_by_label("Across over")).to_have_value("1..8")
    tool.get_by_label("Across over").fill("1, 4")
    tool.get_by_label("Up", exact=True).select_option("x.shape[2]")
    expect(tool.get_by_label("Up over")).to_have_value("5..12")
    tool.get_by_label("Up over").fill("10..11")
    visitor.click("Start the sweep")
    expect(tool.get_by_role("status")).to_contain_text("match 2")
    expect(tool.get_by_role("status")).to_contain_text("compile-error 2")

    box = tool.locator(".verdict-map").bounding_box()
    visitor.page.mouse.click(box["x"] + 0.3 * box["width"], box["y"] + 20)
    expect(visitor.script).to_contain_text("[1, 9, 11, 1]")
    expect(visitor.script).to_contain_text("'NHWC', 1)")
    assert visitor.verdict() == "match"


@pytest.mark.long
def test_a_hunt_lists_its_faults_with_links(visitor, tool):
    visitor.follow(Repro("tf.scalar(1);", "tfjs@4.22.0"))
    visitor.open_tool("Hunt")
    tool.get_by_label("Ops").fill("maxPoolWithArgmx")
    visitor.click("Start the hunt")
    expect(tool).to_contain_text("Did you mean maxPoolWithArgmax?")

    tool.get_by_label("Ops").fill("maxPoolWithArgmax")
    tool.get_by_label("Cases").fill("2")
    visitor.click("Start the hunt")
    expect(tool.get_by_role("status")).to_contain_text("2 of 2 cases")
    expect(tool.locator(".listing")).to_have_count(1, timeout=TRIAGE_MS)
    linked = decode_link(tool.get_by_role("link").get_attribute("href"))
    assert linked.source.rstrip() == tool.locator(".listing").inner_text()
    tool.get_by_role("button", name="Open").click()
    expect(visitor.banner).to_contain_text("not int32")


def test_exports_download_and_only_a_short_link_gets_a_qr_code(visitor, tool):
    visitor.follow(RELU)
    visitor.open_tool("Export")
    expect(tool.get_by_alt_text("QR code of the link")).to_be_visible()
    assert tool.get_by_role("img").evaluate("image => image.decode().then(() => image.width)") > 100
    assert "gl_FragColor" in (replay := download(visitor, "Replay file")) or "outputColor" in replay
    assert "tf.relu(x)" in download(visitor, "Plain tf.js page")
    assert "playground.check(REPRO)" in download(visitor, "pytest file")

    visitor.follow(Repro(f"tf.tensor({[n**3 % 99991 for n in range(900)]});"))
    expect(tool).to_contain_text("no link short enough")


@pytest.mark.long
def test_a_triage_on_onnx_runtime_saves_its_model_and_exports_its_page(visitor, tool):
    source = "const y = tf.onnx.Pow([tf.tensor([2, -2]), 3], {}, {opset: 13});"
    visitor.follow(Repro(source, "ort@1.31.1"))
    visitor.open_tool("Triage")
    expect(tool.get_by_role("status")).to_contain_text("Done.", timeout=TRIAGE_MS)
    model = onnx.load(saved(visitor, "Save as .onnx"))
    assert [node.op_type for node in model.graph.node] == ["Pow"]
    with zipfile.ZipFile(saved(visitor, "Save with its inputs")) as archive:
        assert archive.namelist() == ["smallest.onnx", "x.npy"]

    visitor.open_tool("Export")
    assert "### Execution Provider" in download(visitor, "Bug report")
    assert "InferenceSession.create" in download(visitor, "Plain ONNX Runtime Web page")
    visitor.open_tool("Triage")
    visitor.try_remedy("wasm")
    expect(visitor.banner).to_contain_text("match the CPU reference")


def test_a_link_is_copied_for_the_public_address(visitor, parts):
    address, meta = "https://example.org/play/", visitor.page.locator("meta[name=public-address]")
    index = with_page(parts, address)["index.html"].read_text(encoding="utf-8")
    assert f'<meta name="public-address" content="{address}">' in index
    meta.evaluate("(meta, address) => { meta.content = address; }", address)
    try:
        visitor.click("Copy link")
        expect(visitor.page.get_by_text("Link copied")).to_be_visible()
        assert visitor.page.evaluate("navigator.clipboard.readText()").startswith(f"{address}#v1.")
    finally:
        meta.evaluate("(meta) => { meta.content = ''; }")
