"""Segment and object rows, compared with the label map."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imgquant
from tests.helpers import make_noise


@given(st.integers(1, 3), st.integers(1, 20), st.integers(1, 7), st.sampled_from(["u1", "i2", "f4"]), st.integers(1, 5))
def test_means_and_counts_match_the_labels(page_count, height, band_count, dtype, k):
    values = make_noise(page_count, height, 9, band_count, seed=height).astype(dtype)
    result = imgquant.segment(values, k, bands="all", min_size=2, split=True)
    pages = result.labels.reshape(values.shape[:3])
    for row in result.stats:
        page = row["page"] - 1
        members = values[page][pages[page] == row["label"]]
        expected_mean = pytest.approx(members[:, -1].mean(dtype=float)) if len(members) else None
        assert row["pixels"] == len(members)
        assert row[f"mean_{band_count}"] == expected_mean
    assert sum(row["pixels"] for row in result.objects) == np.count_nonzero(result.object_labels)
