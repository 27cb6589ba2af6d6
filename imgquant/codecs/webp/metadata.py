"""Write and filter the metadata chunks of a WebP file."""

from collections.abc import Iterable

from imgquant.codecs.exif import build_exif, filter_exif
from imgquant.codecs.payloads import Payload, build_unknown_payload, find_trailer_payloads, is_padding
from imgquant.codecs.webp.chunks import HAS_EXIF, HAS_XMP, Chunk, get_file_end, join_chunks, split_chunks
from imgquant.codecs.xmp import build_xmp, filter_xmp
from imgquant.core.image import Metadata

RENDERING_CHUNK_KINDS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
REMOVABLE_CHUNK_KINDS = (b"EXIF", b"XMP ", b"XMP\0", b"C2PA", b"PSAI", b"JUNK")  # PSAI holds Photoshop's settings.
FLAGS_BY_CHUNK_KIND = frozendict({b"EXIF": HAS_EXIF, b"XMP ": HAS_XMP})


def build_metadata_chunks(metadata: Metadata) -> list[Chunk]:
    """Return the EXIF and XMP chunks, omitting any that is empty."""
    chunks = [Chunk(b"EXIF", build_exif(metadata)), Chunk(b"XMP ", build_xmp(metadata))]
    return [chunk for chunk in chunks if chunk.body]


def get_metadata_flags(chunks: Iterable[Chunk]) -> int:
    """Return the VP8X flags that declare the metadata among `chunks`."""
    flags = 0
    for chunk in chunks:
        flags |= FLAGS_BY_CHUNK_KIND.get(chunk.kind, 0)
    return flags


def find_webp_payloads(data: bytes) -> list[Payload]:
    """Return the unknown chunks of a file, and any data after its end."""
    payloads = [
        build_unknown_payload(kind, "chunk")
        for kind, body in split_chunks(data)
        if kind not in RENDERING_CHUNK_KINDS + REMOVABLE_CHUNK_KINDS and not is_padding(body)
    ]
    return payloads + find_trailer_payloads(data[get_file_end(data) :])


def strip_webp_metadata(data: bytes, keep_embedded: bool) -> bytes:
    """Return the file with only the allowed metadata. No payload survives it, even with `keep_embedded`."""
    filtered_chunks = [Chunk(chunk.kind, _filter_body(chunk)) for chunk in split_chunks(data)]
    first_chunk, *later_chunks = (chunk for chunk in filtered_chunks if chunk.body)
    if first_chunk.kind == b"VP8X":
        flags = (first_chunk.body[0] & ~(HAS_EXIF | HAS_XMP)) | get_metadata_flags(later_chunks)
        first_chunk = Chunk(b"VP8X", bytes([flags]) + first_chunk.body[1:])
    return join_chunks([first_chunk, *later_chunks])


def _filter_body(chunk: Chunk) -> bytes:
    """Return the allowed content of a chunk; empty if it has none."""
    if chunk.kind == b"EXIF":
        return filter_exif(chunk.body)
    if chunk.kind == b"XMP ":
        return filter_xmp(chunk.body)
    return chunk.body if chunk.kind in RENDERING_CHUNK_KINDS else b""
