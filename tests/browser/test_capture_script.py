"""capture.js in other people's pages."""

import gzip

import numpy as np
import pytest

from playground.desktop.site import packages
from playground.desktop.site.build import capture_script
from playground.desktop.site.tools import node
from tests.browser.apps import App, Captured, recorder, script, tfjs
from tests.browser.captured import FACE_LIBRARIES, face_app

# Large enough that tf.js does not hand it to the CPU.
SQUARES = """var x = tf.tensor(Float32Array.from({length: 256}, (_, i) => i / 8 - 4), [16, 16]);
async function main() {
  const y = tf.matMul(x, x);
  return Array.from(await tf.relu(y).data());
}"""
X = (np.arange(256, dtype=np.float32) / 8 - 4).reshape(16, 16)
ANSWER = np.maximum(X @ X, 0).ravel().tolist()
MATMUL = ("BatchMatMul", "backend.batchMatMul")
LONG_SUM = "var main = () => tf.ones([300, 300, 2]).transpose([2, 1, 0]).sum().dataSync()[0];"
PAGE = recorder() + script(tfjs())
long = pytest.mark.long


@pytest.fixture
def app(host, tmp_path):
    opened = App(host, tmp_path)
    yield opened
    opened.close()
    assert opened.errors == []


def product_in(captured):
    return captured.values(captured.step(*MATMUL)["results"][0]).reshape(16, 16)


def test_it_is_one_small_line_of_es5(tmp_path):
    text = capture_script().read_bytes()
    assert len(gzip.compress(text)) < 150_000
    assert text.count(b"\n") == 1
    check = "require(process.argv[1]).parse(fs.readFileSync(process.argv[2]), {ecmaVersion: 5})"
    node("-e", check, packages.node_modules() / "acorn", capture_script(), cwd=tmp_path)


@pytest.mark.parametrize(
    "version", ["1.7.4", "4.22.0", *(pytest.param(v, marks=long) for v in ("2.8.6", "3.3.0"))]
)
def test_it_records_kernels_values_shaders_and_places(app, version):
    app.open(recorder() + script(tfjs(version)), SQUARES)
    assert app.evaluate("main()") == ANSWER
    loaded = list(app.requests)
    captured = app.captured()
    assert captured.line.startswith(b'{"format":"webgl-tensor-playground-capture","version":1,')
    header, step = captured.header, captured.step(*MATMUL)
    assert (header["release"], header["flags"], header["errors"]) == (version, {}, [])
    assert header["device"]["renders_float32"]
    assert "SwiftShader" in header["recordings"][0]["renderer"]
    np.testing.assert_array_equal(product_in(captured), X @ X)
    assert (step["place"]["file"][-10:], step["place"]["line"]) == ("app/app.js", 3)
    assert step["programs"]
    assert all(program["ok"] for program in step["programs"])
    assert captured.buffers.count(X.tobytes()) == 1
    assert app.requests == loaded
    assert app.evaluate("typeof Playground") == "undefined"
    assert app.evaluate("main()") == ANSWER


def test_it_can_load_after_tfjs_has_run(app):
    head = recorder(button=False).replace(script("/capture.js"), "") + script(tfjs())
    app.open(head, f"tf.env().set('SOFTWARE_WEBGL_ENABLED', true);{SQUARES}")
    app.evaluate("async () => { await main(); tf.tidy(() => void tf.matMul(x, x).relu()); }")
    app.evaluate(capture_script().read_text())
    assert app.evaluate("main()") == ANSWER
    captured = app.captured()
    np.testing.assert_array_equal(product_in(captured), X @ X)
    np.testing.assert_array_equal(captured.values(captured.steps[0]["literal"]), X.ravel())


