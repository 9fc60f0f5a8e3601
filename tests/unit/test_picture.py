import numpy as np
import pytest

from playground.ui.picture import MAX_CELLS_ACROSS, difference, picture, worst_element


@pytest.mark.parametrize("shape", [(), (7,), (100_003,), (97, 193), (9000, 3), (1, 33, 35, 96)])
@pytest.mark.parametrize("fault", [1e-9, np.nan, np.inf])
def test_one_wrong_element_outranks_larger_honest_errors(shape, fault):
    random = np.random.default_rng(0)
    reference = np.asarray(random.normal(size=shape))
    for index in {0, reference.size - 1, int(random.integers(reference.size))}:
        gpu, wrong = np.asarray(reference + 1e6), np.zeros(shape, bool)
        gpu.flat[index], wrong.flat[index] = reference.flat[index] + fault, True
        cells = picture(gpu, reference, wrong)
        assert max(cells.elements.shape) <= MAX_CELLS_ACROSS
        assert cells.of(wrong).sum() == 1
        assert worst_element(cells, gpu, reference, wrong) == index


def test_equal_special_values_do_not_differ():
    gpu, reference = np.array([[np.nan, np.inf, np.nan, 1], [np.nan, np.inf, 0, 3]])
    assert difference(gpu, reference).tolist() == [0, 0, np.inf, 2]
