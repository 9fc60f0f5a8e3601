"""From a wrong number to its cause: heatmaps, the element, its texels and the probe."""

import re

import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro, ShaderEdit

DEPTHWISE = Repro(
    "const x = tf.range(1, 82).reshape([1, 9, 9, 1]);\n"
    "const w = tf.range(1, 10).reshape([3, 3, 1, 1]);\n"
    "const y = tf.depthwiseConv2d(x, w, 1, 'same', 'NHWC', 4);",
    "tfjs@3.8.0",
)
PRODUCT = Repro(
    "const a = tf.range(0, 15).reshape([3, 5]);\n"
    "const b = tf.range(0, 15).reshape([5, 3]);\n"
    "const y = tf.matMul(a, b);"
)
# Zeros, but for a 7 in the last lane of one texel.
ONE_WRONG = """#version 300 es
precision highp float;
out vec4 o;
void main() {
  o = vec4(0.0, 0.0, 0.0, ivec2(gl_FragCoord.xy) == ivec2(300, 200) ? 7.0 : 0.0);
}"""


def plots(visitor, pane="#values"):
    return visitor.page.locator(f"{pane} .bk-Plot:visible")


def point(plot, down, across):
    box = plot.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def inspector(visitor):
    return visitor.page.get_by_role("region", name="Element")


def enter(visitor, label, text):
    field = visitor.page.get_by_role("spinbutton", name=label)
    field.fill(text)
    field.press("Enter")


def hovered(visitor, plot, down, across, text):
    """Bokeh looks again only when the pointer moves."""
    tooltip = visitor.page.locator(".bk-Tooltip:visible", has_text=text)
    for nudge in range(200):
        x, y = point(plot, down, across)
        visitor.page.mouse.move(x + nudge % 2 / 10, y)
        if tooltip.count():
            return True
        visitor.page.wait_for_timeout(100)
    return False


def test_a_real_fault_is_explained_down_to_its_inputs(visitor):
    page = visitor.page
    assert visitor.follow(DEPTHWISE) == "mismatch"
    expect(page.locator(".pattern")).to_contain_text("exactly those in the first 5 columns")
    for fact in "y[0,8,4,0]", "1930", "0 10001001 01100010010000000000000", "4,202,496 ULPs":
        expect(inspector(visitor)).to_contain_text(fact)
    expect(inspector(visitor)).to_contain_text("x 0, y 42, lane R")
    expect(inspector(visitor)).to_contain_text("x[0, {4,8}, {0,4,8}, 0] 6 elements")

    visitor.click("Texture")
    texel = page.get_by_role("table", name="Texels").locator(".chosen td")
    expect(texel).to_have_text(["0, 42", "1930", "(0)", "808", "(0)"])
    assert visitor.verdict() == "mismatch"

    visitor.click("Histogram")
    expect(page.locator(".bars button").first).to_have_text("exact36")
    page.locator(".bars button").first.click()
    expect(inspector(visitor)).to_contain_text("y[0,0,5,0]")
    visitor.click("Numbers")

    assert hovered(visitor, plots(visitor).last, 0.5, 0.05, re.compile(r"\[0, 4, 0, 0\]"))
    page.mouse.click(*point(plots(visitor).first, 0.5, 0.05))
    expect(inspector(visitor)).to_contain_text("y[0,4,0,0]")
    visitor.click("First wrong")
    visitor.click("x[0,4,4,0] = 41")
    expect(inspector(visitor)).to_contain_text("x[0,4,4,0]")
    expect(page.locator("#steps [aria-current]")).to_contain_text("x = reshape")


def test_one_wrong_element_in_a_million_is_in_sight_at_every_zoom(visitor):
    page, edit = visitor.page, ShaderEdit(step=1, program=0, source=ONE_WRONG)
    visitor.follow(Repro("const y = tf.neg(tf.zeros([1024, 1024]));", edits=(edit,)))
    visitor.click("Run")
    assert visitor.verdict() == "mismatch"
    # Texel (300, 200) of 512 across.
    expect(inspector(visitor)).to_contain_text("y[401,179]")
    expect(page.locator("#values .captions").first).to_contain_text("up to 7")
    expect(page.locator("#values")).to_contain_text("worst of each 11×11")

    visitor.click("[401,172]")
    expect(inspector(visitor)).to_contain_text("y[401,172]")
    # Within its ring, and some cells away from it.
    page.mouse.click(*point(plots(visitor).first, 0.41, 0.19))
    expect(inspector(visitor)).to_contain_text("y[401,179]")
    page.mouse.wheel(0, -200)
    expect(page.locator("#values")).not_to_contain_text("worst of each 11×11")
    expect(page.locator("#values .captions").first).to_contain_text("up to 7")
    for _ in range(3):
        visitor.click("Zoom in")
    expect(page.locator("#values")).not_to_contain_text("worst of each")
    assert hovered(visitor, plots(visitor).last, 0.5, 0.5, "[401, 179]")
    visitor.click("Fit")
    expect(page.locator("#values")).to_contain_text("worst of each 11×11")


