import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

import imgquant
from imgquant.compression.options import DITHERS
from imgquant.core.effort import EFFORT_PRESETS
from imgquant.parallel import thread_limit
from tests.helpers import encode_image, get_result_rgba, load_rgba, make_logo, make_noise, make_photo, make_shadow

ALPHA_LEVELS = {"opaque": [255], "binary": [0, 255], "soft": [0, 1, 90, 254, 255]}


def count_colors(rgba):
    return len(np.unique(rgba.reshape(-1, 4), axis=0))


@given(
    height=st.integers(1, 70),
    width=st.integers(1, 70),
    k=st.sampled_from([2, 3, 4, 9, 17, 64, 256]),
    level_step=st.sampled_from([1, 17, 128]),
    alpha_kind=st.sampled_from(list(ALPHA_LEVELS)),
    dither=st.sampled_from(DITHERS),
    space=st.sampled_from(["oklab", "lab", "rgb"]),
    effort=st.sampled_from(list(EFFORT_PRESETS)),
)
def test_result_is_consistent_for_any_image(height, width, k, level_step, alpha_kind, dither, space, effort):
    image = make_noise(height, width, 4, seed=k) // level_step * level_step
    image[..., 3] = np.random.default_rng(width).choice(ALPHA_LEVELS[alpha_kind], (height, width))
    visible_image = image * (image[..., 3:] > 0)

    result = imgquant.quantize(image, k, dither=dither, space=space, effort=effort)

    pixels = get_result_rgba(result)
    assert len(result.palette) == count_colors(pixels)
    assert len(result.palette) <= k
    assert np.array_equal(pixels[..., :3], result.palette[result.labels][..., :3])
    assert (pixels[image[..., 3] == 0, 3] == 0).all()
    assert (pixels[image[..., 3] == 255, 3] == 255).all()
    assert np.array_equal(Image.open(io.BytesIO(result.to_bytes())).convert("RGBA"), pixels)
    if count_colors(visible_image) <= k:
        assert np.array_equal(pixels, visible_image)


@pytest.mark.parametrize(("space", "convert"), [("rgb", np.float64), ("lab", rgb2lab)])
@pytest.mark.parametrize("k", [5, 200])
def test_no_dither_gives_the_nearest_color(space, convert, k):
    image = make_photo((123, 77))
    result = imgquant.quantize(image, k, space=space, dither="none")
    distances = np.square(convert(image)[:, :, None] - convert(np.asarray(result.palette))).sum(axis=3)
    chosen_distances = np.take_along_axis(distances, result.labels[..., None], 2)[..., 0]
    assert np.allclose(chosen_distances, distances.min(axis=2), atol=0.02)


def test_error_is_within_3_percent_of_scikit_learn():
    image = make_photo()
    result = imgquant.quantize(image, 24, space="rgb", dither="none")
    error = np.square(result.palette[result.labels] - image.astype(float)).sum()
    assert error < 1.03 * KMeans(24, random_state=0).fit(image.reshape(-1, 3).astype(float)).inertia_
    assert result.psnr == pytest.approx(10 * np.log10(255**2 * image.size / error), abs=1e-3)


def test_single_pixel_colors_in_a_large_image_are_exact():
    image = np.full((900, 1100, 3), 250, np.uint8)
    image[np.arange(40) * 7, np.arange(40) * 13] = make_noise(40, 3)
    assert np.array_equal(get_result_rgba(imgquant.quantize(image))[..., :3], image)


def test_single_transparent_pixel_stays_transparent():
    image = np.dstack([make_photo((900, 600)), np.full((600, 900), 255, np.uint8)])
    image[333, 777, 3] = 0
    assert np.array_equal(get_result_rgba(imgquant.quantize(image, 16))[..., 3], image[..., 3])


