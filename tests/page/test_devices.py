import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.formats.link import decode_link, encode_link
from playground.gpu.profiles import builtin, from_json, resolve

CASES = Path(__file__).parents[1] / "cases"
SPLIT = Repro((CASES / "core-split-65536.js").read_text(), "tfjs@4.22.0")
PHONE = {"name": "measured", "webgl": 1, "max_int_literal": 65535}


@pytest.fixture
def tool(visitor):
    visitor.open_tool("Devices")
    tool = visitor.page.locator("#tool")
    expect(tool.get_by_role("button", name="All devices")).to_be_visible()
    return tool


def linked(visitor, device_name):
    """The repro in the address, once the page has run it on that device."""
    picker = visitor.page.locator("#pickers").get_by_label("Device")
    expect(picker.locator("option:checked")).to_have_text(device_name)
    visitor.verdict()
    return decode_link(visitor.page.url)


def test_one_click_shows_which_devices_fail_and_why(visitor, tool):
    visitor.follow(SPLIT)
    visitor.click("All devices")
    visitor.click("Run on every device")
    expect(tool.get_by_role("status")).to_contain_text("It fails on")
    rows = {
        name: tool.locator("tr", has=visitor.page.locator(f"b:text-is('{name}')"))
        for name in builtin()
    }
    expect(rows["pixel-2"]).to_contain_text("✓ match")
    expect(rows["no-float-render"]).to_contain_text("▲ limit")
    expect(rows["galaxy-s5"]).to_contain_text("emulated int-literal")
    rows["galaxy-s5"].get_by_role("button", name="Open").click()
    assert linked(visitor, "galaxy-s5").device == "galaxy-s5"
    assert visitor.verdict() == "compile-error"


def test_an_edited_profile_runs_and_the_link_carries_it(visitor, tool):
    assert visitor.follow(Repro(SPLIT.source, SPLIT.engine, "galaxy-s5")) == "compile-error"
    visitor.click("Profile")
    source = tool.get_by_role("link", name="github.com/tensorflow/tfjs/issues/952")
    expect(source).to_be_visible()
    field = tool.get_by_label("Largest int literal")
    field.fill("many")
    field.press("Enter")
    expect(tool.get_by_role("alert")).to_contain_text("must be a whole number")

    field.fill("1,000,000")
    field.press("Enter")
    profile = resolve(linked(visitor, "galaxy-s5 (edited)").device)
    assert (profile.max_int_literal, profile.webgl, visitor.verdict()) == (10**6, 1, "match")
    expect(source).to_have_count(0)


def test_a_profile_loads_from_a_file_and_a_bad_one_is_refused(visitor, tool):
    def load(text):
        with visitor.page.expect_file_chooser() as chooser:
            visitor.click("Load a file")
        chooser.value.set_files({"name": "p.json", "mimeType": "", "buffer": text.encode("utf-16")})

    visitor.click("Profile")
    load('{"webgl": 3}')
    expect(visitor.page.locator("#toast")).to_contain_text("webgl must be a whole number from 1")
    load('{"name": "tiny", "max_texture_size": 64}')
    repro = linked(visitor, "tiny")
    assert (repro.device["max_texture_size"], repro.source) == (64, "const blank = tf.scalar(1);")


def test_this_device_is_measured_and_exported(visitor, tool):
    visitor.click("This device")
    visitor.click("Measure")
    expect(tool.get_by_text("Measured, and not emulated")).to_be_visible()
    with visitor.page.expect_download() as download:
        visitor.click("Save as JSON")
    profile = from_json(download.value.path().read_text())
    assert profile.measured["float"]["mediump"]["bits"] == 32
    assert profile.source_of("texture_units") == "measured"


@pytest.mark.parametrize("place", ["the tool", "the script"])
def test_a_phones_result_is_adopted(visitor, tool, place):
    result = {"replay_result": 1, "verdict": "compile-error", "message": "It broke."}
    result |= {"link": encode_link(SPLIT), "steps": [], "profile": PHONE, "failed_builds": []}
    if place == "the tool":
        visitor.click("From a phone")
        tool.get_by_label("Paste what a replay").fill(json.dumps(result))
        visitor.click("Use this profile")
    else:
        visitor.write(json.dumps(result))
        visitor.click("Emulate this phone")
    repro = linked(visitor, "measured")
    assert (repro.source, repro.engine) == (SPLIT.source, SPLIT.engine)
    assert visitor.verdict() == "compile-error"


def test_a_profile_pasted_over_the_script_leaves_the_script(visitor):
    visitor.write(json.dumps(PHONE))
    assert linked(visitor, "measured").device["webgl"] == 1
    expect(visitor.script).to_have_text("const blank = tf.scalar(1);")


def test_a_tall_tensor_shows_what_slicing_by_rows_would_need(visitor):
    repro = Repro((CASES / "core-ssd-input-4096.js").read_text(), device="pixel-2")
    assert visitor.follow(repro) == "match"
    values = visitor.page.locator("#values")
    expect(values.get_by_text("90000 rows / 4096 = 22 slices against 16 units")).to_be_visible()
