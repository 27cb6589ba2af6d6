"""Read, write and filter the comment and application extensions of a GIF."""

import struct

from imgquant.codecs.gif_blocks import (
    APPLICATION_PREFIX_SIZE,
    COMMENT_PREFIX,
    GRAPHIC_CONTROL_PREFIX,
    ICC_PROFILE_PREFIX,
    IMAGE_SEPARATOR,
    LOOP_PREFIXES,
    LOOP_SUB_BLOCK_ID,
    NETSCAPE_LOOP_PREFIX,
    TRAILER,
    decode_sub_blocks,
    encode_sub_blocks,
    split_blocks,
)
from imgquant.codecs.payloads import Payload, build_unknown_payload, find_trailer_payloads
from imgquant.core.image import QUALITY_TAG_PREFIX, Metadata

RENDERING_BLOCK_PREFIXES = (IMAGE_SEPARATOR, GRAPHIC_CONTROL_PREFIX, ICC_PROFILE_PREFIX, *LOOP_PREFIXES)
APPLICATION_PREFIX = b"!\xff\x0b"
# The application extensions that hold only descriptions or an editor's settings.
METADATA_APPLICATIONS = (
    b"XMP Data",
    b"ImageMag",
    b"MGK8BIM",
    b"MGKIPTC",
    b"C2PA_GIF",
    b"ADOBE:IR",
    b"GIFCON",
    b"STARDIV",
)
REMOVABLE_BLOCK_PREFIXES = (COMMENT_PREFIX, *(APPLICATION_PREFIX + name for name in METADATA_APPLICATIONS))
MAX_REPEAT_COUNT = 0xFFFF


def read_texts(blocks: list[bytes]) -> dict[str, str]:
    """Return the author, copyright, license and quality tag that the comments state, by PNG keyword."""
    texts: dict[str, str] = {}
    for block in blocks:
        texts |= _parse_comment(block)
    return texts


def _parse_comment(block: bytes) -> dict[str, str]:
    """Return the allowed field that a comment states; empty for any other comment or block."""
    if not block.startswith(COMMENT_PREFIX):
        return {}
    text = decode_sub_blocks(block, len(COMMENT_PREFIX)).decode(errors="replace")
    keyword, _, value = text.partition(": ")
    if keyword in ("Author", "Copyright", "License"):
        return {keyword: value}
    if text.lower().startswith(("copyright", "©", "(c)")):
        return {"Copyright": text}
    if text.startswith(QUALITY_TAG_PREFIX):
        return {"Software": text}
    return {}


def read_loop_count(blocks: list[bytes]) -> int:
    """Return how many times the animation plays; 0 is unlimited. The file stores the repeats after the first play."""
    for block in reversed(blocks):
        if not block.startswith(LOOP_PREFIXES):
            continue
        payload = decode_sub_blocks(block, APPLICATION_PREFIX_SIZE)
        if payload and payload[0] == LOOP_SUB_BLOCK_ID:
            repeat_count = int.from_bytes(payload[1:3], "little")
            return repeat_count + 1 if repeat_count else 0
    return 1


def read_icc_profile(blocks: list[bytes]) -> bytes | None:
    """Return the last embedded profile, or None."""
    for block in reversed(blocks):
        if block.startswith(ICC_PROFILE_PREFIX):
            return decode_sub_blocks(block, APPLICATION_PREFIX_SIZE)
    return None


def build_metadata_blocks(metadata: Metadata, is_animated: bool) -> list[bytes]:
    """Return the loop extension, unless the image plays once, and a comment for each text."""
    blocks = []
    if is_animated and metadata.loop_count != 1:
        repeat_count = min(max(metadata.loop_count - 1, 0), MAX_REPEAT_COUNT)
        blocks.append(NETSCAPE_LOOP_PREFIX + encode_sub_blocks(struct.pack("<BH", LOOP_SUB_BLOCK_ID, repeat_count)))
    for keyword, text in metadata.texts.items():
        comment = text if keyword == "Software" else f"{keyword}: {text}"
        blocks.append(COMMENT_PREFIX + encode_sub_blocks(comment.encode()))
    return blocks


def find_gif_payloads(data: bytes) -> list[Payload]:
    """Return the unknown extensions of a file, and any data after its trailer."""
    return find_block_payloads(data, *split_blocks(data))


def find_block_payloads(data: bytes, header: bytes, blocks: list[bytes]) -> list[Payload]:
    """Return the payloads of the file `data`, which starts with `header` and `blocks`."""
    payloads = []
    offset = len(header)
    for block in blocks:
        offset = data.index(block[:1], offset) + len(block)  # Zero bytes may separate the blocks.
        if not block.startswith(RENDERING_BLOCK_PREFIXES + REMOVABLE_BLOCK_PREFIXES):
            is_application = block.startswith(APPLICATION_PREFIX)
            name = block[len(APPLICATION_PREFIX) : APPLICATION_PREFIX_SIZE] if is_application else b"0x%02X" % block[1]
            payloads.append(build_unknown_payload(name, "extension"))
    _, _, appended_data = data[offset:].partition(TRAILER)
    return payloads + find_trailer_payloads(appended_data)


def strip_gif_metadata(data: bytes, keep_embedded: bool) -> bytes:
    """Return the file with only the allowed metadata. No payload survives it, even with `keep_embedded`."""
    header, blocks = split_blocks(data)
    allowed_blocks = [block for block in blocks if block.startswith(RENDERING_BLOCK_PREFIXES) or _parse_comment(block)]
    return b"".join([header, *allowed_blocks, TRAILER])
