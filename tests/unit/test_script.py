import math
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playground.core.cost import check_limits, is_heavy
from playground.core.errors import InvalidInputError, Position
from playground.core.graph import (
    UNDEFINED,
    Call,
    Complex,
    Dispose,
    Given,
    Read,
    SetBackend,
    SetFlag,
)
from playground.sources.script import parse, print_graph, vary_constants
from playground.tensor import ops

CORE_CASES = sorted((Path(__file__).parents[1] / "cases").glob("core-*.js"))
BODY = "const x = tf.ones([2, 3])\nconst y = x.neg()\n"


def calls(graph):
    return [(call.op, call.chained, repr(ops.seeded_args(call))) for call in graph.steps]


def refusal(text, **inputs):
    with pytest.raises(InvalidInputError) as caught:
        check_limits(parse(text, inputs))
    return caught.value


@pytest.mark.parametrize(
    "wrapping",
    [
        "\ufeffBODY",
        "# Python's comment\n/* a\n block */ BODY // end",
        "import * as tf from '@tensorflow/tfjs'\nimport '@tensorflow/tfjs-backend-webgl';\nBODY",
        'import tf, {\n add as plus,\n} from "@tensorflow/tfjs-core"\nBODY',
        "'use strict'\nconst tf = require(“@tensorflow/tfjs-node”);BODY",
        "It fails, isn't it odd?\n```js\nBODY```\nI get:\n```\nTensor\n [1, 2]\n```\nThanks!",
        "```\nBODY```",
        "BODY```",
        '<html><script src="tf.js"></script><p>it\'s</p>\n<script>BODY</script></html>',
        '<script src="tf.js"></script>\nBODY',
        "main()\nasync function main() {\nawait tf.ready()\nBODY}",
        "export async function main(): Promise<void>\n{BODY} main().catch(e => console.error(e))",
        "const run = async () => {BODY}\nrun()",
        "(async () => {BODY})()",
        "(function () {BODY}());",
        "tf.setBackend('webgl').then(() => {BODY})",
        "tf.ready()\n  .then(main)\nfunction main() {BODY}",
        "tf.tidy('name', () => {BODY return y})",
        "try {BODY} catch (e) { console.log(e.message) }\nfinally { console.log('done') }",
        "const t = performance.now();BODY console.log(`${(performance.now() - t).toFixed(1)} ms`)",
        "BODY y.data().then(d => console.log(tf.getBackend(), 'y: ' + Array.from(d).slice(0, 4)))",
        "BODY const [first] = await y.array(); console.log(first[0], ...y.dataSync(), y.shape)",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapping_changes_no_step(wrapping, newline):
    graph = parse(wrapping.replace("BODY", BODY).replace("\n", newline))
    assert calls(graph) == calls(parse(BODY))
    assert list(graph.outputs) == ["x", "y"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 ** 2 - 4 / 2", 17),
        ("2 ** -1", 0.5),
        ("-7 % 4", -3),
        ("1 << 16", 65536),
        ("0x10 + 1_000 + .5e1", 1021),
        ("-0", -0.0),
        ("1 / -0", -math.inf),
        ("0 / 0", math.nan),
        ("1e30", 1e30),
        ("2.0", 2),
        ("Math.round(-2.5) + Math.max(...[1, 5]) + Math.floor(Math.PI)", 6),
        ("x.shape[1] * x.size + x.rank + x.shape.length", 22),
        ("x.shape.reduce((a, b) => a * b, 1)", 6),
        ("x.dtype === 'float32' && !False ? 1 : 2", 1),
        ("None ?? 4", 4),
        ("tf.Reduction.SUM", 2),
        ("(({a, b: [, c]}, d = 4) => a + c + d)({a: 1, b: [0, 2]})", 7),
        ("new Uint8Array([257.9])[0] + new Int32Array(3).fill(-2.5)[2]", -1),
        ("Array.from({length: 4}, (_, i) => i * i)[3] + [...Array(3).keys()][2]", 11),
        ("[[1, 2,], [.5, -4]].flat().concat([9]).slice(-2)[0]", -4),
    ],
)
def test_constants_follow_javascript(expression, value):
    graph = parse(f"x = tf.ones([2, 3]); tf.scalar({expression})")
    assert repr(graph.steps[-1].args) == repr((value,))


def test_arguments_are_kept_as_written():
    graph = parse("""
        let data = new Float32Array(4)
        data[1] = 0.1
        const x: tf.Tensor2D = tf.tensor(data, [2, 2], undefined) as tf.Tensor2D
        x.sum(null, True)""")
    made, summed = graph.steps
    assert made.args[0].values.tolist() == [0, np.float32(0.1), 0, 0]
    assert made.args[1:] == ((2, 2), UNDEFINED)
    assert (summed.chained, summed.args) == (True, (made.results[0], None, True))


def test_outputs_are_named_tensors_and_unnamed_results():
    graph = parse("""x = tf.range(0, 4).reshape([2, 2])
        const parts = tf.split(x, 2)
        const [a, b] = parts
        x = x.neg()
        tf.abs(x); tf.relu(x).print()
        const pair = {a, other: b.neg()}
        const twice = t => { const x = t.add(t); return x }
        console.log(`${twice(x).abs().dataSync()}`)""")
    made_by = {t: (step, call.op) for step, call in enumerate(graph.steps) for t in call.results}
    assert {name: made_by[tensor] for name, tensor in graph.outputs.items()} == {
        **dict.fromkeys(["parts[0]", "parts[1]", "a", "b", "pair.a"], (2, "split")),
        "x": (3, "neg"),
        "_5": (4, "abs"),
        "_5_2": (5, "relu"),
        "pair.other": (6, "neg"),
        "_8": (8, "abs"),
    }
    assert graph.names[0] == "range_1"
    assert set(graph.names) == {tensor.id for tensor in made_by}


def test_what_could_change_tfjs_is_kept_in_order():
    graph = parse("""
        tf.env().setFlags({WEBGL_PACK: false}); tf.ENV.set('WEBGL_VERSION', 1)
        await tf.setBackend('webgl')
        const y = tf.tidy(() => tf.keep(tf.ones([2])).neg().abs())
        y.dataSync(); tf.dispose([y, y])""")
    kinds = [SetFlag, SetFlag, SetBackend, Call, Call, Call, Dispose, Read, Dispose]
    assert [type(statement) for statement in graph.statements] == kinds
    assert graph.statements[6].tensors == graph.steps[1].results
    assert graph.statements[8].tensors == (graph.outputs["y"],)


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("y = tf.matmul(x, x)", 5, "matMul"),
        ("y = x.reshap([6])", 7, "reshape"),
        ("y = tf.add(x, tf.ones([4]))", 5, "4"),
        ("y = tf.neg(xx)", 12, "Did you mean `x`"),
        ("y = x + x", 5, "tf.add"),
        ("y = tf.neg(x", 11, "never closed"),
        ("y = tf.neg(x]", 13, "Expected `)`"),
        ("y = tf.ones([1 2])", 16, "comma"),
        ("y = tf.ones([1,,2])", 13, "missing"),
        ("y = tf.ones((2, 3))", 13, "[2, 3]"),
        ("y = tf.sum(x, axis: 1)", 19, "Unexpected `:`"),
        ("y = tf.sum(x, keepDims=true)", 15, "by position"),
        ("y = 'same", 5, "never closed"),
        ("y = @", 5, "`@`"),
        ("y =", 3, "complete"),
        ("for (;;) {}", 1, "Loops"),
        ("new Float32Array(true)", 5, "length of true"),
        ("x.shape[2]", 8, "no item 2"),
        ("x.dispose(); x.neg()", 16, "disposed on line 2"),
        ("tf.tidy(() => { z = x.neg() }); z.print()", 35, "disposed"),
        ("tf.tensor(x.dataSync())", 1, "run time"),
        ("eval('1')", 1, "not defined"),
        ("x.dataSync().constructor('1')", 14, "constructor"),
        ("require('fs')", 1, "Only tf.js"),
        ("f = () => f(); f()", 11, "limit of 64"),
        ("[" * 65 + "1" + "]" * 65, 65, "limit of 64"),
        ("Array(2 ** 30)", 1, "limit"),
        ("tf.zeros([2 ** 13, 2 ** 13])", 1, "limit"),
        ("tf.zeros(Array(9).fill(1))", 1, "rank"),
        ("Array(5000).fill(x).map(t => t.neg())", 32, "5,000"),
        ("a = tf.ones([5000, 5000]); a.matMul(a)", 30, "multiply-adds"),
        ("a = Array(5).fill(0).map(() => tf.ones([2 ** 25]))", 32, "2 GB"),
    ],
)
def test_refusals_give_place_and_cause(text, column, cause):
    error = refusal("x = tf.ones([2, 3])\n" + text)
    assert error.position == Position(2, column)
    assert cause in error.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no tensor"),
        ("function main() { tf.ones([1]) }", "main is never called"),
        (" " * (2**21 + 1), "2 MB"),
        ("-\n" * 5000 + "1", "limit of 64"),
        ("a = []; a.push(a); b = a", "limit of 64"),
        ("s = 'ab';" + "s = s + s;" * 40, "limit"),
        ("a = Array(2 ** 25).fill(0); a.fill(1).fill(2).fill(3)", "limit"),
    ],
    ids=range(7),
)
def test_whole_scripts_are_refused(text, cause):
    assert cause in refusal(text).message


