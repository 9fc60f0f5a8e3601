"""The page by keyboard, and as axe-core sees it."""

import pytest
from playwright.sync_api import expect

from playground.core.resources import ROOT
from tests.page.test_explaining import DEPTHWISE

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
TOOLS = ("Examples", "Model", "Sweep", "Hunt", "Compare", "Devices", "Export", "Backends", "Triage")


def serious_findings(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({iframes: false, preload: false, resultTypes: ['violations']})")
    return [
        (violation["id"], node["html"], node["failureSummary"])
        for violation in found["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]


@pytest.fixture
def page(visitor):
    yield visitor.page
    visitor.page.keyboard.press("Escape")
    visitor.page.emulate_media(color_scheme="light")
    visitor.page.set_viewport_size({"width": 1440, "height": 900})


def test_an_explained_fault_has_no_serious_finding(visitor, page):
    visitor.follow(DEPTHWISE)
    visitor.shader.press("ControlOrMeta+End")
    page.locator("#shader .cm-line", has_text="setOutput(result)").click()
    visitor.click("result")
    expect(page.locator(".reading")).to_contain_text("1930")
    visitor.verdict()
    assert serious_findings(page) == []
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 844})
    visitor.click("Texture")
    expect(page.get_by_role("table", name="Texels")).to_be_visible()
    assert serious_findings(page) == []


def test_the_first_screen_and_its_menu_have_no_serious_finding(visitor, page):
    page.get_by_role("link", name="WebGL Tensor Playground").click()
    expect(page.locator("#welcome")).to_be_visible()
    visitor.verdict()
    visitor.click("More")
    assert serious_findings(page) == []


@pytest.mark.long
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_tool_has_a_serious_finding(visitor, page, scheme):
    page.emulate_media(color_scheme=scheme)
    visitor.follow(DEPTHWISE)
    found, view = {}, page.locator("#tool .html:visible").first
    for tool in TOOLS:
        before = view.element_handle() if found else None
        visitor.open_tool(tool)
        if before:
            before.wait_for_element_state("hidden")
        expect(view).to_be_visible()
        found[tool] = serious_findings(page)
    assert found == {tool: [] for tool in TOOLS}


def test_tab_reaches_every_part_and_escape_closes_a_tool(visitor, page):
    visitor.follow(DEPTHWISE)
    visitor.shader.focus()
    page.keyboard.press("ControlOrMeta+End")
    expect(page.get_by_role("group", name="Probe")).to_be_visible()
    page.get_by_role("button", name="Examples").focus()
    reached = []
    while "Prev" not in reached and len(reached) < 100:
        page.keyboard.press("Tab")
        reached.append(
            page.evaluate("""() => {
                let at = document.activeElement;
                while (at.shadowRoot?.activeElement) at = at.shadowRoot.activeElement;
                return at.ariaLabel ?? at.textContent;
            }""")
        )
    parts = {"Copy link", "Run", "Script", "Shader", "Close the probe", "Worst", "Axes", "Zoom in"}
    assert parts | {"Width of the values", "Texture", "[0,8,4,0] ≠"} <= set(reached)

    page.get_by_role("button", name="Examples").press("Enter")
    expect(page.locator("#tool")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#tool")).to_be_hidden()
