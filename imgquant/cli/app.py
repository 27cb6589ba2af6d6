"""The Typer application and its global options."""

from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from imgquant.version import __version__

COMMAND_NAMES = ("compress", "palette", "segment", "cluster", "compare")


def create_app(command_names: Iterable[str] = COMMAND_NAMES) -> typer.Typer:
    """Create the Typer application.

    Parameters
    ----------
    command_names : iterable of str, optional
        The commands to import and register. The default is all of them. Typer inspects the signature of every
        registered command on each run, so registering only the invoked one shortens start-up.

    Returns
    -------
    typer.Typer
        The application.
    """
    app = typer.Typer(
        context_settings={"help_option_names": ["-h", "--help"]},
        rich_markup_mode="rich",
        pretty_exceptions_enable=False,
    )
    app.callback()(_declare_global_options)
    for name in command_names:
        module = import_module(f"imgquant.cli.commands.{name}")
        app.command()(getattr(module, name))
    return app


def _print_version(context: typer.Context, is_requested: bool) -> None:
    """Print the version and exit if `--version` is present, except during shell completion."""
    if is_requested and not context.resilient_parsing:
        print(f"imgquant {__version__}")
        raise typer.Exit


def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, description="Show the version and exit."),
    ] = False,
) -> None:
    """Compress and segment images, and extract palettes, with k-means.

    For example:
    imgquant compress photo.jpg -k 8
    imgquant compress assets/ -o dist/ --quality 80
    imgquant palette logo.png -o brand.css
    imgquant segment plots/ -k 3 --shared-palette --stats areas.csv
    """
