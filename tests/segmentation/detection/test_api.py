import json
from dataclasses import asdict

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import data

from imgquant.errors import InputError, OptionError
from imgquant.segmentation.detection.api import (
    ObjectModel,
    ObjectOverrides,
    adapt_model,
    compute_halo,
    compute_mask,
    compute_tile_alignment,
    detect_objects,
    estimate_model,
    filter_objects,
    find_objects,
    split_mask,
)
from imgquant.segmentation.detection.model import MIN_SEPARATION
from tests.helpers import SAMPLES
from tests.segmentation.detection.helpers import FOUR_DISKS, add_noise, draw_disks


def get_objects(image, overrides=None, valid=None, spacing=None):
    return detect_objects(image, overrides, valid=valid, spacing=spacing)[1]


def draw_tissue(nucleus_radius):
    """Draw 36 purple nuclei on a pink, fibrous stroma with white gaps."""
    centers = [(20 + 40 * row, 20 + 40 * column, nucleus_radius) for row in range(6) for column in range(6)]
    field = ndimage.gaussian_filter(add_noise(np.zeros((240, 240))), (2, 6))
    stroma = np.clip(field / field.std() + 1, 0, 1.3)[..., None] * (0.25, 0.7, 0.35)
    density = np.where(draw_disks(centers, (240, 240))[..., None], (1.2, 1.7, 0.8), stroma)
    return add_noise(235 * np.exp(-density)).clip(0, 255).astype(np.uint8)


def draw_nuclei_with_foci(focus_contrast):
    """Return 9 nuclei of contrast 100 with 7 foci each, and their mask."""
    nuclei = [(45 + 83 * row, 45 + 83 * column, 24) for row, column in np.ndindex(3, 3)]
    offsets = [(0, 1), (-14, 3), (13, -5), (-6, -13), (7, 13), (-9, 15), (5, -17)]
    foci = [(row + down, column + right, 3) for row, column, _ in nuclei for down, right in offsets]
    mask = draw_disks(nuclei)
    return add_noise(ndimage.gaussian_filter(100.0 * mask + focus_contrast * draw_disks(foci), 1)), mask


def compute_vignette(size=256):
    rows, columns = np.ogrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    return np.exp(-0.7 * (rows**2 + columns**2))


@pytest.fixture
def nuclei():
    return tifffile.imread(SAMPLES / "nuclei.tif")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("background", "foreground"), [(0.7, 2), (0.7, 4), (0.7, 20), (0, 0.7)])
def test_disks_on_poisson_noise(background, foreground, seed):
    image = np.random.default_rng(seed).poisson(np.where(draw_disks(FOUR_DISKS), foreground, background))
    assert get_objects(image).count == 4


@pytest.mark.parametrize("sigma", [0, 5])
@pytest.mark.parametrize("radius", [17, 18, 19, 20])
@pytest.mark.parametrize("sign", [1, -1])
def test_disks_that_cover_most_of_the_image(radius, sign, sigma):
    disks = [(20 + 40 * row, 20 + 40 * column, radius) for row in range(5) for column in range(5)]
    assert get_objects(add_noise(sign * 100.0 * draw_disks(disks, (200, 200)), sigma)).count == 25


def test_vignetted_nuclei(corpus):
    assert get_objects(tifffile.imread(corpus / "cases" / "vignetted_nuclei.tif")).count == 48


def test_one_nucleus_twenty_times_brighter_than_the_others(nuclei):
    assert get_objects(nuclei).count == 24


@pytest.mark.parametrize("size", [200, 300, 512])
@pytest.mark.parametrize("vignetted", [False, True])
@pytest.mark.parametrize("mean", [None, 0.05, 0.7, 30, 10_000])
def test_empty_well_has_no_objects(mean, vignetted, size):
    illumination = compute_vignette(size) if vignetted else np.ones((size, size))
    random = np.random.default_rng(1)
    image = random.normal(500 * illumination, 10) if mean is None else random.poisson(mean * illumination)
    model, objects = detect_objects(image)
    assert objects.count == 0
    assert not model.is_separated


@pytest.mark.parametrize("sigma", [0.7, 1, 4])
def test_correlated_noise_is_not_separated(sigma):
    assert not estimate_model(ndimage.gaussian_filter(add_noise(np.zeros((256, 256))), sigma)).is_separated


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (3, 3), (64, 64), (64, 64, 3)])
def test_constant_image_has_no_objects(shape):
    assert get_objects(np.full(shape, 7, np.uint8)).count == 0


