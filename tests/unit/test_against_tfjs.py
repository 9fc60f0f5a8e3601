"""The reference and the argument checks, against the real tf.js cpu backend."""

import re
from dataclasses import replace

import pytest

from playground.core.errors import InvalidInputError, NotAScriptError
from playground.core.graph import UNDEFINED
from playground.sources.generator import RECIPES, Taste, generate
from playground.sources.script import parse
from playground.sources.script.printer import print_graph
from playground.tensor.ops import FUNCTIONS, METHODS, find
from tests.oracle.spoil import spoiled
from tests.oracle.tfjs_cpu import disagreement, reference, run_scripts, suite_calls

RANDOM = {name for name, op in FUNCTIONS.items() if "seed" in op.parameters}
PLAIN = Taste(most_elements=60, long_sizes=(33,), special=0, empty=0, literal=True)

# Calls that tf.js itself gets wrong (docs/ops.md), each with the right answer from elsewhere.
TFJS_IS_WRONG = {
    r"'int32'\);\n.*'int32'\);\n.*pow\(": (
        "tf.pow(tf.tensor1d([3], 'int32'), tf.tensor1d([41], 'int32'))",
        [3**41 % 2**32],
    ),
    r"stridedSlice\(.*, [1-9]\d*\);": (
        "tf.stridedSlice([[5, 6]], [0], [0], [2], 0, 0, 0, 0, 1)",
        [5, 6],
    ),
    r"cum(sum|prod)\((t\d+, )?-": ("tf.cumsum([[1, 2], [3, 4]], -1)", [[1, 3], [3, 7]]),
    r"denseBincount\(.*true": (
        "tf.denseBincount(tf.tensor1d([1, 1, 2], 'int32'), [], 3, true)",
        [0, 1, 1],
    ),
    r"einsum\('\w+,": ("tf.einsum('i,m->m', [1, 2], [10, 20])", [30, 60]),
    r"\[\d+, \d+, \d+\]\);\n.*linalg\.qr": (
        "tf.linalg.qr([[[3], [4]]])[0].clone()",
        [[[-0.6], [-0.8]]],
    ),
    r"\[(?!1,)\d+(, \d+){3}\]\);\n.*\n.*image\.transform": (
        "tf.image.transform([[[[1], [2]]], [[[3], [4]]]], [[1, 0, 1, 0, 1, 0, 0, 0]])",
        [[[[2], [0]]], [[[4], [0]]]],
    ),
}


def difference(record):
    try:
        ours = reference(record["script"])
    except InvalidInputError as error:
        return None if "error" in record else f"refused: {error.message}"
    if "error" in record:
        return f"accepted, though tf.js says: {record['error']}"
    if record.get("op") in RANDOM:
        forms = [(list(array.shape), array.dtype.name) for array in ours]
        return None if forms == [(r["shape"], r["dtype"]) for r in record["results"]] else "form"
    return disagreement(ours, record["results"])


def tfjs_can_judge(script):
    return not any(re.search(pattern, script) for pattern in TFJS_IS_WRONG)


def below_2_to_the_53(script):
    """Above that, an int32 result is the last bits of a float64, where no two libraries agree."""
    return re.sub(r"tf\.(expm1|sinh|cosh)\(t1\)", r"tf.\1(t1.clipByValue(-25, 25))", script)


def test_every_op_and_method_has_a_recipe():
    functions = {op.build for op in FUNCTIONS.values()}
    methods = {f".{name}" for name, op in METHODS.items() if op.build not in functions}
    # Random scripts have no complex tensors and no pixels. test_kernels.py covers these.
    exempt = {name for name, op in FUNCTIONS.items() if op.group == "Complex numbers"}
    assert set(RECIPES) == set(FUNCTIONS) - exempt - {"browser.fromPixels"} | methods


@pytest.mark.long
def test_the_calls_in_the_op_tests_of_tfjs():
    records = suite_calls()
    assert sum("error" in record for record in records) > 500
    assert sum("results" in record for record in records) > 4000
    differing = {r["script"].splitlines()[-1][-30:]: why for r in records if (why := difference(r))}
    # A step of zero is refused, and an unsorted topk may be in any order.
    assert [re.sub(r".*(frame|65, false).*", r"\1", call) for call in differing] == [
        "frame",
        "65, false",
    ], differing


def test_random_calls_of_every_op():
    scripts = []
    for op in sorted(set(RECIPES) - RANDOM):
        made = (generate(f"{op} {seed}", [op], PLAIN) for seed in range(8))
        scripts += (judged := list(map(below_2_to_the_53, filter(tfjs_can_judge, made))))
        assert judged or op == "einsum", op
    assert {r["script"]: why for r in run_scripts(scripts) if (why := difference(r))} == {}


def test_spoiled_calls_that_tfjs_refuses_are_invalid():
    valid = (generate(op, [op], PLAIN) for op in sorted(set(RECIPES) - RANDOM - {"linalg.qr"}))
    records = run_scripts([bad for script in valid for bad in spoiled(script)])
    refused = [record for record in records if "error" in record]
    assert len(refused) > 400
    assert {r["script"]: why for r in refused if (why := difference(r))} == {}


def with_null(graph, number, name):
    """The script, with null for one argument of its last call."""
    call = graph.steps[-1]
    if find(call.op, chained=call.chained).takes_object:
        args = [{**call.args[0], name: None}]
    else:
        args = [*call.args, *[UNDEFINED] * (number + 1 - len(call.args))]
        args[number] = None
    changed = replace(call, args=tuple(args))
    statements = tuple(changed if each is call else each for each in graph.statements)
    return print_graph(replace(graph, statements=statements))


def is_script(text):
    try:
        parse(text)
    except InvalidInputError as error:
        return not isinstance(error, NotAScriptError)
    return True


def test_null_means_what_it_does_in_tfjs_or_is_no_script():
    scripts = []
    for op in sorted(set(RECIPES) - RANDOM):
        script = below_2_to_the_53(generate(f"{op} null", [op], PLAIN))
        call = (graph := parse(script)).steps[-1]
        names = list(enumerate(find(call.op, chained=call.chained).parameters))[call.chained :]
        for spelled in (with_null(graph, *each) for each in names if tfjs_can_judge(script)):
            scripts += [spelled] if is_script(spelled) else []
    assert len(scripts) > 150
    assert {r["script"]: why for r in run_scripts(scripts) if (why := difference(r))} == {}


@pytest.mark.parametrize(("call", "expected"), TFJS_IS_WRONG.values())
def test_where_tfjs_is_wrong_the_reference_is_right(call, expected):
    script = f"const y = {call};"
    (ours,) = reference(script)
    assert ours.astype(float).round(5).tolist() == expected
    assert difference(run_scripts([script])[0])
