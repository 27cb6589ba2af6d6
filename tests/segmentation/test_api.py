"""`segment` on stored values, masks and invalid arguments."""

import imagecodecs
import numpy as np
import pytest
import tifffile

import imgquant
from benchmarks.draw_samples import strokes
from tests.helpers import encode_animation, encode_image, make_moving_square, make_noise
from tests.segmentation.helpers import make_square_image

IS_EXCLUDED = np.arange(100)[:, None].repeat(100, 1) >= 50


@pytest.mark.parametrize(
    ("dtype", "background", "foreground"),
    [("u2", 200, 340), ("i2", -900, -700), ("u4", 4e9, 4e9 + 90), ("f4", 1e-5, 3e-5), ("f8", 1e7, -1e7)],
)
def test_stored_values_of_any_dtype_are_clustered(dtype, background, foreground):
    values = make_square_image(dtype, background, foreground)
    tifffile.imwrite("a.tif", values, compression="zlib", tile=(32, 32))
    for source in (values, "a.tif"):
        _, row = imgquant.segment(source, 2).stats
        assert row["share"] == 0.09
        assert row["mean_1"] == pytest.approx(values[10:40, 20:50].mean(dtype=float), rel=1e-8)


def test_missing_and_masked_pixels_are_excluded():
    values = make_square_image("f4", 1, 2)
    results = [
        imgquant.segment(np.where(IS_EXCLUDED, np.nan, values), 2),
        imgquant.segment(np.ma.masked_array(values + 99 * IS_EXCLUDED, IS_EXCLUDED), 2),
        imgquant.segment(values + 99 * IS_EXCLUDED, 2, mask=~IS_EXCLUDED),
        imgquant.segment(np.uint8(100 * values + 20 * IS_EXCLUDED), 2, mask=encode_image(~IS_EXCLUDED)),
    ]
    for result in results:
        assert np.array_equal(result.labels == 0, IS_EXCLUDED)
        assert result.stats[1]["share"] == 0.18


@pytest.mark.parametrize("band_count", [2, 4, 6])
@pytest.mark.parametrize("layout", ["contig", "separate", "imagej", "ome"])
def test_every_band_is_used(band_count, layout):
    noise_bands = make_noise(100, 100, band_count - 1).astype("u2") // 32 + 500
    values = np.dstack([noise_bands, make_square_image("u2", 200, 900)])
    if layout in ("imagej", "ome"):
        tiff_options = {layout: True, "metadata": {"axes": "CYX"}}
    else:
        tiff_options = {"planarconfig": layout, "photometric": "rgb" if band_count == 4 else "minisblack"}
    tifffile.imwrite("a.tif", values if layout == "contig" else values.transpose(2, 0, 1), **tiff_options)
    assert imgquant.segment("a.tif", 2).stats[1]["share"] == 0.09
    assert imgquant.segment("a.tif", 2, bands=[band_count]).stats[1]["share"] == 0.09
    assert imgquant.segment("a.tif", 2, bands="1").stats[1]["share"] > 0.3


def test_16_bit_color_is_clustered_at_full_precision():
    values = np.dstack([make_square_image("u2", 30_000, 30_100)] * 3)
    result = imgquant.segment(imagecodecs.png_encode(values), 2)
    assert result.stats[1]["share"] == 0.09
    assert result.classes.space == "lab"


def test_only_the_first_frame_of_an_animation_is_used():
    result = imgquant.segment(encode_animation(make_moving_square(3)), 2)
    assert result.labels.ndim == 2
    assert result.notes == ["used frame 1 of 3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mask": np.ones((3, 3), bool)}, "the mask is 3x3"),
        ({"teach": np.full((9, 9, 4), 255, np.uint8)}, "the --teach image is 9x9"),
        ({"teach": strokes(np.zeros((100, 100), bool))}, "1 opaque colour"),
        ({"bands": "2"}, "no band 2"),
        ({"bands": "0"}, "integers from 1"),
        ({"pixel_size": "0.5"}, "with its unit"),
        ({"k": 2, "objects_of": 3}, "no class 3"),
    ],
)
def test_error_names_the_invalid_argument(arguments, message):
    with pytest.raises(imgquant.ImgquantError, match=message):
        imgquant.segment(make_square_image("u2", 200, 900), **arguments)
