"""Tests of the labeled CSV output."""

import numpy as np

from imgquant.tables.reader import read_table
from imgquant.tables.writer import write_labeled_csv


def test_label_column_does_not_repeat_an_existing_name():
    table = read_table(b"x,cluster\n5,1\n7,1\n")
    assert write_labeled_csv(table, np.array([0, 1])).split() == [b"x,cluster,cluster_2", b"5,1,1", b"7,1,2"]


def test_single_column_with_decimal_commas_is_written_with_semicolons():
    table = read_table(b"x\n1,5\n2,5\n")
    assert write_labeled_csv(table, np.array([0, 1])).split() == [b"x;cluster", b"1,5;1", b"2,5;2"]
