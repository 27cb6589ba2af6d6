"""Parse and serialize GIF blocks (https://www.w3.org/Graphics/GIF/spec-gif89a.txt)."""

import struct

import numpy as np

SIGNATURE = b"GIF89a"
SCREEN_DESCRIPTOR = struct.Struct("<6sHHBBB")  # Signature, width, height, flags, background index, aspect ratio.
IMAGE_DESCRIPTOR = struct.Struct("<cHHHHB")  # Separator, left, top, width, height, flags.
GRAPHIC_CONTROL = struct.Struct("<3sBHBx")  # Prefix, flags, delay in centiseconds, transparent index.

IMAGE_SEPARATOR = b","
EXTENSION_INTRODUCER = b"!"
TRAILER = b";"
GRAPHIC_CONTROL_PREFIX = b"!\xf9\x04"
COMMENT_PREFIX = b"!\xfe"
NETSCAPE_LOOP_PREFIX = b"!\xff\x0bNETSCAPE2.0"
LOOP_PREFIXES = (NETSCAPE_LOOP_PREFIX, b"!\xff\x0bANIMEXTS1.0")
ICC_PROFILE_PREFIX = b"!\xff\x0bICCRGBG1012"
APPLICATION_PREFIX_SIZE = len(ICC_PROFILE_PREFIX)
LOOP_SUB_BLOCK_ID = 1

HAS_COLOR_TABLE = 0x80  # Flags of a descriptor.
IS_INTERLACED = 0x40
COLOR_TABLE_DEPTH_MASK = 0x07  # The table's bit depth, minus one.
HAS_TRANSPARENT_INDEX = 0x01  # Flags of a graphic control extension.
DISPOSAL_SHIFT = 2
DISPOSAL_MASK = 0x07

MAX_SUB_BLOCK_SIZE = 255
DELAY_UNIT_MS = 10


def get_color_table_size(descriptor_flags: int) -> int:
    """Return the size in bytes of the color table that follows a descriptor."""
    if not descriptor_flags & HAS_COLOR_TABLE:
        return 0
    table_depth = (descriptor_flags & COLOR_TABLE_DEPTH_MASK) + 1
    return 3 * 2**table_depth


def split_blocks(data: bytes) -> tuple[bytes, list[bytes]]:
    """Return the screen descriptor with its color table, and each extension and image. Raise ValueError if damaged."""
    screen_flags = SCREEN_DESCRIPTOR.unpack_from(data)[3]
    offset = SCREEN_DESCRIPTOR.size + get_color_table_size(screen_flags)
    header = data[:offset]
    blocks = []
    while offset < len(data) and not data.startswith(TRAILER, offset):
        if data[offset] == 0:  # Some encoders terminate a block twice.
            offset += 1
            continue
        block_end = _find_block_end(data, offset)
        blocks.append(data[offset:block_end])
        offset = block_end
    # A missing trailer is tolerated only after a complete image.
    if offset >= len(data) and not (blocks and blocks[-1].startswith(IMAGE_SEPARATOR)):
        raise ValueError("the file is truncated")
    return header, blocks


def _find_block_end(data: bytes, offset: int) -> int:
    """Return the offset after the terminator of the block that starts at `offset`."""
    if data.startswith(EXTENSION_INTRODUCER, offset):
        offset += 2  # The introducer and the label.
    elif data.startswith(IMAGE_SEPARATOR, offset):
        image_flags = IMAGE_DESCRIPTOR.unpack_from(data, offset)[-1]
        offset += IMAGE_DESCRIPTOR.size + get_color_table_size(image_flags) + 1  # And the LZW minimum code size.
    else:
        raise ValueError(f"unknown block at byte {offset}")
    while offset < len(data) and data[offset]:
        offset += 1 + data[offset]
    if offset >= len(data):
        raise ValueError("the file is truncated")
    return offset + 1


def encode_sub_blocks(payload: bytes) -> bytes:
    """Split `payload` into length-prefixed sub-blocks, followed by the block terminator."""
    full_count, remainder = divmod(len(payload), MAX_SUB_BLOCK_SIZE)
    full_blocks = np.full((full_count, 1 + MAX_SUB_BLOCK_SIZE), MAX_SUB_BLOCK_SIZE, np.uint8)
    full_bytes = np.frombuffer(payload, np.uint8, full_count * MAX_SUB_BLOCK_SIZE)
    full_blocks[:, 1:] = full_bytes.reshape(full_count, MAX_SUB_BLOCK_SIZE)
    last_block = bytes([remainder]) + payload[-remainder:] if remainder else b""
    return b"".join([full_blocks.data, last_block, b"\0"])


def decode_sub_blocks(block: bytes, offset: int) -> bytes:
    """Concatenate the sub-blocks of `block` that start at `offset`."""
    payloads = []
    while block[offset]:
        end = offset + 1 + block[offset]
        payloads.append(block[offset + 1 : end])
        offset = end
    return b"".join(payloads)
