"""`--copy-others`: the content of a file that is copied, and not processed."""

from imgquant.codecs.metadata_filter import strip_metadata
from imgquant.codecs.registry import detect_format, get_path_format
from imgquant.compression.lossless import build_payload_notes


def filter_copied_file(path: str, data: bytes) -> tuple[bytes, list[str]]:
    """Return the bytes to copy and the notes on them. An image loses its private metadata, whatever its name.

    A TIFF container under another extension is copied as it is, because a camera's raw file needs its EXIF.
    """
    format = detect_format(data)
    if format is None or (format == "tiff" and not get_path_format(path)):
        return data, []
    filtered = strip_metadata(data)
    return filtered, build_payload_notes(data, filtered, kept_payloads=[])
