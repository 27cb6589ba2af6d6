import pytest

from imgquant import TargetError
from imgquant.compression.candidates import Candidate
from imgquant.compression.selection import Constraints, select_candidate


class StubCandidate(Candidate):
    def __init__(self, size, score=None):
        super().__init__(None, "png")
        self.size = size
        self.stub_score = score

    def encode(self):
        return bytes(self.size)

    @property
    def score(self):
        assert self.stub_score is not None, "this candidate must not be scored"
        return self.stub_score


def test_smallest_feasible_candidate_wins():
    candidates = [StubCandidate(300, 95), StubCandidate(100, 60), StubCandidate(200, 81)]
    assert select_candidate(candidates, Constraints(quality=80)).candidate is candidates[2]


def test_later_candidate_wins_a_tie():
    candidates = [StubCandidate(100), StubCandidate(100)]
    assert select_candidate(candidates, Constraints()).candidate is candidates[1]


def test_candidate_that_cannot_win_is_not_scored():
    candidates = [StubCandidate(100, 90), StubCandidate(200)]
    assert select_candidate(candidates, Constraints(quality=80)).candidate is candidates[0]


def test_error_describes_the_first_candidate():
    with pytest.raises(TargetError, match="max_size=50 is below the smallest achievable size, 100 bytes"):
        select_candidate([StubCandidate(100), StubCandidate(300)], Constraints(max_bytes=50))
