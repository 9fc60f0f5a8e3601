"""What a stranger meets, and what the page offers next."""

import pytest
from playwright.sync_api import expect

from playground.app.ui.gallery import examples
from playground.core.repro import Repro
from playground.formats.link import decode_link
from tests.page.test_editing import NEGATE
from tests.page.test_explaining import DEPTHWISE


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
    assert len(featured) == 3
    for example in featured:
        welcome.get_by_role("link", name=example.title).click()
        expect(welcome).to_be_hidden()
        assert visitor.verdict() == example.verdict
        expect(tabs(visitor)).to_have_text(["Examples", "Triage", "Backends", "Export", "More"])
        visitor.page.go_back()
        expect(welcome).to_be_visible()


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


def test_the_faults_can_be_read_before_python_is_up(stranger, address):
    page = stranger.page
    page.context.route("**/pyodide.mjs", lambda route: None)
    page.goto(address)
    page.get_by_role("link", name="A matMul that gives").click()
    expect(stranger.script).to_contain_text("tf.matMul(a, b)")
    page.go_back()
    expect(page.locator("#welcome")).to_be_visible()
    assert page.get_attribute("html", "data-state") == "loading"
