import time

import pytest

from playground.glsl.reader import Glsl

SHADER = """#version 300 es
#define SIZE 0x10000 // 70000
precision highp float; /* float hidden;
*/ flat in highp ivec2 first, second[SIZE];
layout(location = 0) out vec4 colour;
struct Pair { int left, right; };
int[2] twice(in int value, Pair pair) {
  float scale = max(1e-70000, float(80000)), shift = 90000.0;
  return int[2](value * 0200000, 3u);
}"""


def test_declarations_of_every_kind():
    found = [
        (" ".join([*d.qualifiers, d.type.text, d.name.text + d.size]), d.is_function, d.is_global)
        for d in Glsl(SHADER).declarations
    ]
    assert found == [
        ("flat in highp ivec2 first", False, True),
        ("flat in highp ivec2 second[SIZE]", False, True),
        ("out vec4 colour", False, True),
        ("struct Pair", False, True),
        ("int left", False, False),
        ("int right", False, False),
        ("int twice[2]", True, True),
        ("in int value", False, False),
        ("Pair pair", False, False),
        ("float scale", False, False),
        ("float shift", False, False),
    ]


def test_what_a_shader_says_of_itself():
    shader = Glsl(SHADER)
    assert (shader.webgl, Glsl("// #version 300 es\n").webgl) == (2, 1)
    assert [shader.declares(name) for name in ("SIZE", "shift", "hidden")] == [True, True, False]
    assert [each.name.text for each in shader.globals("in")] == ["first", "second"]
    assert SHADER[shader.globals("out")[0].start :].startswith("layout")
    assert shader.line_of(shader.function("twice").start) == 7
    assert [pair for pair in shader.integers() if pair[1] > 300] == [(2, 65536), (9, 65536)]


def test_comments_and_layout_are_no_words():
    assert Glsl("a = b+1.0; // one").words == Glsl("a=b /* two */\n + 1.0;").words
    assert Glsl("a = 1.0;").words != Glsl("a = 1.5;").words


@pytest.mark.parametrize("piece", ["/*", "a[", "const ", "(", " ", "#", "1e+", "int a,", "x"])
def test_long_nonsense_is_read_in_linear_time(piece):
    shader, start = Glsl(piece * 30_000), time.process_time()
    assert shader.webgl == 1
    assert len([*shader.declarations, *shader.integers(), *shader.references]) <= 30_000
    assert time.process_time() - start < 2


def test_an_integer_is_a_float_only_if_its_whole_argument_is_constant():
    shader = Glsl("vec4(index / 70001, -70002, 70003 * 2, 70004 * (row + 1)) + float((70005))")
    assert [value for _, value in shader.integers() if value > 9] == [70001, 70004]


def test_only_large_constants_that_main_may_reach_count():
    source = """#define STRIDE 70001
    const int unused = 70002, used = 70003;
    int never(int v) { return v * 70004; }
    int inner(int v) { return v * STRIDE + used + 0x7f800000; }
    void main() { float(70005) + float(inner(70006)) + 70007.0; }"""
    assert Glsl(source).large_constants == {70001, 70003, 70006}
