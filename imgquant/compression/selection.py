"""Choose the file to write: the best candidate that satisfies the constraints."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from imgquant.compression.candidates import Candidate
from imgquant.errors import TargetError


class Constraints(NamedTuple):
    """What a result must satisfy."""

    quality: float | None = None  # The score that the user asked for.
    max_bytes: float = math.inf
    min_quality: float | None = None  # The floor, where the user asked for none.
    lossless: bool = False

    def find_violation(self, candidate: Candidate) -> str | None:
        """Describe the constraint that `candidate`, the best of its coding, fails."""
        if self.lossless and not candidate.is_exact:
            return f"lossless=True, but these values cannot be stored exactly as {candidate.format.upper()}"
        if self.quality is not None and candidate.score < self.quality:
            return f"quality={self.quality:g} is above the highest achievable score, {_round_down(candidate.score)}"
        if self.min_quality is not None and not candidate.reaches_score(self.min_quality):
            best_score = _round_down(candidate.score)
            return f"min_quality={self.min_quality:g} is above the highest achievable score, {best_score}"
        if self.max_bytes == math.inf or len(candidate.data) <= self.max_bytes:
            return None
        if self.quality is not None:
            return f"quality={self.quality:g} takes {len(candidate.data)} bytes; raise max_size={self.max_bytes}"
        return f"max_size={self.max_bytes} is below the smallest achievable size, {len(candidate.data)} bytes"


def _round_down(score: float) -> float:
    """Round to one decimal, so that the result is a quality that can be asked for."""
    return math.floor(score * 10) / 10


class Selection(NamedTuple):
    """The result of `select_candidate`."""

    candidate: Candidate
    violation: str | None  # Why the first candidate that was rejected failed.


def select_candidate(candidates: Iterable[Candidate], constraints: Constraints) -> Selection:
    """Return the smallest candidate that satisfies `constraints`. Of two with the same size, the later one wins.

    A candidate that is larger than the best so far is not scored.

    Raises
    ------
    TargetError
        If none does, with the reason why the first one fails.
    """
    best: Candidate | None = None
    first_violation: str | None = None
    oversized: list[Candidate] = []  # Those that are lossless as asked, but fail another constraint.
    for candidate in candidates:
        if best is not None and candidate.ranking_size > best.ranking_size:
            continue
        violation = constraints.find_violation(candidate)
        if violation is None:
            best = candidate
        elif constraints.lossless and candidate.is_exact:
            oversized.append(candidate)
        first_violation = first_violation or violation
    if best is None and oversized:
        raise TargetError(constraints.find_violation(min(oversized, key=lambda candidate: len(candidate.data))))
    if best is None:
        raise TargetError(first_violation)
    return Selection(best, first_violation)