@pytest.mark.parametrize("sigma", [0, 5])
def test_min_area_keeps_small_disks(sigma):
    disks = [(60, 45 + 80 * index, 30) for index in range(3)] + [(180, 30 + 30 * index, 5) for index in range(7)]
    image = add_noise(100.0 * draw_disks(disks), sigma)
    default = get_objects(image)
    assert default.count + default.area_filtered_count == 10
    assert get_objects(image, ObjectOverrides(min_area=20)).count == 10
    assert get_objects(image, ObjectOverrides(min_area=20, max_area=200)).count == 7


def test_disks_of_very_different_sizes(corpus):
    image = np.asarray(Image.open(corpus / "cases" / "four_discs.png"))
    objects = get_objects(image, ObjectOverrides(min_area=10))
    assert objects.count == 4
    np.testing.assert_array_equal(objects.labels > 0, image > 120)


@pytest.mark.parametrize("sigma", [0, 4])
def test_object_in_a_corner(sigma):
    mask = draw_disks([(0, 0, 70)])
    np.testing.assert_allclose(get_objects(add_noise(100.0 * mask, sigma)).labels.sum(), mask.sum(), rtol=0.03)


def test_rare_small_objects_are_separated():
    model, objects = detect_objects(add_noise(100.0 * draw_disks([(50, 50, 5), (100, 100, 5)]), 4))
    assert objects.count == 2
    assert model.is_separated


def test_bright_debris_does_not_set_the_diameter():
    nuclei = draw_disks([(20 + 25 * row, 20 + 25 * column, 5) for row in range(4) for column in range(9)])
    assert get_objects(add_noise(100.0 * nuclei + 800.0 * draw_disks([(190, 128, 16)]))).count == 37


@pytest.mark.parametrize(
    ("size", "sigma"), [((4, 100), 0), ((10, 40), 4), ((20, 160), 0), ((20, 160), 4), ((60, 60), 4), ((100, 180), 4)]
)
def test_rectangle_keeps_its_area(size, sigma):
    image = np.zeros((200, 220))
    image[40 : 40 + size[0], 20 : 20 + size[1]] = 100
    objects = get_objects(add_noise(image, sigma))
    assert objects.count == 1
    assert np.count_nonzero(objects.labels) == pytest.approx(size[0] * size[1], rel=0.03)


@pytest.mark.parametrize("nucleus_radius", [7, 12, 16])
def test_nuclei_in_stained_tissue(nucleus_radius):
    model, objects = detect_objects(draw_tissue(nucleus_radius))
    assert model.polarity == "dark"
    assert objects.count == 36


@pytest.mark.parametrize(("gain", "offset", "dtype"), [(200, 1000, np.uint16), (-1, 255, np.uint8)])
def test_affine_change_of_a_stained_image_has_no_effect(gain, offset, dtype):
    image = draw_tissue(12)
    converted = (image.astype(int) * gain + offset).astype(dtype)
    np.testing.assert_array_equal(get_objects(converted).labels, get_objects(image).labels)


def test_purple_background_is_not_a_stain():
    image = np.where(draw_disks(FOUR_DISKS)[..., None], (230, 230, 230), (70, 20, 110))
    model, objects = detect_objects(add_noise(image))
    assert (model.polarity, model.stain_range, objects.count) == ("bright", None, 4)


def test_nuclei_with_bright_foci_are_not_split():
    foci = [(row + offset, column + offset, 2) for row, column, _ in FOUR_DISKS for offset in (-7, 0, 7)]
    image = add_noise(100.0 * draw_disks(FOUR_DISKS) + 120.0 * draw_disks(foci))
    areas = np.bincount(get_objects(image).labels.ravel())[1:]
    assert areas.tolist() == pytest.approx([np.pi * 15**2] * 4, rel=0.1)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("focus_contrast", [150, 300, 500])
def test_nuclei_are_the_objects_however_intense_their_foci(focus_contrast, sign):
    image, mask = draw_nuclei_with_foci(focus_contrast)
    areas = np.bincount(get_objects(sign * image).labels.ravel())[1:]
    assert areas.tolist() == pytest.approx([mask.sum() / 9] * 9, rel=0.1)


def test_diameter_selects_the_foci_instead_of_their_nuclei():
    assert get_objects(draw_nuclei_with_foci(500)[0], ObjectOverrides(diameter=6)).count == 63


@pytest.mark.parametrize("pitch", [12, 13])
def test_nuclei_of_a_colony_are_not_foci(pitch):
    centers = [(50 + 75 * row, 50 + 75 * column) for row, column in np.ndindex(3, 3)]
    offsets = pitch * (np.argwhere(np.ones((4, 4))) - 1.5)
    mask = draw_disks([(row + down, column + right, 4.5) for row, column in centers for down, right in offsets])
    assert get_objects(add_noise(ndimage.gaussian_filter(100.0 * mask, 1))).count == 144


