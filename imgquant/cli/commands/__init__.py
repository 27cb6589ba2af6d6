"""One module for each command, which defines a function of the same name.

A command function's docstring is its `--help` text. Typer parses it as Rich markup and keeps its line breaks, so its
lines have at most 78 characters and no square brackets.
"""
