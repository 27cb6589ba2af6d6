"""`compress`: the bytes of a smaller file, which may be a palette image, a lossy coding, or the input itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from imgquant.compression.candidates import (
    PERFECT_SCORE,
    OriginalCandidate,
)
from imgquant.compression.generation import find_mandatory_candidate, generate_candidates
from imgquant.compression.notes import describe_selection
from imgquant.compression.options import (
    DEFAULT_MIN_QUALITY,
    CompressOptions,
    check_bit_depth,
    check_format_holds_palette,
    choose_output_format,
    resolve_compress_options,
)
from imgquant.compression.preprocessing import transform_image
from imgquant.compression.request import CompressRequest
from imgquant.compression.selection import Selection, select_candidate
from imgquant.core.image import MAX_PIXELS, Image
from imgquant.io.loader import Source, load_image
from imgquant.palette.lookup import ColorLike, PaletteLike
from imgquant.palette.palette import Palette


@dataclass(frozen=True)
class Compressed:
    """The result of `compress`.

    Attributes
    ----------
    data : bytes
        The content of the file.
    format : str
        Its format, such as "png".
    kept : bool
        Whether the pixels are the input's own, in its own coding.
    colors : int or None
        The number of colors; None for a file without a palette.
    psnr : float
        Decibels against the input; infinite if no visible pixel changed.
    notes : list of str
        What the user should know about the result.
    quality : float
        SSIMULACRA2 against the input, after any resizing. Unless a target needed it in full, it is an estimate.
    exact : bool
        Whether the file stores the input's values, also at 16 bits and under alpha 0.
    width, height : int
        The size of the result in pixels.
    """

    data: bytes = field(repr=False)
    format: str
    kept: bool
    colors: int | None = None
    psnr: float = math.inf
    notes: list[str] = field(default_factory=list)
    quality: float = PERFECT_SCORE
    exact: bool = False
    width: int = 0
    height: int = 0


def compress(
    source: Source,
    k: int | None = None,
    *,
    space: str = "oklab",
    dither: str = "auto",
    dither_strength: float = 1.0,
    effort: str = "default",
    seed: int = 0,
    quality: float | None = None,
    min_quality: float = DEFAULT_MIN_QUALITY,
    lossless: bool = False,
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
) -> Compressed:
    """Return the file that `imgquant compress` would write.

    Unlike `quantize`, it may return another coding than a palette: a JPEG stays a JPEG unless colors are asked for,
    and a file that would not shrink is kept.

    Parameters
    ----------
    source : path, bytes, binary file, Pillow image or ndarray
        The image. It is never changed.
    k, space, dither, dither_strength, effort, seed, quality, max_size, palette, pin, background
        As in `quantize`.
    min_quality : float
        The lowest acceptable score, unless colors, a quality, a size or a format with only a palette was chosen.
        Under it, more bytes are spent, and failing that no pixel changes. 0 turns it off.
    lossless : bool
        Change no stored value. ``quality=100`` means the same.
    format : str, optional
        One of "png", "gif", "webp", "jpeg", "avif", "bmp", "raw" and "c", or "auto" for the smallest of PNG, WebP,
        AVIF and JPEG at the target score, which is 80 unless given. By default a web format is kept.
    max_pixels, renumber, resize, fit, no_upscale, resample, transparent_index, hard_alpha, bits
        As in `quantize`.

    Returns
    -------
    Compressed

    Raises
    ------
    OptionError
        If an option is out of range, or conflicts with another.
    InputError
        If the source cannot be read.
    OutputError
        If the format cannot hold the image.
    TargetError
        If `quality`, `min_quality`, `lossless` or `max_size` is infeasible, and the input cannot be kept.
    """
    arguments = dict(locals())
    del arguments["source"]
    options = resolve_compress_options(**arguments)
    image = load_image(source, options.max_pixels, keep_gamut=True)
    return compress_image(
        image, options, options.format or choose_output_format(image.format, options.requires_palette)
    )


def compress_image(
    image: Image,
    options: CompressOptions,
    format: str,
    shared_palette: Palette | None = None,
    in_place: bool = False,
    symbol: str = "image",
) -> Compressed:
    """Generate the candidates for a loaded image, and return the smallest that satisfies the options.

    Parameters
    ----------
    image : Image
        The input.
    options : CompressOptions
        The resolved options.
    format : str
        The output format, or "auto".
    shared_palette : Palette, optional
        The palette of a whole batch.
    in_place : bool
        Whether the result replaces the input, so that nothing but metadata may be dropped from it.
    symbol : str
        The image's name in a C header.
    """
    request = CompressRequest(image, transform_image(image, options), options, format, shared_palette, in_place, symbol)
    check_format_holds_palette(format, request.requires_palette)
    check_bit_depth(format, options.bits)
    mandatory_candidate = find_mandatory_candidate(request)
    if mandatory_candidate is None:
        selection = select_candidate(generate_candidates(request), request.constraints)
    else:
        selection = Selection(mandatory_candidate, None)
    candidate = selection.candidate
    return Compressed(
        data=candidate.data,
        format=candidate.format,
        kept=isinstance(candidate, OriginalCandidate),
        colors=candidate.color_count,
        psnr=candidate.psnr,
        notes=describe_selection(request, selection),
        quality=candidate.estimated_score,
        exact=request.reference is image and candidate.is_exact,
        width=candidate.reference.width,
        height=candidate.reference.height,
    )
