"""Tests of the `imgquant cluster` command."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from imgquant import ImgquantError
from tests.helpers import SAMPLES, run_cli_error, run_cli_json

POINTS = SAMPLES / "points.csv"


def normalize_whitespace(text):
    return " ".join(text.split())


def test_lloyd_trace_matches_the_textbook_example(invoke_app):
    output = invoke_app("cluster", POINTS, "--init", "A1,B1,C1", "--trace")
    rounds = normalize_whitespace(output).split("Round")[1:]
    assert len(rounds) == 4
    assert "A2 5.00 4.24 3.16 3" in rounds[0]
    assert "1: (2, 10) 2: (6, 6) 3: (1.5, 3.5)" in rounds[0]
    assert "Moved: C2 to cluster 1" in rounds[1]
    assert "Moved: B1 to cluster 1" in rounds[2]
    assert "A1 1.94 7.56 6.52 1" in rounds[3]
    assert "Moved: nothing" in rounds[3]


def test_sequential_trace_shows_centroid_updates(invoke_app):
    output = invoke_app("cluster", SAMPLES / "people.csv", "-k", 2, "--method", "sequential", "--trace")
    assert "P3 20.81 4.47 2 centroid 2 moves to (169, 58)" in normalize_whitespace(output)
    assert "reassignments" in output


def test_json_csv_and_plot_number_the_clusters_in_init_order():
    [record] = run_cli_json("cluster", POINTS, "--init", "C1,A1,B1", "-o", "a.csv", "--plot", "a.png", "--trace")
    assert record["labels"] == [2, 1, 3, 2, 3, 3, 1, 2]
    assert record["iterations"] == 4
    assert record["centroids"][0] == [1.5, 3.5]
    assert Path("a.csv").read_text().splitlines()[:2] == ["name,x,y,cluster", "A1,2,10,2"]
    assert Image.open("a.png").width > 500


@pytest.fixture
def customers_path():
    """Write a table with an ID column, a column of four tight groups and a large constant column."""
    identifiers = np.arange(120)
    rates = identifiers % 4 * 0.01 + np.random.default_rng(0).normal(0, 3e-4, 120)
    rows = np.column_stack([identifiers, rates, np.full(120, 7e6)])
    np.savetxt("a.csv", rows, delimiter=",", header="CustomerID,rate,income", comments="")
    return "a.csv"


def test_scaled_auto_finds_the_groups_and_reports_table_units(invoke_app, customers_path):
    record = json.loads(invoke_app("cluster", customers_path, "-k", "auto", "--scale", "--json"))
    assert record["columns"] == ["rate", "income"]
    assert len(record["centroids"]) == 4
    assert record["centroids"][0][1] == 7e6


def test_auto_marks_the_selected_k(invoke_app, customers_path):
    assert "<- chosen" in invoke_app("cluster", customers_path, "--columns", "Rate")


def test_names_are_not_interpreted_as_formulas_or_math_text(invoke_app):
    Path("a.csv").write_text("name,x\n=cmd(),-1\n$x_{$,2\n")
    invoke_app("cluster", "a.csv", "-k", 2, "-o", "b.csv", "--plot", "b.svg")
    assert Path("b.csv").read_text().splitlines()[1].startswith("'=cmd(),-1,")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--init A1,Z9", "no row is named"),
        ("--init A1,a1", "more than once"),
        ("--init A1,B1 -k 3", "k=3 must equal"),
        ("-k 9", "from 1 to 8"),
        ("-k 1 -o a.csv --force", "also an input"),
    ],
)
def test_invalid_option_is_a_usage_error(arguments, expected_message):
    Path("a.csv").write_bytes(POINTS.read_bytes())
    assert expected_message in run_cli_error("cluster", "a.csv", *arguments.split(), code=2)


def test_plot_without_matplotlib_names_the_extra(invoke_app, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImgquantError, match=r"imgquant\[plot\]"):
        invoke_app("cluster", POINTS, "--plot", "a.png")


def test_skipped_rows_and_excluded_columns_are_reported(invoke_app):
    Path("a.csv").write_text("name,x,y,z,note\na,1,2,0,p\nb,,4,0,q\nc,5,6,NA,r\n")
    output = invoke_app("cluster", "a.csv", "-k", 1, "--skip-missing", "--exclude-columns", "z", "-o", "b.csv")
    assert "2 rows by x, y; not used: name, z, note; left out 1 row" in output
    assert "(3, 4)" in output
    assert [line[0] for line in Path("b.csv").read_text().splitlines()] == ["n", "a", "c"]


def test_small_table_reaches_the_best_known_inertia(invoke_app):
    wine = pytest.importorskip("sklearn.datasets").load_wine()
    np.savetxt("wine.csv", wine.data, delimiter=",", header=",".join(wine.feature_names), comments="")
    record = json.loads(invoke_app("cluster", "wine.csv", "-k", 3, "--scale", "--json"))
    assert record["inertia"] == pytest.approx(1277.93, abs=0.01)


def test_outputs_have_no_wider_permissions_than_the_table(invoke_app):
    Path("private.csv").write_text("x,y\n1,2\n3,4\n9,9\n")
    Path("private.csv").chmod(0o600)
    invoke_app("cluster", "private.csv", "-k", 2, "-o", "groups.csv", "--plot", "groups.svg")
    assert Path("groups.csv").stat().st_mode & 0o777 == 0o600
    assert Path("groups.svg").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_assumed_encoding_is_printed(invoke_app, options):
    Path("cities.csv").write_text("name,x\nŁódź,1\nBrno,2\n", encoding="cp1250")
    assert "Windows-1252" in invoke_app("cluster", "cities.csv", "-k", 2, *options)
