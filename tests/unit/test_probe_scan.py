import pytest

from playground.core.errors import InvalidInputError
from playground.glsl.probing import probe_shader
from playground.glsl.reader import Glsl
from playground.glsl.scan import clauses, statement_at

SHADER = """precision highp float;
uniform sampler2D image; uniform vec2 size;
struct pair { int first; int second; };
float later(float unseen);
/* float hidden; { */
float sum(in int count, float scale) {
  float total = max(0.0, scale), taps[3], size = 1.0;
  for (int i = 0; i < 4; i++) {
    if (i > count) break;
    ivec2 at = ivec2(i,
                     count);
  }
  for (int j = 0; j < 2; j++) total += 1.0;
  if (total > 0.0) total = 1.0;
  else total = 2.0;
  return total;
}
void main() { gl_FragColor = vec4(sum(2, 1.0)); }
"""
IN_SUM = {"count": "int", "scale": "float", "total": "float", "size": "float"}


@pytest.mark.parametrize(
    ("line", "first", "variables"),
    [
        (6, "count", {"count": "int", "scale": "float", "size": "vec2"}),
        (7, "total", IN_SUM),
        (8, "i", IN_SUM | {"i": "int"}),
        (11, "at", IN_SUM | {"i": "int", "at": "ivec2"}),
        (13, "total", IN_SUM | {"j": "int"}),
        (15, "total", IN_SUM),
        (16, "return value", IN_SUM | {"return value": "float"}),
        (18, "size", {"size": "vec2"}),
    ],
)
def test_a_line_sees_the_variables_in_scope(line, first, variables):
    seen = statement_at(SHADER, line).variables
    assert (next(iter(seen)), seen) == (first, variables)


@pytest.mark.parametrize("line", [0, 1, 3, 4, 5, 17, 99])
def test_a_line_without_a_statement_is_refused(line):
    with pytest.raises(InvalidInputError, match=f"Line {line} holds no statement"):
        statement_at(SHADER, line)


@pytest.mark.parametrize("name", ["at", "taps", "image"])
def test_a_variable_that_cannot_be_read_is_refused(name):
    with pytest.raises(InvalidInputError, match=f"no scalar or vector named {name}"):
        probe_shader(SHADER, 13, name)


def test_a_shader_that_is_being_typed_never_breaks_the_scan():
    for end in range(len(SHADER)):
        for broken in SHADER[:end], SHADER[:end] + SHADER[end + 1 :]:
            found = clauses(Glsl(broken))
            assert all(0 < each.entry <= each.exit <= len(broken) for each in found), broken
    assert len(found) == len(clauses(Glsl(SHADER))) > 10
