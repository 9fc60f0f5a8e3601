import pytest
from playwright.sync_api import expect

from playground.core.repro import Repro
from playground.formats.link import decode_link, encode_link
from playground.formats.saved import load_repro

RANDOM = "const x = tf.randomNormal([2, 3]);\nconst y = tf.abs(x);"
MARKUP = "<img src=x onerror=console.error('ran')>"


@pytest.mark.long
def test_a_copied_link_gives_a_stranger_the_same_numbers(visitor, stranger):
    visitor.write(RANDOM)
    assert visitor.verdict() == "match"
    visitor.click("Copy link")
    expect(visitor.page.locator("#toast")).to_have_text("Link copied")

    stranger.page.goto(visitor.page.evaluate("navigator.clipboard.readText()"))
    expect(stranger.script).to_contain_text("randomNormal([2, 3])")
    assert stranger.page.get_attribute("html", "data-state") == "loading"
    assert stranger.verdict() == "match"
    numbers = stranger.column(2).all_inner_texts()
    assert len(set(numbers)) == 6
    assert numbers == visitor.column(2).all_inner_texts()
    assert stranger.take_complaints() == []


def test_back_and_forward(visitor):
    visitor.follow(Repro("const y = tf.scalar(11);"))
    visitor.write("const y = tf.scalar(22);")
    visitor.verdict()
    visitor.page.go_back()
    expect(visitor.script).to_contain_text("11")
    expect(visitor.column(2)).to_have_text(["11"])
    visitor.page.go_forward()
    expect(visitor.script).to_contain_text("22")
    expect(visitor.column(2)).to_have_text(["22"])


@pytest.mark.parametrize(
    ("link", "cause"),
    [(encode_link(Repro(RANDOM))[:-9], "cut off"), ("#v2.AAAA", "newer version")],
)
def test_a_bad_link_says_so_and_loses_nothing(visitor, link, cause):
    assert visitor.follow(link) == "invalid"
    expect(visitor.banner).to_contain_text(cause)
    expect(visitor.script).to_contain_text("blank")


def test_a_bad_link_is_explained_over_a_blank_script_too(visitor):
    visitor.write("")
    expect(visitor.banner).to_contain_text("Nothing to run yet")
    visitor.follow("#v2.AAAA")
    expect(visitor.banner).to_contain_text("newer version")


def test_a_repro_saves_to_a_file_and_loads_from_it(visitor):
    repro = Repro(RANDOM, device="pixel-2", options={"layout": "unpacked"}, selected_step=0)
    visitor.follow(repro)
    with visitor.page.expect_download() as download:
        visitor.click("Save")
    assert load_repro(download.value.path().read_text()) == repro

    visitor.follow(Repro("const other = tf.scalar(2);"))
    visitor.page.set_input_files("#files", download.value.path())
    expect(visitor.script).to_contain_text("randomNormal")
    expect(visitor.page.get_by_label("layout")).to_have_value("unpacked")
    assert visitor.verdict() == "match"


def test_text_from_outside_stays_text(visitor):
    for repro in (Repro(f'tf.cast(tf.scalar(1), "{MARKUP}")'), Repro(RANDOM, device=MARKUP)):
        assert visitor.follow(repro) == "invalid"
        expect(visitor.banner).to_contain_text("<img src=x")
    file = {"name": MARKUP, "mimeType": "", "buffer": b"\x89\0\0"}
    visitor.page.set_input_files("#files", file)
    expect(visitor.page.locator("#toast")).to_contain_text(f"{MARKUP} is not a text file")
    expect(visitor.page.locator("img[src=x]")).to_have_count(0)


def test_a_long_script_can_be_inserted_over_another(visitor):
    comments = "// a line\n" * 3000
    visitor.write(f"{comments}const y = tf.scalar(5);")
    assert visitor.verdict() == "match"
    replacement = f"const y = tf.scalar(6);\n{comments}"
    visitor.write(replacement)
    assert visitor.verdict() == "match"
    assert decode_link(visitor.page.url).source == replacement
    visitor.script.fill("const y =\ntf.scalar(7);")
    expect(visitor.column(2)).to_have_text(["7"])
    assert decode_link(visitor.page.url).source == "const y =\ntf.scalar(7);"
