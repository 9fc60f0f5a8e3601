import json
import re
from pathlib import Path

import numpy as np
import pytest

from playground.core.repro import Repro, ShaderEdit
from playground.desktop.site.releases import shipped
from playground.formats.report_json import report_json
from playground.run import run

PROGRAMS = Path(__file__).parents[1] / "programs"
INDEX = json.loads((PROGRAMS / "index.json").read_text())
CASES_FOLDER = Path(__file__).parents[1] / "cases"
CASES = json.loads((CASES_FOLDER / "index.json").read_text())
NEWEST = "tfjs@4.22.0"
# Makes any script a program, without moving a line.
AS_PROGRAM = "\nif (false) {}"


def run_on(host, source, engine=NEWEST, inputs=None, **settings):
    return host.run(run(Repro(source, engine, **settings), host, inputs=inputs))


def values(report, name="y"):
    assert report.verdict in ("match", "precision"), report.message
    return report.outputs[name].gpu.tolist()


def said(report):
    return "\n".join([report.message, *(finding.message for finding in report.findings)])


def posted():
    for entry in INDEX:
        yield pytest.param(entry, entry["engine"], id=entry["file"])
        if "y" in entry and entry["engine"] == NEWEST:
            marks = () if "optimizer" in entry["file"] else pytest.mark.long
            yield pytest.param(entry, "own", id=f"{entry['file']}-own", marks=marks)


@pytest.mark.parametrize(("entry", "engine"), list(posted()))
def test_code_runs_as_it_was_posted(host, entry, engine):
    path = PROGRAMS / entry["file"]
    beside = [] if path.parent == PROGRAMS else path.parent.iterdir()
    report = run_on(host, path.read_text(), engine, files={f.name: f.read_bytes() for f in beside})
    assert report.verdict in entry["verdicts"], report.message
    assert re.search(entry.get("says", ""), said(report))
    assert not re.search(entry.get("never", "(?!)"), said(report))
    if "op" in entry:
        assert re.search(entry["op"], report.first_divergence.call.op)
    if expected := entry.get("y"):
        y = report_json(report)["outputs"]["y"]
        assert (y["shape"], y["dtype"]) == (expected["shape"], expected["dtype"])
        found, wanted = (np.array(v, float) for v in (y["gpu"], expected["values"]))
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-6)
        assert {step.judged_by for step in report.steps} == {"reference"}


def shipped_cases():
    for case in CASES:
        telling = re.search("dirty|key-", case["name"])
        for version in (*case["fails_on"], *case["passes_on"]):
            is_quick = telling and version == case["fails_on"][-1]
            if version in shipped():
                marks = () if is_quick else pytest.mark.long
                yield pytest.param(case, version, id=f"{version}-{case['name']}", marks=marks)


@pytest.mark.parametrize(("case", "version"), list(shipped_cases()))
def test_recording_does_not_change_a_cases_verdict(host, case, version):
    source = (CASES_FOLDER / f"{case['name']}.js").read_text()
    script, program = (
        run_on(host, text, f"tfjs@{version}", options=case["flags"])
        for text in (source, source + AS_PROGRAM)
    )
    assert program.verdict == script.verdict, program.message
    if script.first_divergence:
        assert program.graph.is_recorded
        lines = [report.first_divergence.call.position.line for report in (script, program)]
        assert lines[0] == lines[1]


def test_a_step_has_the_users_line_its_shader_and_its_name(host):
    report = run_on(
        host,
        """function twice(t) {
          const doubled = t.mul(2);
          return doubled;
        }
        let y = tf.tensor([[1, 2, 3], [4, 5, 6]]);
        for (let i = 0; i < 2; i++) y = twice(y).sub(1);
        console.log('y is', y, await y.array(), {n: -0});""",
    )
    assert values(report) == [[1, 5, 9], [13, 17, 21]]
    drawn = [(s.name, s.call.op, s.call.position.line) for s in report.steps if s.draws]
    assert drawn == [("doubled", "mul", 2), ("y", "sub", 6)] * 2
    assert "void main" in report.steps[-1].programs[0].source
    assert report.console == ("y is Tensor float32 [2, 3] [[1, 5, 9], [13, 17, 21]] {n: -0}",)