@pytest.mark.parametrize("amplitude", [300, 60_000, -400])
@pytest.mark.parametrize(("disks", "expected_count"), [([], 0), (FOUR_DISKS, 4)])
def test_hot_and_dead_pixels_are_not_objects(disks, expected_count, amplitude):
    image = add_noise(np.full((256, 256), 500.0) + 100 * draw_disks(disks), 10)
    image[[0, 30, 120, 120, 220, 240], [9, 130, 20, 21, 128, 255]] += amplitude
    assert get_objects(image).count == expected_count


def test_study_model_ignores_hot_pixels_in_an_empty_well():
    model = estimate_model(add_noise(100.0 * draw_disks([(50, 50, 6), (150, 90, 6)]), 10))
    empty_well = add_noise(np.zeros((256, 256)), 10)
    empty_well[[30, 120], [130, 20]] = 60_000
    assert find_objects(empty_well, adapt_model(model, empty_well)).count == 0


@pytest.mark.parametrize("sigma", [0, 10])
@pytest.mark.parametrize("size", [32, 40, 56, 64])
def test_small_vignetted_image_has_no_objects(size, sigma):
    assert get_objects(add_noise(500 * compute_vignette(size), sigma)).count == 0


@pytest.mark.parametrize("sigma", [0, 4])
@pytest.mark.parametrize("background", [None, "none"])
@pytest.mark.parametrize(
    "dark_disks",
    [
        [(125, 110, 15), (125, 160, 15)],
        [(20, 120, 15), (230, 230, 20)],
        [(125, 50, 30), (115, 130, 30)],
        [(118, 25 + 42 * index, 15) for index in range(6)],
    ],
)
def test_polarity_selects_among_bright_and_dark_disks(dark_disks, background, sigma):
    image = add_noise(80.0 * draw_disks(FOUR_DISKS) - 80.0 * draw_disks(dark_disks), sigma)
    assert get_objects(image, ObjectOverrides(polarity="bright", background=background)).count == 4
    assert get_objects(image, ObjectOverrides(polarity="dark", background=background)).count == len(dark_disks)


def test_tile_with_bright_and_dark_disks_equals_the_whole_image():
    image = add_noise(np.tile(80.0 * draw_disks(FOUR_DISKS) - 80.0 * draw_disks([(125, 110, 15)]), (1, 6)), 20)
    model = estimate_model(image, ObjectOverrides(polarity="bright"))
    halo = compute_halo(model)[1]
    start = 7 * compute_tile_alignment(model)[1]
    tile_mask = compute_mask(image[:, start : start + 3 * halo], model)
    assert model.has_opposite_objects
    expected = compute_mask(image, model)[:, start + halo : start + 2 * halo]
    np.testing.assert_array_equal(tile_mask[:, halo:-halo], expected)


def test_nuclei_in_textured_stroma_are_separated():
    nuclei = draw_disks([(20 + 40 * row, 20 + 40 * column, 7) for row, column in np.ndindex(6, 6)], (240, 240))
    field = ndimage.gaussian_filter(add_noise(np.zeros((240, 240))), (1.5, 4))
    hematoxylin = np.where(nuclei, 1.2, np.maximum(0.35 + 0.25 * field / field.std(), 0))
    model, objects = detect_objects(
        add_noise(235 * np.exp(-hematoxylin[..., None] * (0.8, 0.9, 0.4) - (0.2, 0.7, 0.3)))
    )
    assert np.mean(objects.labels[nuclei] > 0) > 0.9
    assert model.separation < MIN_SEPARATION
    assert model.is_separated


@pytest.mark.parametrize("radius", [3, 10, 40, 90])
def test_single_disk(radius):
    assert get_objects(add_noise(100.0 * draw_disks([(128, 128, radius)]))).count == 1


@pytest.mark.parametrize("radius", [20, 30, 40])
def test_holes_are_filled_whatever_their_size(radius):
    disks = draw_disks([(128, 64, radius), (128, 192, radius)])
    objects = get_objects(100 * (disks & ~draw_disks([(128, 64, 8), (128, 192, 12)])))
    assert objects.count == 2
    assert np.count_nonzero(objects.labels == 1) == pytest.approx(np.count_nonzero(objects.labels == 2), rel=0.01)


@pytest.mark.parametrize(("gain", "offset", "dtype"), [(30, 1000, np.uint32), (-1, 70_000, np.int32), (1e-6, 0, float)])
def test_affine_change_of_values_has_no_effect(nuclei, gain, offset, dtype):
    converted = (nuclei.astype(float) * gain + offset).astype(dtype)
    np.testing.assert_array_equal(get_objects(converted).labels, get_objects(nuclei).labels)


