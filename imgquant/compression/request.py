"""One input and the output that is asked of it, with the rules that follow from the two."""

import math
from typing import NamedTuple

from imgquant.codecs.registry import CODECS, Codec
from imgquant.color import OPAQUE
from imgquant.compression.options import AUTO_FORMAT, AUTO_FORMATS, CompressOptions
from imgquant.compression.selection import Constraints
from imgquant.core.image import Image
from imgquant.palette.palette import Palette

DEFAULT_QUALITY = 80  # The score to aim at where the coding has a free choice of quality and the user gave no target.


class CompressRequest(NamedTuple):
    """What `compress_image` is asked to do."""

    source: Image
    reference: Image  # The source after `transform_image`; scores are measured against it.
    options: CompressOptions
    format: str  # A codec's name, or "auto".
    shared_palette: Palette | None = None
    in_place: bool = False
    symbol: str = "image"  # The image's name in a C header.

    @property
    def formats(self) -> tuple[str, ...]:
        """The formats that the output may have."""
        return AUTO_FORMATS if self.format == AUTO_FORMAT else (self.format,)

    @property
    def codecs(self) -> list[Codec]:
        """The codecs of those formats. Where there are several, those that cannot hold the image are left out."""
        codecs = [CODECS[format] for format in self.formats]
        return [codec for codec in codecs if len(codecs) == 1 or can_hold(codec, self.reference)]

    @property
    def requires_palette(self) -> bool:
        """Whether the output must be a palette image."""
        return self.options.requires_palette or self.shared_palette is not None

    @property
    def can_keep_input(self) -> bool:
        """Whether the input has an allowed format, and no option has transformed it."""
        return self.source.format in self.formats and self.reference is self.source

    @property
    def is_palette_only(self) -> bool:
        """Whether the output is a palette image, and not the smallest of several codings."""
        if self.format != AUTO_FORMAT and not CODECS[self.format].writes_indexed:
            return False
        if self.requires_palette or self.options.dither != "auto":
            return True
        if self.format == AUTO_FORMAT:
            return False
        if not CODECS[self.format].writes_lossy:
            return True
        if self.options.format or self.source.format != self.format:
            return False
        is_reencoded = self.options.has_target or self.reference is not self.source
        return not (self.source.is_lossy and is_reencoded)

    @property
    def quality_floor(self) -> float | None:
        """The lowest acceptable score, unless the user's own choices decide the quality."""
        options = self.options
        if not options.min_quality or options.has_target or options.lossless or self.requires_palette:
            return None
        is_conversion = self.source.format not in self.formats
        holds_only_palettes = not any(codec.writes_lossy or codec.encode_lossless for codec in self.codecs)
        return None if is_conversion and holds_only_palettes else options.min_quality

    @property
    def target_quality(self) -> float | None:
        """The score that rate control aims at, if any."""
        if self.options.has_target or self.is_palette_only:
            return self.options.quality
        return max(DEFAULT_QUALITY, self.options.min_quality)

    @property
    def constraints(self) -> Constraints:
        """What the output must satisfy."""
        options = self.options
        return Constraints(options.quality, options.max_bytes, self.quality_floor, options.lossless)


def can_hold(codec: Codec, image: Image) -> bool:
    """Tell whether a format can store an image's size, frames and transparency."""
    if max(image.width, image.height) > (codec.max_side or math.inf):
        return False
    if image.frame_count > 1:
        return codec.writes_animation
    return codec.alpha == "full" or image.get_first_pixels().min() >= OPAQUE
