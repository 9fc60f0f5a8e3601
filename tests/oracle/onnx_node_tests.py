"""ONNX's own node tests, and whether a run passes one."""

import functools
import warnings

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

from playground.core.errors import InvalidInputError
from playground.run import load
from playground.tensor.onnx import NODES
from tests.oracle.onnx_models import opened
from tests.oracle.reference import reference_values

# The walk over a model's graph has these, and the table the rest.
WALKED = {"Constant", "If"}
# What ONNX's own runner allows for bfloat16.
BFLOAT16_TOLERANCE = 2**-6

_FAIL_EVERYWHERE = {
    "strings": "equal_string equal_string_broadcast",
    "sequences and optionals": "identity_opt identity_sequence if_opt if_seq",
    "an input of float8e8m0": "cast_e8m0_FLOAT8E8M0_to_FLOAT cast_e8m0_FLOAT8E8M0_to_FLOAT16",
    "NumPy's random numbers": """
        training_dropout training_dropout_mask training_dropout_default
        training_dropout_default_mask
    """,
    "float64's digits": """
        log1p_near_negative_one_float64 logsoftmax_small_log_probability_float64_axis_0
        logsoftmax_small_log_probability_float64_axis_1
        logsoftmax_small_log_probability_float64_axis_-1
    """,
    "rounding noise where the answer is 0": "dft_inverse dft_inverse_opset19",
    "an average that counts taps past the padding, unlike onnxruntime's": (
        "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
    ),
}
_FAILING = {name for names in _FAIL_EVERYWHERE.values() for name in names.split()}
# The reference does not round to float16.
FAIL_ON_THE_CPU = _FAILING | {"attention_4d_gqa_with_past_and_present_fp16"}
# Each loses a small result to cancellation, within our bound but not within the test's.
FAIL_ON_WEBGL = _FAILING | {
    "geglu_tanh",
    *(f"logsoftmax_small_log_probability_float32_axis_{axis}" for axis in (0, 1, -1)),
}


@functools.cache
def all_cases():
    """By name. One that is `expanded` repeats another, with the op replaced by its definition."""
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    return {case.name.removeprefix("test_"): case for case in cases if "_expanded" not in case.name}


def op_of(case):
    return case.model.graph.node[-1].op_type


def listed_cases():
    """Every test of an op that we have, whatever its types and attributes."""
    cases = all_cases().items()
    return {name: c for name, c in cases if op_of(c) in WALKED or f"onnx.{op_of(c)}" in NODES}


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    if not isinstance(value, np.ndarray | np.generic):
        raise InvalidInputError("it takes or gives a sequence or an optional")
    return np.asarray(value)


def as_feed(value):
    """As a .npy file would hold it, which knows none of the small types."""
    values = as_array(value)
    if values.dtype.type.__module__ != "ml_dtypes":
        return values
    return values.astype(np.int8 if "int" in values.dtype.name else np.float32)


def on_the_reference(repro, inputs, prepared=lambda graph: graph):
    graph = prepared(load(repro, inputs))
    values = reference_values(graph)
    return {name: values[tensor.id] for name, tensor in graph.outputs.items()}


def failure_of(case, outputs_of):
    """None if it passes. `outputs_of` takes a repro and its inputs."""
    graph = case.model.graph
    try:
        for given, wanted in case.data_sets:
            feeds = {x.name: as_feed(value) for x, value in zip(graph.input, given, strict=True)}
            outputs = outputs_of(*opened(case.model, feeds))
            for output, value in zip(graph.output, map(as_array, wanted), strict=True):
                assert output.name in outputs, f"{output.name} was left out"
                np.testing.assert_allclose(
                    outputs[output.name].astype(float),
                    value.astype(float),
                    BFLOAT16_TOLERANCE if value.dtype.name == "bfloat16" else case.rtol,
                    case.atol,
                    strict=True,
                )
    except (AssertionError, InvalidInputError) as error:
        return " ".join(str(error).split())[:300]
    return None
