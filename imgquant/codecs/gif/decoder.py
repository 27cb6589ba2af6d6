"""Decode GIF. Pillow decodes only each subframe's indices, because its compositing can lose transparency."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs import gif_blocks, pillow
from imgquant.codecs.compositing import DisposalMethod, Subframe, composite_frames
from imgquant.codecs.gif.metadata import find_block_payloads, read_icc_profile, read_loop_count, read_texts
from imgquant.codecs.icc import PixelConverter, build_srgb_converter
from imgquant.codecs.interface import DecodedFrame, DecodedImage, DecodeOptions, EmbeddedMetadata
from imgquant.codecs.payloads import describe_payloads
from imgquant.codecs.samples import RGB_MASK, convert_to_pixels
from imgquant.color import OPAQUE
from imgquant.core.image import MAX_COLORS, MAX_IN_FLIGHT_PIXELS
from imgquant.core.indexed_image import count_indices
from imgquant.parallel import thread_imap, thread_map

# By disposal code; any other is "none". Browsers treat the undefined code 4 as 3.
DISPOSAL_METHODS: frozendict[int, DisposalMethod] = frozendict({2: "background", 3: "previous", 4: "previous"})
DEFAULT_GRAPHIC_CONTROL = gif_blocks.GRAPHIC_CONTROL.pack(gif_blocks.GRAPHIC_CONTROL_PREFIX, 0, 0, 0)
MAX_CACHED_SUBFRAME_PIXELS = 64_000_000  # The subframes of a longer animation are decoded again on each pass.


class _ImageBlock(NamedTuple):
    """An image descriptor's fields, with the data that belong to it."""

    left: int
    top: int
    width: int
    height: int
    flags: int
    graphic_control: bytes
    color_table: bytes  # The local table, or else the global one.
    lzw_data: memoryview