def test_storing_into_a_large_array_is_cheap():
    graph = parse("a = Array(20000).fill(0); a.forEach((_, i) => { a[i] = i }); tf.tensor(a)")
    assert graph.steps[0].args == (tuple(range(20000)),)


def test_dead_tensors_do_not_count_as_memory():
    graph = parse("y = tf.ones([2 ** 25])" + ".neg()" * 1000)
    check_limits(graph)
    assert is_heavy(graph)
    assert not is_heavy(parse(BODY))


@pytest.mark.parametrize("row", ["1", "-.25", pytest.param("[1,2]", marks=pytest.mark.long)])
def test_the_largest_literal_parses_in_seconds(row):
    count = 2_000_000 // (len(row) + 1)
    started = time.process_time()
    graph = parse(f"y = tf.tensor([{(row + ',') * count}])")
    assert graph.outputs["y"].shape[0] == count
    assert time.process_time() - started < 15


def test_seeds_are_frozen_and_independent_of_other_statements():
    lines = ["a = tf.randomUniform([2])", "tf.randomNormal([2])", "tf.randomNormal([2])"]
    seeds = [call.seed for call in parse("\n".join(lines)).steps]
    assert seeds == [1239845373, 1320812172, 37574225]
    assert [call.seed for call in parse("\n\n tf.randomNormal( [2] )").steps] == seeds[1:2]
    assert parse("tf.ones([1]); a = tf.randomUniform([9])").steps[1].seed == seeds[0]


