"""Tests of `imgquant.palette.color_names`."""

import pytest

from imgquant.palette.swatch import Swatch


@pytest.mark.parametrize(
    ("hex_code", "expected_word"),
    [
        ("#45362a", "brown"),
        ("#575e42", "olive"),
        ("#7e2553", "plum"),
        ("#1a73e8", "blue"),
        ("#ea4335", "red"),
        ("#f59e0b", "orange"),
        ("#0f766e", "teal"),
        ("#808080", "gray"),
        ("#ffff00", "yellow"),
        ("#008000", "green"),
        ("#800080", "purple"),
        ("#000080", "navy"),
        ("#ffc0cb", "pink"),
    ],
)
def test_descriptive_name_contains_the_common_color_word(hex_code, expected_word):
    assert expected_word in Swatch.parse(hex_code).label
