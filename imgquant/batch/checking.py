"""`--check`: decide whether the change that `--in-place` would make to a file is a failure."""

import sys

from imgquant.codecs.interface import DecodeOptions
from imgquant.codecs.metadata_filter import has_location, strip_metadata
from imgquant.codecs.registry import detect_codec
from imgquant.errors import OutputError
from imgquant.text import format_size

MIN_SAVING_FRACTION = 0.01  # A smaller saving is not worth a new revision of a binary file.


def check_change_is_negligible(input_data: bytes, output_data: bytes, is_required: bool) -> None:
    """Raise OutputError unless replacing `input_data` by `output_data` would gain next to nothing.

    Parameters
    ----------
    input_data, output_data : bytes
        The file, and what `in_place` would replace it with.
    is_required : bool
        Whether the input violates an option, such as `k` or `max_size`, so that it fails whatever the saving.
    """
    if output_data == input_data:
        return
    saved_bytes = len(input_data) - len(output_data)
    saved_fraction = saved_bytes / len(input_data)
    change = f"it would change from {len(input_data):,} to {len(output_data):,} bytes"
    if saved_fraction >= MIN_SAVING_FRACTION:
        raise OutputError(f"{change}, saving {format_size(saved_bytes)} ({saved_fraction:.0%}); run with --in-place")
    if is_required:
        raise OutputError(f"{change} to meet the options; run with --in-place")
    if has_location(input_data) and not has_location(output_data):
        raise OutputError("its metadata hold a location; run with --in-place to remove it")
    if _read_metadata_blocks(input_data) != _read_metadata_blocks(strip_metadata(input_data, keep_embedded=True)):
        raise OutputError("its EXIF or XMP metadata hold private fields; run with --in-place to remove them")


def _read_metadata_blocks(data: bytes) -> tuple[bytes | None, bytes | str | None]:
    """Return the EXIF and XMP blocks of a valid image file."""
    codec = detect_codec(data)
    if codec is None or codec.decode is None:
        return None, None
    metadata = codec.decode(data, DecodeOptions(sys.maxsize)).metadata
    return metadata.exif, metadata.xmp
