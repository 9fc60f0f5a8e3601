"""What the browser's window brings: dragging, the panes' edges, and a second tab."""

import pytest
from playwright.sync_api import expect

from playground.formats.link import decode_link, encode_link
from tests.oracle.models import dilated_network
from tests.page.test_editing import GPU, NEGATE
from tests.page.test_triage import RELU
from tests.page.visitor import Visitor

# As on a slow network, until `release()`.
HOLD_THE_PANES = """{
  const post = Worker.prototype.postMessage;
  const released = new Promise((resolve) => { self.release = resolve; });
  Worker.prototype.postMessage = function (...message) {
    const send = () => post.apply(this, message);
    if (message[0].method === "installPanes") released.then(send);
    else send();
  };
}"""


def drag(visitor, path, *moves):
    """From the desktop onto the script's editor, which would take a file's text for itself."""
    box, browser = visitor.script.bounding_box(), visitor.page.context.new_cdp_session(visitor.page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for move in moves:
        event = {"type": move, "x": box["x"] + 20, "y": box["y"] + 10, "data": data}
        browser.send("Input.dispatchDragEvent", event)
    browser.detach()


def test_a_file_and_a_folder_can_be_dragged_in(visitor, tmp_path):
    script, dragging = tmp_path / "negate.js", visitor.page.locator("html[data-dragging]")
    script.write_text(NEGATE)
    drag(visitor, script, "dragEnter", "dragOver")
    expect(dragging).to_have_count(1)
    drag(visitor, script, "dragEnter", "dragOver", "drop")
    expect(visitor.column(GPU)).to_have_text(["-1", "-2", "-3"])
    expect(dragging).to_have_count(0)
    assert decode_link(visitor.page.url).source == NEGATE

    (folder := tmp_path / "detector" / "web").mkdir(parents=True)
    for name, data in dilated_network().files().items():
        (folder / name).write_bytes(data)
    drag(visitor, folder.parent, "dragEnter", "dragOver", "drop")
    expect(visitor.banner).to_contain_text("All 8 steps match")


@pytest.mark.parametrize(
    ("name", "pane", "size", "wider", "narrower"),
    [
        ("Width of the script", ".script", "width", (100, 0), "ArrowLeft"),
        ("Width of the values", ".values", "width", (-100, 0), "ArrowRight"),
        ("Height of the steps", ".steps", "height", (0, -100), "ArrowDown"),
    ],
)
def test_a_pane_resizes_by_pointer_and_by_keys(visitor, name, pane, size, wider, narrower):
    page = visitor.page
    splitter, pane = page.get_by_role("separator", name=name), page.locator(f".pane{pane}")
    usual, edge = pane.bounding_box()[size], splitter.bounding_box()
    x, y = edge["x"] + edge["width"] / 2, edge["y"] + edge["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + wider[0], y + wider[1])
    page.mouse.up()
    assert pane.bounding_box()[size] == pytest.approx(usual + 100, abs=3)
    share = float(splitter.get_attribute("aria-valuenow"))
    splitter.press(narrower)
    assert float(splitter.get_attribute("aria-valuenow")) == pytest.approx(share - 2)
    splitter.dblclick()
    assert pane.bounding_box()[size] == pytest.approx(usual, abs=1)


def test_a_second_tab_has_its_verdict_before_its_panes_and_keeps_its_own_work(visitor, address):
    visitor.write(NEGATE)
    visitor.verdict()
    splitter = visitor.page.get_by_role("separator", name="Width of the script")
    splitter.press("ArrowRight")
    other = Visitor.beside(visitor)
    try:
        other.page.add_init_script(HOLD_THE_PANES)
        other.page.goto(address + encode_link(RELU))
        expect(other.banner).to_contain_text("mismatch")
        expect(other.page.locator("html[data-state=done]:not([data-panes])")).to_have_count(1)
        other.write(RELU.source.replace("-Infinity", "5"))
        expect(other.banner).to_contain_text("✓ match")
        other.click("Try other devices")
        other.page.evaluate("release()")
        expect(other.page.locator("#tool")).to_contain_text("galaxy-s5")
        other.close_tool()
        expect(other.column(GPU)).to_have_text(["3", "5", "2", "1"])
        assert other.page.locator(".pane.script").bounding_box()["width"] > 0.31 * 1440

        visitor.write(NEGATE.replace("3]", "4]"))
        expect(visitor.column(GPU)).to_have_text(["-1", "-2", "-4"])
        other.page.reload()
        expect(other.script).to_contain_text("[3, 5, 2, 1]")
        # A new visit has what was written last, in whichever tab.
        other.page.goto("about:blank")
        other.page.goto(address)
        expect(other.script).to_contain_text("[1, 2, 4]")
        assert other.take_complaints() == []
    finally:
        other.page.close()
        splitter.dblclick()
    visitor.page.go_back()
    expect(visitor.script).to_have_text("const blank = tf.scalar(1);")