def test_math_random_is_frozen():
    assert parse("tf.scalar(Math.random())").steps[0].args == (0.8444218515250481,)


@pytest.mark.parametrize("definition", ["", "const x = await loadImage('cat.png');", "let x;"])
def test_an_input_binds_or_replaces_a_name(definition):
    graph = parse(definition + "x = x.neg()", {"x": np.arange(6).reshape(2, 3).T})
    made, negated = graph.steps
    assert made.args[0].values.tolist() == [0, 3, 1, 4, 2, 5]
    assert made.args[1:] == ((3, 2), "int32")
    assert graph.outputs == {"x": negated.results[0]}


def test_bad_inputs_are_refused():
    assert "input z" in refusal(BODY, z=np.ones(1)).message
    assert "int32" in refusal(BODY, x=np.array([2**40])).message
    assert "complex" in refusal(BODY, x=np.ones(1, complex)).message


@pytest.mark.parametrize("case", CORE_CASES, ids=lambda case: case.stem)
def test_clean_scripts_print_as_written(case):
    assert print_graph(parse(case.read_text())) == case.read_text()


@pytest.mark.parametrize(
    "text",
    [
        "x = tf.randomUniform([2]); x = x.add(tf.randomNormal([2])); y = x",
        "tf.tensor(new Float32Array([0.1, -0, NaN, -Infinity, 1e-30])).print()",
        "tf.tensor(new Int32Array(20).fill(3), undefined, 'int32')",
        "[a, b] = tf.ones([4]).split(2); both = [a.neg(), b.neg()]; await a.data(); a.dispose()",
        "tf.env().set('a\\'</script>\\\\', \"\\n\"); y = tf.tidy(() => tf.ones([1]).neg().abs())",
        "f = (a, b) => b.sub(a); y = f(tf.ones([1]), tf.zeros([1]))",
        "z = tf.complex([1, 2], [3, 4]).fft(); z.print(); y = tf.real(z.mul(z)); z.dispose()",
        "y = (await tf.inTopKAsync(tf.ones([2, 3]), tf.zeros([2], 'int32'), 1)).logicalNot()",
        "x = tf.ones([1, 2, 2, 1]); inputs = {dy: x, input: x, output: x};"
        "y = tf.engine().runKernel('MaxPoolGrad', inputs, {filterSize: 1, strides: 1, pad: 0})",
        "f = a => a.add(a); y = f(tf.ones([1]))" + ".neg()" * 100,
    ],
)
def test_printing_round_trips(text):
    graph = parse(text)
    again = parse(print_graph(graph))
    assert calls(again) == calls(graph)
    assert [type(s) for s in again.statements] == [type(s) for s in graph.statements]
    assert set(graph.outputs.values()) <= set(again.outputs.values())
    assert all(again.outputs[n] == t for n, t in graph.outputs.items() if n.isidentifier())
    assert "</" not in print_graph(graph)


