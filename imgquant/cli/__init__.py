"""The Typer command line: parameters, exit codes and all terminal output."""
