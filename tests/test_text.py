"""Tests of text parsing and formatting."""

import pytest

from imgquant.text import escape_csv_formula, format_size, split_lines, unescape_csv_formula


@pytest.mark.parametrize(
    ("byte_count", "expected"), [(None, "0 B"), (999, "999 B"), (1000, "1.0 KB"), (2_500_000, "2.5 MB")]
)
def test_sizes_use_decimal_units(byte_count, expected):
    assert format_size(byte_count) == expected


@pytest.mark.parametrize("text", ["", "red", "'red", "=1", "'=1", "-"])
def test_formula_escaping_is_reversible(text):
    assert unescape_csv_formula(escape_csv_formula(text)) == text


def test_lines_are_split_only_at_line_endings():
    assert split_lines("a\r\nb\rc\x0cd\ne") == ["a", "b", "c\x0cd", "e"]
