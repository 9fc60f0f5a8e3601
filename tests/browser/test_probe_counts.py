"""The probe on every form of statement, against counts that Python makes of the same logic."""

import numpy as np
import pytest

from playground.core.plan import CreateTexture, Draw, ReadTexture
from playground.glsl.probing import PASSES, probe_shader
from playground.gpu.context import Context
from playground.gpu.profiles import resolve

WIDTH = 4
TURNS = range(6)

# Each line, and for the texel n: how often it is reached. A loop's own line counts its turns.
BOTH_VERSIONS = [
    ("int half_(int v) { if (v < 2) return 0; return v / 2; }", lambda n: 6),
    ("int twice(int v)", lambda n: n),
    ("{", lambda n: n),
    ("  return v * 2;", lambda n: n),
    ("}", None),
    ("void main() {", lambda n: 1),
    ("  int n = int(gl_FragCoord.x), t = 0;", lambda n: 1),
    ("  for (int i = 0; i < 6; i++) {", lambda n: 6),
    ("    if (i > 9) {", lambda n: 6),
    ("      t += 1;", lambda n: 0),
    ("    }", None),
    ("    if (i < n) {", lambda n: 6),
    ("      t += twice(i);", lambda n: n),
    ("    } else if (i == 5) {", lambda n: 6 - n),
    ("      t += 1;", lambda n: 1),
    ("    } else {", lambda n: 5 - n),
    ("      t += 2;", lambda n: 5 - n),
    ("    }", None),
    ("    if (i < n) t += 1;", lambda n: 6),
    ("    else t += 2;", lambda n: 6 - n),
    ("    if (i < n &&", lambda n: 6),
    ("        i > 0)", lambda n: 6),
    ("      t += 1;", lambda n: sum(0 < i < n for i in TURNS)),
    ("    else", lambda n: sum(not 0 < i < n for i in TURNS)),
    ("      if (i == 0)", lambda n: sum(not 0 < i < n for i in TURNS)),
    ("        t += 1;", lambda n: 1),
    ("    if (i < n) { t += 1; } else { t -= 1; }", lambda n: 6),
    ("    if (i < n)", lambda n: 6),
    ("    {", lambda n: n),
    ("      if (i == 0) if (n == 1) t++;else t--;t++;", lambda n: n),
    ("    }", None),
    ("    t += half_(i); /* if (t > 0) { */ t -= 1;", lambda n: 6),
    ("    if (i == n) continue;", lambda n: 6),
    ("    ;", lambda n: 5),
    ("  }", None),
    ("  for (int i = 0; i < 6; i++) { if (i > n) { break; } t++; }", lambda n: n + 2),
    ("  for (int i = 0; i < 3; i++) t += i;", lambda n: 3),
    ("  for (int i = 0; i < 3; i++)", lambda n: 3),
    ("    for (int j = 0; j < 2; j++)", lambda n: 6),
    ("      if (j < n) t++;", lambda n: 6),
]
WEBGL_2 = [
    ("  int k = 0;", lambda n: 1),
    ("  while (k < n) {", lambda n: n),
    ("    k++;", lambda n: n),
    ("  }", None),
    ("  while (k > 0) k--;", lambda n: n),
    ("  do {", lambda n: max(n, 1)),
    ("    k++;", lambda n: max(n, 1)),
    ("  } while (k < n);", lambda n: max(n, 1)),
    ("  do k++; while (k < 5);", lambda n: 5 - max(n, 1)),
    ("  switch (n) {", lambda n: 1),
    ("    case 0:", lambda n: n == 0),
    ("    case 1: t++; break;", lambda n: n <= 1),
    ("    case 2: case 7: { t--; }", lambda n: n == 2),
    ("    default:", lambda n: n >= 2),
    ("      break;", lambda n: n >= 2),
    ("  }", None),
]
ENDING = [
    ("  if (n == 3) discard;", lambda n: 1),
    ("  if (n == 2)", lambda n: n != 3),
    ("    return;", lambda n: n == 2),
    ("  COLOUR = vec4(t);", lambda n: n < 2),
    ("}", None),
]
HEADS = {
    1: ["#define COLOUR gl_FragColor", "precision highp float; precision highp int;"],
    2: ["#version 300 es", "precision highp float; precision highp int; out vec4 COLOUR;"],
}
VERTEX = "vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }"
VERTICES = {1: f"attribute {VERTEX}", 2: f"#version 300 es\nin {VERTEX}"}


def probed(host, webgl, lines, line, variable, component=PASSES, iteration=0):
    shader = probe_shader("\n".join(HEADS[webgl] + lines), line + len(HEADS[webgl]), variable)
    uniforms = {
        "probe_wantedComponent": (component,),
        "probe_wantedPass": (iteration,),
        "probe_INFINITY": (np.inf,),
    }
    draw = Draw(VERTICES[webgl], shader.source, 0, {}, uniforms)

    async def session():
        async with await Context.open(host, resolve("native"), webgl) as context:
            return await context.execute(
                [CreateTexture(0, WIDTH, 1, "rgba8"), draw, ReadTexture(0)]
            )

    outcome = host.run(session())
    assert outcome.builds[0].ok, outcome.builds[0].log + shader.source
    return outcome.texels[0].view(np.int32 if shader.gives_ints else np.float32).ravel().tolist()


@pytest.mark.parametrize("webgl", [2, pytest.param(1, marks=pytest.mark.long)])
def test_every_form_of_statement_is_counted(llvmpipe_host, webgl):
    rows = [("int anything = 0;", None), *BOTH_VERSIONS, *WEBGL_2 * (webgl == 2), *ENDING]
    lines = [text for text, _ in rows]
    counted = {number: row for number, row in enumerate(rows, 1) if row[1]}
    assert {
        (number, text): probed(llvmpipe_host, webgl, lines, number, "anything")
        for number, (text, _) in counted.items()
    } == {
        (number, text): [count(n) for n in range(WIDTH)]
        for number, (text, count) in counted.items()
    }


@pytest.mark.parametrize("webgl", [2, 1])
def test_a_value_is_read_as_the_line_leaves_it(llvmpipe_host, webgl):
    lines = [
        "int capped(int v) { if (v > 1) return 9; return v; }",
        "void main() {",
        "  int n = int(gl_FragCoord.x), t = 5;",
        "  if (n > 1) t = 7;",
        "  for (int i = 0; i < 3; i++) { if (i < n) t += 10; }",
        "  COLOUR = vec4(capped(n) + t);",
        "}",
    ]
    assert probed(llvmpipe_host, webgl, lines, 1, "return value", 0) == [0, 1, 9, 9]
    assert probed(llvmpipe_host, webgl, lines, 4, "t", 0) == [5, 5, 7, 7]
    assert probed(llvmpipe_host, webgl, lines, 5, "t", 0, iteration=2) == [5, 15, 27, 27]
