"""The command line in the heading of the report."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import PurePath

from imgquant.batch.options import BatchOptions
from imgquant.batch.report.credentials import remove_credentials
from imgquant.palette.palette import Palette
from imgquant.text import format_count


def format_command(words: Sequence[str]) -> str:
    """Return the command line with the arguments `words`, quoted for a shell and without credentials."""
    return shlex.join(["imgquant", *map(remove_credentials, words)])


def list_command_words(
    job_name: str, sources: Sequence[str], arguments: Mapping[str, object], settings: BatchOptions
) -> list[str]:
    """Return the command's arguments that are equivalent to a call of the Python API.

    Parameters
    ----------
    job_name : str
        The name of the command.
    sources : sequence of str
        The inputs as the caller gave them.
    arguments : mapping
        The job's keyword arguments that differ from their defaults.
    settings : BatchOptions
        The options of the batch.
    """
    words = [job_name, *sources]
    for name, value in arguments.items():
        words += _iterate_option_words(name, value)
    for field in fields(settings):
        value = getattr(settings, field.name)
        if value != field.default:
            words += _iterate_option_words(field.name, value)
    return words


def _iterate_option_words(name: str, value: object) -> Iterator[str]:
    """Yield the option once for each of its values. Values without a textual form, such as arrays, are omitted."""
    flag = "-k" if name == "k" else "--" + name.replace("_", "-")
    if isinstance(value, Palette):
        value = value.name or f"({format_count(len(value), 'colour')})"
    items = value if isinstance(value, list | tuple) else [value]
    for item in items:
        if item is True:
            yield flag
        elif isinstance(item, str | float | int | PurePath):
            yield from (flag, str(item))
