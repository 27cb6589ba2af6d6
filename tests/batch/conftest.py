"""Fixtures for the tests of imgquant.batch."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import SAMPLES


@pytest.fixture
def plots():
    """Copy three images to `in/`, and return their paths."""
    shutil.copytree(SAMPLES / "plots", "in")
    return sorted(Path("in").iterdir())
