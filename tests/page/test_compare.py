from pathlib import Path

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro

CASES = Path(__file__).parents[1] / "cases"
OURS = "built-in WebGL"


@pytest.fixture
def tool(visitor):
    visitor.open_tool("Compare")
    tool = visitor.page.locator("#tool")
    expect(tool.get_by_role("button", name="Run both")).to_be_visible()
    return tool


def compare(visitor, tool, repro, **second):
    visitor.follow(repro)
    expect(tool.locator(".outcome")).to_have_count(0)
    for label, choice in second.items():
        tool.get_by_label(label).last.select_option(label=choice)
    visitor.click("Run both")
    expect(tool.locator(".outcome")).to_have_count(2)
    return [badge.split()[-1] for badge in tool.locator(".outcome .badge").all_inner_texts()]


def test_two_releases_show_the_fix_and_what_it_changed(visitor, tool):
    repro = Repro((CASES / "core-depthwise-dilation4-small.js").read_text(), "tfjs@3.8.0")
    assert compare(visitor, tool, repro, Engine="tf.js 3.9.0") == ["mismatch", "match"]
    expect(tool.locator(".item[aria-current]")).to_contain_text("depthwiseConv2d")
    assert "xTexelC" in "".join(tool.locator(".diff td.good").all_inner_texts())
    row = tool.get_by_role("table", name="Value diff").locator("tr").nth(1)
    _, wrong, right, difference, reference = row.locator("td").all_inner_texts()
    assert wrong != right == reference
    assert float(difference) == float(wrong) - float(right)

    visitor.click("Open B")
    expect(visitor.banner).to_contain_text("match the CPU reference")
    expect(visitor.page.locator("#pickers").get_by_label("Engine")).to_have_value("tfjs@3.9.0")


def test_a_side_that_does_not_compile_still_has_a_glsl_diff(visitor, tool):
    repro = Repro((CASES / "core-split-65536.js").read_text(), "tfjs@0.13.5", "galaxy-s5")
    verdicts = compare(visitor, tool, repro, Engine=OURS, Device="galaxy-s5")
    assert verdicts == ["compile-error", "match"]
    expect(tool.get_by_text("There are no values from A for this step.")).to_be_visible()
    assert "65536" in "".join(tool.locator(".diff td.bad").all_inner_texts())


def test_equal_configurations_do_not_differ(visitor, tool):
    repro = Repro("const y = tf.tensor([4, NaN]).neg();")
    assert compare(visitor, tool, repro, Engine=OURS, Device="this device") == ["match", "match"]
    expect(tool.get_by_text("Every element is equal.")).to_be_visible()
    expect(tool.get_by_text("The two shaders are the same.")).to_be_visible()
