"""Tests of bulk parsing and its cell-by-cell fallback."""

from pathlib import Path

import numpy as np
import pytest

from imgquant import InputError
from imgquant.tables.reader import read_table

ROW_COUNT = 20_000  # Enough for every table here to exceed MIN_BULK_BYTES.


def make_large_table(header, row, last_rows):
    return "\n".join([header, *[row] * ROW_COUNT, last_rows]).encode()


@pytest.fixture
def without_cell_parser(monkeypatch):
    monkeypatch.delattr("imgquant.tables.values._parse_by_cell")


@pytest.mark.usefixtures("without_cell_parser")
@pytest.mark.parametrize("shape", [(8, 30_000), (30_000, 3)])
def test_wide_and_tall_tables_are_parsed_completely(shape):
    expected = np.random.default_rng(0).normal(size=shape).round(3)
    header = ",".join(f"c{column}" for column in range(shape[1]))
    np.savetxt("a.csv", expected, "%.3f", ",", header=header, comments="")
    assert np.array_equal(read_table(Path("a.csv").read_bytes()).values, expected)


@pytest.mark.usefixtures("without_cell_parser")
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("x,name,y", '1.5,"a, #é",2'),
        ("x;name;y", "1,5;a.b;2"),
        ("x,name,y", '"1,5",a,2'),
        ("x\tname\ty\r", "1.5\t\t2\r"),
    ],
)
def test_common_dialects_are_parsed_in_bulk(header, row):
    values = read_table(make_large_table(header, row, row)).values
    assert values.tolist() == [[1.5, 2]] * (ROW_COUNT + 1)


@pytest.mark.usefixtures("without_cell_parser")
def test_bulk_values_follow_the_requested_column_order():
    table = read_table(make_large_table("x,y,z", "1,2,3", "4,5,6"), columns=["z", "x", "z"])
    assert table.values[-1].tolist() == [6, 4, 6]


@pytest.mark.parametrize(
    ("header", "row", "last_row"),
    [("x;y", "1,5;2", "1.234;5"), ("x,y", "1.5,2", '"1,234",5'), ("x,y", "1.5,2", "$1234,5\n,")],
)
def test_spreadsheet_notation_in_a_large_table_falls_back_to_the_cell_parser(header, row, last_row):
    assert read_table(make_large_table(header, row, last_row)).values[-1].tolist() == [1234, 5]


@pytest.mark.parametrize(
    ("last_row", "expected_message"),
    [
        ("1,nan,a", "'nan' is not a number"),
        ("1,1e200,a", "'1e200' is not a number"),
        ("1,,a", "the value is missing"),
        ("1,2,a,b", "has 4 cells"),
    ],
)
def test_invalid_row_in_a_large_table_is_reported_with_its_line(last_row, expected_message):
    with pytest.raises(InputError, match=f"line {ROW_COUNT + 2}.*{expected_message}"):
        read_table(make_large_table("x,y,note", "1.5,2,a", last_row))


def test_unclosed_quote_in_a_large_table_is_reported():
    last_rows = '1,2,"a\n' + "1.5,2,a\n" * ROW_COUNT
    with pytest.raises(InputError, match="never closed"):
        read_table(make_large_table("x,y,note", "1.5,2,a", last_rows))
