"""Fixtures for the command-line tests."""

import pytest
from typer.testing import CliRunner

from imgquant.cli.app import create_app


@pytest.fixture
def invoke_app():
    """Return a function that runs a command in this process, checks that it succeeds and returns its output."""

    def invoke(*arguments):
        result = CliRunner().invoke(
            create_app(), list(map(str, arguments)), prog_name="imgquant", catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke
