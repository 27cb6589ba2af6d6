"""Rate control for palette images, which have two parameters: lambda for small steps, and k for large ones."""

import math
from collections.abc import Callable
from typing import NamedTuple

from imgquant.compression.candidates import IndexedCandidate
from imgquant.compression.plan import QuantizationPlan
from imgquant.compression.secant import RESIDUAL_TOLERANCE, Parameter, Trial, clamp, solve_by_secant
from imgquant.compression.targets import RateTarget

# The range of lambda_scale by index coder. Above it, streaks appear that the score does not penalize.
LAMBDA_SCALE_LIMITS = frozendict(deflate=(0.05, 6.0), lzw=(0.02, 1.5))
# The expected change in the slack of a score, and of a size, for a factor of e in lambda and in k.
LAMBDA_SLOPES = (-0.15, 0.2)
COLOR_SLOPES = (0.5, -0.35)
NEAREST_MARGIN = 1.25  # Above this ratio of estimated costs, the slow encoders will not close the gap.

type IndexedEncoder = Callable[[int, float], IndexedCandidate]  # From k and lambda_scale.


class _Point(NamedTuple):
    """A palette image, with the parameters that gave it."""

    candidate: IndexedCandidate
    k: int
    lambda_scale: float
    slack: float


class _IndexedSearch:
    """Coordinate descent over k and lambda_scale."""

    def __init__(self, plan: QuantizationPlan, encode: IndexedEncoder, target: RateTarget) -> None:
        self.encode = encode
        self.target = target
        required_count = plan.palette_plan.problem.min_color_count
        useful_count = max(plan.palette_plan.statistics.color_count + len(plan.options.pin), required_count)
        max_k = min(plan.options.max_colors, useful_count)
        min_k = max_k if plan.prescribed_colors is not None else min(required_count + 1, max_k)  # Fewer is blank.
        slope_index = 1 if target.quality is None else 0
        self.k = Parameter(min_k, max_k, COLOR_SLOPES[slope_index], is_integer=True)
        self.lambda_scale = Parameter(
            *LAMBDA_SCALE_LIMITS[plan.codec.index_coder or "deflate"], LAMBDA_SLOPES[slope_index]
        )

    def evaluate(self, k: float, lambda_scale: float) -> _Point:
        candidate = self.encode(round(k), lambda_scale)
        return _Point(candidate, round(k), lambda_scale, self.target.compute_slack(candidate))

    def solve_for_lambda(self, start: _Point) -> _Point:
        def evaluate(lambda_scale: float) -> Trial[_Point]:
            point = self.evaluate(start.k, lambda_scale)
            return Trial(point, lambda_scale, point.slack)

        return solve_by_secant(evaluate, Trial(start, start.lambda_scale, start.slack), self.lambda_scale).result

    def solve_for_k(self, start: _Point) -> _Point:
        def evaluate(k: float) -> Trial[_Point]:
            point = self.evaluate(k, start.lambda_scale)
            return Trial(point, k, point.slack)

        return solve_by_secant(evaluate, Trial(start, start.k, start.slack), self.k).result

    def solve_for_both(self, start: _Point) -> _Point:
        """Reach the target by lambda where its range allows, and otherwise lower k first."""
        lambda_slope = self.lambda_scale.slope
        max_lambda_scale = self.lambda_scale.maximum
        point = start
        slack_at_max_lambda = start.slack + lambda_slope * math.log(max_lambda_scale)
        if slack_at_max_lambda * lambda_slope < 0:
            lambda_scale = max_lambda_scale / 2
            remaining_slack = start.slack + lambda_slope * math.log(lambda_scale)
            k = start.k * math.exp(-remaining_slack / self.k.slope)
            point = self.solve_for_k(self.evaluate(clamp(k, self.k.minimum, self.k.maximum), lambda_scale))
        point = self.solve_for_lambda(point)
        if abs(point.slack) > RESIDUAL_TOLERANCE and point.lambda_scale == max_lambda_scale:
            point = self.solve_for_k(point)
        return point

    def try_smaller_palettes(self, point: _Point, step: float) -> _Point:
        """Divide k by `step` and lower lambda to compensate, for as long as the cost falls."""
        target = self.target
        while point.slack >= 0 and point.k > self.k.minimum:
            lambda_scale = point.lambda_scale * step ** (self.k.slope / self.lambda_scale.slope / 2)
            start = self.evaluate(max(point.k / step, self.k.minimum), max(lambda_scale, self.lambda_scale.minimum))
            smaller = self.solve_for_lambda(start)
            if smaller.slack < 0 or target.compute_cost(smaller.candidate) >= target.compute_cost(point.candidate):
                break
            point = smaller
        return point


def search_indexed_target(
    plan: QuantizationPlan, encode: IndexedEncoder, target: RateTarget, max_cost: float = math.inf
) -> IndexedCandidate:
    """Return the best palette image that satisfies `target` or, if none does, the nearest to it.

    The search ends after its first trial if that shows that the cost cannot get below `max_cost`.
    """
    search = _IndexedSearch(plan, encode, target)
    start = search.evaluate(search.k.maximum, 1)
    if max_cost < math.inf and target.bound_cost(start.candidate) > max_cost:
        return start.candidate
    if not plan.uses_search:
        return search.solve_for_k(start).candidate
    point = search.solve_for_both(start)
    effort = plan.options.effort
    if plan.reference.pixel_count <= effort.color_trial_max_pixels:  # Its palette is much of a small file.
        point = search.try_smaller_palettes(point, effort.color_trial_step)
    feasible = [trial.candidate for trial in (point, start) if trial.slack >= 0]
    best = min(feasible, key=target.compute_cost, default=point.candidate)
    if not (effort.tries_nearest_mapping or plan.palette_plan.statistics.is_gradient):
        return best
    # In smooth content a row filter can beat the search's matches, and only the finished files show by how much.
    nearest = search.solve_for_k(search.evaluate(point.k, 0))
    if nearest.slack < 0 or (
        feasible and target.bound_cost(nearest.candidate) > NEAREST_MARGIN * target.compute_cost(best)
    ):
        return best
    return min(best, nearest.candidate, key=target.compute_final_cost) if feasible else nearest.candidate


def raise_score(
    plan: QuantizationPlan, encode: IndexedEncoder, first: IndexedCandidate, min_score: float
) -> IndexedCandidate:
    """Spend the bytes that take `first` up to `min_score`, on the largest palette and a lower lambda."""
    search = _IndexedSearch(plan, encode, RateTarget(min_score))
    if plan.options.effort.searches_by_default and plan.palette_plan.default_color_count >= search.k.maximum:
        start = _Point(first, round(search.k.maximum), 1, search.target.compute_slack(first))
    else:
        start = search.evaluate(search.k.maximum, 1)
    if start.slack >= 0 or not plan.uses_search:
        return start.candidate
    return search.solve_for_lambda(start).candidate
