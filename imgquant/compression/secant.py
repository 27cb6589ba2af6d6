"""Solve for one encoder parameter by the secant method, on a residual that is nearly linear in its logarithm."""

import math
from collections.abc import Callable
from typing import NamedTuple

RESIDUAL_TOLERANCE = 0.025  # 2.5% of the size, or of the distance from a score of 100.
MAX_TRIALS = 6
EXTRA_TRIALS_WHILE_INFEASIBLE = 4
SLOPE_RATIO_LIMITS = (0.15, 6)  # How far a measured slope may depart from the expected one.
MAX_LOG_STEP = 9


class Trial[Result](NamedTuple):
    """One evaluation."""

    result: Result
    parameter: float
    slack: float  # The residual, signed so that the constraint is satisfied at 0 and above.

    @property
    def is_feasible(self) -> bool:
        """Whether it satisfies the constraint."""
        return self.slack >= 0


class Parameter(NamedTuple):
    """The variable to solve for."""

    minimum: float
    maximum: float
    slope: float  # The expected change in slack for a factor of e in the parameter.
    is_integer: bool = False
    tolerance: float = RESIDUAL_TOLERANCE  # The slack at which the search ends.

    @property
    def safest_value(self) -> float:
        """The bound at which the slack is largest."""
        return self.maximum if self.slope > 0 else self.minimum


def solve_by_secant[Result](
    evaluate: Callable[[float], Trial[Result]], start: Trial[Result], parameter: Parameter
) -> Trial[Result]:
    """Return the feasible trial with the least slack or, if none is feasible, the one nearest to it."""
    best = start
    slacks = {start.parameter: start.slack}
    while not 0 <= best.slack <= parameter.tolerance:
        if len(slacks) >= (MAX_TRIALS if best.is_feasible else MAX_TRIALS + EXTRA_TRIALS_WHILE_INFEASIBLE):
            break
        value = _predict_root(slacks, parameter)
        if value in slacks:
            value = parameter.safest_value
            if best.is_feasible or value in slacks:
                break
        trial = evaluate(value)
        slacks[value] = trial.slack
        best = max(best, trial, key=lambda trial: (trial.is_feasible, -abs(trial.slack)))
    return best


def _predict_root(slacks: dict[float, float], parameter: Parameter) -> float:
    """Extrapolate from the nearest trial to the middle of the tolerance."""
    errors = [(value, slack - parameter.tolerance / 2) for value, slack in slacks.items()]
    (nearest_value, nearest_error), *others = sorted(errors, key=lambda pair: abs(pair[1]))
    slope = parameter.slope
    if others:
        # A trial on the other side of the root gives the better slope.
        other_value, other_error = min(others, key=lambda pair: pair[1] * nearest_error > 0)
        measured_slope = (other_error - nearest_error) / math.log(other_value / nearest_value)
        slope *= clamp(measured_slope / slope, *SLOPE_RATIO_LIMITS)
    log_step = -nearest_error / slope
    value = nearest_value * math.exp(clamp(log_step, -MAX_LOG_STEP, MAX_LOG_STEP))
    if parameter.is_integer:
        value = round(value)
        if value == nearest_value:
            value += math.copysign(1, log_step)
    return clamp(value, parameter.minimum, parameter.maximum)


def clamp(value: float, minimum: float, maximum: float) -> float:
    """Return the nearest value from `minimum` to `maximum`."""
    return min(max(value, minimum), maximum)
