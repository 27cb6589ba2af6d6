"""Tests of the `imgquant compare` command."""

import json
from pathlib import Path

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import imgquant
from tests.helpers import PHOTO, SAMPLES, encode_image, load_rgba, make_photo, run_cli_error


@pytest.mark.filterwarnings("ignore:.*structural_similarity")  # Its successor, skimage2, is not yet public.
def test_metrics_and_difference_map_match_scikit_image(invoke_app):
    imgquant.quantize(PHOTO, 16).save("a.png")
    original = load_rgba(PHOTO)[..., :3]
    result = load_rgba("a.png")[..., :3]
    delta_e = deltaE_ciede2000(rgb2lab(original), rgb2lab(result))
    expected_ssim = structural_similarity(original, result, channel_axis=2, data_range=255)

    record = json.loads(invoke_app("compare", PHOTO, "a.png", "-o", "map.png", "--json"))

    assert record["psnr"] == pytest.approx(peak_signal_noise_ratio(original, result), abs=1e-3)
    assert record["ssim"] == pytest.approx(expected_ssim, abs=1e-4)
    assert record["delta_e_mean"] == pytest.approx(delta_e.mean(), abs=0.01)
    assert record["delta_e_95"] == pytest.approx(np.percentile(delta_e, 95), abs=0.01)
    assert np.corrcoef(load_rgba("map.png")[..., 0].ravel(), delta_e.ravel())[0, 1] > 0.8


def test_identical_images_have_null_psnr_and_full_quality(invoke_app):
    record = json.loads(invoke_app("compare", PHOTO, PHOTO, "--json"))
    assert record["psnr"] is None
    assert record["quality"] == 100
    assert record["delta_e_95"] == 0


def test_images_of_different_sizes_are_rejected():
    assert "same size" in run_cli_error("compare", PHOTO, SAMPLES / "logo.png", code=1)


@pytest.mark.parametrize("private_name", ["a.png", "b.png"])
def test_difference_map_has_no_wider_permissions_than_either_input(invoke_app, private_name):
    for name in ("a.png", "b.png"):
        Path(name).write_bytes(encode_image(make_photo((32, 32))))
    Path(private_name).chmod(0o600)
    invoke_app("compare", "a.png", "b.png", "-o", "map.png")
    assert Path("map.png").stat().st_mode & 0o777 == 0o600
