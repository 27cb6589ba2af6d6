"""Tests of `imgquant.palette.builtin`."""

import pytest

from imgquant.palette.builtin import find_builtin_palette


@pytest.mark.parametrize(("name", "expected"), [("PICO-8", "pico8"), ("gray_4", "grey4"), ("Commodore 64", "c64")])
def test_name_variants_resolve_to_the_canonical_name(name, expected):
    assert find_builtin_palette(name).name == expected


def test_unknown_name_gives_none():
    assert find_builtin_palette("pico9") is None
