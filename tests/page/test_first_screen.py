"""What a stranger meets, and what the page offers next."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from playground.app.ui.gallery import examples, sample
from playground.core.repro import Repro, ShaderEdit
from playground.formats.link import decode_link
from tests.page.test_editing import GPU, NEGATE
from tests.page.test_explaining import DEPTHWISE
from tests.page.test_model import drop


@pytest.fixture
def welcome(visitor):
    visitor.page.get_by_role("link", name="WebGL Tensor Playground").click()
    welcome = visitor.page.get_by_role("region", name="Find the op that goes wrong")
    expect(welcome).to_be_visible()
    visitor.verdict()
    return welcome


def tabs(visitor):
    return visitor.page.locator("#tabs .tools > button")


def paste(visitor, text):
    visitor.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    visitor.page.keyboard.press("ControlOrMeta+V")


def test_the_page_opens_on_a_working_sample(booted):
    assert booted.first_verdict == "match"
    assert booted.take_complaints() == []


def test_each_real_fault_is_one_click_away_and_back_returns(visitor, welcome):
    expect(welcome).to_contain_text("a bug report, a console log or a shader")
    expect(tabs(visitor)).to_have_text(["Examples", "More"])
    featured = [example for example in examples() if example.is_featured]
    assert len(featured) == 4
    for example in featured:
        welcome.get_by_role("link", name=example.title).click()
        expect(welcome).to_be_hidden()
        assert visitor.verdict() == example.verdict
        expect(tabs(visitor)).to_have_text(["Examples", "Triage", "Backends", "Export", "More"])
        visitor.page.go_back()
        expect(welcome).to_be_visible()


def test_the_samples_shader_and_values_wait_for_run(visitor, welcome):
    panes = visitor.page.locator(".pane:visible > h2")
    expect(panes).to_have_text(["Script"])
    assert visitor.banner.bounding_box()["y"] > visitor.script.bounding_box()["y"]
    visitor.click("Run")
    expect(panes).to_have_text(["Script", "Steps", "Shader", "Values"])
    expect(visitor.page.locator("#values .bk-Plot:visible")).to_have_count(3)


def test_the_first_screen_closes_a_tool_and_gives_way_to_trouble(visitor):
    welcome = visitor.page.locator("#welcome")
    visitor.open_tool("Examples")
    expect(visitor.page.locator("#tool")).to_be_visible()
    visitor.page.get_by_role("link", name="WebGL Tensor Playground").click()
    expect(welcome).to_be_visible()
    assert visitor.follow("#v2.AAAA") == "invalid"
    expect(welcome).to_be_hidden()


def test_a_link_to_an_edit_of_the_samples_shader_is_not_covered(visitor):
    visitor.follow(replace(sample(), edits=(ShaderEdit(3, 0, "// Mine."),)))
    expect(visitor.shader.get_by_text("// Mine.")).to_be_visible()
    expect(visitor.banner.get_by_role("button", name="Run it")).to_be_visible()


def test_a_phone_shows_the_faults_and_the_ways_in_without_scrolling(visitor, welcome, phone):
    expect(welcome.get_by_role("button", name="Start blank")).to_be_in_viewport()


def test_a_paste_takes_the_samples_place_but_not_that_of_work(visitor, welcome):
    paste(visitor, NEGATE)
    expect(welcome).to_be_hidden()
    assert visitor.verdict() == "match"
    assert decode_link(visitor.page.url) == Repro(NEGATE)
    paste(visitor, "// More.\n")
    expect(visitor.script.locator(".cm-line")).to_have_count(3)

    visitor.page.go_back()
    visitor.click("Start blank")
    expect(visitor.banner).to_contain_text("Nothing to run yet")
    expect(visitor.script).to_be_focused()


def test_a_shader_opens_on_its_kernel_and_a_click_shows_the_library(visitor):
    visitor.follow(Repro(DEPTHWISE.source, "tfjs@4.22.0"))
    expect(visitor.shader.get_by_text("void main()")).to_be_in_viewport()
    expect(visitor.shader).not_to_contain_text("newRound")
    visitor.shader.get_by_role("button", name="library functions").first.click()
    expect(visitor.shader).to_contain_text("newRound")
    assert decode_link(visitor.page.url).edits == ()


@pytest.mark.long
def test_a_file_that_comes_before_python_waits_for_it(stranger, address):
    held = []
    stranger.page.context.route("**/pyodide.mjs", lambda route: held.append(route))
    stranger.page.goto(address)
    drop(stranger, {"negate.js": NEGATE.encode()})
    while not held:
        stranger.page.wait_for_timeout(50)
    held[0].continue_()
    expect(stranger.column(GPU)).to_have_text(["-1", "-2", "-3"])


def test_the_faults_can_be_read_before_python_is_up(stranger, address):
    page = stranger.page
    page.context.route("**/pyodide.mjs", lambda route: None)
    page.goto(address)
    page.get_by_role("link", name="A matMul that gives").click()
    expect(stranger.script).to_contain_text("tf.matMul(a, b)")
    page.go_back()
    expect(page.locator("#welcome")).to_be_visible()
    assert page.get_attribute("html", "data-state") == "loading"