FORMS = {
    "typescript": """import {tensor1d, Tensor} from '@tensorflow/tfjs-core';
        import * as tf from '@tensorflow/tfjs';
        enum Sign { Plus = 1 }
        interface Options { by: number }
        class Adder { constructor(private by: number) {}
          to(t: Tensor): Tensor { return tf.add<tf.Tensor>(t, this.by * Sign.Plus); } }
        export const y: Tensor = new Adder(2).to(tensor1d([1, 2]));""",
    "unawaited": """let y;
        async function main() {
          await new Promise(resolve => setTimeout(resolve, 300));
          await tf.nextFrame();
          const [one] = await tf.ones([1]).data();
          y = tf.tensor([2, 3]).add(one);
        }
        main();""",
    "node": """const tf = require('@tensorflow/tfjs-node'), {join} = require('path')
        if (require.main === module) y = tf.tensor([3, 4])""",
    "bare": "let y; do { y = add(linalg.bandPart([[2, 3]], 0, 1), 1).flatten() } while (false)",
    "page": """<!doctype html><html><head>
        <script src="https://cdn.example/@tensorflow/tfjs@1.0.0/dist/tf.min.js"></script>
        <script type="x-shader/x-fragment" id="three">3</script></head>
        <body onload="go()"><p id="four">4</p>
        <script>var y</script>
        <script>function go() { y = tf.tensor([+three.text, +four.textContent]) }</script>""",
    "jsx": "const App = () => <p>{y.size}</p>;\nconst y = tf.tensor([3, 4]);",
    "fenced": "```js\r\nn = [];\r\nfor (const i of [3, 4]) n.push(i)\r\ny = tf.tensor(n)\r\n```",
}


@pytest.mark.parametrize("source", FORMS.values(), ids=FORMS)
def test_a_program_may_take_any_usual_form(host, source):
    assert values(run_on(host, source)) == [3, 4]


def test_math_random_is_seeded(host):
    source = "const y = tf.randomNormal([3]).add(Math.random());" + AS_PROGRAM
    first, second = (values(run_on(host, source, engine)) for engine in (NEWEST, "own"))
    assert first == second
    assert len(set(first)) == 3


def test_files_answer_images_and_inputs_replace_definitions(host):
    picture = b"<svg xmlns='http://www.w3.org/2000/svg' width='1' height='1'>"
    picture += b"<rect width='1' height='1' fill='#0a141e'/></svg>"
    report = run_on(
        host,
        """<img id="photo" src="pictures/dot.svg"><script>
        const gain = tf.scalar(1000);
        let y;
        const copy = new Image();
        copy.onload = () => {
          y = tf.browser.fromPixels(copy).add(tf.browser.fromPixels(photo)).mul(gain).add(bias);
        };
        copy.src = 'dot.svg';
        </script>""",
        files={"dot.svg": picture},
        inputs={"gain": np.float32([2]), "bias": np.float32([1])},
    )
    assert values(report) == [[[41, 81, 121]]]


@pytest.mark.parametrize(
    "source",
    [
        "let x; x = tf.zeros([1]); x = x.mul(2); const y = x;",
        "x = tf.zeros([1]); const y = x.mul(2);",
        "const x = tf.zeros([1]), y = tf.tidy(() => { const x = tf.scalar(2); return x; }).mul(x);",
    ],
)
def test_an_input_replaces_one_definition_as_in_a_script(host, source):
    assert values(run_on(host, source + AS_PROGRAM, inputs={"x": np.float32([3])})) == [6]


def test_an_input_that_the_program_never_takes_is_refused(host):
    source = "const {x} = {x: tf.zeros([1])}, y = x.neg();" + AS_PROGRAM
    report = run_on(host, source, inputs={"x": np.float32([3])})
    assert (report.verdict, "the input x" in report.message) == ("invalid", True)


