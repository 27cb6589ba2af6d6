"""Drive each promising coding to the target, and keep the best."""

import math

from imgquant.compression.candidates import Candidate
from imgquant.compression.codings import Coding, encode_to_target, list_codings
from imgquant.compression.request import CompressRequest
from imgquant.compression.screening import screen_codings
from imgquant.compression.targets import RateTarget


def run_competition(request: CompressRequest, max_size: float = math.inf) -> Candidate | None:
    """Return the smallest coding at the target score or, for a size target, the one with the highest score.

    Parameters
    ----------
    request : CompressRequest
        The image, the allowed formats and the target.
    max_size : float
        The size of another candidate, such as the input itself. It bounds the search at a target score.

    Returns
    -------
    Candidate or None
        The nearest candidate if the target is infeasible, and None if no coding can be smaller than `max_size`.
    """
    target = RateTarget(request.target_quality, request.options.max_bytes)
    max_cost = math.inf if target.quality is None else max_size
    screening = screen_codings(request, list_codings(request), target)
    best = _find_best_candidate(request, screening.promising, target, max_cost)
    if best is not None and target.compute_slack(best) < 0 and screening.discarded:
        fallback = _find_best_candidate(request, screening.discarded, target, max_cost)
        best = _select_better(target, best, fallback)
    return best


def _find_best_candidate(
    request: CompressRequest, codings: list[Coding], target: RateTarget, max_cost: float
) -> Candidate | None:
    best = None
    for coding in codings:
        best = _select_better(target, best, encode_to_target(request, coding, target, max_cost))
        if best is not None and target.compute_slack(best) >= 0:
            max_cost = min(max_cost, target.compute_final_cost(best))
    return best


def _select_better(target: RateTarget, first: Candidate | None, second: Candidate | None) -> Candidate | None:
    """Prefer the candidate that meets the target; of two that do, the cheaper, and of two that do not, the nearer."""
    if first is None or second is None:
        return first or second
    if min(target.compute_slack(first), target.compute_slack(second)) < 0:
        return max(first, second, key=target.compute_slack)
    return min(first, second, key=target.compute_final_cost)
