"""Edited shaders that an earlier version stored, on the built-in engine as it is now."""

from dataclasses import replace
from pathlib import Path

import pytest

from playground.core.kinds import FindingKind
from playground.formats.inputs import read_repro
from playground.formats.link import decode_link
from playground.run import run
from playground.tools.edits import follow_edits
from playground.tools.exports.replay import replay_html
from tests.unit.tab import Tab

# Written by commit 4a04bb3, whose edits have only their numbers. Never change these files.
FOLDER = Path(__file__).parents[1] / "fixtures/edits-v1"


def stored(name):
    return read_repro((FOLDER / name).read_text())


def report_of(host, repro):
    return host.run(follow_edits(repro, lambda placed, _: run(placed, host))).report


def made_for_another_shader():
    repro = stored("negation-undone.link")
    edit = replace(repro.edits[0], made_for="0123456789abcdef", step_name="y")
    return replace(repro, edits=(edit,))


@pytest.mark.parametrize("name", ["negation-undone.link", "negation-undone.json"])
def test_an_edit_that_still_fits_does_what_it_did(host, name):
    report = report_of(host, stored(name))
    assert (report.verdict, report.outputs["y"].gpu.tolist()) == ("mismatch", [1, 2, 3])
    assert "An edited shader stood in for that of y." in report.message


@pytest.mark.parametrize("name", ["product-tiles.link", "product-rows.link"])
def test_an_edit_that_no_longer_fits_is_blamed_and_kept(host, name):
    """Each only adds a remark to one of a product's shaders, and so matched when it was made."""
    repro, tab = stored(name), Tab(host)
    try:
        tab.follow(repro)
        tab.run()
        report, kept = tab.session.report, (*decode_link(tab.address).edits, *tab.document.aside)
    finally:
        tab.close()
    assert [edit.source for edit in kept] == [repro.edits[0].source]
    reasons = ("describes other textures", "may not fit its draw", "was set aside")
    assert any(reason in report.message for reason in reasons), report.message


def test_a_verdict_says_that_it_is_without_an_edit_whose_shader_has_changed(host):
    repro = made_for_another_shader()
    report = report_of(host, repro)
    assert report.verdict == "match"
    assert report.message.endswith("An edit was set aside, and this verdict is without it.")
    aside = [found.detail for found in report.findings if found.kind is FindingKind.UNUSED_EDIT]
    assert aside == [repro.edits[0].source]


def test_a_replay_leaves_out_the_same_edit(host):
    assert "An edit was set aside" in host.run(replay_html(made_for_another_shader(), host))
