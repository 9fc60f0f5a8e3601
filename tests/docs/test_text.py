"""The manual's scripts, samples and links are what it says they are."""

import re

import pytest

from playground.formats.link import decode_link
from playground.formats.saved import load_repro
from playground.gpu.profiles import from_json
from playground.tensor.ops import FUNCTIONS, METHODS, unary
from tests.docs.pages import CHECKOUT, FENCED, PAGES, blocks
from tests.oracle.tfjs_cpu import reference


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", FENCED.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"docs/{page.name}" not in readme.read_text()] == []


def test_the_architecture_covers_every_package():
    text = (CHECKOUT / "docs/architecture.md").read_text(encoding="utf-8")
    root = CHECKOUT / "playground"
    markers = [*root.glob("*/__init__.py"), *root.glob("*/*/__init__.py")]
    packages = [marker.parent.relative_to(root).as_posix() for marker in markers]
    assert len(packages) > 30
    assert [name for name in packages if f"`{name}/" not in text] == []


def test_every_block_is_of_a_kind_that_is_tested():
    marks = {mark for page in PAGES for mark, _ in FENCED.findall(page.read_text(encoding="utf-8"))}
    assert marks == {"sh", "console", "js", "json", "python", "text"}
    assert (len(blocks("json")), len(blocks("python"))) == (2, 3)


def test_a_link_can_be_made_elsewhere(capsys):
    exec(*blocks("python", "links.md"))
    assert decode_link(capsys.readouterr().out) == load_repro(*blocks("json", "links.md"))


def test_the_sample_profile_loads():
    assert from_json(*blocks("json", "devices.md")).name == "tiny"


def test_an_op_is_added_as_shown():
    exec(*blocks("python", "ops.md"), dict(vars(unary)))
    try:
        (y,) = reference("const y = tf.tensor([-4, 0, 1.5, 4]).hardSwish()")
    finally:
        del FUNCTIONS["hardSwish"], METHODS["hardSwish"]
    assert y.tolist() == [0, 0, 1.125, 4]
