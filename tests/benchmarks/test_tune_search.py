import inspect
import re

import pytest

from benchmarks.tune_search import COORDINATES, find_module, get_constants, scale_coordinate

ALL_COORDINATES = [coordinate for coordinates in COORDINATES.values() for coordinate in coordinates]


@pytest.mark.parametrize("name", sorted({coordinate.name for coordinate in ALL_COORDINATES}))
def test_tuned_constant_is_defined_in_a_tuned_module(name):
    assert re.search(rf"^{name} = ", inspect.getsource(find_module(name)), re.MULTILINE)


@pytest.mark.parametrize("coordinate", ALL_COORDINATES, ids=lambda coordinate: coordinate.name)
def test_step_changes_only_its_own_constant(coordinate):
    constants = get_constants()
    scaled_constants = scale_coordinate(constants, coordinate, coordinate.step_factor)
    assert [name for name in constants if scaled_constants[name] != constants[name]] == [coordinate.name]