def test_uint8_uint16_and_inverted_give_equal_labels():
    image = data.coins()
    expected = get_objects(image).labels
    np.testing.assert_array_equal(get_objects(image.astype(np.uint16) * 257).labels, expected)
    np.testing.assert_array_equal(get_objects(255 - image).labels, expected)


def test_coins():
    assert get_objects(data.coins()).count == 24


@pytest.mark.parametrize("shaded", [False, True])
@pytest.mark.parametrize("color", [(160, 80, 120), (200, 200, 90), (40, 30, 20)])
def test_colored_objects(color, shaded):
    image = np.where(draw_disks(FOUR_DISKS)[..., None], color, (80, 160, 120))
    assert get_objects(add_noise(image * compute_vignette()[..., None] if shaded else image)).count == 4


def test_nodata_has_no_effect(nuclei):
    valid = np.indices(nuclei.shape)[1] < 200
    objects = get_objects(np.where(valid, nuclei, 65_535), valid=valid)
    np.testing.assert_array_equal(objects.labels, get_objects(np.where(valid, nuclei, np.nan)).labels)
    assert not objects.labels[~valid].any()
    assert objects.count == get_objects(nuclei[:, :200]).count


@pytest.mark.parametrize("z_spacing", [1, 3])
@pytest.mark.parametrize("centers", [[(30, 40, 30), (30, 40, 52)], [(19, 40, 40), (41, 40, 40)]])
def test_touching_spheres(centers, z_spacing):
    coordinates = np.moveaxis(np.mgrid[:60:z_spacing, :80, :80], 0, -1)
    mask = np.any([np.linalg.norm(coordinates - center, axis=-1) <= 13 for center in centers], axis=0)
    assert get_objects(add_noise(100.0 * mask, 10), spacing=(z_spacing, 1, 1)).count == 2


@pytest.mark.parametrize("plane_count", [1, 3])
def test_stack_thinner_than_its_objects(plane_count):
    stack = add_noise(100.0 * np.stack([draw_disks(FOUR_DISKS)] * plane_count))
    assert get_objects(stack, spacing=(1, 1, 1)).count == 4


def test_large_disks_in_a_small_noisy_image():
    assert get_objects(add_noise(100.0 * draw_disks([(43, 43, 20), (43, 124, 20)], (87, 168)), 35)).count == 2


def test_saved_model_gives_the_same_labels():
    image = draw_tissue(12)
    model, objects = detect_objects(image)
    restored = ObjectModel(**json.loads(json.dumps(asdict(model))))
    np.testing.assert_array_equal(find_objects(image, restored).labels, objects.labels)


def test_object_beside_nodata_is_on_the_edge():
    valid = np.indices((256, 256))[1] < 200
    objects = detect_objects(add_noise(100.0 * draw_disks(FOUR_DISKS)), valid=valid, exclude_edge=True)[1]
    assert (objects.count, objects.edge_filtered_count) == (3, 1)


def test_split_mask_separates_overlapping_disks():
    mask = draw_disks([(100, 100, 20), (100, 134, 20)])
    assert filter_objects(split_mask(mask)).count == 2


@pytest.mark.parametrize("background", [None, "none"])
def test_adapted_model_follows_the_offset_and_keeps_an_empty_well_empty(background):
    image = add_noise(100.0 * draw_disks(FOUR_DISKS))
    model = estimate_model(image, ObjectOverrides(background=background))
    empty_well = add_noise(np.full((256, 256), 300.0))
    assert find_objects(image + 500, adapt_model(model, image + 500)).count == 4
    assert find_objects(empty_well, adapt_model(model, empty_well)).count == 0


def test_tile_with_halo_equals_the_whole_image(nuclei):
    image = np.tile(nuclei, (1, 5))
    model = estimate_model(image)
    halo = compute_halo(model)[1]
    tile_mask = compute_mask(image[:, halo : 5 * halo], model)
    np.testing.assert_array_equal(tile_mask[:, halo:-halo], compute_mask(image, model)[:, 2 * halo : 4 * halo])


def test_overrides_are_in_the_model(nuclei):
    model = estimate_model(nuclei, ObjectOverrides(diameter=30, polarity="dark", background=99, smooth=0))
    assert (model.diameter, model.polarity, model.background_width, model.sigma) == (30, "dark", 99, 0)


def test_negative_diameter_is_refused():
    with pytest.raises(OptionError, match="diameter=-1"):
        ObjectOverrides(diameter=-1)


def test_model_for_other_bands_is_refused(nuclei):
    with pytest.raises(InputError, match=r"image.shape\[-1\]=2"):
        find_objects(np.zeros((20, 20, 2)), estimate_model(nuclei))
