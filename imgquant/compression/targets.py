"""What rate control solves for: the smallest file at a score, or the highest score within a size."""

import math
from typing import NamedTuple

from imgquant.compression.candidates import Candidate

# Distortion is this minus the score. It is positive for a perfect result too, so that it has a logarithm.
DISTORTION_ORIGIN = 101
# Bounds on how fast a coding trades the logarithms of size and distortion. They are optimistic, so that a coding is
# abandoned only when it clearly cannot win.
MAX_COST_ELASTICITY = 2.0
MIN_COST_ELASTICITY = 0.4


class RateTarget(NamedTuple):
    """A minimum score or, without one, a maximum size."""

    quality: float | None
    max_bytes: float = math.inf

    @property
    def direction(self) -> int:
        """1 if more bytes add slack, and -1 if they take it away."""
        return -1 if self.quality is None else 1

    def compute_slack(self, candidate: Candidate) -> float:
        """Return the logarithmic margin by which `candidate` meets the target; negative if it misses."""
        if self.quality is None:
            return -math.log(len(candidate.data) / self.max_bytes)
        return math.log((DISTORTION_ORIGIN - self.quality) / (DISTORTION_ORIGIN - candidate.score))

    def compute_cost(self, candidate: Candidate) -> float:
        """Return what is minimized among the candidates that meet the target: the size, or else the distortion."""
        return DISTORTION_ORIGIN - candidate.score if self.quality is None else candidate.estimated_size

    def compute_final_cost(self, candidate: Candidate) -> float:
        """Return the cost with the size of the finished file, which is needed to compare two codings."""
        return self.compute_cost(candidate) if self.quality is None else len(candidate.data)

    def bound_cost(self, candidate: Candidate) -> float:
        """Return a lower bound on the cost with which the coding of `candidate` would just meet the target."""
        slack = self.compute_slack(candidate)
        elasticity = MAX_COST_ELASTICITY if slack > 0 else MIN_COST_ELASTICITY
        return self.compute_cost(candidate) * math.exp(-elasticity * slack)

    def predict_cost(self, candidate: Candidate) -> float:
        """Return the cost of `candidate`, corrected to first order for the margin by which it meets the target."""
        slack = self.compute_slack(candidate)
        if candidate.is_adjustable:
            return self.compute_cost(candidate) * math.exp(-slack)
        return self.compute_cost(candidate) if slack >= 0 else math.inf
