from pathlib import Path

from playwright.sync_api import expect

POST = (Path(__file__).parents[1] / "logs/pasted/post-with-snippet.md").read_text()
THREAD = (Path(__file__).parents[1] / "logs/pasted/thread-with-log.md").read_text()
LOG = "Error: Failed to link vertex and fragment shaders.\n    at e.pad (app.js:2)\n"


def test_each_candidate_of_a_post_is_one_click_and_back_returns(visitor):
    visitor.write(f"{POST}\n---\nReply: mine is different.\n\n{LOG}")
    expect(visitor.banner).to_contain_text("depthwiseConv2d on line 15")
    visitor.click("Open the log at line 25")
    expect(visitor.banner).to_contain_text("did not link")
    visitor.page.go_back()
    visitor.click("Open the snippet at line 13")
    expect(visitor.script).not_to_contain_text("Segmentation")
    assert visitor.verdict() == "compile-error"
    visitor.page.set_input_files(
        "#files",
        {
            "name": "a.js",
            "mimeType": "text/plain",
            "buffer": "// “größe”\nconst y = tf.ones([2]);".encode("cp1252"),
        },
    )
    expect(visitor.script).to_contain_text("größe")


def test_the_device_that_a_post_names_is_shown_and_not_kept(visitor):
    device = visitor.page.locator("#pickers").get_by_label("Device")
    visitor.write(THREAD)
    assert visitor.verdict() == "compile-error"
    expect(device).to_have_value("galaxy-s5")
    visitor.write("const mine = tf.scalar(3).neg();")
    assert visitor.verdict() == "match"
    expect(device).to_have_value("native")
