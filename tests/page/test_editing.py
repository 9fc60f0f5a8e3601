from playwright.sync_api import expect

from playground.core.repro import Repro, ShaderEdit
from playground.formats.link import decode_link

NEGATE = "const x = tf.tensor1d([1, 2, 3]);\nconst y = tf.neg(x);"
HEAVY = "const x = tf.range(0, 250000).reshape([500, 500]);\nconst y = tf.matMul(x, x);"
GPU, REFERENCE = 2, 3


def shader_with(body):
    return f"#version 300 es\nprecision highp float;\nout vec4 o;\nvoid main() {{\n  {body}\n}}"


def test_runs_as_you_type_and_shows_shader_and_values(visitor):
    visitor.write(NEGATE)
    assert visitor.verdict() == "match"
    expect(visitor.steps).to_contain_text(["x = tensor1d", "y = neg"])
    expect(visitor.shader).to_contain_text("#version 300 es")
    expect(visitor.column(GPU)).to_have_text(["-1", "-2", "-3"])
    expect(visitor.column(REFERENCE)).to_have_text(["-1", "-2", "-3"])
    expect(visitor.page.locator("#values .bk-Plot:visible")).to_have_count(3)


def test_arrow_keys_choose_the_step_and_the_link_keeps_it(visitor):
    visitor.follow(Repro(NEGATE))
    visitor.steps.last.press("ArrowUp")
    expect(visitor.column(GPU)).to_have_text(["1", "2", "3"])
    assert decode_link(visitor.page.evaluate("location.hash")).selected_step == 0


def test_an_error_is_marked_in_place(visitor):
    visitor.write("const x = tf.ones([2]);\nconst y = tf.reul(x);")
    assert visitor.verdict() == "invalid"
    expect(visitor.banner).to_contain_text("relu")
    expect(visitor.page.locator("#script .cm-lintRange-error").last).to_contain_text("reul")


def test_rapid_edits_end_on_the_last_result(visitor):
    for number in range(8):
        visitor.write(f"const y = tf.neg(tf.fill([2], {number + 1}));")
        visitor.page.wait_for_timeout(30 * number)
    assert visitor.verdict() == "match"
    assert visitor.column(GPU).all_inner_texts() == ["-8", "-8"]


def test_op_names_complete_with_their_signatures(visitor):
    visitor.write("")
    visitor.script.press_sequentially("tf.image.resizeBi")
    option = visitor.page.locator(".cm-tooltip-autocomplete li").first
    expect(option).to_contain_text("image.resizeBilinear(images, size")


def test_heavy_work_waits_for_run_and_can_be_stopped(visitor):
    assert visitor.follow(Repro(HEAVY)) is None
    expect(visitor.banner).to_contain_text("heavy")
    visitor.page.evaluate("for (const id of ['run', 'stop']) document.getElementById(id).click()")
    expect(visitor.banner).to_contain_text("Stopped")
    visitor.write(NEGATE)
    assert visitor.verdict() == "match"


def test_a_broken_shader_gives_the_drivers_log_at_its_line(visitor):
    visitor.follow(Repro(NEGATE))
    visitor.write(shader_with("o = vec4(missing);"), visitor.shader)
    visitor.page.keyboard.press("ControlOrMeta+Enter")
    assert visitor.verdict() == "compile-error"
    expect(visitor.page.locator(".log")).to_contain_text("0:5: 'missing' : undeclared identifier")
    expect(visitor.page.locator("#shader .cm-lintRange-error").first).to_contain_text("o = ")
    expect(visitor.page.locator("#shader .cm-deletedChunk").first).to_be_visible()
    visitor.click("Reset")
    expect(visitor.banner).to_contain_text("match")


def test_a_wrong_shader_in_a_link_waits_for_a_click_and_then_mismatches(visitor):
    edit = ShaderEdit(step=1, program=0, source=shader_with("o = vec4(-1.0, -2.0, 7.0, 0.0);"))
    assert visitor.follow(Repro(NEGATE, edits=(edit,))) is None
    visitor.click("Run")
    assert visitor.verdict() == "mismatch"
    expect(visitor.page.locator("#values tr.bad td")).to_contain_text(["[2]", "7", "-3", "10"])


def test_an_edit_can_be_read_when_its_run_gave_no_steps(visitor):
    edit = ShaderEdit(step=1, program=0, source=shader_with("o = vec4(4242.0);"))
    visitor.follow(Repro(NEGATE, device="no such phone", edits=(edit,)))
    visitor.click("Run")
    assert visitor.verdict() == "invalid"
    expect(visitor.shader).to_be_visible()
    expect(visitor.shader).to_contain_text("4242.0")


def test_pickers_change_where_it_runs(visitor):
    visitor.follow(Repro(NEGATE))
    if (unfold := visitor.page.get_by_role("button", name="Options…")).is_visible():
        unfold.click()
    visitor.page.get_by_label("WebGL", exact=True).select_option("1")
    expect(visitor.shader).not_to_contain_text("#version 300 es")
    visitor.page.get_by_label("Device", exact=True).select_option("pixel-2")
    visitor.page.get_by_label("Engine").select_option("tf.js 4.22.0")
    visitor.page.get_by_label("Flags").fill("WEBGL_PACK=false")
    visitor.page.get_by_label("Flags").press("Enter")
    chosen = Repro(NEGATE, "tfjs@4.22.0", "pixel-2", {"WEBGL_PACK": False})
    expect(visitor.page.locator("#values .facts")).to_contain_text("1 value a texel")
    assert visitor.verdict() == "match"
    assert decode_link(visitor.page.evaluate("location.hash")) == chosen


def test_constant_inputs_can_be_replaced(visitor):
    visitor.follow(Repro("const x = tf.zeros([4, 4]);\nconst y = tf.matMul(x, x);"))
    visitor.page.get_by_role("button", name="Use varied values").first.click()
    expect(visitor.script).not_to_contain_text("zeros")
    assert visitor.verdict() == "match"


def test_a_pasted_shader_is_compiled(visitor):
    visitor.write(shader_with("o = vec4(1.0);"))
    assert visitor.verdict() == "compiled"
    expect(visitor.shader).to_contain_text("o = vec4(1.0);")


def test_the_gallery_opens_an_example(visitor):
    visitor.open_tool("Examples")
    visitor.page.get_by_role("button", name="Depthwise, stride 2").first.click()
    expect(visitor.script).to_contain_text("tf.range(1, 61)")
    expect(visitor.column(GPU).first).to_have_text("2")
    assert visitor.verdict() == "match"


def test_a_phone_needs_no_sideways_scrolling(visitor, phone):
    visitor.follow(Repro(NEGATE))
    phone.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    expect(visitor.banner).to_be_in_viewport()
    visitor.open_tool("Examples")
    expect(phone.locator("#tool")).to_be_visible()
    expect(phone.locator("#pickers")).to_be_in_viewport()
