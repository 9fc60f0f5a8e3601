"""The Model tool, as a person uses it."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.formats.saved import load_inputs
from tests.oracle.models import ModelBuilder, dilated_network


def drop(visitor, files):
    payloads = [{"name": n, "mimeType": "", "buffer": data} for n, data in files.items()]
    visitor.page.set_input_files("#files", payloads)


def layers(visitor):
    return visitor.page.locator("#tool .layers .item:visible")


def note(visitor):
    return visitor.page.locator("#tool .note")


def test_from_a_dropped_model_to_its_broken_layer_as_a_script(visitor):
    visitor.follow(Repro("const blank = tf.scalar(1);", "tfjs@3.8.0"))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, data in dilated_network().files().items():
            zipped.writestr(f"detector/{name}", data)
    drop(visitor, {"detector.zip": archive.getvalue()})
    expect(visitor.banner).to_contain_text("middle/depthwise")
    expect(layers(visitor)).to_have_count(4)

    layers(visitor).first.click()
    current = visitor.page.locator("#tool .item[aria-current]")
    expect(current).to_contain_text("stem/Conv2D")
    visitor.click("Go to the first bad layer")
    expect(current).to_contain_text("middle/depthwise")

    visitor.click("Show its shader and values")
    expect(visitor.page.locator("#values")).to_contain_text("middle/depthwise")
    expect(visitor.page.locator("#tool")).to_be_hidden()
    visitor.open_tool("Model")

    visitor.click("Extract this layer")
    expect(note(visitor)).not_to_contain_text("too large")
    visitor.click("Open it")
    expect(visitor.steps).to_have_count(3)
    assert visitor.verdict() == "mismatch"
    assert "#v1." in visitor.page.url


def test_a_missing_shard_can_follow_and_a_large_layer_becomes_a_file(visitor):
    files = dilated_network(side=160).files()
    drop(visitor, {"model.json": files.pop("model.json")})
    expect(note(visitor)).to_contain_text("shard0.bin is missing")
    drop(visitor, files)
    expect(visitor.banner).to_contain_text("All 8 steps match")

    image = io.BytesIO()
    Image.new("RGB", (40, 30), (255, 0, 51)).save(image, "PNG")
    drop(visitor, {"red.png": image.getvalue()})
    expect(visitor.page.locator("#tool")).to_contain_text("red.png")
    visitor.click("-1..1")
    expect(visitor.page.get_by_role("button", name="-1..1", pressed=True)).to_be_visible()
    assert visitor.verdict() == "match"
    assert "#" not in visitor.page.url

    layers(visitor).first.click()
    expect(visitor.page.locator("#tool .item[aria-current]")).to_contain_text("stem/Conv2D")
    visitor.click("Extract this layer")
    expect(note(visitor)).to_contain_text("too large for a link")
    with visitor.page.expect_download() as download:
        visitor.click("Download the file")
    text = download.value.path().read_text()
    np.testing.assert_allclose(load_inputs(text)["x"][0, 7, 9], [1, -1, -0.6], rtol=1e-6)
    assert "tf.conv2d(x, filter" in json.loads(text)["source"]

    drop(visitor, {"layer.json": text.encode()})
    expect(visitor.banner).to_contain_text("All 3 steps match")


def test_an_input_may_come_with_its_model(visitor):
    array = io.BytesIO()
    np.save(array, np.ones((17, 17, 3)))
    drop(visitor, dilated_network().files() | {"ones.npy": array.getvalue()})
    expect(visitor.page.locator("#tool")).to_contain_text("ones.npy")
    expect(layers(visitor).first).to_contain_text(re.compile("match.*relative error"))

    visitor.write("const mine = tf.scalar(3).neg();")
    expect(visitor.page.locator("#tool")).to_be_hidden()


@pytest.mark.long
def test_a_thousand_layers_filter_without_python(visitor):
    model = ModelBuilder()
    x = model.input("x", [1, 4])
    for depth in range(1000):
        x = model.add("Neg" if depth % 100 else "Tanh", x, name=f"block{depth}/out")
    drop(visitor, model.files())
    expect(visitor.banner).to_contain_text("All 1001 steps match")
    box = visitor.page.get_by_role("searchbox", name="Filter layers")
    shown = box.evaluate("""box => {
        box.value = "TANH block9";
        box.dispatchEvent(new Event("input", {bubbles: true}));
        return box.getRootNode().querySelectorAll(".item:not([hidden])").length;
    }""")
    assert shown == 1
    box.fill("tanh")
    expect(layers(visitor)).to_have_count(10)
