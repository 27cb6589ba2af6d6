"""Tests of `imgquant.errors`."""

import math

import numpy as np
import pytest

from imgquant.errors import OptionError, check_choice, check_number, describe_cause


def test_check_choice_lists_the_choices():
    with pytest.raises(OptionError, match=r"^dither='x' must be one of auto, none$"):
        check_choice("dither", "x", ("auto", "none"))


@pytest.mark.parametrize("value", [0, 257, 2.5, True, "8", None])
def test_check_number_names_the_value_and_the_range(value):
    with pytest.raises(OptionError) as error:
        check_number("k", value, 1, 256)
    assert str(error.value) == f"k={value!r} must be an integer from 1 to 256"


@pytest.mark.parametrize("value", [math.inf, math.nan, -0.5])
def test_check_number_without_an_upper_bound_requires_a_finite_value(value):
    with pytest.raises(OptionError, match=r"must be a number of at least 0$"):
        check_number("spatial", value, 0, integer=False)


@pytest.mark.parametrize("value", [1, 256, np.int64(8)])
def test_check_number_accepts_its_bounds_and_numpy_integers(value):
    check_number("k", value, 1, 256)


@pytest.mark.parametrize(
    ("error", "expected"),
    [(OSError(2, "No such file"), "No such file"), (ValueError("two\n lines"), "two lines"), (KeyError(), "KeyError")],
)
def test_describe_cause_returns_one_line(error, expected):
    assert describe_cause(error) == expected
