import re

import numpy as np
import pytest

from playground.core.plan import CreateTexture, Draw, ReadTexture
from playground.core.repro import Repro
from playground.gpu.context import Context
from playground.gpu.measure import measure
from playground.gpu.profiles import builtin, from_json, resolve
from playground.gpu.shortfall import shortfalls
from playground.run import run

VERTEX = "attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }"
VERTEX_3 = "#version 300 es\n" + VERTEX.replace("attribute", "in")
HEAD = "#version 300 es\nprecision highp float; precision highp int; uniform int u; out vec4 o;\n"
LITERALS = {"name": "old", "max_int_literal": 65535}

# What stands before main, main's body (which sets x), and the constants that a driver gets.
CONSTANTS = [
    ("", "x = u * 65535;", []),
    ("", "x = u * 65536;", [65536]),
    ("", "x = u * -65536;", [-65536]),
    ("", "x = u * 0x10000 + 0xFFFF;", [65536]),
    ("", "x = u * 0200000 + 0177777;", [65536]),
    ("", "x = u * 0x1e000+1;", [122880]),
    ("", "x = u + 256 * 256;", [65536]),
    ("", "x = u * 256 * 256;", []),
    ("", "x = u + (1 << 16);", [65536]),
    ("", "x = u + 100000 / 4;", []),
    ("", "x = int(uint(u) * 70000u);", [70000]),
    ("", "x = u; /* 70000 */ // 80000\n", []),
    ("", "x = int(float(u) * 70000.0 + 70000. + 7e4 + .70000 + 1e-70000);", []),
    ("", "x = int(float(u) * float(70000) + vec2(90000, 3).x);", []),
    ("", "x = u + int(70000.5);", [70000]),
    ("", "x = u + int(pow(2.0, 17.0));", [131072]),
    ("", "x = u + min(70000, 5) + max(3, 80000);", [80000]),
    ("", "x = u + ivec2(70000, 3).y + ivec2(80000, 3)[0];", [80000]),
    ("", "x = (ivec2(u) * (ivec2(300, 2) * 300)).x;", [90000]),
    ("", "int a = 256; int n70000 = a * 256; x = u * n70000;", []),
    ("", "int a = 65536; x = u * a;", [65536]),
    ("", "const int a = 256, b = a * a; x = u * b;", [65536]),
    ("const int a = 70000;", "int a = 3; x = u * a;", []),
    ("const int a = 70000;", "{ int a = 3; x = a; } x += u * a;", [70000]),
    ("const int unused = 70000; int spare = 80000;", "x = u;", []),
    ("int big = 70000;", "x = u * big;", [70000]),
    ("const float two = uintBitsToFloat(uint(0x40000000));", "x = int(float(u) / two);", []),
    ("#define N 70000", "x = u;", []),
    ("#define N 70000", "x = u * N;", [70000]),
    ("#define SQUARE(v) ((v) * (v))\n#define W 300", "x = u + SQUARE(W);", [90000]),
    ("#define TWICE(v) (2 * v)\n#define F TWICE", "x = u + F(TWICE(20000));", [80000]),
    ("#define u (u + 70000)", "x = u;", [70000]),
    ("#define N 70000\n#undef N\n#define N \\\n 7", "x = u * N;", []),
    (
        "",
        "\n#if 0\nx = 70000;\n#elif defined(GL_ES) && 2 > 1\nx = 80000;\n#else\nx=9;\n#endif\n",
        [80000],
    ),
    ("", "\n#ifndef GL_ES\n#if 1\nx = 70000;\n#endif\n#else\nx = u;\n#endif\n", []),
    ("int f(int v) { return v * 70000; }", "x = u;", []),
    ("int f(int v) { return v * 70000; } int g(void) { return f(u); }", "x = g();", [70000]),
    (
        "int f(int); int g() { return f(u); } int f(int v) { return v * 70000; }",
        "x = g();",
        [70000],
    ),
    ("int f(int v) { return v * 70000; } int f(int v, int w) { return v; }", "x = f(u, u);", []),
    ("int f(int v) { return v * 70000; } int f(vec2 v) { return 1; }", "x = f(vec2(u) * 2.);", []),
    ("int f() { return 70000; }", "if (1 == 2) { x = f(); } else x = true ? u : 80000;", []),
    ("", "if (u == 2) x = 1; else if (u > 70000) x = 2;", [70000]),
    ("", "for (int i = 0; i < 70000; i++) x += u;", [70000]),
    ("", "do { x++; } while (x < 70000); while (x > 80000) --x;", [70000, 80000]),
    ("", "switch (u) { case 1: x = 2; break; default: x = 70000; }", [70000]),
    ("struct S { int a; int b[2]; };", "S s = S(70000, int[2](u, 1)); x = s.a + s.b[u];", [70000]),
    ("", "int[2] a = int[](70000, u); x = a[u] + a.length();", [70000]),
    ("layout(std140) uniform B { int m; } b;", "x = b.m * 70000;", [70000]),
]


def shader(prelude, body):
    return f"{HEAD}{prelude}\nvoid main() {{ int x = 0;\n{body}\no = vec4(x); }}"


