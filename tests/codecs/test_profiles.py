"""Tests of imgquant.codecs.profiles."""

import struct

import numpy as np
import pytest

import imgquant
from imgquant.color import linear_to_srgb
from tests.codecs.helpers import SRGB_RED_IN_DISPLAY_P3, make_png
from tests.helpers import load_rgba

LINEAR_GAMMA = struct.pack(">I", 100_000)


def load_gray_level_64(**chunks):
    return load_rgba(make_png(1, 8, 0, [b"\0\x40"], **chunks))[0, 0, 0]


def test_gamma_is_applied():
    assert load_gray_level_64(gAMA=LINEAR_GAMMA) == round(255 * float(linear_to_srgb(np.array(64 / 255))))


def test_gamma_of_srgb_changes_nothing():
    assert load_gray_level_64(gAMA=struct.pack(">I", 45455)) == 64


def test_srgb_chunk_overrides_gamma():
    assert load_gray_level_64(gAMA=LINEAR_GAMMA, sRGB=b"\0") == 64


def test_wide_gamut_code_points_are_converted():
    data = make_png(1, 8, 2, [b"\0" + SRGB_RED_IN_DISPLAY_P3.tobytes()], cICP=bytes([12, 13, 0, 1]))
    assert load_rgba(data)[0, 0].tolist() == pytest.approx([255, 0, 0, 255], abs=2)


def test_hdr_is_rejected():
    with pytest.raises(imgquant.InputError, match="HDR"):
        load_rgba(make_png(1, 8, 2, [bytes(4)], cICP=bytes([9, 16, 0, 1])))