@pytest.mark.parametrize(
    ("comments", "verdict"),
    [
        ("// @expect a one\n// @expect b two", "match"),
        ("// @expect a two\n// @expect b two", "mismatch"),
        ("// @expect a one\n// @expect a two", "invalid"),
    ],
)
def test_no_expectation_hides_another(host, comments, verdict):
    source = "const [a, b] = tf.range(1, 3).split(2), one = tf.ones([1]), two = tf.fill([1], 2);"
    assert run_on(host, f"{source}\n{comments}").verdict == verdict


FIRST = "const x = tf.tensor([1, 2]).neg();\nif (x) {\n"
MISTAKES = {
    "throw new RangeError('no')": "threw RangeError: no",
    "tf.reul(x)": r"did you mean relu\?",
    "tf.backend().compileAndRun.print()": "makeTensorFromTensorInfo",
    "x.sqaure()": r"did you mean square\?",
    "x.add(tf.ones([3]))": r"add: .*\[2\].*\[3\]",
    "tf.zeros([100000, 100000])": r"above the limit of 2\^25",
    "x.tile([1e9])": r"above the limit of 2\^25",
    "x.mul(width).mul(height)": "`width` and `height` are not defined.$",
    "await navigator.mediaDevices.getUserMedia({})": "a camera.*playground capture",
    "await tf.loadGraphModel('absent.json')": "No file came with the program for absent.json",
    "await tf.setBackend('tensorflow')": "not 'tensorflow'",
    "(async () => { await 0; null.x })().catch(console.error)": "TypeError",
}


@pytest.mark.parametrize(("mistake", "message"), MISTAKES.items())
def test_a_mistake_has_its_line_and_the_steps_before_it_are_judged(host, mistake, message):
    report = run_on(host, f"{FIRST}  {mistake};\n}}")
    assert (report.verdict, report.position.line) == ("invalid", 3), report.message
    assert re.search(message, report.message)
    assert [step.verdict for step in report.steps[:2]] == ["match", "match"]
    assert report.outputs["x"].gpu.tolist() == [-1, -2]


def test_a_syntax_error_has_its_line(host):
    report = run_on(host, f"{FIRST}  const = 1;\n}}")
    assert (report.verdict, report.position.line, report.steps) == ("invalid", 3, ())


def test_a_misuse_that_the_program_catches_is_no_fault(host):
    source = "try { tf.ones([2]).add(tf.ones([3])) } catch (e) {}\nfor (y of [tf.scalar(1)]);"
    assert values(run_on(host, source)) == 1


def test_shaders_that_tfjs_runs_for_itself_are_no_steps(host):
    source = "const y = tf.scalar(tf.backend().epsilon()).neg(); await y.data();"
    report = host.run(run(Repro(source, NEWEST, "iphone-ios12"), host))
    assert [step.call.op for step in report.steps][1:] == ["neg"]
    assert "encode_float" in report.steps[1].programs[-1].source


def test_a_logged_error_passes_only_if_the_program_goes_on(host):
    caught = "try { tf.ones([2]).neg().add(tf.ones([3])) } catch (error) { console.log(error) }"
    assert run_on(host, caught).verdict == "invalid"
    report = run_on(host, f"{caught}\ny = tf.scalar(1).neg();")
    assert (report.verdict, report.findings[0].kind) == ("match", "exception")


def test_a_component_that_nothing_renders_is_no_typo(host):
    source = "export default function App() {\n  tf.ones([2]);\n  return <p>hi</p>;\n}"
    assert "ran no kernel" in run_on(host, source).message


@pytest.mark.parametrize("engine", [NEWEST, "own"])
def test_a_tensor_may_stay_on_the_gpu(host, engine):
    report = run_on(host, "const y = tf.ones([2]).neg(); y.dataToGPU();", engine)
    assert [step.verdict for step in report.steps] == ["match", "match"]