def build(host, device, fragment):
    async def session():
        async with await Context.open(host, resolve(device)) as context:
            return await context.build(VERTEX_3 if "#version" in fragment else VERTEX, fragment)

    return host.run(session())


@pytest.mark.parametrize(("prelude", "body", "expected"), CONSTANTS)
def test_constants_that_reach_the_driver_are_refused(host, prelude, body, expected):
    built = build(host, LITERALS, shader(prelude, body))
    values = [int(re.search(r"constant (-?\d+)", f.message)[1]) for f in built.findings]
    assert sorted(values) == expected
    assert built.ok == (not expected), built.log


def translated(llvmpipe_host, sources):
    """On Mesa, the browser's translation is GLSL, and can be read."""
    return llvmpipe_host.evaluate(
        """(sources) => {
          const gl = document.createElement("canvas").getContext("webgl2");
          return sources.map((source) => {
            const shader = gl.createShader(gl.FRAGMENT_SHADER);
            gl.shaderSource(shader, source);
            gl.compileShader(shader);
            return gl.getExtension("WEBGL_debug_shaders").getTranslatedShaderSource(shader);
          });
        }""",
        sources,
    )


def test_our_call_of_isnan_outlives_the_browsers_folding(llvmpipe_host):
    """ANGLE looks for it only as it writes a shader out for Metal."""
    (program,) = llvmpipe_host.run(run(Repro("tf.neg([1])"), llvmpipe_host)).programs
    assert "isnan(" in translated(llvmpipe_host, [program.source])[0]


def test_the_table_above_is_what_the_browser_really_hands_to_a_driver(llvmpipe_host):
    translations = translated(
        llvmpipe_host, [shader(prelude, body) for prelude, body, _ in CONSTANTS]
    )
    for (_, body, expected), text in zip(CONSTANTS, translations, strict=True):
        assert "main" in text, body
        integers = {int(digits) for digits in re.findall(r"(?<![\w.])(-?\d+)u?(?![\w.])", text)}
        assert sorted(value for value in integers if abs(value) > 65535) == expected, text


def test_a_refusal_gives_line_value_limit_and_the_way_round(host):
    source = "/* a\ncomment */ precision highp float;\nconst int N = 300 * 300;\r\nuniform int u;\n"
    built = build(host, "galaxy-s5", source + "void main() {\ngl_FragColor = vec4(u * N); }")
    (finding,) = built.findings
    assert (finding.kind, finding.line, finding.emulated) == ("int-literal", 6, True)
    for words in ("90000", "set on line 3", "65535", "galaxy-s5 (emulated)", "uniform"):
        assert words in finding.message
    assert built.log == ""


@pytest.mark.parametrize(("count", "kinds"), [(16, []), (17, ["texture-units"])])
def test_texture_units_are_enforced(host, count, kinds):
    terms = " + ".join(f"texture(t[{index}], vec2(0))" for index in range(count))
    source = f"{HEAD}uniform sampler2D t[{count}]; void main() {{ o = {terms}; }}"
    assert [finding.kind for finding in build(host, "pixel-2", source).findings] == kinds


def test_uniform_space_is_enforced(host):
    source = f"{HEAD}uniform vec4 v[225]; void main() {{ o = v[u]; }}"
    assert [f.kind for f in build(host, "webgl2-minimum", source).findings] == ["uniform-vectors"]


def test_an_installed_wrapper_hides_lowers_and_enforces(host):
    seen = host.evaluate(
        """async (profile) => {
          const frame = document.createElement("iframe");
          frame.src = "/";
          await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
          const {Playground, document: inner} = frame.contentWindow, refusals = [];
          Playground.device.install(profile, (refusal) => refusals.push(refusal.kind));
          const canvas = inner.createElement("canvas");
          const webgl2 = canvas.getContext("webgl2"), gl = canvas.getContext("webgl");
          const target = (size, type) => {
            const texture = gl.createTexture();
            gl.bindTexture(gl.TEXTURE_2D, texture);
            gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, size, 1, 0, gl.RGBA, type, null);
            gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
            gl.framebufferTexture2D(
              gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
            return gl.checkFramebufferStatus(gl.FRAMEBUFFER) === gl.FRAMEBUFFER_COMPLETE;
          };
          gl.getExtension("OES_texture_float");
          const half = gl.getExtension("OES_texture_half_float").HALF_FLOAT_OES;
          const seen = {
            webgl2, refusals,
            same: canvas.getContext("webgl") === gl && gl.canvas === canvas,
            limits: [gl.MAX_TEXTURE_SIZE, gl.MAX_TEXTURE_IMAGE_UNITS].map(gl.getParameter),
            extension: gl.getExtension("webgl_color_buffer_float"),
            listed: gl.getSupportedExtensions().filter((name) => /color_buffer/.test(name)),
            complete: [target(4096, half), target(4097, half), target(1, gl.FLOAT)],
            tooLarge: gl.getError() === gl.INVALID_VALUE,
            drawFails: (gl.drawArrays(gl.TRIANGLES, 0, 3),
                        gl.getError() === gl.INVALID_FRAMEBUFFER_OPERATION),
          };
          frame.remove();
          return seen;
        }""",
        resolve("iphone-ios12").emulation,
    )
    assert seen == {
        "webgl2": None,
        "refusals": ["texture-size", "render-target"],
        "same": True,
        "limits": [4096, 8],
        "extension": None,
        "listed": [],
        "complete": [True, False, False],
        "tooLarge": True,
        "drawFails": True,
    }


