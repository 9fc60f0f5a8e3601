from pathlib import Path

import pytest

from playground.core.repro import Repro
from playground.engines.post_repros import subject_of
from playground.sources.posts import read_post
from playground.sources.script import parse

TESTS = Path(__file__).parents[1]
CODE = "const x = tf.tensor1d([1, 2]);\n\nconst y = x.square();\n"
LINK_LOG = "Error: Failed to link vertex and fragment shaders.\n    at e.conv2d (app.js:2)\n"
LISTING = (TESTS / "logs/literal-0.13.5.log").read_text()


def indented(text, margin="    "):
    return "".join(margin + line for line in text.splitlines(keepends=True))


def found(text):
    return [(find.kind, find.line) for find in read_post(text).finds]


def sources(text):
    return [" ".join(find.content.source.split()) for find in read_post(text).finds]


@pytest.mark.parametrize(
    "wrapped",
    [
        f"```js\n{CODE}```",
        f"~~~\n{CODE}~~~",
        f"```{CODE.strip()}```",
        f"`{CODE.strip()}`",
        f"\n{indented(CODE)}",
        CODE,
        indented(CODE, "> "),
        f"<pre><code>{CODE.strip()}</code></pre>",
        f'<script src="tf.js"></script>\n<script>\n{CODE}</script>',
        f"{CODE}\nTensor\n    [1, NaN]",
        f"```\n{CODE}```\nOutput:\n```\nFloat32Array(2) [1, 5]\n```",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_snippet_keeps_its_lines_however_it_is_set_off(wrapped, newline):
    post = f"Squares are off\n\nHi, it's wrong when I run this:\n{wrapped}\nAny idea (or fix)?\n"
    (find,) = read_post(post.replace("\n", newline)).finds
    lines = [n for n, line in enumerate(post.split("\n"), 1) if "const " in line]
    steps = parse(find.content.source).steps
    assert [(call.op, call.position.line) for call in steps] == [
        ("tensor1d", lines[0]),
        ("square", lines[1]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        CODE,
        f"```js\n{CODE}```",
        "cosnt x = tf.ones([2]);",
        "const x tf.ones([2])",
        "const x = tf.ones([2];\nconst y = x.neg();",
        "const x = tf.ones([2]);\nnow square it please\nconst y = x.square();",
        f"# I get NaN on my phone\n## Why is that?\n{CODE}",
        f"/*\nI get this on my phone:\n{LINK_LOG}*/\n{CODE}",
        "const help = `\nHello, my friend.\n\n---\nError: what?\n`;\nfor (const a of b) tf.neg(a);",
        "class A {\n  onError: Handler\n  static get name() { return 'I am' }\n}",
        f"<html>\n<body>\n<h1>My demo</h1>\nIs it broken?\n<script>\n{CODE}</script>\n</html>",
        "import tensorflow as tf\nx = tf.constant([1.0])",
        "precision highp float;\n// Is this mine?\nvoid main() {\n  gl_FragColor = vec4(1.0);\n}",
        "",
    ],
)
def test_code_alone_is_no_post(text):
    assert read_post(text) is None


def test_no_script_or_log_of_ours_is_a_post():
    paths = [*TESTS.glob("cases/*.js"), *TESTS.glob("logs/**/*.log"), *TESTS.glob("snapshots/*")]
    assert len(paths) > 50
    assert [path.name for path in paths if read_post(path.read_text())] == []


@pytest.mark.parametrize("fence", ["", "```\n"])
@pytest.mark.parametrize("typo", ["cosnt z = y.neg();", "const z = y.neg(;", "const z y.neg();"])
def test_a_typo_stays_in_its_snippet(typo, fence):
    assert typo in sources(f"What is wrong with this?\n\n{fence}{CODE}{typo}\n{fence}\nThanks!")[0]


def test_pieces_are_joined_only_where_one_needs_another():
    pieces = ["tf.setBackend('webgl');", "const a = tf.ones([2]);", "const y = a.neg();"]
    pieces += ["const y = a.abs();", "const b = tf.zeros([2]);", "tf.setBackend('cpu');"]
    post = "".join(f"And then I do:\n```\n{piece}\n```\n" for piece in pieces)
    wanted = [(0, 1, 2), (0, 1, 3), (0, 4)]
    assert sources(post) == [" ".join(pieces[index] for index in group) for group in wanted]


@pytest.mark.parametrize(
    "reply",
    [
        "---",
        "Reply: me too",
        "ada commented on Jul 6, 2021",
        "**ada** commented 3 days ago",
        "answered Mar 3, 2020 at 10:11",
        "On Tue, 6 Jul 2021, Ada <ada@example.com> wrote:",
        "-----Original Message-----",
    ],
)
def test_two_comments_are_never_merged(reply):
    assert sources(f"{CODE}{reply}\nconst z = tf.neg(x);") == [
        " ".join(CODE.split()),
        "const z = tf.neg(x);",
    ]
    first, second = sources(f"{LISTING}{reply}\nERROR: 0:9: 'q' : undeclared identifier")
    assert "'q'" not in first
    assert second == "ERROR: 0:9: 'q' : undeclared identifier"


def test_a_listing_and_its_error_are_one_log_but_two_logs_are_two():
    shader = "precision highp float;\nvoid main() { gl_FragColor = q; }"
    error = "ERROR: 0:2: 'q' : undeclared identifier"
    assert found(f"My shader:\n```\n{shader}\n```\nIt says:\n```\n{error}\n```") == [("log", 3)]
    assert found(f"My phone:\n\n{LINK_LOG}\nMy tablet:\n\n{LINK_LOG.replace('conv', 'pad')}") == [
        ("log", 3),
        ("log", 8),
    ]


def test_a_snippet_comes_before_its_log_and_a_quotation_counts_once():
    post = (
        f"I get:\n\n{LINK_LOG}\nfrom my code:\n\n{CODE}\n---\n{indented(CODE, '> ')}\nSame for me."
    )
    assert found(post) == [("snippet", 8), ("log", 3)]
    assert found(CODE + LINK_LOG) == [("snippet", 1), ("log", 4)]


def test_a_consoles_answers_are_no_part_of_what_was_typed():
    typed = "It gives:\n> a = tf.ones([2])\n< Tensor {kept: false}\n> a.neg().print()"
    assert sources(typed) == ["a = tf.ones([2]) a.neg().print()"]


def test_code_within_a_sentence():
    (source,) = sources("I think `tf.scalar(0).pow(0).print()` is wrong, unlike `tf.pow(a, b)`.")
    assert source == "tf.scalar(0).pow(0).print()"


@pytest.mark.parametrize(
    "text",
    ["The boxes are shifted on Android.", "hello there", "为什么结果不一样", "Why?\n```\n```"],
)
def test_prose_is_a_post_with_nothing_in_it(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("words", "release"),
    [
        ("- TensorFlow.js version (use command below):  tf.js 3.7.0 webgl backend.", "3.7.0"),
        ("#### TensorFlow.js version\n\n1.7.4\n\n#### Browser version\n\n2.1.0", "1.7.4"),
        ("- TensorFlow.js installed from (npm or script link): 3.8.0", "3.8.0"),
        ("- TensorFlow.js version:\n- Browser version: Chrome 92.0.4515.107", None),
        ("- Tensorflow.js Converter Version: 2.0.1\n- tfjs-node 3.1.0, face-api 0.22.2", None),
        ("Version 0.13.5, Chrome 70.", "0.13.5"),
        ("I use tfjs v3.9 on Ubuntu 20.04.1", "3.9.0"),
        ('My package.json has "@tensorflow/tfjs": "^2.8.6",', "2.8.6"),
        ("After upgrading from 3.5.0 to 3.6.0 it throws.", "3.6.0"),
        ("It works with tfjs 3.3.0, and fails with 3.4.0.", "3.4.0"),
        ("It was fine in 3.3.0 but doesn't work in 3.4.0.", "3.4.0"),
        ("Is this fixed in tfjs 3.9.0?", None),
        ('My page:\n<script src="https://example.com/tfjs@3.21.0/tf.js"></script>', "3.21.0"),
    ],
)
def test_the_release_that_it_names(words, release):
    engine = subject_of(Repro(f"Hello, all.\n{words}\n\n{CODE}")).engine
    assert engine == (f"tfjs@{release}" if release else "own")


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("It fails with WEBGL_PACK=false.", {"WEBGL_PACK": False}),
        ("I set `WEBGL_VERSION` to 1.", {"WEBGL_VERSION": 1}),
        ("With WEBGL_PACK=false, it works.", {}),
        ("Workaround: `tf.env().set('WEBGL_PACK', false)`", {}),
        ("It is wrong on the webgpu backend, but fine on webgl.", {"backend": "webgpu"}),
        ("My webgl result differs from wasm.", {}),
        ("With WebGPU I get zeros. WebGL gives the right answer.", {"backend": "webgpu"}),
        (
            "I have tfjs-backend-wasm and tfjs-backend-webgl. It fails on webgpu.",
            {"backend": "webgpu"},
        ),
        ("My result is different from the wasm backend.", {}),
        ("Does it happen on the cpu backend?", {}),
    ],
)
def test_a_workaround_is_not_taken_for_the_setup(words, options):
    assert subject_of(Repro(f"I use tfjs 4.22.0. {words}\n\n{CODE}")).options == options


