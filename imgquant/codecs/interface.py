"""The arguments and results of a codec's operations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from imgquant.arrays import Array
from imgquant.core.effort import EffortPreset
from imgquant.core.scene import Scene
from imgquant.core.units import PixelSize
lazy from imgquant.core.georeference import Georeference

# A file is rewritten only if it shrinks below this fraction of its size, so that a second run changes nothing.
MAX_REWRITE_SIZE_RATIO = 0.995

# "display" is 8-bit color or gray, "deep" is color of more bits, and "measured" is any other values.
type SampleKind = Literal["display", "deep", "measured"]


class DecodeOptions(NamedTuple):
    """The options of `Codec.decode`.

    Attributes
    ----------
    max_pixels : int
        The limit on the number of pixels, checked before pixels are allocated.
    measuring : bool
        Decode every page and band of a stack, and honor nodata values.
    as_bands : bool
        Treat no band as color or alpha.
    path : str or None
        The file to read, for a codec with `decodes_from_path`. The data passed with it are only the file's start.
    windowed : bool
        Decode no page in advance and provide `DecodedImage.window_reader`, if the file's layout allows it.
    axes : str or None
        The normalized names of an array's dimensions.
    """

    max_pixels: int
    measuring: bool = False
    as_bands: bool = False
    path: str | None = None
    windowed: bool = False
    axes: str | None = None


class DecodedFrame(NamedTuple):
    """One frame or page, in its stored orientation and color space."""

    samples: Array  # (height, width, channels), with any alpha last. The consumer may modify it.
    duration: float = 0  # Milliseconds.
    is_valid: Array | None = None  # (height, width). A stored mask, which takes precedence over a nodata value.


class WindowReader(NamedTuple):
    """Random access to the pages of a file."""

    read_window: Callable[[int, slice, slice], DecodedFrame]  # Takes a page index, rows and columns within bounds.
    block_shape: tuple[int, int]  # The height and width of the parts that are decoded as a whole.


class EmbeddedMetadata(NamedTuple):
    """The metadata blocks of a file, before they are parsed and merged."""

    exif: bytes | None = None
    xmp: bytes | str | None = None
    iptc: bytes | None = None  # IIM datasets, or Photoshop resources that contain them.
    tiff_tags: Mapping[int, Any] = frozendict()  # Parsed tags by code, which take precedence over `exif`.
    texts: Mapping[str, Any] = frozendict()  # By PNG keyword: Author, Copyright, License and Software.
    dpi: Sequence[float] | None = None
    is_orientation_ignored: bool = False  # Browsers do not apply an EXIF orientation from this block.


class DecodedImage(NamedTuple):
    """A decoder's result: frames as they are stored, neither oriented nor converted to sRGB.

    Attributes
    ----------
    width, height : int
        The stored size in pixels.
    iterate_frames : callable
        Yields each `DecodedFrame`. Every call decodes the frames again.
    frame_count : int
        The number of frames or pages.
    loop_count : int
        How many times an animation plays; 0 is unlimited.
    metadata : EmbeddedMetadata
        The unparsed metadata blocks.
    icc_profile : bytes or None
        The color space of the samples; None is sRGB.
    kind : {"display", "deep", "measured"}
        What the samples represent.
    is_grayscale : bool
        Whether there is one band apart from alpha.
    has_alpha : bool
        Whether the last channel is alpha. It is read only where `kind` is not "display".
    white_level : int or None
        The sample value of white; None is the maximum of the data type.
    is_white_zero : bool
        Whether the sample value 0 is white.
    nodata : float or None
        The sample value that marks missing data.
    is_lossy : bool
        Whether the file has a lossy photographic coding.
    is_converted : bool
        Whether decoding changes the stored values, as it does those of CMYK or of premultiplied alpha.
    extra_content : str
        Describes a part of the file that the frames omit, such as "a second image".
    load_indexed : callable or None
        For an indexed file, returns (frames, height, width) indices and the packed color table, or None if the frames
        share no table.
    pixel_size : PixelSize or None
        The physical size of a pixel.
    georeference : Georeference or None
        The position on the ground.
    scenes : tuple of Scene
        The axes and scale of the pages; empty if the source declares none.
    window_reader : WindowReader or None
        Present if `DecodeOptions.windowed` was honored.
    notes : tuple of str
        Diagnostics for the user.
    """

    width: int
    height: int
    iterate_frames: Callable[[], Iterator[DecodedFrame]]
    frame_count: int = 1
    loop_count: int = 0
    metadata: EmbeddedMetadata = EmbeddedMetadata()
    icc_profile: bytes | None = None
    kind: SampleKind = "display"
    is_grayscale: bool = False
    has_alpha: bool = False
    white_level: int | None = None
    is_white_zero: bool = False
    nodata: float | None = None
    is_lossy: bool = False
    is_converted: bool = False
    extra_content: str = ""
    load_indexed: Callable[[], tuple[Array, Array] | None] | None = None
    pixel_size: PixelSize | None = None
    georeference: Georeference | None = None
    scenes: tuple[Scene, ...] = ()
    window_reader: WindowReader | None = None
    notes: tuple[str, ...] = ()


class EncodedFrames(NamedTuple):
    """A color table, and frames that are already entropy coded against it."""

    colors: Array  # (k,) packed pixels.
    blocks: Sequence[bytes]
    uses_skip_index: bool = False  # The frames code unchanged pixels as index k, after the last color.


class EncodeOptions(NamedTuple):
    """The options of `Codec.encode_indexed`. Each codec reads those that apply to its format."""

    effort: EffortPreset
    encoded_frames: EncodedFrames | None = None  # The rate-distortion search's coding of the same indices.
    bit_depth: int | None = None  # None is the smallest depth that holds every index.
    symbol: str = "image"  # The prefix of identifiers in source code.


class LossyOptions(NamedTuple):
    """The options of `Codec.encode_lossy`."""

    encoder_quality: int  # The encoding library's own scale, from 0 to 100.
    chroma_subsampling: str  # One of the codec's `chroma_subsamplings`.
    effort: EffortPreset


class LosslessOptions(NamedTuple):
    """The options of `Codec.optimize_losslessly`."""

    effort: EffortPreset
    recompress: bool  # Also run the optimizers that take longer than decoding.
    renumber: bool  # The indices of an indexed file may change.
    keep_hidden_colors: bool = False  # The colors under alpha 0 must not change.


class LosslessResult(NamedTuple):
    """A file whose visible pixels equal those of the input."""

    data: bytes
    zeroed_transparent_pixels: bool = False  # The colors under alpha 0 were set to zero.
