"""The parser means exactly what JavaScript means, or hands the text over."""

import contextlib
import itertools

import numpy as np
import pytest

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError
from playground.sources.script import parse
from tests.oracle.javascript import generate, in_node, in_parser

EDGES = ["0", "-0", "1", "-1", "0.5", "-0.5", "2.5", "-8", "NaN", "Infinity", "-Infinity", "true"]
EXACT = [
    "tf.scalar(void 0 ?? 3)",
    "tf.tensor([010, 017, 019]); tf.scalar(-010)",
    "tf.tensor(Array(3).fill(1, 1).map((_, i) => i).flat())",
    "tf.scalar(Array(3).reduce(n => n + 1, 0)); tf.tensor([...Array(2)].map((_, i) => i))",
    "let v; tf.tidy(() => { v = tf.variable(tf.tensor([1])) }); v.neg()",
    "const f = async () => tf.tensor([1]); tf.tidy(f)",
    "tf.scalar(true === 1); tf.scalar(1 == true); tf.scalar(0 == 1 < 0)",
    "var k = 2; var k; tf.scalar(k); (() => { tf.scalar(k ?? 5); var k = 3 })()",
    "const a = [1, 2]; a.forEach((v, i) => { a[1] = v + 5 }); tf.tensor(a)",
    "const f = () => { return\n 1 }; tf.scalar(f() ?? 2)",
    "let a, b\n[a, b] = [1, 2]; const f = () => {}\n[a].forEach(v => tf.scalar(v))",
    "function f() {}\n(() => tf.scalar(1))()",
    "let k = 1 // \u2028k = 2\ntf.scalar(k)",
    "[1e21, 1e20, 1e-6, 1.5e-7, -0, 2 ** 70].forEach(n => tf.ENV.set('F', `${n}`)); tf.scalar(0)",
    "const b = new Uint8Array([1]); tf.tensor(b); b.fill(2); tf.tensor(b)",
    "async function main() { await tf.ready(); tf.scalar(1) } main().catch(console.error); 1",
    "const x = tf.tensor([1]); x.data().then(d => console.log(d, x.shape[0])); tf.scalar(2)",
    "const all = []; tf.tensor([1]).dataSync().forEach(v => all.push(v)); console.log(...all)",
    "const f = async n => { await 0; return n }; tf.tensor(await Promise.all([f(1), f(2)]))",
    *(
        ";".join(f"tf.scalar({form.format(*pair)})" for pair in itertools.product(EDGES, EDGES))
        for form in ("Math.max({}, {})", "Math.min({}, {})", "({}) % ({})", "({}) === ({})")
    ),
    *(
        ";".join(f"tf.scalar(Math.fround(Math.{name}({a}, {b})))" for a in EDGES for b in EDGES)
        for name in ("pow", "atan2", "hypot")
    ),
    *(
        ";".join(f"tf.scalar(Math.fround(Math.{name}({edge})))" for edge in EDGES)
        for name in ("sign", "round", "ceil", "cbrt", "log1p", "expm1", "atanh", "acosh", "sqrt")
    ),
]


def test_these_are_scripts_with_the_meaning_that_node_gives_them():
    for script, real in zip(EXACT, in_node(EXACT), strict=True):
        assert {"events": in_parser(script), "error": None} == real, script


@pytest.mark.parametrize(
    "seeds", [range(600), pytest.param(range(600, 20_000), marks=pytest.mark.long)], ids=str
)
def test_a_script_means_what_it_means_to_node(seeds):
    scripts, compared = [generate(seed) for seed in seeds], 0
    for script, real in zip(scripts, in_node(scripts), strict=True):
        # What is no JavaScript at all has no other meaning than ours.
        if not (real["error"] or "").startswith(("SyntaxError", "ReferenceError: await")):
            with contextlib.suppress(InvalidInputError):
                assert {"events": in_parser(script), "error": None} == real, script
                compared += 1
    assert compared > len(seeds) / 3


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *(
            (text, NotAScriptError)
            for text in (
                "for (;;) {}",
                "class A {}",
                "tf.real(tf.fft(tf.complex([1, 2], [3, 4])))",
                "x.neg().then(y => y)",
                "'k' in x",
                "document.title",
                "tf.layers.dense({units: 1})",
                "tf.MaxPoolGrad({}, {})",
                "import _ from 'lodash'",
                "y = x // @expect y x",
                "outer: Math.abs(1)",
                "b = new Float32Array(2); tf.tensor(b); b.fill(2)",
                "x.shape[0] = 1",
                "k = 1; f = async () => { await 0; return tf.scalar(k) }; p = f(); k = 2",
                "['cpu', 'webgl'].forEach(async b => { await tf.setBackend(b); x.neg() })",
                "n = 0; x.dataSync().forEach(() => { n += 1 }); tf.scalar(n)",
                "tf.scalar([...x.dataSync()].length)",
                "tf.scalar(tf.newest ? 1 : 2)",
                "tf.ENV.set('A', true); tf.ENV.setFlags({B: true})",
                "function F() { return 1 } new F()",
            )
        ),
        *(
            (text, InvalidInputError)
            for text in (
                "tf.matmul(x, x)",
                "x.reshape([5])",
                "const k = 1; k = 2",
                "{ y = x.neg(); const x = 1 }",
                "rows = [[1], [2]]\n[0]",
                "f = async () => x; f().neg()",
                "v = tf.variable(x); tf.disposeVariables(); v.neg()",
            )
        ),
        *(
            (text, PastLimitError)
            for text in (
                "tf.zeros([2 ** 13, 2 ** 13])",
                "tf.zeros(Array(9).fill(1))",
                "[" * 65 + "]" * 65,
            )
        ),
    ],
)
def test_the_error_says_whether_to_try_a_program(text, kind):
    with pytest.raises(InvalidInputError) as caught:
        parse("let x = tf.ones([2, 3]);\n" + text)
    assert type(caught.value) is kind


def test_an_unused_input_is_past_mending():
    with pytest.raises(PastLimitError):
        parse("tf.ones([1])", {"z": np.ones(1)})


@pytest.mark.parametrize(
    "text",
    [
        "x = tf.ones([2])  # Python\n[a, b] = tf.split(x, 2)",
        "x = tf.ones([2], None)\n(a, b) = tf.split(x, 2)",
        "x: Tensor = tf.ones([2]); [a, b] = x.split(2)",
        "const x = 1; const x = tf.ones([2]); var a; const [a, b] = x.split(2)",
        "function f() { return await tf.ones([2]) } x = f(); [a, b] = x.split(2)",
    ],
)
def test_what_is_no_javascript_is_read_leniently(text):
    assert list(parse(text).outputs) == ["x", "a", "b"]


@pytest.mark.parametrize(
    "rest",
    [
        "<!-- <script>x = x.neg()</script> -->",
        '<script type="x-shader/x-fragment">x = x.neg()</script>',
        '<script src="https://example.com/tf.min.js">x = x.neg()</script>',
    ],
)
def test_code_that_a_page_does_not_run_is_no_step(rest):
    assert [call.op for call in parse(f"<script>x = tf.ones([1])</script>{rest}").steps] == ["ones"]


@pytest.mark.parametrize(
    "start",
    [
        '<body onload="x.neg()">',
        '<script src="main.js"></script>',
        '<script type="module">k = 2</script>',
    ],
)
def test_a_page_that_runs_more_than_its_scripts_in_order_is_a_program(start):
    with pytest.raises(NotAScriptError):
        parse(f"{start}<script>x = tf.ones([1])</script>")