def test_a_profile_that_asks_for_too_much_says_so(host):
    (finding,) = host.run(shortfalls(host, resolve({"max_texture_size": 2**20, "webgl": 2})))
    assert "1048576" in finding.message
    assert "8192" in finding.message
    assert not any(host.run(shortfalls(host, profile)) for profile in builtin().values())


def test_measurement_finds_the_real_width_of_mediump(each_host):
    profile = each_host.run(measure(each_host))
    floats, ints = profile.measured["float"], profile.measured["int_bits"]
    bits = {"SwiftShader": 32, "llvmpipe": 16}[each_host.driver]
    assert (floats["mediump"]["bits"], ints["mediump"]) == (bits, bits)
    assert floats["mediump"]["reported_fraction_bits"] == 10
    assert (floats["highp"]["bits"], profile.int_bits) == (32, 32)
    assert profile.max_int_literal == 2**31 - 1
    assert profile.measured["special_values"]["nan_is_unordered"]
    assert from_json(profile.to_json()) == profile


@pytest.mark.parametrize("name", ["galaxy-s5", "iphone-ios12", "ios-16", "webgl2-minimum"])
def test_measuring_an_emulated_device_gives_back_its_profile(host, name):
    stated = resolve(name).emulation
    found = host.run(measure(host, resolve(name))).emulation
    limits = stated.keys() - {"name", "hidden_extensions"}
    assert {key: found[key] for key in limits} == {key: stated[key] for key in limits}


OVERFLOW = """const x = tf.tensor([300, -300, NaN, 255.875, 1, 256]);
const y = x.mul([300, 300, 1, 256, Infinity, 1]).neg();"""


@pytest.mark.parametrize(
    ("engine", "device", "options"),
    [
        ("own", "ios-16", {}),
        ("tfjs@4.22.0", "ios-16", {}),
        ("tfjs@4.22.0", "iphone-ios12", {}),
        ("tfjs@1.7.4", "iphone-ios12", {}),
        ("tfjs@4.22.0", "pixel-2", {"WEBGL_FORCE_F16_TEXTURES": True}),
    ],
    ids=str,
)
def test_an_emulated_half_overflows_to_infinity(host, engine, device, options):
    report = host.run(run(Repro(OVERFLOW, engine, device, options), host))
    expected = [-np.inf, np.inf, np.nan, -65504, -np.inf, -256]
    np.testing.assert_allclose(report.outputs["y"].gpu, expected, rtol=1e-6, err_msg=report.message)


@pytest.mark.parametrize("webgl", [1, 2])
def test_halves_overflow_alike_on_every_driver_and_floats_do_not(each_host, webgl):
    """Left alone, SwiftShader gives NaN and Mesa 65504."""
    version, output = [("", "gl_FragColor"), (HEAD, "o")][webgl - 1]
    source = f"""{version}precision highp float; uniform vec2 v[2]; uniform mat2 m; uniform bool on;
    void main() {{ {output} = vec4(m * v[0], v[1]) * float(on); }}"""
    uniforms = {"v": (1e6, -7e4, np.nan, 65519), "m": (1, 0, 0, 1), "on": (1,)}
    commands = []
    for texture, texture_format in enumerate(["rgba16f", "rgba32f"]):
        draw = Draw([VERTEX, VERTEX_3][webgl - 1], source, texture, {}, uniforms)
        commands += [CreateTexture(texture, 1, 1, texture_format), draw, ReadTexture(texture)]

    async def session():
        async with await Context.open(each_host, resolve("pixel-2"), webgl) as context:
            return (await context.execute(commands)).texels

    halves, floats = each_host.run(session()).values()
    np.testing.assert_array_equal(halves.ravel(), [np.inf, -np.inf, np.nan, 65504])
    np.testing.assert_array_equal(floats.ravel(), uniforms["v"])


def test_macros_that_explode_never_reach_the_compiler(host):
    macros = "".join(f"#define M{n + 1} M{n} + M{n}\n" for n in range(28))
    built = build(host, "native", shader(f"#define M0 u\n{macros}", "x = M28;"))
    assert not built.ok
    assert "macro" in built.log


@pytest.mark.parametrize("device", ["ios-16", "iphone-ios12"])
def test_the_recorder_reads_an_overflow_as_infinity(host, device):
    program = "class A {}; const y = tf.tidy(() => tf.tensor([300, 2]).square().neg().exp());"
    report = host.run(run(Repro(program, "tfjs@4.22.0", device), host))
    assert report.graph.is_recorded
    (square,) = (step for step in report.steps if step.call.op == "square")
    assert square.results[0].gpu.tolist() == [np.inf, 4]
