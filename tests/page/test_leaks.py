"""Many runs in one tab, on changing engines and devices, leave nothing behind."""

import itertools

import pytest

from playground.core.repro import Repro

# Runs in every frame. Objects of a lost context are gone with it.
CENSUS = """{
  const live = new Map();
  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    const context = getContext.call(this, kind, ...rest);
    if (context && kind.includes("webgl") && !live.has(context)) live.set(context, new Map());
    return context;
  };
  const kinds = ["Texture", "Framebuffer", "Buffer", "Program", "Shader", "Sync"];
  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
    for (const kind of kinds) {
      const creator = kind === "Sync" ? "fenceSync" : `create${kind}`;
      const [create, remove] = [prototype[creator], prototype[`delete${kind}`]];
      if (!create) continue;
      prototype[creator] = function (...args) {
        const made = create.apply(this, args);
        live.get(this)?.set(made, kind);
        return made;
      };
      prototype[`delete${kind}`] = function (made) {
        live.get(this)?.delete(made);
        return remove.call(this, made);
      };
    }
  }
  self.census = () => {
    const contexts = [...live].filter(([context]) => !context.isContextLost());
    const objects = contexts.flatMap(([, made]) => [...made.values()]);
    const counts = kinds.map((kind) => [kind, objects.filter((each) => each === kind).length]);
    return { Context: contexts.length, ...Object.fromEntries(counts) };
  };
}"""
PLACES = [
    {},
    {"engine": "tfjs@4.22.0"},
    {"device": "galaxy-s5"},
    {"engine": "tfjs@3.7.0", "device": "pixel-2"},
    {"options": {"layout": "unpacked", "storage": "float16"}},
    {"engine": "tfjs@1.7.4"},
    {"engine": "tfjs@4.22.0", "device": "iphone-ios12"},
    {"device": "pixel-2", "options": {"webgl": 1}},
]
# The bounds of what is kept on purpose, in `runner/programs.js` and `services/tfjs.js`.
CACHED_PROGRAMS, IDLE_FRAMES = 256, 2


def census(page):
    page_own, *frames = (frame.evaluate("census()") for frame in page.frames)
    programs, shaders = page_own.pop("Program"), page_own.pop("Shader")
    assert programs <= 2 * CACHED_PROGRAMS, "one cache for each WebGL version"
    assert shaders <= 2 * programs
    assert len(frames) <= 2 * IDLE_FRAMES, "each stands in a frame that holds its policy"
    assert sum(frame["Context"] for frame in frames) == 0
    models = page.evaluate("Bokeh.documents[0].all_models.size")
    return {**page_own, "Bokeh models": models, "workers": len(page.workers)}


@pytest.mark.long
@pytest.mark.parametrize("runs", [16, 504])
def test_runs_leak_no_contexts_frames_or_textures(stranger, address, runs):
    page = stranger.page
    page.context.add_init_script(CENSUS)
    page.goto(address)
    stranger.verdict()
    counts = []
    for number, place in zip(range(runs), itertools.cycle(PLACES)):
        script = f"const x = tf.ones([2, {number + 1}]);\nconst y = tf.matMul(x, x, false, true);"
        # There tf.js reads floats back through bytes, which can change their last bits.
        rounds = place.get("device") == "iphone-ios12"
        honest = ("match", "precision") if rounds else ("match",)
        assert stranger.follow(Repro(script, **place)) in honest, place
        if place is PLACES[-1]:
            counts.append(census(page))
    assert counts[0]["Context"] == 2
    assert counts[0]["Texture"] == 0
    assert all(count == counts[0] for count in counts), counts
    assert stranger.take_complaints() == []
