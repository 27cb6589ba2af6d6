"""Tests of exit codes and one-line errors."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.helpers import COMMAND, PHOTO, run_cli_error

posix_only = pytest.mark.skipif(os.name != "posix", reason="requires POSIX signals and pipes")


@pytest.mark.parametrize(
    "arguments",
    [
        "-k 0",
        "-k 257",
        "-k x",
        "--space hsv",
        "--nope",
        "-k 8 -o a.jpg",
        "-o a.xyz",
        "--palette bed",
        "-o a.gif --format png",
        "--json -o -",
        "--pin zz",
        "--palette nope",
        "--jobs 0",
    ],
)
def test_usage_error_is_one_line_and_writes_nothing(arguments):
    line = run_cli_error("compress", PHOTO, *arguments.split(), code=2)
    assert line.startswith("imgquant: ")
    assert not os.listdir()


@pytest.mark.parametrize("option", ["--seed", "--dither"])
def test_parser_error_names_the_option_and_quotes_markup_verbatim(option):
    line = run_cli_error("compress", PHOTO, option, "[/red]", code=2)
    assert line.startswith(f"imgquant: Invalid value for '{option}': '[/red]' ")
    assert line.endswith("; see imgquant compress --help")


def test_unknown_command_is_a_usage_error():
    assert "'compres'" in run_cli_error("compres", code=2)


@posix_only
@pytest.mark.parametrize("arguments", [["palette", "websafe"], ["--help"]])
def test_closed_pipe_exits_silently_with_1(arguments):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb") as pipe:
        process = subprocess.run([*COMMAND, *arguments], stdout=pipe, stderr=subprocess.PIPE, timeout=120)
    assert process.returncode == 1
    assert process.stderr == b""


@posix_only
def test_sigterm_exits_silently_with_130():
    os.mkfifo("table.csv")
    process = subprocess.Popen([*COMMAND, "cluster", "table.csv"], stderr=subprocess.PIPE)
    with Path("table.csv").open("wb"):  # This blocks until the command has opened its input.
        process.send_signal(signal.SIGTERM)
    _, stderr = process.communicate(timeout=120)
    assert process.returncode == 130
    assert stderr == b""