@pytest.mark.parametrize(
    "name", ["dense/Relu:0", "0", "", ".hidden", "x²", "await", "Float32Array", "a b\n", "tf", "層"]
)
@pytest.mark.parametrize("is_output", [False, True])
def test_any_name_is_printed_as_a_variable(name, is_output):
    graph = parse("x = tf.tensor(new Float32Array(2)); x.add(x).print()")
    outputs = {name: graph.outputs["x"]} if is_output else {}
    text = print_graph(replace(graph, names=dict.fromkeys(graph.names, name), outputs=outputs))
    assert calls(parse(text)) == calls(graph)
    variables = re.findall(r"const (\S+) =", text)
    assert len(variables) == 2
    assert all(variable.isidentifier() for variable in variables)


def test_parts_from_two_steps_are_printed_as_one_complex_tensor():
    graph = parse("re = tf.ones([2]); im = tf.zeros([2]); z = tf.fft(tf.complex(re, im))")
    real, imag, _, transform = graph.steps
    joined = replace(transform, args=(Complex(*real.results, *imag.results),))
    text = print_graph(replace(graph, statements=(real, imag, joined)))
    assert text.endswith("const z = tf.fft(tf.complex(re, im));\n")


def test_an_opaque_step_is_printed_as_its_values():
    graph = parse("x = tf.ones([2]); y = x.neg()")
    given = Given((np.float32([3, 4]),), None)
    opaque = replace(graph.steps[0], op="Unique", is_opaque=True, given=given)
    text = print_graph(replace(graph, statements=(opaque, graph.steps[1])))
    assert text.startswith("const x = tf.tensor(new Float32Array([3, 4]), [2], 'float32');\n")


def test_varying_constants_keeps_the_rest_of_the_text():
    text = "\ufeff// é\r\nn = 2\r\nx = tf.fill([n, n], 3).add(tf.ones([n],)) # 1\r\n"
    indices = "tf.zeros([1], 'int32')"
    assert vary_constants(text + indices) == (
        "\ufeff// é\r\nn = 2\r\nx = tf.randomUniform([n, n], -1, 1, 'float32', 1)"
        ".add(tf.randomUniform([n], -1, 1, 'float32', 2)) # 1\r\n" + indices
    )


FRAGMENTS = [
    *("x", "f", "a", "tf", ".neg", ".ones", ".shape", ".map", ".fill", ".then", ".tidy", "Array"),
    *("Math.max", "const", "function", "try", "null", "return", "1", ".5", "'a'", "`${x}`"),
    *"()[]{},;=?:+-!\n",
    *("()", "[1]", "{a}", "+=", "=>", "...", "**", "&&", "(x)", "(f)", "(a)", "[a]", "[0]"),
    *("new Float32Array(2)", "x.dataSync()"),
]


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8))
def test_any_text_gives_a_graph_or_a_placed_refusal(fragments):
    try:
        outcome = parse("x = tf.ones([2]); f = t => t; a = [1, 2];" + " ".join(fragments)).steps
    except InvalidInputError as error:
        outcome = error.position
    assert outcome
