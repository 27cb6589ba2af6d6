import math

import pytest

from imgquant.compression.secant import RESIDUAL_TOLERANCE, Parameter, Trial, solve_by_secant


def solve(compute_slack, start, parameter):
    """Return the solution and the values that were tried."""
    values = []

    def evaluate(value):
        values.append(value)
        return Trial(None, value, compute_slack(value))

    return solve_by_secant(evaluate, evaluate(start), parameter), values


@pytest.mark.parametrize("true_slope", [0.2, 0.5, 2])
def test_wrong_expected_slope_is_corrected_in_one_step(true_slope):
    trial, values = solve(lambda value: true_slope * math.log(value / 20), 10, Parameter(1, 1000, slope=0.5))
    assert 0 <= trial.slack <= RESIDUAL_TOLERANCE
    assert len(values) <= 3


def test_integer_parameter_ends_at_the_first_feasible_value():
    trial, _ = solve(lambda value: math.log(value / 6.5), 200, Parameter(2, 256, slope=0.5, is_integer=True))
    assert trial.parameter == 7


def test_infeasible_problem_ends_at_the_safest_bound():
    trial, _ = solve(lambda value: -1 - math.log(value), 5, Parameter(1, 10, slope=-1))
    assert trial.parameter == 1
    assert not trial.is_feasible
