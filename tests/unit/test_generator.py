import zlib

import pytest

from playground.gpu.profiles import resolve
from playground.sources.generator import ONNX_RECIPES, generate_case
from playground.sources.script import parse

OPS = ["add", "conv2d", "split", "topk", "inTopKAsync", "fused.matMul", ".flatten", "dropout"]


@pytest.mark.parametrize(
    ("ops", "checksum"), [(OPS, 1623836495), (sorted(ONNX_RECIPES), 1360202163)]
)
def test_a_hunts_seed_keeps_its_cases(ops, checksum):
    cases = (parse(generate_case(1, number, ops, resolve("native"))) for number in range(60))
    calls = [[(call.op, call.chained, call.args) for call in case.steps] for case in cases]
    assert zlib.crc32(repr(calls).encode()) == checksum
