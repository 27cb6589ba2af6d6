"""Reduce the size of a JPEG by entropy coding its coefficients again."""

import imagecodecs

from imgquant.codecs.interface import LosslessOptions, LosslessResult
from imgquant.codecs.jpeg.segments import APP14, join_segments, split_segments
from imgquant.core.image import Image


def optimize_jpeg_losslessly(data: bytes, image: Image, options: LosslessOptions) -> LosslessResult:
    """Return the smaller of a file without payloads and its transcoding, if it can be transcoded."""
    try:
        transcoded = transcode_jpeg(data)
    except ValueError, imagecodecs.JpegError:
        # libjpeg rejects some valid files: lossless ones, and those that redefine a quantization table between scans.
        return LosslessResult(data)
    return LosslessResult(min(data, transcoded, key=len))


def transcode_jpeg(data: bytes) -> bytes:
    """Store a JPEG's coefficients with optimal Huffman tables, as progressive or baseline, whichever is smaller.

    Parameters
    ----------
    data : bytes
        A DCT-based JPEG file.

    Returns
    -------
    bytes
        The first image, with the same pixels and the same metadata segments. It may be larger than `data`.

    Raises
    ------
    imagecodecs.JpegError
        If libjpeg cannot transcode the file.
    """
    candidates = [
        imagecodecs.jpeg_transcode(data, optimize=True, progressive=is_progressive, copy="none")
        for is_progressive in (True, False)
    ]
    original_segments, _ = split_segments(data)
    transcoded_segments, _ = split_segments(bytes(min(candidates, key=len)))
    metadata_segments = [segment for segment in original_segments if segment.is_metadata]
    # APP14 declares the color transform of the coded data, so the transcoder's replaces the original.
    adobe_segments = [segment for segment in transcoded_segments if segment.marker == APP14]
    if adobe_segments:
        metadata_segments = [segment for segment in metadata_segments if segment.marker != APP14]
    coding_segments = [segment for segment in transcoded_segments if not segment.is_metadata]
    return join_segments([*metadata_segments, *adobe_segments, *coding_segments])
