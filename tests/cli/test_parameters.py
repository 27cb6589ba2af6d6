"""Tests of the shared parameter types."""

from typing import get_args

import pytest

from imgquant import OptionError
from imgquant.cli.commands.compress import DitherName, FitMode, ResampleMethod, complete_format
from imgquant.cli.commands.palette import SortOrder
from imgquant.cli.parameters import ColorSpaceName, EffortName, parse_count_or_auto
from imgquant.codecs.registry import CODECS
from imgquant.color import COLOR_SPACE_NAMES
from imgquant.compression.options import DITHERS
from imgquant.core.effort import EFFORT_PRESETS
from imgquant.io.transforms import FIT_MODES, RESAMPLE_METHODS
from imgquant.palette.palette import SORT_ORDERS


@pytest.mark.parametrize(
    ("literal_type", "library_choices"),
    [
        (ColorSpaceName, COLOR_SPACE_NAMES),
        (EffortName, EFFORT_PRESETS),
        (DitherName, DITHERS),
        (FitMode, FIT_MODES),
        (ResampleMethod, RESAMPLE_METHODS),
        (SortOrder, SORT_ORDERS),
    ],
)
def test_choices_equal_those_of_the_library(literal_type, library_choices):
    assert set(get_args(literal_type)) == set(library_choices)


def test_every_format_choice_is_writable():
    assert all(CODECS[name].is_writable for name in complete_format("") if name != "auto")


@pytest.mark.parametrize(("text", "expected"), [(None, None), ("AUTO", "auto"), ("12", 12)])
def test_count_or_auto_is_parsed(text, expected):
    assert parse_count_or_auto("k", text) == expected


def test_invalid_count_names_the_option_and_value():
    with pytest.raises(OptionError, match="regions='x'"):
        parse_count_or_auto("regions", "x")
