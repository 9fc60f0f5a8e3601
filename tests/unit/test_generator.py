import zlib

from playground.gpu.profiles import resolve
from playground.sources.generator import generate_case
from playground.sources.script import parse

OPS = ["add", "conv2d", "split", "topk", "inTopKAsync", "fused.matMul", ".flatten", "dropout"]


def test_a_hunts_seed_keeps_its_cases():
    cases = (parse(generate_case(1, number, OPS, resolve("native"))) for number in range(60))
    calls = [[(call.op, call.chained, call.args) for call in case.steps] for case in cases]
    assert zlib.crc32(repr(calls).encode()) == 1623836495
