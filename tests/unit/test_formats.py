import base64
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.core.errors import InvalidInputError
from playground.core.graph import Tensor
from playground.core.report import Comparison, Report, Verdict
from playground.core.repro import Repro, ShaderEdit
from playground.core.text import decode_text
from playground.formats.draft import Draft, read_draft
from playground.formats.inputs import read_repro
from playground.formats.link import decode_link, encode_link
from playground.formats.report_json import report_json
from playground.formats.saved import dump_repro
from playground.formats.settings import parse_setting, with_engine

# What released versions wrote. Add to this file, but never change what is in it.
V1 = json.loads((Path(__file__).parents[1] / "fixtures/formats-v1.json").read_text())
LINK = V1["links"][-1]["link"]

REPROS = st.builds(
    Repro,
    source=st.text(st.characters()),
    engine=st.sampled_from(["own", "tfjs@0.13.5", "tfjs@3.0.0-rc.1"]),
    device=st.text() | st.dictionaries(st.text(), st.integers()),
    options=st.dictionaries(st.text(), st.booleans() | st.integers() | st.text()),
    selected_step=st.none() | st.integers(min_value=0),
    edits=st.tuples(st.builds(ShaderEdit, st.integers(0), st.integers(0), st.text())),
)


def spelt_out(fields):
    return Repro(**{**fields, "edits": tuple(ShaderEdit(**edit) for edit in fields["edits"])})


def link_holding(data):
    return "#v1." + base64.urlsafe_b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize("fixture", V1["links"])
def test_version_1_links_open(fixture):
    assert decode_link(fixture["link"]) == spelt_out(fixture["repro"])


def test_version_1_files_and_drafts_open():
    repro = spelt_out(V1["draft"]["repro"])
    assert read_repro(json.dumps(V1["saved"])) == repro
    assert read_repro(f"```json\n{json.dumps(V1['saved'])}\n```") == repro
    assert read_draft(V1["draft"]) == Draft(repro, repro.source, finished=False)


@pytest.mark.parametrize(
    "around",
    [
        "// from a phone\n{}",
        "# repro\n```\n{}\n```",
        "/* one\ntwo */ {}\n// end",
        "```\n// a\n{}\n```",
    ],
)
def test_comments_around_a_saved_repro_or_a_link(around):
    assert read_repro(around.format(json.dumps(V1["saved"]))) == spelt_out(V1["draft"]["repro"])
    assert read_repro(around.format(LINK)) == decode_link(LINK)


def test_whole_numbers_may_have_a_point():
    fields = {"version": 1.0, "source": "", "selected_step": 2.0, "options": {"webgl": 1.0}}
    expected = Repro("", selected_step=2, options={"webgl": 1}, is_foreign=True)
    assert repr(read_repro(json.dumps(fields))) == repr(expected)


@given(REPROS)
def test_links_and_files_keep_every_field(repro):
    assert read_repro(encode_link(repro)) == repro
    assert read_repro(dump_repro(repro)) == repro


@pytest.mark.parametrize(
    "text",
    [
        f"https://example.org/a/b/?q=1{LINK}\r\n",
        f"```\n{LINK}\n```\n",
        f"<https://example.org/{LINK}>.",
        f"[my repro](https://example.org/{LINK})",
        f"https://example.org/%23{LINK[1:]}",
        f"{LINK[:70]}\n{LINK[70:140]}\r\n  {LINK[140:]}",
    ],
)
def test_a_link_survives_being_passed_around(text):
    assert read_repro(text) == decode_link(LINK)


def test_every_cut_of_a_link_is_noticed():
    for end in range(len(LINK)):
        with pytest.raises(InvalidInputError, match="cut off"):
            decode_link(LINK[:end])


def test_no_changed_character_gives_another_repro():
    for at in range(1, len(LINK)):
        try:
            repro = decode_link(f"{LINK[:at]}A{LINK[at + 1 :]}")
        except InvalidInputError as error:
            assert "damaged" in error.message
        else:
            assert repro == decode_link(LINK)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#v2.abc", "newer version"),
        (json.dumps({**V1["saved"], "version": 2}), "newer version"),
        (json.dumps(V1["saved"])[:-20], "cut off"),
        (link_holding(b" " * (4 * 2**20 + 1)), "limit of 4 MB"),
        (link_holding(b"[" * 100_000), "damaged"),
        (link_holding(b'{"source": 1}'), "source"),
        (link_holding(b'{"source": "", "options": {"a": 1e999}}'), "option a"),
        (link_holding(b'{"source": "", "selected_step": -1}'), "selected_step"),
        (link_holding(b'{"source": "", "edits": [{}]}'), "edits"),
        (link_holding(b'{"source": "", "engine": "tfjs@latest"}'), "exact"),
        (link_holding(b'{"source": "", "engine": "tfjs@../tf.min.js"}'), "exact"),
        (link_holding(b'{"source": "", "engine": "tfjs@local-1"}'), "exact"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_opened_says_why(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_repro(text)


@pytest.mark.parametrize("text", ["#version 300 es\n", "#v1.2\ny = tf.ones([2])", f"// {LINK}\nx"])
def test_other_text_is_a_source(text):
    assert read_repro(text) == Repro(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_text_in_any_usual_encoding(encoding):
    assert decode_text("// “größe”".encode(encoding)) == "// “größe”"


def test_a_stray_nul_is_dropped_but_a_binary_file_is_refused():
    assert decode_text(b"ERROR: 0:1: syntax error\n\0") == "ERROR: 0:1: syntax error\n"
    with pytest.raises(InvalidInputError, match="not a text file"):
        decode_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")


def test_settings_get_their_types():
    texts = ["a=false", "a = True", "a=2", "a=0.5", "a=float16", "a=nan"]
    values = [parse_setting(text)[1] for text in texts]
    assert repr(values) == "[False, True, 2, 0.5, 'float16', 'nan']"


def test_flags_follow_to_another_release_but_not_to_another_engine():
    repro = decode_link(LINK)
    assert with_engine(repro, "tfjs@3.9.0").options == repro.options
    assert with_engine(repro, "tfjs@3.9.0").edits == ()
    assert with_engine(repro, "own").options == {}


def test_values_in_json_are_flat_strict_and_bounded():
    def listed(array, dtype):
        output = Comparison("y", Tensor(0, array.shape, dtype), gpu=array)
        return report_json(Report(Verdict.MATCH, "", outputs={"y": output}))["outputs"]["y"]["gpu"]

    special = np.array([[np.nan, 1.5], [np.inf, -np.inf]], np.float32).T
    assert listed(special, "float32") == ["NaN", "Infinity", 1.5, "-Infinity"]
    assert json.dumps(listed(np.array(True), "bool")) == "[1]"
    assert listed(np.arange(20_000), "int32") == list(range(10_000))
