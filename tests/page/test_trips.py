"""The trips of docs/trips.md, by the buttons that it names."""

import re
import shutil
import textwrap
from contextlib import closing

import pytest
from playwright.sync_api import expect

from playground.core.resources import ROOT
from playground.formats.link import decode_link
from tests.browser.captured import small_app
from tests.oracle.models import dilated_network

MANUAL = (ROOT / "docs" / "trips.md").read_text()
TRIAGE_PATIENCE_MS = 180_000


def click(visitor, name):
    assert f"**{name}**" in MANUAL or f"`{name}`" in MANUAL
    visitor.click(name)


@pytest.mark.long
def test_from_a_bug_report_to_a_link_with_a_workaround(visitor):
    page, snippet = visitor.page, textwrap.dedent(re.search(r"```js\n(.*?) *```", MANUAL, re.S)[1])
    visitor.write(snippet)
    assert visitor.verdict() == "match"
    click(visitor, "Try tf.js 4.22.0")
    expect(visitor.banner).to_contain_text("the GPU gave 84 and the reference 78")

    page.locator("#shader .cm-line", has_text="result += (a.yyww * b.zwzw);").click()
    click(visitor, "a")
    click(visitor, "Last")
    expect(page.get_by_role("spinbutton", name="Iteration")).to_have_value("7")
    expect(page.locator(".reading")).to_contain_text("a = (2, 2, 2, 2)")
    visitor.steps.filter(has_text="a = add").click()
    expect(page.locator(".reading")).to_have_count(0)
    click(visitor, "Texture")
    expect(page.locator("#values")).to_contain_text("27 unused lanes, in grey; 27 not zero")

    click(visitor, "Find a workaround")
    flag = "WEBGL_PACK_BINARY_OPERATIONS"
    visitor.try_remedy(f"{flag}=false", TRIAGE_PATIENCE_MS)
    expect(visitor.banner).to_contain_text("All 7 steps match")
    click(visitor, "Copy link")
    expect(page.locator("#toast")).to_have_text("Link copied")
    shared = decode_link(
        page.evaluate("async () => new URL(await navigator.clipboard.readText()).hash")
    )
    assert (shared.source, shared.engine, shared.options) == (snippet, "tfjs@4.22.0", {flag: False})


def test_from_a_phones_console_log_to_its_cause(visitor):
    visitor.write((ROOT / re.search(r"\(\.\./(tests/logs/.*?)\)", MANUAL)[1]).read_text())
    assert visitor.verdict() == "compiled"
    expect(visitor.banner.locator(".good")).to_have_count(0)
    click(visitor, "Copy the code")
    expect(visitor.page.locator("#toast")).to_have_text("Code copied")
    assert "shaderSource" in visitor.page.evaluate("navigator.clipboard.readText()")
    click(visitor, "Emulate galaxy-s5")
    expect(visitor.banner).to_contain_text(re.compile("compile-error.*65536"))
    marked = visitor.page.locator("#shader .cm-current")
    expect(marked).to_contain_text("65536")
    expect(marked).to_be_in_viewport()


def test_from_a_model_to_its_first_bad_layer(visitor):
    files = dilated_network().files()
    payloads = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    visitor.page.set_input_files("#files", payloads)
    expect(visitor.banner).to_contain_text("All 8 steps match")
    visitor.page.get_by_label("Engine").first.select_option("tf.js 3.8.0")
    expect(visitor.banner).to_contain_text("middle/depthwise")
    expect(visitor.script.get_by_role("button", name="216 numbers")).to_have_count(1)
    expect(visitor.script.locator(".cm-current")).to_be_in_viewport()
    click(visitor, "Extract this layer")
    click(visitor, "Open it")
    expect(visitor.steps).to_have_count(3)
    assert visitor.verdict() == "mismatch"


@pytest.mark.long
def test_from_a_customers_phone_to_a_remedy(visitor, browser, parts, tmp_path):
    def saved_by_the_customer(remedy=""):
        code = (ROOT / "tests/cases/matmul-dirty-padding-stock.js").read_text()
        page = small_app(tmp_path, f"{remedy}\n{code}\nself.answer = y.dataSync()[0];")
        tag = re.search(r"`(<script src=.*?)`", MANUAL)[1]
        page.write_text(page.read_text().replace("<body>", f"<body>{tag}"))
        shutil.copy(parts["capture.js"], tmp_path)
        with closing(browser.new_page(viewport={"width": 390, "height": 700})) as phone:
            phone.goto(page.as_uri())
            with phone.expect_download() as download:
                phone.get_by_role("button", name="Save capture").click()
            download.value.save_as(tmp_path / "app.capture")
            return phone.evaluate("answer"), tmp_path / "app.capture"

    answer, file = saved_by_the_customer()
    assert answer == 84
    visitor.page.set_input_files("#files", file)
    expect(visitor.banner).to_contain_text(re.compile("mismatch.*matMul.*app.js", re.S))
    expect(visitor.page.locator("#tool")).to_contain_text("A capture of an app")
    click(visitor, "Find a workaround")
    remedy = visitor.page.locator("pre", has_text="WEBGL_PACK_BINARY_OPERATIONS").first
    remedy.wait_for(timeout=TRIAGE_PATIENCE_MS)

    answer, file = saved_by_the_customer(remedy.text_content())
    assert answer == 78
    visitor.page.set_input_files("#files", file)
    expect(visitor.banner).to_contain_text("steps match")
