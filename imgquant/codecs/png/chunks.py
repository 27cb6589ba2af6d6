"""Parse and serialize PNG chunks."""

import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import imagecodecs

SIGNATURE = b"\x89PNG\r\n\x1a\n"
IMAGE_HEADER = struct.Struct(">IIBBBBB")  # Width, height, bit depth, color type, compression, filter, interlace.
# Sequence number, width, height, left, top, delay numerator, delay denominator, dispose op, blend op.
FRAME_CONTROL = struct.Struct(">IIIIIHHBB")
PHYSICAL_DIMENSIONS = struct.Struct(">IIB")  # Pixels per unit in x and y, and the unit.
UNIT_METER = 1
COLOR_TYPE_INDEXED = 3
TEXT_CHUNK_KINDS = (b"tEXt", b"zTXt", b"iTXt")
XMP_KEYWORD = "XML:com.adobe.xmp"
MAX_INFLATED_BYTES = 1 << 24  # Bounds the memory that a compressed text or profile can take.


class Chunk(NamedTuple):
    """A chunk without its length and checksum."""

    kind: bytes  # The four-letter chunk type.
    body: bytes | memoryview


END_CHUNK = Chunk(b"IEND", b"")


def read_bit_depth(data: bytes) -> int:
    """Return the bit depth of a valid PNG file."""
    _, _, bit_depth, *_ = IMAGE_HEADER.unpack_from(data, data.index(b"IHDR") + len(b"IHDR"))
    return bit_depth


def split_chunks(data: bytes) -> list[Chunk]:
    """Return the chunks of `split_file`."""
    chunks, _ = split_file(data)
    return chunks


def split_file(data: bytes) -> tuple[list[Chunk], bytes]:
    """Return the chunks through IEND, as views of `data`, and the bytes that follow it.

    A text chunk with a wrong checksum is skipped. Any other, or a truncated file, raises ValueError.
    """
    view = memoryview(data)
    offset = len(SIGNATURE)
    chunks: list[Chunk] = []
    while not chunks or chunks[-1].kind != b"IEND":
        body_start = offset + 8  # After the length and the type.
        body_end = body_start + int.from_bytes(view[offset : offset + 4])
        chunk_end = body_end + 4  # After the checksum, which covers the type and the body.
        if chunk_end > len(data):
            raise ValueError("the file is truncated")
        kind = data[offset + 4 : body_start]
        if imagecodecs.deflate_crc32(view[offset + 4 : body_end]) == int.from_bytes(view[body_end:chunk_end]):
            chunks.append(Chunk(kind, view[body_start:body_end]))
        elif kind not in TEXT_CHUNK_KINDS:
            raise ValueError(f"wrong checksum in chunk {kind.decode('latin-1')!r}")
        offset = chunk_end
    return chunks, data[offset:]


def join_chunks(chunks: Iterable[Chunk]) -> bytes:
    """Return the file that consists of `chunks`."""
    parts: list[bytes | memoryview] = [SIGNATURE]
    for kind, body in chunks:
        checksum = imagecodecs.deflate_crc32(body, imagecodecs.deflate_crc32(kind))
        parts += [len(body).to_bytes(4), kind, body, checksum.to_bytes(4)]
    return b"".join(parts)


def build_text_chunk(keyword: str, text: str) -> Chunk:
    """Return a tEXt chunk, or an uncompressed iTXt chunk for XMP and for text that is not ASCII."""
    if text.isascii() and keyword != XMP_KEYWORD:
        return Chunk(b"tEXt", f"{keyword}\0{text}".encode())
    return Chunk(b"iTXt", f"{keyword}\0\0\0\0\0{text}".encode())


def parse_text_chunk(chunk: Chunk) -> tuple[str, str]:
    """Return the keyword and the text of a tEXt, zTXt or iTXt chunk."""
    keyword, _, content = bytes(chunk.body).partition(b"\0")
    encoding = "latin-1"
    if chunk.kind == b"zTXt":
        content = inflate_payload(content[1:])  # After the compression method.
    elif chunk.kind == b"iTXt":
        encoding = "utf-8"
        is_compressed = content[:1] == b"\1"
        content = content[2:].split(b"\0", 2)[-1]  # After the compression fields, language and translated keyword.
        if is_compressed:
            content = inflate_payload(content)
    return keyword.decode("latin-1"), content.decode(encoding, "replace")


def inflate_payload(payload: bytes) -> bytes:
    """Decompress a text or a profile; return empty bytes if it is damaged."""
    try:
        return zlib.decompressobj().decompress(payload, MAX_INFLATED_BYTES)
    except zlib.error:
        return b""
