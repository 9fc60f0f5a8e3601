"""The kernel table and the reference, against the kernels that real tf.js runs on the CPU."""

import contextlib
import re

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.core.graph import Complex, Tensor, TypedArray
from playground.tensor import ops
from playground.tensor.kernels import as_call
from playground.tensor.primitives.estimate import FLOAT32
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.reference import reference_of
from tests.oracle.gradients import PROGRAMS
from tests.oracle.kernels import Recorded, recorded_kernels
from tests.oracle.tfjs_cpu import disagreement

OPAQUE = re.compile("NonMaxSuppression|Multinomial|Unique|Ragged|Sparse(?!ToDense)|String")
# What each release lacks.
NOT_YET = {"1.7.4": {"dilation", "conv2d, later forms", "complex, later forms"}}


def difference(recorded):
    if not (call := recorded.call()):
        return "not in the table"
    return disagreement(reference_of(call, ops.lower(call), recorded.values), recorded.results)


@pytest.mark.parametrize(
    "release",
    ["4.22.0", "1.7.4", *(pytest.param(v, marks=pytest.mark.long) for v in ("2.8.6", "3.21.0"))],
)
def test_gradients_and_complex_numbers(release):
    programs = [text for name, text in PROGRAMS.items() if name not in NOT_YET.get(release, ())]
    kernels = recorded_kernels(release, programs)
    assert len(kernels) > 100
    assert [(k.kernel, k.attrs, why) for k in kernels if (why := difference(k))] == []
    if release == "4.22.0":
        assert {k.call().op for k in kernels} >= set(ops.KERNELS) - {"Select"}


@pytest.mark.long
def test_every_kernel_in_the_op_tests_of_tfjs():
    kernels = [k for k in recorded_kernels("4.22.0") if not OPAQUE.match(k.kernel)]
    assert len(kernels) > 9000
    # An unsorted TopK may be in any order.
    assert [(k.kernel, k.attrs.get("sorted")) for k in kernels if difference(k)] == [
        ("TopK", False)
    ]


def estimates(kernel, attrs=None, **arrays):
    values, inputs = {}, {}

    def tensor(array):
        values[len(values)] = array = np.asarray(array, np.float32)
        return Tensor(len(values) - 1, array.shape, "float32")

    for name, x in arrays.items():
        inputs[name] = Complex(tensor(x.real), tensor(x.imag)) if np.iscomplexobj(x) else tensor(x)
    call = Recorded(kernel, inputs, attrs or {}, values, []).call()
    return evaluate(ops.lower(call), values, FLOAT32)


def test_only_a_window_with_tied_maxima_leaves_its_gradient_open():
    x = np.reshape([1, 1, 2, 3], (1, 1, 4, 1))
    attrs = {"filterSize": (1, 2), "strides": 2, "pad": "valid"}
    (dx,) = estimates("MaxPoolGrad", attrs, input=x, dy=np.reshape([5, 7], (1, 1, 2, 1)))
    assert dx.value.ravel().tolist() == [5, 0, 0, 7]
    assert dx.errors.ravel().round(3).tolist() == [5, 5, 0, 0]


def test_the_bound_of_a_long_fft_lets_no_wrong_spectrum_pass():
    noise = np.random.default_rng(0).normal(size=(2, 4096))
    for part in estimates("FFT", input=noise[0] + 1j * noise[1]):
        for wrong in 0, -part.value, np.roll(part.value, 1), part.value[::-1], part.value * 1.2:
            assert (np.abs(wrong - part.value) > part.errors).mean() > 0.7


def test_select_lays_a_vector_of_conditions_along_the_first_axis():
    inputs = {"condition": Tensor(0, (2,), "bool")}
    inputs |= {name: Tensor(at, (2, 2), "float32") for at, name in enumerate("te", 1)}
    values = {0: np.array([True, False]), 1: np.ones((2, 2)), 2: np.zeros((2, 2))}
    call = Recorded("Select", inputs, {}, values, []).call()
    assert reference_of(call, ops.lower(call), values)[0].tolist() == [[1, 1], [0, 0]]


def test_a_kernel_is_its_public_function_where_one_reaches_it():
    x = Tensor(0, (2, 3), "float32")
    assert as_call("Max", {"x": x}, {"reductionIndices": 1}) == ("max", (x, 1))
    assert as_call("Concat", {"0": x, "1": x}, {"axis": 0}) == ("concat", ((x, x), 0))
    assert as_call("backend.clip", {}, {"args": (x, 0, 6)}) == ("clipByValue", (x, 0, 6))
    pixels = {"data": TypedArray("Uint8Array", np.zeros(4, np.uint8)), "width": 1, "height": 1}
    assert as_call("FromPixels", {}, {"pixels": pixels}) == ("browser.fromPixels", (pixels,))
    assert as_call("Unique", {"x": x}, {}) is as_call("backend.where", {}, {"args": (x,)}) is None


def test_a_part_of_a_complex_tensor_has_the_shape_that_tfjs_gave_it():
    z = Complex(Tensor(0, (4,), "float32"), Tensor(1, (4,), "float32"))
    assert as_call("Imag", {"input": z}, {}, (4,)) == ("imag", (z,))
    assert as_call("Imag", {"input": z}, {}, (1, 4)) == ("reshape", (z.imag, (1, 4)))


def test_kernel_ops_are_not_offered_as_functions():
    with pytest.raises(InvalidInputError) as caught:
        ops.find("maxPoolGrad")
    assert "MaxPoolGrad" not in caught.value.message
    assert not set(ops.KERNELS) & set(ops.FUNCTIONS)


@pytest.mark.parametrize("release", ["4.22.0", pytest.param("1.7.4", marks=pytest.mark.long)])
def test_odd_arguments_are_refused_or_computed_but_never_a_crash(release):
    programs = [text for name, text in PROGRAMS.items() if name not in NOT_YET.get(release, ())]
    junk = (None, "x", -1, 0, 0.5, (), (1,), (0, 0, 0, 0), {}, Tensor(999, (0,), "float32"))
    tried = 0
    for known in {k.kernel: k for k in recorded_kernels(release, programs)}.values():
        for inputs, attrs in spoiled(known, junk):
            tried += 1
            with contextlib.suppress(InvalidInputError):
                Recorded(known.kernel, inputs, attrs, known.values, []).call()
    assert tried > 500


def spoiled(known, junk):
    def variants(value):
        yield from junk
        if isinstance(value, tuple):
            for at, item in enumerate(value):
                yield from ((*value[:at], odd, *value[at + 1 :]) for odd in variants(item))
        if isinstance(value, dict):
            yield from changed(value)

    def changed(fields):
        return ({**fields, key: odd} for key, item in fields.items() for odd in variants(item))

    yield from ((inputs, known.attrs) for inputs in changed(known.inputs))
    yield from ((known.inputs, attrs) for attrs in changed(known.attrs))
