import numpy as np
import pytest

from imgquant.segmentation.detection.statistics import measure_regions


def test_statistics_of_two_adjacent_rectangles():
    labels = np.zeros((10, 12), np.int32)
    labels[2:6, 2:8] = 1
    labels[2:6, 8:] = 2
    ramp = 3 * np.indices(labels.shape, np.float32)[0]
    regions = measure_regions(labels, ramp, np.ones(labels.shape, bool), np.array([2.0, 1.0]))
    assert regions.area.tolist() == [0, 24, 16]
    assert regions.axis_variances[1] == pytest.approx([4**2 / 12, 6**2 / 12])
    assert regions.height[1] == pytest.approx(10.5)
    assert regions.boundary_gradient[1] == pytest.approx(1.5)
    assert regions.contact_fraction[1] == pytest.approx(4 / 16)
    assert regions.clipped_fraction.tolist() == pytest.approx([0, 0, 4 / 14])
