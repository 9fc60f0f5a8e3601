"""A program in the real page. When it may run is tested in tests/browser/test_page_programs.py."""

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro

PROGRAM = """const x = tf.tensor([1, 2, 3]);
let y = x;
for (let i = 0; i < 2; i++) y = y.square();
console.log('<img src=x>', y.size);"""
POST = f"On tfjs 3.7.0 this is wrong:\n\n```js\n{PROGRAM}\n```\n\nAny ideas?"


def test_a_program_waits_for_run_and_shows_its_console_as_text(visitor):
    assert visitor.follow(Repro(PROGRAM)) is None
    expect(visitor.banner).to_contain_text("This is a program")
    visitor.open_tool("Compare")
    visitor.click("Run both")
    expect(visitor.page.locator("#toast")).to_contain_text("press Run")
    visitor.close_tool()
    visitor.click("Run")
    assert visitor.verdict() == "match"
    expect(visitor.page.get_by_role("log")).to_have_text("<img src=x> 3")
    expect(visitor.column(2)).to_have_text(["1", "16", "81"])


@pytest.mark.long
@pytest.mark.parametrize("engine", ["own", "tfjs@4.22.0"])
def test_the_tools_work_on_a_program(visitor, engine):
    page, tool = visitor.page, visitor.page.locator("#tool")
    visitor.follow(Repro(PROGRAM, engine))
    visitor.click("Run")
    assert visitor.verdict() == "match"
    visitor.click("Texture")
    expect(page.get_by_role("table", name="Texels")).to_contain_text("81")
    page.locator("#values button.tab").first.click()

    visitor.shader.press("ControlOrMeta+End")
    for _ in range(10):
        if page.locator(".probe [data-action=variable]").count():
            break
        page.keyboard.press("ArrowUp")
        page.wait_for_timeout(400)
    page.locator(".probe [data-action=variable]").first.click()
    expect(page.locator(".reading")).to_contain_text("On line")

    visitor.open_tool("Compare")
    visitor.click("Run both")
    expect(tool.locator(".outcome .badge")).to_contain_text(["match", "match"])
    visitor.open_tool("Devices")
    visitor.click("All devices")
    visitor.click("Run on every device")
    expect(tool.get_by_role("status")).to_contain_text("It ", timeout=150_000)
    expect(tool.locator("tr", has_text="pixel-2")).to_contain_text("✓ match")


def test_a_posts_snippet_is_one_click_away(visitor):
    visitor.write(POST.replace(PROGRAM, "const y = tf.neg(tf.range(0, 3));"))
    assert visitor.verdict() == "match"
    expect(visitor.page.locator("#candidates")).to_contain_text("tf.js 3.7.0")
    engine = visitor.page.locator("#pickers").get_by_label("Engine")
    expect(engine).to_have_value("tfjs@3.7.0")
    engine.select_option("own")
    expect(visitor.page.locator("#candidates")).to_contain_text("shown here, built-in WebGL")
    visitor.page.locator("#candidates button").click()
    expect(visitor.script).not_to_contain_text("Any ideas")
    expect(visitor.page.locator("#candidates li")).to_have_count(0)