@pytest.mark.parametrize(
    ("words", "device"),
    [
        ("Seen on my Galaxy S5.", "galaxy-s5"),
        ("- Mobile device (e.g. iPhone 8, Pixel 2, Samsung Galaxy): no", "native"),
        ("- Mobile device (e.g. iPhone 8, Pixel 2, Samsung Galaxy): iPhone X", "iphone-ios12"),
        ("My iPhone 15 has iOS 17.", "ios-16"),
        ("It works on my iPhone but fails on a Pixel 3.", "pixel-2"),
        ("My GPU is a Mali-T720.", "no-float-render"),
        ("I see that pixel 2 is black.", "native"),
    ],
)
def test_the_nearest_profile(words, device):
    assert subject_of(Repro(f"{words}\n\n{CODE}")).device == device


@pytest.mark.parametrize(
    ("words", "setting", "backends"),
    [
        ("My sums are off.", "", [None]),
        ("While using WebGL, it works, with WebGPU it fails.", "", [None, "webgpu"]),
        ("I tried webgpu and got zeros.", "", [None, "webgpu"]),
        ("My wasm output is inconsistent with the WebGL one.", "", ["wasm", None]),
        ("My app is on wasm.", "await tf.setBackend('webgpu');", [None, "wasm"]),
        ("My wasm is wrong.", "for (const b of ['cpu', 'wasm']) tf.setBackend(b);", [None]),
        ("Error: Kernel 'Erf' not registered for backend 'wasm'", "", [None, "wasm"]),
        ("My wasm is wrong.", "// tf.setBackend('cpu');", ["wasm"]),
    ],
)
def test_each_backend_that_may_be_the_bad_one_is_tried(words, setting, backends):
    find = read_post(f"{words}\n\n{setting}\n{CODE}").finds[0]
    assert [each.backend for each in find.on_each_backend()] == backends


