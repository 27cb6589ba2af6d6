"""Windows bitmaps. Any variant is decoded, and uncompressed ones are encoded."""

import struct

import numpy as np

from imgquant.codecs.interface import DecodedImage, DecodeOptions, EncodeOptions
from imgquant.codecs.resolution import convert_to_pixels_per_meter
from imgquant.color import unpack_rgba
from imgquant.core.indexed_image import IndexedImage, get_index_bit_depth, pack_indices
from imgquant.errors import InputError, OutputError
lazy from imgquant.codecs import pillow

FILE_HEADER = struct.Struct("<2sI4xI")  # Signature, file size, offset of the pixels.
# Header size, width, height, planes, bit depth, compression, pixel bytes, x and y resolution, colors, important colors.
INFO_HEADER = struct.Struct("<IiiHHIIiiII")
ROW_ALIGNMENT = 4
DIRECT_COLOR_BITS = 24
V5_HEADER_SIZE = 124  # The first version of the header that can refer to an ICC profile.
COLOR_SPACE_FIELD = slice(70, 74)
PROFILE_FIELDS_OFFSET = 126
LINKED_PROFILE = b"KNIL"  # "LINK" and "MBED", little-endian.
EMBEDDED_PROFILE = b"DEBM"


def decode_bmp(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Decode a BMP file."""
    image = pillow.open_image(pillow.load_plugin("Bmp"), data, options.max_pixels)
    return pillow.decode_current_frame(image, image.info.get("icc_profile") or _read_icc_profile(data))


def _read_icc_profile(data: bytes) -> bytes | None:
    """Return the embedded profile, which Pillow does not expose."""
    header_size = int.from_bytes(data[FILE_HEADER.size : FILE_HEADER.size + 4], "little")
    if header_size != V5_HEADER_SIZE:
        return None
    if data[COLOR_SPACE_FIELD] == LINKED_PROFILE:
        raise InputError("the colour profile is linked from another file; export it as sRGB")
    if data[COLOR_SPACE_FIELD] != EMBEDDED_PROFILE:
        return None
    offset, size = struct.unpack_from("<II", data, PROFILE_FIELDS_OFFSET)
    start = FILE_HEADER.size + offset
    return data[start : start + size]


def encode_bmp(image: IndexedImage, options: EncodeOptions) -> bytes:
    """Encode an indexed image at 1, 4 or 8 bits per pixel, or as 24-bit colors. An animation is an OutputError."""
    frame_count, height, width = image.indices.shape
    if frame_count > 1:
        raise OutputError(f"BMP cannot store an animation of {frame_count} frames; choose GIF, raw or c")
    bgr_colors = unpack_rgba(image.colors)[:, [2, 1, 0]]
    bottom_up_indices = image.indices[0, ::-1]
    if options.bit_depth == DIRECT_COLOR_BITS:
        bit_depth = DIRECT_COLOR_BITS
        bottom_up_rows = bgr_colors[bottom_up_indices].reshape(height, -1)
        color_table = np.zeros((0, 4), np.uint8)
    else:
        bit_depth = get_index_bit_depth(len(bgr_colors))
        if bit_depth == 2:  # Few programs read 2-bit bitmaps.
            bit_depth = 4
        bottom_up_rows = pack_indices(bottom_up_indices, bit_depth)
        color_table = np.pad(bgr_colors, [(0, 0), (0, 1)])  # Each entry ends in a reserved byte.
    row_padding = -bottom_up_rows.shape[1] % ROW_ALIGNMENT
    pixel_data = np.pad(bottom_up_rows, [(0, 0), (0, row_padding)]).tobytes()
    resolution = convert_to_pixels_per_meter(image.metadata.dpi or (0, 0))
    info_header = INFO_HEADER.pack(
        INFO_HEADER.size, width, height, 1, bit_depth, 0, len(pixel_data), *resolution, len(color_table), 0
    )
    pixel_offset = FILE_HEADER.size + INFO_HEADER.size + color_table.nbytes
    file_header = FILE_HEADER.pack(b"BM", pixel_offset + len(pixel_data), pixel_offset)
    return file_header + info_header + color_table.tobytes() + pixel_data
