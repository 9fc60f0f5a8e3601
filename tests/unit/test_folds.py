from pathlib import Path

import pytest

from playground.app.ui.folds import library_folds

SNAPSHOTS = sorted((Path(__file__).parents[1] / "snapshots").glob("core-depthwise-stride2.*.glsl"))
TFJS = """#version 300 es
precision highp float;
in vec2 resultUV; // Of this texel.
struct ivec5 { int x; };
uniform sampler2D A;
bool unused(float x) {
  return x > 0.0; // }
}
#define round(value) newRound(value)
float sampleTexture(vec2 uv) { return 1.0; }
float getA() {
  return sampleTexture(resultUV);
}
const float SCALE = 2.0;
// The kernel's.
float getValue() {
  return getA() * SCALE;
}
void main() {
  if (true) { setOutput(getValue()); }
}"""
WGSL = """struct Uniforms { size : i32 };
@group(0) @binding(0) var<storage, read> A : array<f32>;
fn getA(index : i32) -> f32 {
  return A[index];
}
@compute @workgroup_size(64, 1, 1)
fn _start(@builtin(local_invocation_id) id : vec3<u32>) { main(0); }
fn unaryOperation(a : f32) -> f32 { return -a; }
fn main(index : i32) { setOutputAtIndex(index, unaryOperation(getA(index))); }"""


def spans(source):
    return [(fold.first, fold.last, fold.label) for fold in library_folds(source)]


def test_what_tfjs_puts_before_a_kernel_is_folded():
    assert spans(TFJS) == [(2, 5, "declarations"), (6, 13, "3 library functions")]
    assert spans(WGSL) == [(3, 7, "2 library functions")]


@pytest.mark.parametrize("file", SNAPSHOTS, ids=lambda file: file.name)
def test_of_our_own_shader_the_kernel_and_the_heading_stay(file):
    lines = file.read_text().split("\n")
    for fold in reversed(library_folds(file.read_text())):
        del lines[fold.first - 1 : fold.last]
    shown = "\n".join(lines)
    assert all(text in shown for text in ("// depthwiseConv2d", "total +=", "void main()"))
    assert not any(text in shown for text in ("uniform", "locate", "int peel", "Fetch"))


@pytest.mark.parametrize("source", ["", TFJS.replace("main", "other"), TFJS[:-1], "}}{{(", "{} {}"])
def test_without_a_whole_main_nothing_is_hidden(source):
    assert library_folds(source) == ()