def test_color_under_alpha_0_is_ignored():
    image = np.array(make_logo((0, 0, 0, 0)))
    with_hidden_color = image.copy()
    with_hidden_color[image[..., 3] == 0] = (255, 0, 255, 0)
    assert imgquant.quantize(image, 5).to_bytes() == imgquant.quantize(with_hidden_color, 5).to_bytes()


def test_soft_alpha_is_close_on_dark_and_light_backgrounds():
    result = imgquant.quantize(make_shadow(), 16)
    assert imgquant.compare(make_shadow(), result.to_image()).delta_e_mean < 1.5


def test_auto_dither_draws_no_streaks_in_a_smooth_area():
    y, x = np.mgrid[:200, :300]
    sky = np.dstack([70 + 0.3 * y, 110 + 0.3 * y + 0.03 * x, 190 + 0.2 * y]) + make_noise(200, 300, 3) / 128
    labels = imgquant.quantize(sky.astype(np.uint8), 8).labels
    vertical_changes = np.count_nonzero(np.diff(labels, axis=0))
    horizontal_changes = np.count_nonzero(np.diff(labels, axis=1))
    assert vertical_changes > 0.1 * labels.size
    assert horizontal_changes > 0.6 * vertical_changes


@pytest.mark.parametrize("dither", DITHERS)
def test_thread_count_does_not_change_the_bytes(dither):
    image = make_photo((500, 900))

    def quantize_with_threads(thread_count):
        thread_limit.set(thread_count)
        return imgquant.quantize(image, 40, dither=dither).to_bytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(quantize_with_threads, (1, 2, 5)))) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 50_000), (50_000, 1)])
@pytest.mark.parametrize("dither", ["auto", "atkinson", "blue-noise"])
def test_extreme_shapes_keep_their_size(shape, dither):
    result = imgquant.quantize(make_noise(*shape, 3), 16, dither=dither)
    assert load_rgba(result.to_bytes()).shape == (*shape, 4)


def test_fully_transparent_image_needs_one_color():
    image = make_noise(9, 9, 4) * np.uint8([1, 1, 1, 0])
    assert not get_result_rgba(imgquant.quantize(image, 1)).any()


def test_every_kind_of_source_gives_the_same_bytes_and_is_not_changed():
    image = make_photo((60, 40))
    data = encode_image(image)
    Path("a.png").write_bytes(data)
    read_only = image.repeat(2, axis=1)
    read_only.flags.writeable = False
    opened = Image.open("a.png")
    files = ["a.png", Path("a.png"), data, bytearray(data), io.BytesIO(data), opened, Image.fromarray(image)]
    arrays = [
        read_only[:, ::2],
        np.asfortranarray(image),
        image.astype(">u2") * 257,
        image / 255,
        np.float32(image / 255),
    ]

    results = {imgquant.quantize(source, 8).to_bytes() for source in [*files, *arrays]}

    assert results == {imgquant.quantize(image, 8)._repr_png_()}
    assert np.array_equal(opened, make_photo((60, 40)))
    assert np.array_equal(image, make_photo((60, 40)))


def test_gif_is_scored_against_the_translucent_original():
    result = imgquant.quantize(make_shadow(), 8, format="gif")
    assert result.psnr == pytest.approx(imgquant.compare(make_shadow(), result.to_bytes()).psnr)


def test_background_replaces_transparency():
    result = imgquant.quantize(make_shadow(), palette="epaper7", background="#fff")
    assert len(result.palette) == 7
    assert result.labels[0, 0] == 1


@pytest.mark.parametrize("options", [{"palette": "pico8"}, {"k": 4}])
def test_equal_tiles_of_pixel_art_stay_equal(options):
    tile = make_noise(8, 3)[make_noise(8, 8) % 8].repeat(2, axis=0).repeat(2, axis=1)
    labels = imgquant.quantize(np.tile(tile, (6, 6, 1)), **options).labels
    assert np.array_equal(labels, np.tile(labels[:16, :16], (6, 6)))