def test_a_removed_backends_shaders_did_compile(host):
    source = """tf.ones([2]).neg().print();
        const factory = tf.findBackendFactory('webgl');
        tf.removeBackend('webgl'); tf.registerBackend('webgl', factory);
        await tf.setBackend('webgl'); tf.ones([2]).abs();"""
    assert run_on(host, source).verdict == "match"


def test_python_is_called_so(host):
    source = "import numpy as np\nx = np.ones(3)\nfor i in range(3):\n    print(x)"
    assert "This is Python" in run_on(host, source).message


def test_a_kernel_that_only_webgl_refuses_is_the_engines_fault(host):
    report = run_on(host, "tf.ones([1, 1, 1, 1, 1, 1, 2]).cumsum(6)" + AS_PROGRAM)
    assert (report.verdict, report.first_divergence.call.op) == ("engine-error", "cumsum")


@pytest.mark.long
@pytest.mark.parametrize(
    "loop",
    [
        "while (true) {}",
        "for (;;) try { await tf.nextFrame() } catch (e) {}",
        "console.log(new Error('no')); x.neg(); await new Promise(() => setInterval(() => {}, 50))",
    ],
)
def test_an_endless_loop_is_stopped(host, loop):
    report = run_on(host, f"{FIRST}{loop}}}")
    assert (report.verdict, report.position.line) == ("invalid", 3)
    assert "endless loop" in report.message
    assert report.steps[1].verdict == "match"


def test_the_first_5000_steps_of_a_longer_program_are_judged(host):
    source = "let y = tf.scalar(0), one = tf.scalar(1);\nfor (;;) try { y = y.add(one) } catch {}"
    report = run_on(host, source, options={"backend": "cpu"})
    assert (report.verdict, len(report.steps)) == ("match", 5000)
    assert "first 5,000 steps" in report.message
    assert report.outputs["y"].gpu == 4998


def test_an_opaque_step_is_judged_by_the_cpu_backend_and_feeds_later_steps(host):
    source = """const hashed = tf.string.stringToHashBucketFast(['a', 'b'], 5);
        const {values} = tf.unique(tf.tensor([3, 1, 3]).square());
        const y = values.neg();"""
    report = run_on(host, source)
    assert values(report) == [-9, -1]
    judges = {step.call.op: step.judged_by for step in report.steps}
    assert (judges["Unique"], judges["StringToHashBucketFast"]) == ("cpu-backend", "cpu-backend")
    assert judges["neg"] == "reference"
    ours = run_on(host, source, "own")
    assert values(ours) == [-9, -1]
    assert {step.judged_by for step in ours.steps if step.call.is_opaque} == {None}


REGISTERED = """const kernel = (backendName, kernelFunc) =>
  tf.registerKernel({kernelName: 'Triple', backendName, kernelFunc});
kernel('cpu', ({inputs: {x}}) => tf.mul(x, 3));
kernel('webgl', ({inputs: {x}, backend}) => backend.runWebGLProgram({
  variableNames: ['X'], outputShape: x.shape,
  userCode: `void main() { setOutput(getXAtOutCoords() * 2.0); }`}, [x], 'float32'));
const y = tf.engine().runKernel('Triple', {x: tf.range(0, 6)});
"""


def test_a_registered_kernel_is_judged_by_its_twin_and_can_be_mended(host):
    report = run_on(host, REGISTERED)
    step = report.first_divergence
    assert (report.verdict, step.call.op, step.judged_by) == ("mismatch", "Triple", "cpu-backend")
    number, kernel = next((n, p) for n, p in enumerate(step.programs) if "() * 2.0" in p.source)
    mended = ShaderEdit(step.index, number, kernel.source.replace("() * 2.0", "() * 3.0"))
    assert values(run_on(host, REGISTERED, edits=(mended,))) == [0, 3, 6, 9, 12, 15]


