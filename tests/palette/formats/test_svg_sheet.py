"""Tests of `imgquant.palette.formats.svg_sheet`."""

from xml.etree import ElementTree

from tests.palette.helpers import NAMED_PALETTE


def test_markup_in_names_is_escaped():
    assert "</text><b>;}" in ElementTree.fromstring(NAMED_PALETTE.to_bytes("svg")).itertext()
