"""What a batch command writes to a terminal and to standard output."""

import os
import subprocess
from contextlib import suppress

import pytest

from tests.helpers import COMMAND, PHOTO, read_directory, run_cli

TRUE_COLOR_BACKGROUND = b"48;2;"  # Part of the ANSI escape sequence.


def test_quiet_run_prints_nothing_and_writes_its_outputs(tree):
    assert not run_cli("compress", tree, "--quiet").out
    assert len(read_directory("outputs")) == 3


@pytest.mark.parametrize(("no_color", "expects_color"), [("", True), ("1", False)])
def test_terminal_gets_a_progress_bar_and_color_unless_disabled(tree, no_color, expects_color):
    controller, terminal = pytest.importorskip("pty").openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm-256color"}
    process = subprocess.Popen(
        [*COMMAND, "palette", tree, "-k", "2"], stdout=terminal, stderr=terminal, env=environment
    )
    os.close(terminal)
    output = b""
    with suppress(OSError):  # Linux reports the end of a terminal's output as EIO.
        while chunk := os.read(controller, 4096):
            output += chunk
    os.close(controller)
    assert process.wait() == 0
    assert b"left" in output
    assert (TRUE_COLOR_BACKGROUND in output) == expects_color


def test_short_write_to_standard_output_is_a_failure():
    resource = pytest.importorskip("resource")
    with open("a.png", "wb") as file:
        process = subprocess.run(
            [*COMMAND, "compress", PHOTO, "-o", "-"],
            stdout=file,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
        )
    assert process.returncode == 1
    assert len(process.stderr.splitlines()) == 1
