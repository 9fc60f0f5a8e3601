import asyncio

import numpy as np
import pytest

from playground.core.errors import DeviceLimitError, EngineError
from playground.core.plan import CreateTexture, Draw, FreeTexture, ReadTexture
from playground.gpu.context import Context
from playground.gpu.profiles import resolve

VERTEX = "attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }"
VERTEX_3 = "#version 300 es\n" + VERTEX.replace("attribute", "in")
SPECIALS = [0.0, -0.0, np.nan, np.inf, -np.inf, 1.0, 65504.0, 65519.9, 65520.0, 2.0**-24, 2.0**-25]


def paint(colour, declarations="", target=0, samplers=None, **options):
    source = f"precision highp float;\n{declarations}\nvoid main() {{ gl_FragColor = {colour}; }}"
    return Draw(VERTEX, source, target, samplers or {}, **options)


def execute(host, commands, device="native", webgl=None):
    async def session():
        async with await Context.open(host, resolve(device), webgl) as context:
            return await context.execute(commands)

    return host.run(session())


def awkward_floats(count):
    """Special values, every kind of tie between two halves, and a wide spread of others."""
    rng = np.random.default_rng(1)
    halves = rng.integers(0, 0x7BFF, count // 2).astype(np.uint16)
    ties = (halves.view(np.float16).astype(np.float32) + (halves + 1).view(np.float16)) / 2
    spread = rng.normal(size=count) * 2.0 ** rng.integers(-28, 18, count)
    return np.concatenate([SPECIALS, ties, spread])[:count].astype(np.float32)


@pytest.mark.parametrize(
    ("device", "webgl", "texture_format"),
    [
        ("native", 2, "rgba32f"),
        ("native", 2, "rgba16f"),
        ("native", 1, "rgba32f"),
        ("native", 1, "rgba16f"),
        ("iphone-ios12", 1, "rgba16f"),
        ("iphone-ios12", 1, "rgba32f"),
        ("webgl2-minimum", 2, "rgba32f"),
    ],
)
def test_floats_come_back_as_the_format_holds_them(each_host, device, webgl, texture_format):
    values = awkward_floats(31 * 33 * 4)
    commands = [CreateTexture(0, 31, 33, texture_format, values), ReadTexture(0)]
    texels = execute(each_host, commands, device, webgl).texels[0]
    with np.errstate(over="ignore"):
        expected = values.astype(np.float16) if "16" in texture_format else values
    np.testing.assert_array_equal(texels, expected.reshape(33, 31, 4))


@pytest.mark.parametrize("texture_format", ["r32f", "r16f", "r32i"])
def test_one_channel_formats_of_odd_width(host, texture_format):
    commands = [CreateTexture(0, 3, 2, texture_format, np.arange(6) - 2), ReadTexture(0)]
    assert execute(host, commands).texels[0][..., 0].tolist() == [[-2, -1, 0], [1, 2, 3]]


def test_integers_are_exact(each_host):
    source = """#version 300 es
    uniform highp isampler2D x; uniform highp ivec2 offsets[2]; out highp ivec4 result;
    void main() { result = texelFetch(x, ivec2(0), 0) + ivec4(offsets[0], offsets[1]); }"""
    commands = [
        CreateTexture(0, 1, 1, "rgba32i", np.array([2**31 - 2, -(2**31), 0, 1])),
        CreateTexture(1, 1, 1, "rgba32i"),
        Draw(VERTEX_3, source, 1, {"x": 0}, {"offsets": (1, 0, 2**24 + 1, -2)}),
        ReadTexture(1),
    ]
    texels = execute(each_host, commands).texels[1]
    assert texels.ravel().tolist() == [2**31 - 1, -(2**31), 2**24 + 1, -1]


def test_uniforms_may_be_non_finite_and_are_not_inherited(host):
    values = (np.nan, np.inf, -np.inf, -0.0)
    commands = [CreateTexture(0, 1, 1, "rgba32f"), CreateTexture(1, 1, 1, "rgba32f")]
    commands += [paint("u", "uniform vec4 u;", uniforms={"u": values, "inactive": (1,)})]
    commands += [paint("u", "uniform vec4 u;", target=1), ReadTexture(0), ReadTexture(1)]
    texels = execute(host, commands).texels
    np.testing.assert_array_equal(texels[0].ravel(), values)
    assert np.signbit(texels[0][0, 0, 3])
    assert not texels[1].any()


@pytest.mark.parametrize("webgl", [1, 2])
@pytest.mark.parametrize("bands", [1, 3, 9])
def test_bands_cover_every_row(host, webgl, bands):
    draw = paint("vec4(floor(gl_FragCoord.y) + 1.0)", bands=bands)
    outcome = execute(host, [CreateTexture(0, 2, 7, "rgba32f"), draw, ReadTexture(0)], webgl=webgl)
    assert outcome.texels[0][:, 1, 0].tolist() == [1, 2, 3, 4, 5, 6, 7]


def test_a_read_sees_the_texture_as_it_was_then(host):
    commands = [CreateTexture(0, 1, 1, "rgba32f"), CreateTexture(1, 1, 1, "rgba32f")]
    commands += [paint("vec4(1.0)"), ReadTexture(0), paint("vec4(2.0)")]
    commands += [paint("vec4(3.0)", target=1), ReadTexture(1), FreeTexture(1)]
    texels = execute(host, commands).texels
    assert (texels[0][0, 0, 0], texels[1][0, 0, 0]) == (1, 3)


def test_a_broken_shader_gives_the_drivers_log_and_the_rest_runs(host):
    commands = [CreateTexture(0, 1, 1, "rgba8"), paint("missing"), paint("vec4(0.2)")]
    outcome = execute(host, [*commands, ReadTexture(0)])
    assert [build.ok for build in outcome.builds] == [False, True]
    assert "ERROR: 0:3: 'missing' : undeclared identifier" in outcome.builds[0].log
    assert outcome.texels[0].ravel().tolist() == [51] * 4


@pytest.mark.parametrize(
    ("device", "webgl", "commands", "kind"),
    [
        ("galaxy-s5", 2, [], "webgl-version"),
        ("pixel-2", 2, [CreateTexture(0, 1, 4097, "rgba8")], "texture-size"),
        ("native", 1, [CreateTexture(0, 1, 1, "r32i")], "render-target"),
        ("iphone-ios12", 1, [CreateTexture(0, 1, 1, "rgba32f"), paint("vec4(1)")], "render-target"),
    ],
)
def test_what_the_device_lacks_is_a_limit(host, device, webgl, commands, kind):
    with pytest.raises(DeviceLimitError) as caught:
        execute(host, commands, device, webgl)
    assert caught.value.kind == kind


def test_a_lost_context_is_an_engine_error_and_the_next_run_recovers(host):
    commands = [CreateTexture(0, 1, 1, "rgba32f"), paint("vec4(5.0)"), ReadTexture(0)]
    context = host.run(Context.open(host, resolve("native")))
    host.evaluate("""() => Playground.runner.gpuFor({name: "native"}, 2).gl
        .getExtension("WEBGL_lose_context").loseContext()""")
    with pytest.raises(EngineError, match="context was lost"):
        host.run(context.execute(commands))
    host.run(context.close())
    assert execute(host, commands).texels[0][0, 0, 0] == 5


def test_a_context_that_has_stopped_answering_gives_no_zeros(host):
    commands = [CreateTexture(0, 1, 1, "rgba32f"), paint("vec4(5.0)"), ReadTexture(0)]
    host.evaluate("""() => {
      const gl = Playground.runner.gpuFor({name: "native"}, 2).gl, read = gl.readPixels;
      gl.readPixels = () => {};
      self.answerAgain = () => void (gl.readPixels = read);
    }""")
    try:
        with pytest.raises(EngineError, match="context was lost"):
            execute(host, commands)
    finally:
        host.evaluate("answerAgain()")


def test_a_reply_may_overtake_that_of_the_batch_which_made_its_texture(host):
    class LateFirstReply:
        read = asyncio.Event()

        async def call(self, method, payload, buffers=()):
            reply = await host.call(method, payload, buffers)
            if reply.buffers:
                self.read.set()
            elif method == "gl.execute":
                await self.read.wait()
            return reply

    async def session():
        async with await Context.open(LateFirstReply(), resolve("native")) as context:
            making = context.execute([CreateTexture(0, 1, 1, "rgba32f"), paint("vec4(5.0)")])
            return await asyncio.gather(making, context.execute([ReadTexture(0)]))

    assert host.run(session())[1].texels[0].tolist() == [[[5, 5, 5, 5]]]


def test_an_abandoned_run_does_not_disturb_the_next(host):
    def plan(value, bands):
        draw = paint("vec4(u)", "uniform float u;", uniforms={"u": (value,)}, bands=bands)
        return [CreateTexture(0, 8, 400, "rgba32f"), draw, ReadTexture(0)]

    async def scenario():
        abandoned = await Context.open(host, resolve("native"))
        task = asyncio.ensure_future(abandoned.execute(plan(1, bands=400)))
        await asyncio.sleep(0.1)
        task.cancel()
        async with await Context.open(host, resolve("native")) as context:
            outcome = await context.execute(plan(2, bands=20))
        await abandoned.close()
        return outcome

    assert (host.run(scenario()).texels[0] == 2).all()


def test_textures_and_programs_do_not_pile_up(host):
    host.evaluate("""() => {
      const gl = Playground.runner.gpuFor({name: "native"}, 2).gl, create = gl.createTexture;
      self.made = [];
      gl.createTexture = () => (made.push(create()), made.at(-1));
      self.countLive = () => {
        gl.createTexture = create;
        return made.filter((texture) => gl.isTexture(texture)).length;
      };
    }""")
    broken = [paint(f"missing{index}") for index in range(300)]
    execute(host, [CreateTexture(0, 1, 1, "rgba8"), CreateTexture(0, 2, 2, "rgba8"), *broken])
    # The third is the pixel by which the runner knows that the GPU still answers.
    assert host.evaluate("[made.length, countLive()]") == [3, 0]
    cached = 'Object.keys(Playground.runner.gpuFor({name: "native"}, 2).programs.byKey).length'
    assert host.evaluate(cached) == 256