def test_axes_and_slices_can_be_chosen_and_special_values_are_named(visitor):
    page = visitor.page
    visitor.follow(Repro("const y = tf.range(-1, 23).reshape([2, 3, 4]).log();"))
    caption = page.locator("#values .captions > *").first
    expect(caption).to_have_text("GPU 0 to 3.1NaN−∞")
    visitor.click("Axes")
    page.get_by_label("Show axis 0 as").select_option("slice")
    expect(caption).to_contain_text("0 to 2.3")
    enter(visitor, "Index on axis 0", "99")
    expect(caption).to_have_text("GPU 2.4 to 3.1")
    expect(inspector(visitor)).to_contain_text("y[1,0,0]")
    visitor.click("Axes")


def test_the_probe_follows_a_loop_and_the_chosen_element(visitor):
    page, reading = visitor.page, visitor.page.locator(".reading code")
    visitor.follow(PRODUCT)
    visitor.shader.press("ControlOrMeta+End")
    page.locator("#shader .cm-line", has_text="total +=").click()
    visitor.click("total")
    expect(reading).to_have_text("total = 0")
    enter(visitor, "Iteration", "3")
    expect(reading).to_have_text("total = 15")
    visitor.click("[2,1]")
    expect(reading).to_have_text("total = 138")
    expect(plots(visitor, "#shader")).to_have_count(1)
    visitor.click("Last")
    expect(reading).to_have_text("total = 450")
    assert visitor.verdict() == "match"

    visitor.write(PRODUCT.source.replace("range(0, 15)", "range(1, 16)"))
    assert visitor.verdict() == "match"
    assert reading.count() == 0


def test_rapid_edits_never_show_an_earlier_result_as_done(visitor):
    page = visitor.page
    visitor.follow(PRODUCT)
    page.evaluate("""() => {
        const find = (root, what) => root.querySelector(what) ?? [...root.querySelectorAll("*")]
            .map((each) => each.shadowRoot && find(each.shadowRoot, what)).find(Boolean);
        window.seen = [];
        window.watcher = new MutationObserver(() => {
            if (document.documentElement.dataset.state !== "done") return;
            const script = document.querySelector("#script .cm-content").textContent;
            const cell = find(document.getElementById("values"), "td:nth-child(2)");
            seen.push([script, cell.textContent]);
        });
    }""")
    visitor.click("Texture")
    for number in range(1, 13):
        visitor.write(f"tf.neg(tf.fill([2], {number}))")
        page.evaluate("watcher.observe(document.documentElement, {attributes: true})")
        page.wait_for_timeout(25 * number)
    assert visitor.verdict() == "match"
    seen = page.evaluate("() => { watcher.disconnect(); return seen; }")
    assert seen[-1][1] == "-12"
    assert all(script == f"tf.neg(tf.fill([2], {value[1:]}))" for script, value in seen)


ODD = "tf.range(1, 106).reshape([3, 5, 7])"
TFJS = "tfjs@4.22.0"


@pytest.mark.long
@pytest.mark.parametrize(
    "repro",
    [
        Repro(f"{ODD}.sum()"),
        Repro(f"{ODD}.greater(50)"),
        Repro(f"{ODD}.argMax(1)"),
        Repro(f"tf.topk({ODD}, 2)"),
        Repro(f"{ODD}.neg().reshape([105])"),
        Repro(f"{ODD}.gather(tf.tensor1d([2, 0], 'int32'))", options={"layout": "unpacked"}),
        Repro(f"{ODD}.sqrt()", options={"storage": "bytes"}),
        Repro(f"{ODD}.sqrt()", device="iphone-ios12"),
        Repro("tf.range(0, 40001).sqrt()", device={"version": 1, "max_texture_size": 64}),
        Repro("tf.randomUniform([128, 128]).matMul(tf.randomUniform([128, 128]))"),
        Repro(f"{ODD}.softmax()", TFJS),
        Repro(f"{ODD}.argMax(1)", TFJS, options={"WEBGL_VERSION": 1}),
        Repro(f"{ODD}.square()", "tfjs@0.13.5"),
    ],
    ids=lambda repro: f"{repro.source[-18:]} {repro.engine} {repro.options or repro.device}",
)
def test_every_kind_of_result_has_an_element_a_histogram_texels_and_a_probe(visitor, repro):
    page = visitor.page
    assert visitor.follow(repro) in ("match", "precision")
    visitor.click("Histogram")
    expect(page.locator(".bars button:enabled").first).to_be_visible()
    page.locator(".bars button:enabled").first.click()
    expect(inspector(visitor)).to_contain_text(re.compile(r"Texelx \d.*Reads"))
    visitor.click("Texture")
    expect(page.get_by_role("table", name="Texels")).to_be_visible()
    expect(page.locator("#values")).to_contain_text(re.compile("unused lane|Every lane is used"))
    if page.locator("#shader .cm-editor").is_visible():
        visitor.shader.press("ControlOrMeta+End")
        page.locator("#shader .cm-line", has_text=";").last.click()
        page.get_by_role("group", name="Probe").locator("[data-action=variable]").first.click()
        expect(page.locator(".reading")).to_contain_text(" = ")
    assert visitor.verdict() in ("match", "precision")
