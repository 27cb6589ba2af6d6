"""Tests of imgquant.codecs.png.metadata."""

import pytest

from imgquant.codecs.metadata_filter import strip_metadata
from imgquant.codecs.png.chunks import Chunk, join_chunks, split_chunks
from tests.codecs.helpers import DISPLAY_P3_PROFILE, SRGB_RED_IN_DISPLAY_P3, make_png
from tests.helpers import encode_image, load_rgba


@pytest.mark.parametrize("code_point", [2, 7])
def test_profile_overrides_unspecified_or_unknown_code_points(code_point):
    header, *chunks = split_chunks(encode_image(SRGB_RED_IN_DISPLAY_P3, icc_profile=DISPLAY_P3_PROFILE))
    data = join_chunks([header, Chunk(b"cICP", bytes([code_point, code_point, 0, 1])), *chunks])
    assert load_rgba(data)[0, 0] == pytest.approx([255, 0, 0, 255], abs=2)


@pytest.mark.parametrize("keep_embedded", [True, False])
def test_embedded_document_is_kept_only_on_request(keep_embedded):
    data = make_png(1, 8, 0, [b"\0a"], tEXt=b"mxfile\0%3Cmxfile%3E")
    assert (b"mxfile" in strip_metadata(data, keep_embedded=keep_embedded)) == keep_embedded
