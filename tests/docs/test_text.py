"""The manual's scripts, samples and links are what it says they are."""

import argparse
import re

import pytest

from playground.core.kinds import CauseKind, FindingKind
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.desktop.cli import COMMANDS
from playground.formats.link import decode_link
from playground.formats.saved import load_repro
from playground.gpu.profiles import from_json
from playground.tensor.ops import FUNCTIONS, METHODS, unary
from playground.tools.triage.result import Triage, triage_json
from tests.docs.pages import CHECKOUT, FENCED, PAGES, blocks
from tests.oracle.tfjs_cpu import reference


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def words_in_code_spans(name):
    prose = FENCED.sub("", (CHECKOUT / "docs" / name).read_text(encoding="utf-8"))
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]*)`", prose))))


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


def test_the_pages_that_the_code_names_exist():
    sources = [*CHECKOUT.glob("playground/**/*.py"), *CHECKOUT.glob("static/**/*.js")]
    code = "\n".join(source.read_text(encoding="utf-8") for source in sources)
    named = set(re.findall(r"(?<![\w/])docs/[\w-]+\.md", code))
    assert named
    assert [page for page in named if not (CHECKOUT / page).exists()] == []


def test_the_command_line_has_exactly_the_options_that_are_listed():
    options = {"--version"}
    for command in COMMANDS.values():
        command.configure(parser := argparse.ArgumentParser())
        options.update(flag for action in parser._actions for flag in action.option_strings)
    listed = {word for word in words_in_code_spans("cli.md") if word.startswith("--")}
    for_chromium = {"--use-angle", "--ignore-gpu-blocklist"}
    assert listed - for_chromium == {option for option in options if option.startswith("--")}


def test_every_field_of_a_result_is_listed():
    fields = triage_json(Triage(Repro(""), Report(Verdict.MATCH, "")))
    assert fields.keys() - words_in_code_spans("cli.md") == set()


def test_every_verdict_cause_and_finding_is_explained():
    assert {*Verdict, *CauseKind, *FindingKind} - words_in_code_spans("verdicts.md") == set()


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
    exec(*blocks("python", "formats.md"))
    assert decode_link(capsys.readouterr().out) == load_repro(*blocks("json", "formats.md"))


def test_the_sample_profile_loads():
    assert from_json(*blocks("json", "devices.md")).name == "tiny"


def test_an_op_is_added_as_shown():
    exec(*blocks("python", "contributing.md"), dict(vars(unary)))
    try:
        (y,) = reference("const y = tf.tensor([-4, 0, 1.5, 4]).hardSwish()")
    finally:
        del FUNCTIONS["hardSwish"], METHODS["hardSwish"]
    assert y.tolist() == [0, 0, 1.125, 4]