def decode_gif(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse a GIF file. Its frames are returned in sRGB. Raise ValueError if it is damaged."""
    header, blocks = gif_blocks.split_blocks(data)
    images = _parse_image_blocks(blocks, global_color_table=header[gif_blocks.SCREEN_DESCRIPTOR.size :])
    width, height = _compute_canvas_size(header, images, options.max_pixels)
    # Converting the color tables is cheaper than converting every frame.
    convert_to_srgb, notes = build_srgb_converter(read_icc_profile(blocks), is_grayscale=False)
    decoder = _FrameDecoder(images, width, height, convert_to_srgb)
    return DecodedImage(
        width=width,
        height=height,
        iterate_frames=decoder.iterate_frames,
        frame_count=len(images),
        loop_count=read_loop_count(blocks),
        metadata=EmbeddedMetadata(texts=read_texts(blocks)),
        is_converted=convert_to_srgb is not None,
        extra_content=describe_payloads(find_block_payloads(data, header, blocks)),
        load_indexed=decoder.load_indexed,
        notes=notes,
    )


def _parse_image_blocks(blocks: list[bytes], global_color_table: bytes) -> list[_ImageBlock]:
    images = []
    graphic_control = DEFAULT_GRAPHIC_CONTROL
    for block in blocks:
        if block.startswith(gif_blocks.GRAPHIC_CONTROL_PREFIX):
            graphic_control = block
        elif block.startswith(gif_blocks.IMAGE_SEPARATOR):
            _, left, top, width, height, flags = gif_blocks.IMAGE_DESCRIPTOR.unpack_from(block)
            table_end = gif_blocks.IMAGE_DESCRIPTOR.size + gif_blocks.get_color_table_size(flags)
            color_table = block[gif_blocks.IMAGE_DESCRIPTOR.size : table_end] or global_color_table
            lzw_data = memoryview(block)[table_end:]
            images.append(_ImageBlock(left, top, width, height, flags, graphic_control, color_table, lzw_data))
            graphic_control = DEFAULT_GRAPHIC_CONTROL
    return images


def _compute_canvas_size(header: bytes, images: list[_ImageBlock], max_pixels: int) -> tuple[int, int]:
    """Return the logical screen's width and height, enlarged to contain the first image as browsers do."""
    if not images:
        raise ValueError("the file has no image block")
    _, width, height, *_ = gif_blocks.SCREEN_DESCRIPTOR.unpack_from(header)
    stored_pixels = sum(image.width * image.height for image in images)
    if stored_pixels > max(max_pixels, width * height * len(images)):
        raise ValueError(f"the frames have {stored_pixels:,} pixels, far more than the {width}x{height} screen")
    first_image = images[0]
    return max(width, first_image.left + first_image.width), max(height, first_image.top + first_image.height)


class _FrameDecoder:
    """Decodes the subframes, and composites them as colors or as indices."""

    def __init__(
        self, images: list[_ImageBlock], width: int, height: int, convert_to_srgb: PixelConverter | None
    ) -> None:
        self._images = images
        self._width = width
        self._height = height
        self._convert_to_srgb = convert_to_srgb

    def iterate_frames(self) -> Iterator[DecodedFrame]:
        """Yield the composited RGBA frames."""
        return composite_frames(self._width, self._height, self._iterate_subframes(), len(self._images))

    def load_indexed(self) -> tuple[Array, Array] | None:
        """Return (frames, height, width) indices and the packed color table, or None unless all frames share one."""
        color_table = self._images[0].color_table
        if not color_table or any(image.color_table != color_table for image in self._images):
            return None
        colors = self._convert_color_table(color_table)
        is_opaque_entry = next(self._iterate_subframes()).color_table != 0
        transparent_index = int(np.argmin(is_opaque_entry))  # 0 if the first frame declares none.
        indices = np.empty((len(self._images), self._height, self._width), np.uint8)
        index_counts = np.zeros(MAX_COLORS, np.int64)
        has_transparent_pixels = False
        for frame_indices, frame in zip(indices, self._composite_indices(), strict=True):
            alpha = frame.samples[..., 3]
            frame_indices[:] = np.where(alpha, frame.samples[..., 0], transparent_index)
            has_transparent_pixels = has_transparent_pixels or not alpha.all()
            index_counts += count_indices(frame_indices)
        is_declared_but_unused = not np.all(is_opaque_entry) and index_counts[transparent_index] == 0
        if has_transparent_pixels or is_declared_but_unused:
            colors[transparent_index : transparent_index + 1] &= RGB_MASK  # The index may lie past the table.
        return indices, colors

    def _composite_indices(self) -> Iterator[DecodedFrame]:
        """Yield frames whose red channel is the index, by substituting an identity color table."""
        identity_table = np.arange(MAX_COLORS, dtype=np.uint32) | OPAQUE
        subframes = (
            subframe._replace(color_table=np.where(subframe.color_table != 0, identity_table, np.uint32(0)))
            for subframe in self._iterate_subframes()
        )
        return composite_frames(self._width, self._height, subframes, len(self._images))

    def _iterate_subframes(self) -> Iterator[Subframe]:
        if sum(image.width * image.height for image in self._images) <= MAX_CACHED_SUBFRAME_PIXELS:
            return iter(self._cached_subframes)
        largest_pixel_count = max(image.width * image.height for image in self._images)
        return thread_imap(self._decode_subframe, self._images, MAX_IN_FLIGHT_PIXELS // largest_pixel_count)

    @cached_property
    def _cached_subframes(self) -> list[Subframe]:
        """Every subframe as indices, which take at most one byte for each pixel of the animation."""
        return thread_map(self._decode_subframe, self._images)

    def _decode_subframe(self, image: _ImageBlock) -> Subframe:
        _, control_flags, delay, transparent_index = gif_blocks.GRAPHIC_CONTROL.unpack_from(image.graphic_control)
        colors = self._convert_color_table(image.color_table.ljust(3 * MAX_COLORS, b"\0"))
        if control_flags & gif_blocks.HAS_TRANSPARENT_INDEX:
            colors[transparent_index] = 0
        indices = _decode_indices(image)
        if image.left + image.width > self._width or image.top + image.height > self._height:
            indices = indices[: max(self._height - image.top, 0), : max(self._width - image.left, 0)].copy()
        disposal_code = (control_flags >> gif_blocks.DISPOSAL_SHIFT) & gif_blocks.DISPOSAL_MASK
        return Subframe(
            pixels=indices,
            left=image.left,
            top=image.top,
            duration=delay * gif_blocks.DELAY_UNIT_MS,
            is_blended=True,
            disposal_method=DISPOSAL_METHODS.get(disposal_code, "none"),
            color_table=colors,
        )

    def _convert_color_table(self, color_table: bytes) -> Array:
        """Return RGB triples as opaque packed sRGB pixels."""
        pixels = convert_to_pixels(np.frombuffer(color_table, np.uint8).reshape(1, -1, 3))
        if self._convert_to_srgb:
            pixels = self._convert_to_srgb(pixels)
        return pixels[0]


def _decode_indices(image: _ImageBlock) -> Array:
    """Return (height, width) indices. Pillow reads a file without a color table as gray levels that equal them."""
    screen = gif_blocks.SCREEN_DESCRIPTOR.pack(gif_blocks.SIGNATURE, image.width, image.height, 0, 0, 0)
    descriptor = gif_blocks.IMAGE_DESCRIPTOR.pack(
        gif_blocks.IMAGE_SEPARATOR, 0, 0, image.width, image.height, image.flags & gif_blocks.IS_INTERLACED
    )
    data = b"".join([screen, descriptor, image.lzw_data, gif_blocks.TRAILER])
    return np.asarray(pillow.open_image(pillow.load_plugin("Gif"), data, image.width * image.height))
