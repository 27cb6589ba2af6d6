"""Run the Typer application, and convert each exception to one line on standard error and an exit code."""

import io
import logging
import os
import signal
import sys
import warnings

# These are first used inside `run_command_line`, so an interrupt during the import also exits without a traceback.
lazy import typer

from imgquant.cli.exit_codes import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_SUCCESS, EXIT_USAGE_ERROR
from imgquant.cli.terminal import print_error
from imgquant.errors import ImgquantError, OptionError, describe_cause
lazy from imgquant.cli.app import COMMAND_NAMES, create_app

PROGRAM_NAME = "imgquant"
COMPLETION_VARIABLE = "_IMGQUANT_COMPLETE"
# Shell start-up files written for imgquant 0.3.0 put the shell's name first. Typer expects it last.
LEGACY_COMPLETION_INSTRUCTIONS = frozendict(
    bash_source="source_bash", zsh_source="source_zsh", fish_source="source_fish"
)
VALUE_ERROR_PREFIX = "Value error, "  # Pydantic, which validates for Typer, adds this to a message about choices.


def run_command_line() -> int:
    """Run the command in `sys.argv`.

    Returns
    -------
    int
        The exit code: 0 on success, 1 on failure, 2 on a usage error and 130 after SIGINT or SIGTERM.
    """
    _configure_process()
    try:
        return _invoke_app()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except ImgquantError as error:
        print_error(str(error))
        return EXIT_USAGE_ERROR if isinstance(error, OptionError) else EXIT_FAILURE
    except SystemExit as exit_request:  # Typer raises this after shell completion and on a closed pipe.
        return int(exit_request.code or EXIT_SUCCESS)
    except (OSError, MemoryError) as error:
        print_error(f"{describe_cause(error)}; free disk space or memory and try again")
        return EXIT_FAILURE


def _configure_process() -> None:
    """Set up the standard streams, signals, warnings and environment for a command-line run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.simplefilter("ignore")  # A decoder's warning is either harmless or followed by an exception.
    logging.disable()  # Dask logs a traceback for errors that are reported here in one line.

    instruction = os.environ.get(COMPLETION_VARIABLE, "")
    if instruction in LEGACY_COMPLETION_INSTRUCTIONS:
        os.environ[COMPLETION_VARIABLE] = LEGACY_COMPLETION_INSTRUCTIONS[instruction]


def _invoke_app() -> int:
    """Parse `sys.argv`, run the command and return its exit code, reporting Typer's usage errors."""
    arguments = sys.argv[1:]
    if arguments and arguments[0] in COMMAND_NAMES:
        app = create_app([arguments[0]])
        help_command = f"{PROGRAM_NAME} {arguments[0]} --help"
    else:
        app = create_app()
        help_command = f"{PROGRAM_NAME} --help"

    # On Windows, Typer expands wildcards only when it reads `sys.argv` itself, which `args=None` requests.
    replacement_arguments = None if arguments else ["--help"]
    try:
        exit_code = app(args=replacement_arguments, prog_name=PROGRAM_NAME, standalone_mode=False)
    except typer.TyperException as error:
        print_error(f"{_format_usage_error(error)}; see {help_command}")
        return EXIT_USAGE_ERROR
    except typer.Abort:
        return EXIT_INTERRUPTED
    sys.stdout.flush()
    return int(exit_code or EXIT_SUCCESS)


def _format_usage_error(error: typer.TyperException) -> str:
    """Return Typer's message as one line that includes the rejected value."""
    get_validation_errors = getattr(error.__cause__, "errors", None)
    if error.message.startswith(VALUE_ERROR_PREFIX):
        error.message = error.message.removeprefix(VALUE_ERROR_PREFIX)
    elif get_validation_errors is not None:
        value = get_validation_errors()[0]["input"]
        error.message = f"{value!r} ({error.message})"
    return " ".join(error.format_message().split()).rstrip(".")
