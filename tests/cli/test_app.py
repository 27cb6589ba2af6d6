"""Tests of help, version, shell completion and start-up imports."""

import inspect
import os
import re
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

import imgquant
from imgquant.cli.app import COMMAND_NAMES, create_app
from tests.helpers import COMMAND, SAMPLES, run_cli

SLOW_MODULES = {"PIL", "scipy", "skimage", "rich", "distributed", "multiprocessing", "numpy.ma", "numpy.random"}
LIST_MODULES_SCRIPT = """import sys
from imgquant.cli.main import run_command_line
assert run_command_line() == 0
print(*sys.modules, file=sys.stderr)
"""


def list_imported_modules(*arguments):
    process = subprocess.run(
        [sys.executable, "-c", LIST_MODULES_SCRIPT, *arguments], capture_output=True, text=True, check=True
    )
    return set(process.stderr.split())


def test_version_option_prints_the_version():
    assert run_cli("--version").out == f"imgquant {imgquant.__version__}\n"


@pytest.mark.parametrize("arguments", [[], ["-h"]])
def test_top_level_help_lists_every_command(arguments):
    assert set(COMMAND_NAMES) <= set(run_cli(*arguments).out.split())


@pytest.mark.parametrize("column_count", [80, 120])
@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_shows_whole_examples_and_option_names(invoke_app, monkeypatch, name, column_count):
    monkeypatch.setenv("COLUMNS", str(column_count))
    command = get_command(create_app([name])).commands[name]
    examples = re.findall(rf"(?m)^imgquant {name} .*", inspect.getdoc(command.callback))
    option_names = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")}

    help_text = re.sub(r"\x1b\[[\d;]*m", "", invoke_app(name, "--help"))

    assert examples
    assert set(examples) <= {line.strip() for line in help_text.splitlines()}
    assert option_names <= set(help_text.split())
    assert "…" not in help_text


@pytest.mark.skipif(not shutil.which("bash") or os.name == "nt", reason="requires bash")
@pytest.mark.parametrize("instruction", ["source_bash", "bash_source"])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("comp", ["compress", "compare"]),
        ("compress --dith", ["--dither", "--dither-strength"]),
        ("compress --dither a", ["auto", "atkinson"]),
    ],
)
def test_bash_completes_commands_options_and_choices(instruction, words, expected):
    script = f"""
        eval "$(_IMGQUANT_COMPLETE={instruction} "$@")"
        COMP_WORDS=(imgquant {words})
        COMP_CWORD={len(words.split())}
        _imgquant_completion "$(printf '%s\\n' "$@")"
        echo "${{COMPREPLY[@]}}"
    """
    process = subprocess.run(["bash", "-c", script, "bash", *COMMAND], capture_output=True, text=True, check=True)
    assert process.stdout.split() == expected


@pytest.mark.parametrize("name", ["compress", "palette"])
def test_startup_imports_only_the_invoked_command_and_no_slow_module(name):
    modules = list_imported_modules(name, SAMPLES / "logo.png")
    command_modules = {module for module in modules if module.startswith("imgquant.cli.commands.")}

    assert "numpy" in modules
    assert not modules & SLOW_MODULES
    assert command_modules == {f"imgquant.cli.commands.{name}"}
