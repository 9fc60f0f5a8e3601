import re
from pathlib import Path

import pytest

from playground.core.report import Program
from playground.glsl import driver_log
from playground.sources.logs import is_pasted
from playground.sources.logs.console import clean_lines
from playground.sources.logs.listing import find_listings
from playground.sources.logs.stack import op_finding
from playground.sources.logs.symptoms import known_messages, symptoms_in

TESTS = Path(__file__).parents[1]
LOGS = sorted((TESTS / "logs").glob("*.log"))
LISTINGS = [path for path in LOGS if "ERROR" in path.read_text()]
PLACE = re.compile(r"(?m)^tf\.min\.js:\d+ ")


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


def move_error(text):
    error = re.search(r"(?m)^.*ERROR.*\n", text)[0]
    return text.replace(error, "").replace("\n20 ", f"\n{error}Error: Failed to compile.\n20 ")


def place_last(suffix):
    return each_line(lambda line: PLACE.sub("", line) + suffix * bool(PLACE.match(line)))


DISGUISES = {
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "fenced": lambda text: f"It fails on 2 phones:\n3 times a day\n```console\n{text}```\nWhy?",
    "quoted": each_line(lambda line: f"> {line}"),
    "indented": each_line(lambda line: f"    {line}"),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "non-breaking": lambda text: text.replace(" ", "\u00a0"),
    "collapsed": lambda text: re.sub(" +", " ", text),
    "no-places": lambda text: PLACE.sub("", text),
    "url-places": lambda text: PLACE.sub("https://example.com/npm/tfjs@3.7.0:17:44 ", text),
    "vm-places": lambda text: PLACE.sub("12:01:02.345 VM52:1 ", text),
    "every-line": each_line(lambda line: "webgl_util.ts:107 " + PLACE.sub("", line)),
    "firefox": place_last(" tf.min.js:17:1234"),
    "safari": lambda text: place_last(" (tf.min.js, line 17)")(text).replace("\n1 ", "\n[Log] 1 "),
    "logcat": each_line(lambda line: "10-21 12:01:02.345  123  456 I chromium: " + line),
    "styled": lambda text: re.sub(
        r"(?m)^\S+ ( \d+ .*)", r"%c\1 border:1px solid red; color:#a6", text
    ),
    "error-moved": move_error,
    "app's lines": lambda text: (
        "900 {fps: 30}\n" + re.sub(r"\n(12|40) ", r"\n\1 frames dropped\n\1\n3 {a: 1}\n\1 ", text)
    ),
    "twice": lambda text: text + text,
}


def words_by_line(text):
    (listing,) = find_listings(clean_lines(text))
    return [line.split() for line in listing.source.split("\n")]


@pytest.mark.parametrize("path", LISTINGS, ids=lambda path: path.stem)
def test_a_listing_is_recovered_line_for_line(path):
    numbered = re.findall(r"(?m)^(?:tf\.min\.js:\d+ +)?\d+ (.*)", path.read_text())
    assert words_by_line(path.read_text()) == [line.split() for line in numbered]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_console_makes_no_difference(disguise):
    for path in LISTINGS:
        text = path.read_text()
        assert is_pasted(DISGUISES[disguise](text))
        assert words_by_line(DISGUISES[disguise](text)) == words_by_line(text), path.name


def test_logs_are_told_from_scripts():
    assert all(is_pasted(path.read_text()) for path in LOGS)
    assert not any(is_pasted(path.read_text()) for path in (TESTS / "cases").glob("*.js"))


@pytest.mark.parametrize(
    "remark",
    [
        "// Error: Failed to compile fragment shader.",
        "# ERROR: 0:12: 'x' : undeclared identifier",
        "/* precision highp float;\nvoid main() {} */",
        "console.log('Requested texture size [1x1] greater than 0')",
        "async function main() {}\nvoid main();",
        "const kernel = {\n  userCode: `\n    void main() {\n      setOutput(1.0);\n    }`,\n};",
        "const source = 'void main() { gl_FragColor = vec4(1.0); }';",
        "const source = [\n  'precision highp float;',\n  'void main() {',\n  '}'].join('');",
        "if (message.includes('Failed to compile fragment shader')) throw new Error('lost');",
        "canvas.addEventListener('lost', () => {\n  alert(\"CONTEXT_LOST_WEBGL\");\n});",
    ],
)
def test_a_script_may_quote_a_log(remark):
    assert not is_pasted(f"{remark}\nconst y = tf.ones([2]);")


@pytest.mark.parametrize(
    "log",
    [
        "ERROR: 0:2: 'xTexel5' : undeclared identifier",
        "0:2(7): error: `xTexel5' undeclared",
        '0(2) : error C1008: undefined variable "xTexel5"',
        "0:2: L0002: Undeclared variable 'xTexel5'",
    ],
)
def test_each_drivers_log_is_tied_to_its_line(log):
    source = "vec4 xTexel4;\nvec4 y = xTexel5;"
    (finding,) = driver_log.findings(Program("op", source, ok=False, log=f"{log}\n{log}\n"))
    assert finding.line == 2
    assert "`xTexel5` is used, but not declared" in finding.message
    assert "xTexel4" in finding.message


@pytest.mark.parametrize("entry", ["'a' : undeclared identifier", "undeclared identifier"])
def test_a_uniform_named_nan_is_not_blamed_for_another_name(entry):
    program = Program("op", "float y = a + NaN;", ok=False, log=f"ERROR: 0:1: {entry}")
    assert "is used, but not declared" in driver_log.findings(program)[0].message


@pytest.mark.parametrize("row", known_messages(), ids=lambda row: row.example[:30])
def test_each_known_message_is_told_by_its_own_row(row):
    first, *_ = symptoms_in([row.example] * 3)
    assert first.message.startswith(row.says.partition("{")[0].strip())
    assert (first.verdict, first.kind, first.lines) == (row.verdict, row.kind, {0, 1, 2})
    assert is_pasted(row.example)
    assert row.source.startswith("https://")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("    at Array.slice (<anonymous>)\n    at avgPool_ (a.js:1:2)", "names avgPool."),
        (
            "    at Object.depthwiseConv2dNative [as kernelFunc] (a.js:1)",
            "PACK_DEPTHWISECONV=false",
        ),
        ("t.conv2dWithIm2Row @ a.js:1\nt.conv2d @ a.js:1", "WEBGL_CONV_IM2COL=false"),
        ("resizeBilinear$1@https://example.com/a.js:1:2", "WEBGL_PACK_IMAGE_OPERATIONS=false"),
        ("\tsum__op (a.js:17:4)", "names sum."),
        ('Kernel "[Add] /block/Add" failed.', "Add, at the node /block/Add"),
        ('[Invalid ComputePipeline "Conv2DMatMul"] is invalid.', "Conv2DMatMul"),
    ],
)
def test_the_op_is_named_from_each_browsers_stack_or_a_label(text, words):
    assert words in op_finding(text, is_packed=None).message


def test_a_line_of_progress_is_no_assignment():
    assert is_pasted("Epoch 1 / 10\neta=0.0 ====> 120ms - loss=NaN acc=0.1")


def test_numbered_javascript_is_no_listing():
    assert find_listings(["  11 | const x = tf.ones([2]);", "> 12 | x.print();", "  13 | }"]) == []
