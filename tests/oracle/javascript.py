"""Seeded JavaScript that leans on the language's corners, and what Node and we make of it."""

import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

from playground.core.graph import Call, Dispose, SetFlag
from playground.sources.script import parse
from playground.sources.script.values import to_text
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of

# A word in capitals stands for one of its alternatives. The first two must end the recursion.
GRAMMAR = {
    "NUMBER": """0 | 1 | 2 | 3 | -0 | -1 | .5 | -2.5 | 010 | 019 | 0x1f | 0b11 | 1_000 | 1e21 | 1e-7
        | 123456789012345680000 | 0.000001 | 2147483648 | NaN | Infinity | true | false""",
    "NAME": "a | b",
    "LIST": "p | q",
    "INDEX": "0 | 1 | 2",
    "SIGN": "+ | - | * | / | % | << | >> | < | >= | == | != | === | !== | && | ?? | + | *",
    "VALUE": """NUMBER | NAME | NAME | VALUE SIGN VALUE | VALUE SIGN VALUE SIGN VALUE | (VALUE)
        | (NUMBER) ** INDEX | (INDEX - 1) ** NUMBER | - VALUE | !VALUE | (void VALUE ?? VALUE)
        | (VALUE ? VALUE : VALUE) | (NAME = VALUE) | (NAME += VALUE) | f(VALUE) | f()
        | Math.ONE(VALUE) | Math.max(VALUE, VALUE) | Math.min(VALUE, VALUE) | Math.max(...ARRAY)
        | ARRAY[INDEX] | ARRAY.length | ARRAY.reduce((s, v, i) => s + i, 0) | o.k
        | ARRAY.reduce((s, v) => s - v) | LIST.push(VALUE) | (await VALUE) | (await g(VALUE))
        | (function f(n) { return n ? f(0) : VALUE })(1) | (() => { returnGAP VALUE })()
        | (({k = 7, j: [m]}) => k + m)({k: VALUE, j: ARRAY})""",
    "ONE": "round | sign | abs | trunc | ceil | floor | fround | sqrt",
    "ARRAY": """LIST | [1, 2, 3] | LIST | [VALUE, VALUE, VALUE] | [010, 7, 08] | Array(3)
        | new Array(3).fill(VALUE) | Array(4).fill(VALUE, 1, 3) | [...ARRAY] | [...ARRAY.keys()]
        | ARRAY.map((v, i) => i + NUMBER) | ARRAY.map((v, i, all) => all.length) | ARRAY.slice(-3)
        | ARRAY.map(Math.max) | ARRAY.map(Math.abs) | ARRAY.concat(ARRAY) | [ARRAY, 5].flat()
        | Array.from(ARRAY, (v, i) => i) | Array.from({length: 3, 0: 4, 1: 5, 2: 6})
        | new TYPED(3) | new TYPED(ARRAY) | TYPED.from(ARRAY) | TYPED(3) | ARRAY.keys()
        | tf.ones([1, 2, 3]).shape | [...t.dataSync()] | [0].concat(t.arraySync())""",
    "TYPED": "Float32Array | Float32Array | Int32Array | Uint8Array | Uint8ClampedArray",
    "TEXT": r"""'a' + NUMBER | `${NAME}` | '' + (VALUE) | `\\${VALUE}\${a}` | '\101\u{42}\x43\0'
        | `${{k: {j: {i: NAME = 5}}}.k.j.i}` | '\ud83d\ude00'""",
    "DECLARE": "let | const | var",
    "GAP": "SPACE | SPACE | SPACE | NEWLINE",
    "END": "; | ;NEWLINE | ; | NEWLINE",
    "SHOW": "tf.scalar(VALUE) | tf.scalar(NAME) | tf.tensor(ARRAY) | tf.ENV.set('F', TEXT)",
    "BODY": "STATEMENT END | SHOW END | STATEMENT END STATEMENT END",
    "STATEMENT": """SHOW | NAME = VALUE | SHOW | NAME *= VALUE | LIST = ARRAY | o.k += VALUE
        | LIST[INDEX] = VALUE | LIST[(a = INDEX)] += a | LIST.fill(VALUE) | tf.tensor(LIST)
        | [a, b] = ARRAY | (NAME) = VALUE | [INDEX].forEach(v => {BODY}) | (() => {BODY})()
        | LIST.forEach((v, i) => { LIST[2] = v + i }) | `${a}` | o = {...o, k: VALUE}
        | {BODY DECLARE NAME = VALUE END BODY} | (() => {BODY var NAME END BODY})()
        | (function () { 'use strict'; c = 1; BODY})() | { function f() { return 9 } }
        | try {BODY} catch (e) {BODY} | try {BODY} finally {BODY} | name: Math.abs(VALUE)
        | (async () => {BODY await tf.ready(); BODY})() | await (async () => {await 0; BODY})()
        | tf.ready().then(() => {BODY}) | await t.data().then(() => {BODY}).finally(() => {BODY})
        | g(VALUE) | await Promise.all([g(1), g(2)]) | await 0 | NAME = g(VALUE)
        | t.dataSync().forEach(v => {BODY}) | t.dataSync().forEach(v => LIST.push(v))
        | tf.tidy(() => {BODY}) | tf.tidy(() => tf.tensor(ARRAY))
        | tf.tidy(async () => tf.tensor(ARRAY)) | tf.tidy(() => { t = tf.variable(tf.ones([2])) })
        | tf.disposeVariables() | Math.PI = 3; tf.scalar(Math.PI)""",
    "SPACE": "",
    "NEWLINE": "",
}
PRELUDE = """let a = 1, b = 2, p = [4, 5, 6], q = new Float32Array(3), o = {k: 3}, t = tf.ones([2]);
function f(n = a) { return n + b }
async function g(n) { await tf.ready(); return n * a }
"""
ENDING = "tf.scalar(a); tf.scalar(b); tf.scalar(o.k); tf.scalar(p.length); tf.tensor(q.slice())"
_WORD = re.compile("|".join(GRAMMAR))
_CHOICES = {word: [c.strip() for c in re.split(r"\s\| ", text)] for word, text in GRAMMAR.items()}
_CHOICES |= {"SPACE": [" "], "NEWLINE": ["\n"]}


def generate(seed):
    choices = random.Random(seed)

    def expand(text, depth):
        def replace(word):
            options = _CHOICES[word[0]]
            is_leaf = word[0] in ("VALUE", "ARRAY", "STATEMENT") and choices.random() < depth / 7
            return expand(choices.choice(options[:2] if is_leaf else options), depth + 1)

        return _WORD.sub(replace, text)

    return PRELUDE + expand("STATEMENT END " * choices.randint(1, 3), 0) + ENDING


def in_node(scripts):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results.json")
        command = ["node", Path(__file__).with_name("follow.cjs"), output]
        subprocess.run(command, input=json.dumps(scripts).encode(), check=True, capture_output=True)
        return json.loads(output.read_text())


def in_parser(script):
    """The events, as follow.cjs gives them."""
    statements = parse(script).statements
    freed = {tensor for s in statements if isinstance(s, Dispose) for tensor in s.tensors}
    events = []
    for statement in statements:
        match statement:
            case SetFlag(value=value):
                events.append(["text", value])
            case Call(op="scalar", args=(value,)):
                events.append(["scalar", value if isinstance(value, bool) else to_text(value)])
            case Call(op="tensor", results=(tensor,)):
                (values,) = reference_of(statement, lower(statement), {})
                spelt = [to_text(float(value)) for value in values.ravel()]
                events.append(["tensor", None if tensor in freed else spelt])
    return events