def test_a_post_about_a_backend_is_not_exported_for_an_engine_that_has_none():
    subject = subject_of(Repro(f"It is wrong on webgpu.\n\n{CODE}"))
    assert (subject.engine, subject.options) == ("tfjs@4.22.0", {"backend": "webgpu"})


def test_a_version_of_onnx_runtime_is_not_one_of_tfjs():
    assert subject_of(Repro(f"My onnxruntime-web fails on 1.22.0.\n\n{CODE}")).engine == "own"


def test_a_reply_has_its_own_setup_or_else_the_threads():
    reply = "const z = tf.ones([3]);"
    post = f"My Galaxy S5 has tfjs 3.7.0.\n\n{CODE}\n---\nOn my laptop:\n\n{reply}\n---\nTry 3.9.0."
    setups = [(find.setup.release, find.setup.profile) for find in read_post(post).finds]
    assert setups == [("3.7.0", "galaxy-s5"), ("3.7.0", None)]


def test_what_the_user_chose_wins_and_a_stranger_stays_one():
    post = f"My Galaxy S5 has tfjs 3.7.0 and WEBGL_PACK=false.\n\n{CODE}"
    own = subject_of(Repro(post, chosen=frozenset({"engine", "device"}), is_foreign=True))
    assert (own.engine, own.device, own.options, own.is_foreign) == ("own", "native", {}, True)
    other = subject_of(Repro(post, "tfjs@4.22.0", "pixel-2"))
    assert (other.engine, other.device) == ("tfjs@4.22.0", "pixel-2")
    assert other.options == {"WEBGL_PACK": False}