def test_it_needs_nothing_newer_than_tfjs_does(app):
    # tf.js 1.7 brings no polyfills of its own.
    old = """<script>
      for (const name of ["findLast", "at", "flat", "flatMap", "includes"]) {
        delete Array.prototype[name];
      }
      for (const name of ["hasOwn", "entries", "values", "fromEntries"]) delete Object[name];
      delete String.prototype.padStart, delete String.prototype.replaceAll;
      delete Promise.prototype.finally;
      for (const name of ["Proxy", "Reflect", "OffscreenCanvas", "TextEncoder", "WeakSet",
        "structuredClone", "CompressionStream", "WebGL2RenderingContext"]) delete self[name];
      // These come back, as an app's polyfills would bring them.
      var later = {Map, Set, Promise, Symbol};
      for (const name in later) delete self[name];
    </script>"""
    polyfills = "<script>Object.assign(self, later)</script>"
    # The driver of the browser needs some of it, so the app runs in a frame.
    (app.folder / "old.html").write_text(
        f"{old}{recorder(profile='galaxy-s5')}{polyfills}{script(tfjs('1.7.4'))}{script('app.js')}"
    )
    app.open("<iframe src=old.html></iframe><script>tf = {tensor() {}}</script>", SQUARES)
    assert app.evaluate("frames[0].main().then((all) => [...all])") == ANSWER
    app.evaluate("void (self.playgroundCapture = frames[0].playgroundCapture)")
    captured = app.captured()
    assert captured.header["errors"] == []
    np.testing.assert_array_equal(product_in(captured), X @ X)


@pytest.mark.parametrize("version", ["0.13.5", "4.22.0"])
def test_a_profile_refuses_as_its_phone_would(app, version):
    tag = script("/capture.js", "data-profile=galaxy-s5 data-software")
    app.open(tag + script(tfjs(version)), LONG_SUM)
    assert "compile" in app.evaluate("() => { try { main() } catch (e) { return e.message } }")
    captured = app.captured()
    assert captured.header["emulated"] == "galaxy-s5"
    assert captured.header["release"] == version
    assert captured.header["device"]["max_int_literal"] == 65535
    failed = captured.steps[-1]
    assert (failed["call"]["kernel"] == "shaders") == (version == "0.13.5")
    assert not failed["programs"][-1]["ok"]
    assert failed["programs"][-1]["refusals"][0]["kind"] == "int-literal"


@long
def test_the_shim_lets_the_app_work(app):
    app.open(recorder(profile="galaxy-s5", shim=True) + script(tfjs()), LONG_SUM)
    assert app.evaluate("main()") == 180000


def test_given_flags_win_and_the_apps_own_are_noted(app):
    own = "tf.env().set('WEBGL_PACK', true); tf.env().set('WEBGL_CONV_IM2COL', false);"
    app.open(recorder(flags={"WEBGL_PACK": False}) + script(tfjs()), own + SQUARES)
    assert app.evaluate("main()") == ANSWER
    assert app.evaluate("['WEBGL_PACK', 'WEBGL_CPU_FORWARD'].map((f) => tf.env().get(f))") == [
        False,
        True,
    ]
    assert app.captured().header["flags"] == {"WEBGL_PACK": False, "WEBGL_CONV_IM2COL": False}


def test_values_are_read_on_a_phone_that_reads_no_floats(app):
    phone = """<script>
      const {readPixels} = WebGLRenderingContext.prototype;
      WebGLRenderingContext.prototype.readPixels = function (...args) {
        // An enum that no browser takes: it raises the error, and writes nothing.
        if (args[5] === this.FLOAT) args[5] = 0;
        readPixels.apply(this, args);
      };
    </script>"""
    code = """var main = () => {
      const x = tf.tensor(Array.from({length: 255}, (_, i) => [NaN, Infinity, -Infinity, 0][i] ??
        (-1.04) ** (i - 128)), [15, 17]);
      const all = [tf.neg(x), tf.cumsum(tf.ones([200])), tf.mul(x, 3)];
      return [tf.backend().gpgpu.gl.getError(), ...all.map((y) => [...y.dataSync()])];
    }"""
    head = phone + recorder(profile="iphone-ios12") + script(tfjs())
    app.open(head, code)
    app.evaluate("void playgroundCapture.stop()")
    _, *alone = app.evaluate("main()")
    error, *recorded = app.open(head, code).evaluate("main()")
    assert error == 0
    for before, after in zip(alone, recorded, strict=True):
        np.testing.assert_array_equal(before, after)
    app.open(head, code.replace("...y.dataSync()", "")).evaluate("main()")
    captured = app.captured()
    with np.errstate(over="ignore"):
        for kernel, read in zip(("Neg", "Cumsum", "Multiply"), alone, strict=True):
            values = captured.values(captured.step(kernel)["results"][0])
            # tf.js's own way through bytes is off in the last bit, and saturates no infinity.
            np.testing.assert_array_equal(values, np.array(read).astype(np.float16))


