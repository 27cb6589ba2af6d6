"""The Bayer and blue-noise patterns."""

import numpy as np
import pytest

from imgquant.reconstruction.threshold_patterns import build_bayer_pattern, build_blue_noise_pattern


@pytest.mark.parametrize("build_pattern", [build_bayer_pattern, build_blue_noise_pattern])
def test_thresholds_are_uniform(build_pattern):
    counts, _ = np.histogram(build_pattern(), bins=256, range=(0, 1))
    assert set(counts.tolist()) == {16}
