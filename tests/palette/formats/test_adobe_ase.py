"""Tests of `imgquant.palette.formats.adobe_ase`."""

import pytest

import imgquant
from imgquant.palette.files import read_palette
from tests.palette.helpers import NAMED_PALETTE


def test_palette_name_round_trips_as_a_group():
    assert read_palette(NAMED_PALETTE.to_bytes("ase"), "ase").name == "Brand"


def test_truncation_is_reported_with_its_offset():
    with pytest.raises(imgquant.InputError, match="offset"):
        read_palette(NAMED_PALETTE.to_bytes("ase")[:60], "ase")