def test_steps_past_the_budget_have_no_values(app):
    app.open(recorder(budgetMegabytes=2.5 / 1024) + script(tfjs()), SQUARES)
    assert app.evaluate("main()") == ANSWER
    captured = app.captured()
    np.testing.assert_array_equal(product_in(captured), X @ X)
    assert captured.step("Relu")["results"][0]["values"] is None
    assert captured.header["recordings"][0]["isPastBudget"]


def test_it_stops_after_so_many_kernels(app):
    app.open(recorder(kernels=3) + script(tfjs()), SQUARES)
    assert app.evaluate("main().then(main).then(main)") == ANSWER
    status = app.evaluate("playgroundCapture.status()")
    assert (status["kernels"], status["stopped"]) == (3, True)
    assert app.captured().kernels == ["BatchMatMul", "Relu", "BatchMatMul"]


def test_twins_leave_the_app_as_it_was(app):
    code = """tf.registerKernel({kernelName: "Twice", backendName: "webgl",
        kernelFunc: ({inputs}) => tf.engine().runKernel("Add", {a: inputs.x, b: inputs.x})});
      tf.registerKernel({kernelName: "Twice", backendName: "cpu",
        kernelFunc: ({inputs}) => tf.mul(inputs.x, 2)});"""
    app.open(PAGE, code + SQUARES).evaluate("void tf.engine().runKernel('Twice', {x})")
    state = "[tf.getBackend(), tf.memory().numTensors, tf.memory().numBytesInGPU]"
    before, captured = app.evaluate(state), app.captured()
    np.testing.assert_array_equal(captured.values(captured.step("Twice")["twin"][0]), 2 * X.ravel())
    assert app.evaluate(state) == before
    assert app.evaluate("main()") == ANSWER


@pytest.mark.parametrize(
    "breakage",
    [
        # Each is called by the recorder alone: before a kernel, within it, and after it.
        "Object.getPrototypeOf",
        "WebGL2RenderingContext.prototype.getActiveUniform",
        "WebGL2RenderingContext.prototype.readPixels",
    ],
)
def test_an_error_of_ours_leaves_the_app_working(app, breakage):
    trap = f"""<script>
      var isArmed = false;
      {{
        const original = {breakage};
        {breakage} = function (...args) {{
          if (!isArmed || !new Error().stack.split("\\n")[2].includes("capture.js")) {{
            return original.apply(this, args);
          }}
          isArmed = false;
          throw new Error("broken on purpose");
        }};
      }}
    </script>"""
    app.open(trap + PAGE, SQUARES)
    app.evaluate("void tf.neg(x), void (isArmed = true)")
    assert app.evaluate("main()") == ANSWER
    status = app.evaluate("playgroundCapture.status()")
    assert (status["stopped"], status["error"]) == (True, "broken on purpose")
    captured = app.captured()
    assert (captured.kernels, captured.header["errors"]) == (["Neg"], ["broken on purpose"])


def test_a_bad_setting_leaves_the_app_alone(app):
    warnings = []
    app.listen("console", lambda message: warnings.append(message.text))
    app.open(recorder(profile="galaxy-s55") + script(tfjs()), SQUARES)
    assert app.evaluate("main()") == ANSWER
    assert 'there is no profile "galaxy-s55"' in warnings[0]


