import pytest

from benchmarks.rate_curves import compute_size_ratio

LOSSY_CURVE = [[60, 1000], [80, 4000]]
LOSSLESS_CURVE = [[100, 3000]]


@pytest.mark.parametrize(("score", "peer_size"), [(70, 2000), (80, 3000), (95, 3000)])
def test_peer_size_is_the_smallest_log_interpolated_size(score, peer_size):
    assert compute_size_ratio(1500, score, [LOSSY_CURVE, LOSSLESS_CURVE]) == pytest.approx(1500 / peer_size)


def test_score_above_every_curve_is_not_compared():
    assert compute_size_ratio(1500, 81, [LOSSY_CURVE]) is None
