import itertools

import numpy as np
import pytest

from playground.app.ui.picture import MAX_CELLS_ACROSS, Plane, Role, cells_within, picture, urgency


def pictured(plane, ranks, span=(0, 1)):
    cells = (cells_within(length, *span) for length in plane.grid)
    return picture(plane, plane.lay_out(ranks), *cells)


@pytest.mark.parametrize("shape", [(), (7,), (100_003,), (97, 193), (9000, 3), (1, 33, 35, 96)])
@pytest.mark.parametrize("fault", [1e-9, np.nan, np.inf])
def test_one_wrong_element_outranks_larger_honest_errors(shape, fault):
    random = np.random.default_rng(0)
    reference = np.asarray(random.normal(size=shape))
    for index in {0, reference.size - 1, int(random.integers(reference.size))}:
        gpu, wrong = np.asarray(reference + 1e6), np.zeros(shape, bool)
        gpu.flat[index], wrong.flat[index] = reference.flat[index] + fault, True
        ranks = urgency(gpu, wrong, reference)
        cells = pictured(Plane.whole(shape), ranks)
        assert max(cells.elements.shape) <= MAX_CELLS_ACROSS
        assert cells.of(wrong).sum() == 1
        assert ranks.argmax() == index


@pytest.mark.parametrize("roles", list(itertools.product(Role, repeat=3)), ids="-".join)
def test_any_choice_of_axes_shows_the_chosen_element_where_it_is_said_to_be(roles):
    shape, element = (5, 130, 7), 3 * 130 * 7 + 101 * 7 + 2
    plane = Plane(shape, roles, (0, 0, 0)).through(element)
    indices = np.arange(np.prod(shape)).reshape(shape)
    row, column = plane.place_of(element)
    assert plane.lay_out(indices)[row, column] == element
    assert np.array_equal(plane.elements(*np.indices(plane.grid)), plane.lay_out(indices))
    cells = pictured(plane, urgency(np.zeros(shape), indices == element))
    assert cells.element_at(row + 0.5, column + 0.5) == element


def test_zooming_in_ends_at_one_element_a_cell():
    plane = Plane.whole((2000, 2000))
    cells = pictured(plane, urgency(np.zeros(plane.shape)), (0.5, 0.5078125))
    assert cells.elements.tolist() == [
        [2000 * row + column for column in range(1000, 1016)] for row in range(1000, 1016)
    ]
    assert cells.element_at(999, 1000) is None


def test_equal_special_values_are_not_urgent():
    gpu, reference = np.array([[np.nan, np.inf, np.nan, 1], [np.nan, np.inf, 0, 3]])
    assert urgency(gpu, None, reference).view(np.float32).tolist() == [0, 0, np.inf, 2]
