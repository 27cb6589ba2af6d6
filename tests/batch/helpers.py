"""Helpers for the tests of imgquant.batch."""

from tests.helpers import run_cli_json

TREE_OUTPUTS = ["ROCKET.png", "a b/logo.png", "a b/é/orbit.webp"]  # Of the `tree` fixture, when k is given.


def run_cli_statuses(*arguments, **options):
    """Run the command, and return the status of each input."""
    return [record["status"] for record in run_cli_json(*arguments, **options)]


def run_batch_statuses(batch):
    """Run a batch, and return the status of each input."""
    return [result.status for result in batch]
