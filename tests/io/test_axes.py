"""Tests of imgquant.io.axes."""

import numpy as np
import pytest
import tifffile

from imgquant.core.scene import Scene
from imgquant.errors import InputError, OptionError
from tests.codecs.tiff.helpers import load_stack, make_ramp, read_values


@pytest.mark.parametrize(
    ("axes", "shape", "expected_scene", "band_count"),
    [
        ("ZYX", (21, 8, 9), Scene("Z", (21,)), 1),
        ("tyx", (21, 8, 9), Scene("T", (21,)), 1),
        ("ZTYX", (2, 3, 8, 9), Scene("TZ", (3, 2)), 1),
        ("CYX", (4, 8, 9), Scene(), 4),
        ("YXC", (8, 9, 21), Scene(), 21),
        ("TCZYX", (2, 5, 3, 8, 9), Scene("TZ", (2, 3)), 5),
    ],
)
def test_axes_name_the_dimensions(axes, shape, expected_scene, band_count):
    image = load_stack(make_ramp(*shape), axes=axes)
    assert image.scenes == (expected_scene,)
    assert next(image.iterate_frames()).values.shape == (8, 9, band_count)


def test_pages_are_ordered_by_time_and_then_depth():
    values = make_ramp(2, 3, 8, 9)
    assert np.array_equal(read_values(load_stack(values, axes="ZTYX"))[1], values[1, 0])


@pytest.mark.parametrize("shape", [(21, 64, 64), (100, 64, 64), (21, 64, 80)])
def test_ambiguous_shape_is_refused(shape):
    with pytest.raises(InputError, match="ambiguous; pass axes='ZYX'"):
        load_stack(make_ramp(*shape))


@pytest.mark.parametrize("shape", [(64, 64, 224), (40, 60, 6), (2, 3, 3)])
def test_other_shapes_have_bands_last(shape):
    assert load_stack(make_ramp(*shape)).width == shape[1]


@pytest.mark.parametrize(("axes", "error"), [("ZZYX", OptionError), ("ZY", OptionError), ("TZYX", InputError)])
def test_invalid_axes_are_refused(axes, error):
    with pytest.raises(error, match=f"axes='{axes}' must"):
        load_stack(make_ramp(5, 8, 9), axes=axes)


def test_axes_name_the_pages_of_a_file():
    tifffile.imwrite("a.tif", make_ramp(5, 8, 9))
    assert load_stack().scenes == (Scene("I", (5,)),)
    assert load_stack(axes="ZYX").scenes == (Scene("Z", (5,)),)