def test_the_runs_settings_win_over_the_programs(host):
    source = """tf.env().set('WEBGL_FORCE_F16_TEXTURES', true);
        for (const name of ['cpu']) await tf.setBackend(name);
        const y = tf.range(2049, 2055).add(0);"""
    report = run_on(host, source, options={"WEBGL_FORCE_F16_TEXTURES": False, "backend": "webgl"})
    assert values(report) == list(range(2049, 2055))
    assert report.steps[-1].draws
    assert [f.line for f in report.findings if f.kind == "overridden-setting"] == [1, 2]


@pytest.mark.parametrize("version", ["0.13.5", "1.7.4", "2.8.6", "3.3.0"])
def test_older_releases_record_kernels_too(host, version):
    source = """let y = tf.range(0, 18).reshape([1, 3, 3, 2]);
        for (const n of [1, 2]) y = tf.conv2d(y, tf.ones([2, 2, 2, 2]), 1, 'valid').relu();"""
    report = run_on(host, source, f"tfjs@{version}")
    assert values(report) == [[[[544, 544]]]]
    convolutions = [step for step in report.steps if step.call.op == "conv2d"]
    assert [(step.judged_by, step.draws > 0) for step in convolutions] == [("reference", True)] * 2


def test_a_programs_recorded_steps_run_again_on_any_engine(host):
    source = """const x = tf.range(0, 16).reshape([1, 4, 4, 1]);
        const slope = tf.grad(t => tf.maxPool(t, 2, 2, 'valid').square().sum())(x);
        const {values} = tf.unique(slope.flatten());
        const y = tf.spectral.rfft(values).abs();"""
    recorded = run_on(host, source)
    for engine in ("own", NEWEST):
        again = host.run(run(Repro("", engine), host, graph=recorded.graph))
        assert values(again) == pytest.approx(values(recorded), rel=1e-3)


TRAINING = """const model = tf.sequential({layers: [
  tf.layers.conv2d({inputShape: [8, 8, 1], filters: 4, kernelSize: 3, activation: 'relu'}),
  tf.layers.batchNormalization(),
  tf.layers.maxPooling2d({poolSize: 2}),
  tf.layers.reshape({targetShape: [3, 12]}),
  tf.layers.lstm({units: 5}),
  tf.layers.dense({units: 3, activation: 'softmax'}),
]});
model.compile({optimizer: 'adam', loss: 'categoricalCrossentropy'});
await model.fit(tf.randomNormal([4, 8, 8, 1]), tf.oneHot([0, 1, 2, 0], 3), {epochs: 3});
"""


@pytest.mark.long
@pytest.mark.parametrize("engine", [NEWEST, "own"])
def test_a_model_trains_with_no_false_alarm(host, engine):
    report = run_on(host, TRAINING, engine)
    assert report.verdict in ("match", "precision"), report.message
    assert {step.judged_by for step in report.steps} == {"reference"}
    assert sum(step.name == "conv2d_Conv2D1" for step in report.steps) == 3
    assert {step.call.position.line for step in report.steps if "Grad" in step.call.op} == {10}


CUSTOM_SQUARE = """const program = {variableNames: ['X'], outputShape: [2],
  userCode: 'void main() { setOutput(getXAtOutCoords() * getXAtOutCoords()); }'};
const y = tf.backend().compileAndRun(program, [tf.tensor1d([100, 400])]);"""
CROSS_ENTROPY = """const p = tf.tensor1d([0, 1]);
const truth = tf.tensor1d([0, 1]);
const loss = p.add(1e-10).log().mul(truth).sum();"""
NEVER_READ = """for (const scale of [1e-4]) {
  const x = tf.tensor1d([1, 1.5]).mul(scale);
  x.div(x.square().sum().sqrt()); }"""


@pytest.mark.parametrize(
    ("source", "kind"),
    [(CUSTOM_SQUARE, "overflow"), (NEVER_READ, "underflow"), (CROSS_ENTROPY, "underflow")],
)
def test_garbage_fails_though_no_final_result_shows_it(host, source, kind):
    report = host.run(run(Repro(source, NEWEST, "iphone-ios12"), host))
    assert (report.verdict, report.cause.kind) == ("mismatch", f"float16-{kind}"), report.message
    assert report.first_divergence.call.position.line == 3
