"""`quantize`: an image in at most k colors."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
lazy import PIL.Image

from imgquant.arrays import Array
from imgquant.codecs.registry import CODECS, get_path_format
from imgquant.color import unpack_rgba
from imgquant.compression.candidates import IndexedCandidate
from imgquant.compression.indexed import make_indexed_candidate
from imgquant.compression.notes import describe_losses
from imgquant.compression.options import check_format_holds_palette, choose_output_format, resolve_compress_options
from imgquant.compression.plan import plan_quantization
from imgquant.compression.preprocessing import transform_image
from imgquant.compression.selection import Constraints, select_candidate
from imgquant.core.image import MAX_PIXELS
from imgquant.core.indexed_image import count_indices
from imgquant.errors import check_choice, check_number
from imgquant.io.loader import Source, load_image
from imgquant.palette.lookup import ColorLike, PaletteLike
from imgquant.palette.palette import Palette
from imgquant.storage import FilePath, get_extension, get_stem, write_atomic


class Quantized:
    """An image as indices into a palette, so that ``palette[labels]`` is its pixels.

    Attributes
    ----------
    labels : ndarray of uint8
        The indices, of shape (height, width), or (frames, height, width) for an animation.
    durations : tuple of float
        Each frame's duration in milliseconds.
    format : str
        The format for which the indices were chosen.
    icc_profile : bytes or None
        The color space of the palette, if the image has colors outside sRGB; otherwise None.
    notes : list of str
        What the user should know about how the image was read.
    """

    def __init__(self, candidate: IndexedCandidate) -> None:
        self._candidate = candidate
        indices = candidate.indexed.indices
        self.labels: Array = indices if len(indices) > 1 else indices[0]
        self.durations = candidate.indexed.durations
        self.format = candidate.format
        self.notes = [*candidate.reference.notes, *describe_losses(candidate.reference, candidate)]
        self.icc_profile = candidate.indexed.metadata.icc_profile

    @cached_property
    def palette(self) -> Palette:
        """The colors, each with its share of the visible pixels."""
        colors = self._candidate.indexed.colors
        counts = count_indices(self.labels)[: len(colors)]
        is_visible = unpack_rgba(colors)[:, 3] > 0
        return Palette.from_pixels(colors, np.where(is_visible, counts, 0))

    @property
    def psnr(self) -> float:
        """Decibels against the original; infinite if no pixel changed."""
        return self._candidate.psnr

    @property
    def quality(self) -> float:
        """SSIMULACRA2 against the original, which is the score that the `quality` option aims at."""
        return self._candidate.score

    def to_image(self, frame: int = 0) -> PIL.Image.Image:
        """Return the frame with index `frame` as a Pillow image of mode P."""
        indexed = self._candidate.indexed
        check_number("frame", frame, 0, len(indexed.indices) - 1)
        image = PIL.Image.fromarray(indexed.indices[frame].copy())
        rgba = unpack_rgba(indexed.colors)
        image.putpalette(rgba[:, :3].tobytes())
        alphas = rgba[:, 3].tobytes().rstrip(b"\xff")
        if alphas:
            image.info["transparency"] = alphas
        if self.icc_profile:
            image.info["icc_profile"] = self.icc_profile
        return image

    def to_bytes(self, format: str | None = None) -> bytes:
        """Return the content of a file in `format`: "png", "gif", "webp", "bmp", "raw" or "c"."""
        if not format or format == self.format:
            return self._candidate.data
        return self._candidate.encode(format)

    def save(self, path: FilePath) -> None:
        """Write, atomically, the format that the extension names: .png, .gif, .webp, .bmp, .raw, .bin or .h."""
        format = get_path_format(path) or get_extension(path)
        data = self._candidate.encode(format, get_stem(path)) if format == "c" else self.to_bytes(format)
        write_atomic(path, data)

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")

    def __repr__(self) -> str:
        reference = self._candidate.reference
        return f"<Quantized {reference.width}x{reference.height}, {self._candidate.color_count} colours>"


def quantize(
    source: Source,
    k: int | None = None,
    *,
    space: str = "oklab",
    dither: str = "auto",
    dither_strength: float = 1.0,
    effort: str = "default",
    seed: int = 0,
    quality: float | None = None,
    max_size: int | str | None = None,
    palette: PaletteLike | None = None,
    pin: str | Sequence[ColorLike] = (),
    background: ColorLike | None = None,
    format: str | None = None,
    max_pixels: int = MAX_PIXELS,
    renumber: bool = False,
    resize: str | int | tuple[int | None, int | None] | None = None,
    fit: str = "contain",
    no_upscale: bool = False,
    resample: str = "auto",
    transparent_index: int | None = None,
    hard_alpha: bool = False,
    bits: int | None = None,
) -> Quantized:
    """Reduce an image to a palette of at most `k` colors.

    Parameters
    ----------
    source : path, bytes, binary file, Pillow image or ndarray
        The image. An array is gray, RGB or RGBA, as uint8, uint16, or float from 0 to 1. It is never changed.
    k : int, optional
        The largest number of colors, from 1 to 256. Without it, a small image may get fewer than 256.
    space : {"oklab", "lab", "rgb"}
        The color space in which distance is measured.
    dither : {"auto", "none", "floyd-steinberg", "atkinson", "ordered", "blue-noise"}
        "auto" is the rate-distortion search, or Floyd-Steinberg with a fixed palette.
    dither_strength : float
        From 0, which is no dither, to 1.
    effort : {"fast", "default", "max"}
        Trades time against size.
    seed : int
        Varies the fit. The same seed gives the same bytes.
    quality : float, optional
        Find the smallest file with at least this SSIMULACRA2 score, from 0 to 100.
    max_size : int or str, optional
        Find the highest score within this many bytes, or a size such as "50KB".
    palette : Palette, path, name or sequence of colors, optional
        Use these colors in this order, or with `k` the best `k` of them.
    pin : str or sequence of colors
        Colors that the palette must hold exactly.
    background : color, optional
        Composite the image on this opaque color.
    format : str, optional
        The format whose size the search minimizes: "png", "gif", "webp", "bmp", "raw" or "c". The default is the
        source's if it is one of the first three, and otherwise "png".
    max_pixels : int
        Refuse a source with more pixels.
    renumber : bool
        Allow the color table of an indexed source to be reordered and trimmed.
    resize : int, str or (int, int), optional
        Resize first: to a width, "xHEIGHT", "WIDTHxHEIGHT" or (width, height).
    fit : {"contain", "cover", "pad"}
        How the image fills a `resize` with both sides.
    no_upscale : bool
        Let `resize` only reduce the image.
    resample : {"auto", "nearest", "lanczos"}
        The filter of `resize`. "auto" is nearest for pixel art at an integer factor, and otherwise Lanczos.
    transparent_index : int, optional
        The index of the transparent entry.
    hard_alpha : bool
        Make each pixel either opaque or transparent.
    bits : {1, 2, 4, 8, 24}, optional
        The bits of each index in the formats "raw" and "c". 24 writes a BMP with direct colors.

    Returns
    -------
    Quantized

    Raises
    ------
    OptionError
        If an option is out of range, or conflicts with another.
    InputError
        If the source cannot be read.
    TargetError
        If `k`, `quality` or `max_size` is infeasible.
    """
    arguments = dict(locals())
    del arguments["source"]
    options = resolve_compress_options(**arguments)
    image = load_image(source, options.max_pixels, keep_gamut=True)
    format = options.format or choose_output_format(image.format)
    check_choice("format", format, CODECS)  # Only `compress` chooses among formats.
    check_format_holds_palette(format, requires_palette=True)

    plan = plan_quantization(transform_image(image, options), options, format)
    constraints = Constraints(options.quality, options.max_bytes)
    candidate = make_indexed_candidate(plan, constraints)
    select_candidate([candidate], constraints)
    return Quantized(candidate)
