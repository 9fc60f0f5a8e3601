from pathlib import Path

import pytest

from playground.core.errors import InvalidInputError, Position
from playground.gpu.capabilities import Capabilities
from playground.gpu.profiles import LIMITS, Profile, builtin, from_json, is_profile, resolve
from playground.gpu.slicing import by_rows

FIXTURES = Path(__file__).parents[1] / "profiles"


@pytest.mark.parametrize("profile", builtin().values(), ids=builtin())
def test_every_built_in_value_has_a_source_or_is_marked_as_a_guess(profile):
    stated = [limit for limit in LIMITS if getattr(profile, limit) is not None]
    assert sorted(profile.sources) == sorted(stated)
    assert all("://" in text or text.startswith("assumption") for text in profile.sources.values())
    assert from_json(profile.to_json()) == profile


def test_version_1_files_open_for_good():
    assert from_json((FIXTURES / "v1-partial.json").read_text()) == Profile(
        max_texture_size=64, texture_units=8
    )
    assert from_json((FIXTURES / "v1-whole.json").read_text()) == Profile(
        name="old phone",
        description="Every field of version 1.",
        webgl=1,
        max_texture_size=2048,
        texture_units=8,
        fragment_uniform_vectors=64,
        renders_float32=False,
        renders_float16=True,
        max_int_literal=65535,
        int_bits=24,
        hidden_extensions=("OES_texture_float_linear",),
        sources={"webgl": "measured"},
        measured={"int_bits": {"mediump": 16}},
    )


@pytest.mark.parametrize(
    ("device", "words"),
    [
        ("Galaxy S5", 'Did you mean "galaxy-s5"'),
        ("?", "Choose from native, galaxy-s5"),
        ([], "is a JSON object"),
        ({"version": 2}, "newer playground"),
        ({"MAX_TEXTURE_SIZE": 64}, 'Did you mean "max_texture_size"'),
        ({"webgl": True}, "from 1 to 2, not true"),
        ({"texture_units": 8.5}, "whole number"),
        ({"max_texture_size": float("nan")}, "whole number"),
        ({"renders_float32": 0}, "true or false"),
        ({"hidden_extensions": "OES_texture_float"}, "a list"),
        ({"name": 5}, "text"),
        ({"measured": {"x": [float("inf")]}}, "plain JSON"),
    ],
)
def test_a_bad_profile_says_what_is_wrong(device, words):
    with pytest.raises(InvalidInputError) as caught:
        resolve(device)
    assert words in caught.value.message


def test_a_profile_may_come_in_a_markdown_fence():
    text = '```json\r\n{"webgl": 1}\r\n```\r\n'
    assert is_profile(text)
    assert from_json(text).webgl == 1


def test_broken_json_is_placed():
    with pytest.raises(InvalidInputError) as caught:
        from_json('{\n  "webgl": one}')
    assert caught.value.position == Position(2, 12)


def test_an_edited_limit_is_an_assumption_under_a_new_name():
    edited = resolve("pixel-2").edited("texture_units", 8)
    assert (edited.name, edited.source_of("texture_units")) == ("pixel-2 (edited)", "assumption")
    assert edited.source_of("webgl") == resolve("pixel-2").source_of("webgl")
    assert resolve(edited.as_device()) == edited
    assert resolve("native").edited("webgl", 1).name == "custom"
    assert from_json(resolve("pixel-2").to_json()).as_device() == "pixel-2"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"webgl": 1}', True),
        ('{"version": 1, "name": "native"}', True),
        ('\ufeff {"max_texture_size": 64, "texture_un', True),
        ('{"source": "tf.ones([1])", "device": {"webgl": 1}}', False),
        ('{"replay_result": 1, "profile": {"webgl": 1}}', False),
        ('{"modelTopology": {"name": "a"}}', False),
        ('const options = {"webgl": 1};', False),
    ],
)
def test_a_profile_is_told_from_other_text(text, expected):
    assert is_profile(text) == expected


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((1, 300, 300, 3), "90000 rows / 4096 = 22 slices against 16 units"),
        ((4097, 1), "4097 rows / 4096 = 2 slices against 16 units"),
        ((4096, 5000), None),
        ((90000,), None),
        ((90000, 0), None),
        ((), None),
    ],
)
def test_what_slicing_by_rows_would_need(shape, expected):
    assert by_rows(shape, Capabilities(max_texture_size=4096)) == expected
