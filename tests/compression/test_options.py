import dataclasses
import inspect

import pytest

import imgquant
from imgquant.compression.options import CompressOptions, parse_size, resolve_compress_options
from tests.helpers import make_photo


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 257}, "k=257 must be an integer from 1 to 256"),
        ({"k": True}, "k=True"),
        ({"space": "hsv"}, "one of oklab, lab, rgb"),
        ({"max_size": "big"}, "max_size='big' is not a size; write it like 50KB"),
        ({"dither_strength": float("nan")}, "from 0 to 1"),
        ({"k": 1, "pin": "#000,#fff"}, "pin has 2 colours, but k=1; raise k"),
        ({"k": 4, "transparent_index": 4}, "transparent_index=4"),
        ({"effort": None}, "effort=None"),
    ],
)
def test_invalid_option_is_named(options, message):
    with pytest.raises(imgquant.OptionError, match=message):
        imgquant.quantize(make_photo(), **options)


def test_library_refuses_bits_for_a_format_without_that_option():
    with pytest.raises(imgquant.OptionError, match="bits=4 does not apply to format='png'; write raw or c"):
        imgquant.compress(make_photo(), bits=4)


@pytest.mark.parametrize(("text", "expected"), [("50KB", 50_000), ("50 KiB", 51_200), ("1.5mb", 1_500_000), ("7", 7)])
def test_size_units(text, expected):
    assert parse_size(text) == expected


def test_options_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        resolve_compress_options().k = 4


def test_compress_has_a_parameter_for_each_option_with_the_same_default():
    parameters = dict(inspect.signature(imgquant.compress).parameters)
    del parameters["source"]
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    assert defaults.keys() == {field.name for field in dataclasses.fields(CompressOptions)}
    assert resolve_compress_options(**defaults) == CompressOptions()
