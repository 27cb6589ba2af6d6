"""Parse and serialize the RIFF chunks of a WebP file."""

from collections.abc import Iterable
from typing import NamedTuple

CHUNK_HEADER_SIZE = 8  # The type and the length.
FILE_HEADER_SIZE = 12  # The RIFF chunk's header, and "WEBP".
FRAME_HEADER_SIZE = 16  # The fields of an ANMF chunk before its bitstream, of which the last is the flags.
MAX_UINT24 = 0xFFFFFF

HAS_ICC_PROFILE = 0x20  # Flags of the VP8X chunk.
HAS_ALPHA = 0x10
HAS_EXIF = 0x08
HAS_XMP = 0x04
IS_ANIMATED = 0x02


class Chunk(NamedTuple):
    """A chunk without its length and padding."""

    kind: bytes  # The four-character code.
    body: bytes


def get_file_end(data: bytes) -> int:
    """Return the offset at which the RIFF chunk ends."""
    return min(len(data), CHUNK_HEADER_SIZE + int.from_bytes(data[4:8], "little"))


def split_chunks(data: bytes) -> list[Chunk]:
    """Return the top-level chunks, up to the length that the RIFF header declares."""
    file_end = get_file_end(data)
    chunks = []
    offset = FILE_HEADER_SIZE
    while offset + CHUNK_HEADER_SIZE <= file_end:
        body_start = offset + CHUNK_HEADER_SIZE
        body_size = int.from_bytes(data[offset + 4 : body_start], "little")
        chunks.append(Chunk(data[offset : offset + 4], data[body_start : body_start + body_size]))
        offset = body_start + body_size + body_size % 2
    return chunks


def serialize_chunk(chunk: Chunk) -> bytes:
    """Return a chunk with its header, padded to an even length."""
    padding = bytes(len(chunk.body) % 2)
    return chunk.kind + len(chunk.body).to_bytes(4, "little") + chunk.body + padding


def join_chunks(chunks: Iterable[Chunk]) -> bytes:
    """Return the file that consists of `chunks`."""
    return serialize_chunk(Chunk(b"RIFF", b"WEBP" + b"".join(map(serialize_chunk, chunks))))


def pack_uint24(*values: int) -> bytes:
    """Pack each value into three little-endian bytes, saturating at the maximum."""
    return b"".join(min(value, MAX_UINT24).to_bytes(3, "little") for value in values)
