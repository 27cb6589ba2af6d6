"""The command line in the heading of the report."""

import shlex
import shutil
from pathlib import Path

import pytest

import imgquant
from tests.batch.report.helpers import read_report_data
from tests.helpers import SAMPLES, run_cli


@pytest.mark.parametrize(
    "arguments",
    [
        "segment 'a b.png' -k 2 --stats s.csv --write labels,overlay --report r.html",
        "palette 'a b.png' --report r.html",
        "compress 'a b.png' --report r.html -k 4",
    ],
)
def test_heading_is_the_command_line(arguments):
    shutil.copy(SAMPLES / "logo.png", "a b.png")
    Path("imgquant.toml").write_text('[compress]\ndither = "none"')
    run_cli(*shlex.split(arguments))
    assert read_report_data()["command"] == f"imgquant {arguments}"


def test_heading_of_a_python_call_has_the_given_arguments():
    shutil.copy(SAMPLES / "logo.png", "a.png")
    imgquant.segment_files("a.png", k=2, write=["labels", "overlay"], stats="s.csv", report="r.html").run()
    expected_command = "imgquant segment a.png -k 2 --write labels,overlay --stats s.csv --report r.html"
    assert read_report_data()["command"] == expected_command