def test_a_lost_context_ends_the_recording_and_spoils_nothing_before(app):
    app.open(PAGE, SQUARES).evaluate("main()")
    app.evaluate("tf.backend().gpgpu.gl.getExtension('WEBGL_lose_context').loseContext()")
    app.evaluate("() => { try { tf.relu(tf.matMul(x, x)) } catch {} }")
    captured = app.captured()
    assert captured.header["contextLost"]
    assert captured.kernels == ["BatchMatMul", "Relu", "BatchMatMul"]
    assert all(result["values"] is None for result in captured.steps[-1]["results"])
    np.testing.assert_array_equal(product_in(captured), X @ X)
    assert all(program["ok"] for step in captured.steps for program in step["programs"])


WORKER = f"importScripts(location.origin + '{tfjs()}');\n{SQUARES}\nmain().then(postMessage);"
RELATIVE = WORKER.replace("location.origin + '", "'..")
MODULE = f"(0, eval)(await (await fetch('..{tfjs()}')).text());\n{SQUARES};main().then(postMessage)"
FROM_BLOB = "URL.createObjectURL(new Blob([await (await fetch('worker.js')).text()]))"
OWN_LINE = "playgroundCaptureOptions = {software: true}; importScripts('/capture.js');"


@pytest.mark.parametrize(
    ("address", "text", "options"),
    [
        pytest.param(FROM_BLOB, WORKER, {}, id="blob", marks=long),
        pytest.param("'worker.js'", OWN_LINE + RELATIVE, {}, id="imported", marks=long),
        pytest.param("'worker.js'", RELATIVE, {"workers": True}, id="classic"),
        pytest.param(
            "'worker.js', {type: 'module'}", MODULE, {"workers": True}, id="module", marks=long
        ),
    ],
)
def test_a_workers_recording_joins_the_pages(app, address, text, options):
    code = f"""async function main() {{
      const worker = new Worker({address});
      const answer = await new Promise((resolve, reject) => {{
        worker.onmessage = ({{data}}) => resolve(data);
        worker.onerror = ({{message}}) => reject(message);
      }});
      worker.terminate();
      return answer;
    }}"""
    assert app.open(recorder(**options), code, worker=text).evaluate("main()") == ANSWER
    captured = app.captured()
    assert [each["scope"] for each in captured.header["recordings"]] == ["worker"]
    assert captured.step(*MATMUL)["backend"] == "webgl"
    np.testing.assert_array_equal(product_in(captured), X @ X)


@long
@pytest.mark.parametrize("library", FACE_LIBRARIES)
def test_a_bundled_tfjs_finds_the_same_face(app, library):
    faces = []
    # Past one kernel the recorder is off, and has only let tf.js take the software renderer.
    for options in {"kernels": 1}, {}:
        face_app(app.folder, library, above=recorder(**options))
        app.host.run(app.page.goto(f"{app.host.page.url}app/index.html"))
        app.host.run(app.page.wait_for_function("self.found", timeout=200_000))
        faces.append(app.evaluate("found"))
    status = app.evaluate("playgroundCapture.status()")
    assert status["kernels"] > 100
    assert not status["stopped"]
    assert faces[0] == faces[1]


def test_the_button_saves_the_file(app):
    async def save():
        async with app.page.expect_download() as download:
            await button.click()
        return Captured((await (await download.value).path()).read_bytes())

    app.open(PAGE, SQUARES)
    button = app.page.get_by_role("button", name="Save capture")
    app.host.run(button.click())
    text = app.evaluate("document.documentElement.innerText")
    assert "holds this app's model and the picture" in text
    assert "Nothing is recorded yet" in text
    app.evaluate("main()")
    first, second = app.host.run(save()), app.host.run(save())
    assert first.kernels == ["BatchMatMul", "Relu"]
    assert first.file == second.file
