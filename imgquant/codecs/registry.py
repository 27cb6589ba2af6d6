"""One `Codec` record for each image format, and lookup by name, by content and by file extension.

To add a format, write its module and add its record here. A format's module is imported when one of its operations is
first called.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from imgquant.storage import FilePath, get_extension
lazy from imgquant.codecs.bmp import decode_bmp, encode_bmp
lazy from imgquant.codecs.gif.decoder import decode_gif
lazy from imgquant.codecs.gif.encoder import encode_gif
lazy from imgquant.codecs.gif.metadata import find_gif_payloads, strip_gif_metadata
lazy from imgquant.codecs.heif.avif import decode_avif, encode_avif
lazy from imgquant.codecs.heif.heic import decode_heic, encode_heic
lazy from imgquant.codecs.heif.metadata import strip_heif_metadata
lazy from imgquant.codecs.heif.payloads import find_heif_payloads
lazy from imgquant.codecs.interface import (
    DecodedImage,
    DecodeOptions,
    EncodeOptions,
    LosslessOptions,
    LosslessResult,
    LossyOptions,
)
lazy from imgquant.codecs.jpeg.decoder import decode_jpeg
lazy from imgquant.codecs.jpeg.encoder import encode_jpeg
lazy from imgquant.codecs.jpeg.metadata import strip_jpeg_metadata
lazy from imgquant.codecs.jpeg.optimizer import optimize_jpeg_losslessly
lazy from imgquant.codecs.jpeg.payloads import find_jpeg_payloads
lazy from imgquant.codecs.payloads import Payload
lazy from imgquant.codecs.png.decoder import decode_png
lazy from imgquant.codecs.png.encoder import encode_png
lazy from imgquant.codecs.png.metadata import find_png_payloads, strip_png_metadata
lazy from imgquant.codecs.png.optimizer import optimize_png_losslessly
lazy from imgquant.codecs.png.true_color import encode_lossless_png
lazy from imgquant.codecs.pnm import decode_pnm
lazy from imgquant.codecs.raw import encode_c_header, encode_raw
lazy from imgquant.codecs.tiff.decoder import decode_tiff
lazy from imgquant.codecs.tiff.metadata import strip_tiff_metadata
lazy from imgquant.codecs.webp.decoder import decode_webp
lazy from imgquant.codecs.webp.encoder import encode_indexed_webp, encode_lossless_webp, encode_lossy_webp
lazy from imgquant.codecs.webp.metadata import find_webp_payloads, strip_webp_metadata
lazy from imgquant.codecs.webp.optimizer import optimize_webp_losslessly
lazy from imgquant.core.effort import EffortPreset
lazy from imgquant.core.image import Image, StoredSamples
lazy from imgquant.core.indexed_image import IndexedImage

SIGNATURE_BYTES = 16  # Every signature but a list of ISO brands lies within this prefix.
MAX_FILE_TYPE_BOX_BYTES = 256

type Decoder = Callable[[bytes, DecodeOptions], DecodedImage]
type IndexedEncoder = Callable[[IndexedImage, EncodeOptions], bytes]
type LossyEncoder = Callable[[Image, LossyOptions], bytes]
type LosslessEncoder = Callable[[StoredSamples, EffortPreset], bytes]
type PayloadFinder = Callable[[bytes], list[Payload]]
type MetadataFilter = Callable[[bytes, bool], bytes]
type LosslessOptimizer = Callable[[bytes, Image, LosslessOptions], LosslessResult]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Codec:
    """The identity, the capabilities and the operations of one image format.

    An operation is None where the format does not support it.

    Attributes
    ----------
    name : str
        The key in `CODECS`, and the value of the `format` option.
    extensions : tuple of str
        File extensions without the dot, with the preferred one first.
    signature : bytes or None
        A regular expression that matches the start of a file; None if the format is not read.
    max_side : int or None
        The largest width and height in pixels.
    alpha : {"none", "binary", "full"}
        The transparency that is written exactly.
    index_coder : {"deflate", "lzw"} or None
        The entropy coder that the rate-distortion search optimizes for; None if indices are stored uncompressed.
    bit_depths : tuple of int
        The values of the `bits` option that apply.
    max_sample_bits : int
        The largest sample depth that `encode_lossless` stores.
    chroma_subsamplings : tuple of str
        Those that `encode_lossy` offers.
    writes_animation : bool
        Whether its encoders store several frames.
    frame_duration_unit : int
        The resolution of a frame's duration, in milliseconds.
    is_shown_by_browsers : bool
        Whether browsers display the format.
    stores_icc_profile : bool
        Whether the encoders write `Metadata.icc_profile`. Otherwise the format holds only sRGB.
    keeps_duplicate_frames : bool
        Whether an animation whose frames are all equal stays an animation.
    decodes_from_path : bool
        Whether `decode` reads a local file on demand, so that the file is never held in memory.
    decode : callable or None
        ``decode(data, options)`` returns a `DecodedImage`.
    encode_indexed : callable or None
        ``encode_indexed(image, options)`` returns a file that stores the indexed image exactly.
    encode_lossy : callable or None
        ``encode_lossy(image, options)`` returns a file with the format's photographic coding.
    encode_lossless : callable or None
        ``encode_lossless(stored_samples, effort)`` returns a file that stores true-color samples exactly.
    find_payloads : callable or None
        ``find_payloads(data)`` lists the content that is neither the displayed image nor removable metadata.
    strip_metadata : callable or None
        ``strip_metadata(data, keep_embedded)`` returns the file with only the allowed metadata.
    optimize_losslessly : callable or None
        ``optimize_losslessly(data, image, options)`` returns a `LosslessResult`, where `image` is `data` decoded.
    """

    name: str
    extensions: tuple[str, ...]
    signature: bytes | None = None
    max_side: int | None = None
    alpha: Literal["none", "binary", "full"] = "full"
    index_coder: Literal["deflate", "lzw"] | None = None
    bit_depths: tuple[int, ...] = ()
    max_sample_bits: int = 8
    chroma_subsamplings: tuple[str, ...] = ()
    writes_animation: bool = False
    frame_duration_unit: int = 1
    is_shown_by_browsers: bool = False
    stores_icc_profile: bool = False
    keeps_duplicate_frames: bool = False
    decodes_from_path: bool = False
    decode: Decoder | None = None
    encode_indexed: IndexedEncoder | None = None
    encode_lossy: LossyEncoder | None = None
    encode_lossless: LosslessEncoder | None = None
    find_payloads: PayloadFinder | None = None
    strip_metadata: MetadataFilter | None = None
    optimize_losslessly: LosslessOptimizer | None = None

    @property
    def writes_indexed(self) -> bool:
        """Whether imgquant can write an indexed image in this format."""
        return self.encode_indexed is not None

    @property
    def writes_lossy(self) -> bool:
        """Whether imgquant can write this format's lossy coding."""
        return self.encode_lossy is not None

    @property
    def is_writable(self) -> bool:
        """Whether imgquant can compress to this format."""
        return self.writes_indexed or self.writes_lossy

    def __repr__(self) -> str:
        return f"CODECS[{self.name!r}]"

    def __reduce__(self) -> tuple[Callable[[str], Codec], tuple[str]]:
        return _get_codec, (self.name,)  # The deferred operations are closures, which cannot be pickled.


def _get_codec(name: str) -> Codec:
    return CODECS[name]


def _defer[**Parameters, Result](
    get_function: Callable[[], Callable[Parameters, Result]],
) -> Callable[Parameters, Result]:
    """Wrap a lazily imported function, so that its import is resolved by the first call and not by the record."""

    def call_function(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return get_function()(*args, **kwargs)

    return call_function


# Signatures are tried in this order. AVIF precedes HEIF, whose generic brands it may also list.
_CODECS = (
    Codec(
        name="png",
        extensions=("png", "apng"),
        signature=rb"\x89PNG\r\n\x1a\n",
        index_coder="deflate",
        is_shown_by_browsers=True,
        stores_icc_profile=True,
        max_sample_bits=16,
        writes_animation=True,
        decode=_defer(lambda: decode_png),
        encode_indexed=_defer(lambda: encode_png),
        encode_lossless=_defer(lambda: encode_lossless_png),
        find_payloads=_defer(lambda: find_png_payloads),
        strip_metadata=_defer(lambda: strip_png_metadata),
        optimize_losslessly=_defer(lambda: optimize_png_losslessly),
    ),
    Codec(
        name="jpeg",
        extensions=("jpg", "jpeg", "jpe", "jfif", "mpo"),
        signature=rb"\xff\xd8\xff",
        max_side=65_500,
        alpha="none",
        is_shown_by_browsers=True,
        stores_icc_profile=True,
        chroma_subsamplings=("4:2:0", "4:4:4"),
        decode=_defer(lambda: decode_jpeg),
        encode_lossy=_defer(lambda: encode_jpeg),
        find_payloads=_defer(lambda: find_jpeg_payloads),
        strip_metadata=_defer(lambda: strip_jpeg_metadata),
        optimize_losslessly=_defer(lambda: optimize_jpeg_losslessly),
    ),
    Codec(
        name="gif",
        extensions=("gif",),
        signature=rb"GIF8[79]a",
        max_side=65_535,
        alpha="binary",
        index_coder="lzw",
        is_shown_by_browsers=True,
        writes_animation=True,
        frame_duration_unit=10,
        decode=_defer(lambda: decode_gif),
        encode_indexed=_defer(lambda: encode_gif),
        find_payloads=_defer(lambda: find_gif_payloads),
        strip_metadata=_defer(lambda: strip_gif_metadata),
    ),
    Codec(
        name="webp",
        extensions=("webp",),
        signature=rb"RIFF....WEBP",
        max_side=16_383,
        index_coder="deflate",
        is_shown_by_browsers=True,
        stores_icc_profile=True,
        chroma_subsamplings=("4:2:0",),
        writes_animation=True,
        decode=_defer(lambda: decode_webp),
        encode_indexed=_defer(lambda: encode_indexed_webp),
        encode_lossy=_defer(lambda: encode_lossy_webp),
        encode_lossless=_defer(lambda: encode_lossless_webp),
        find_payloads=_defer(lambda: find_webp_payloads),
        strip_metadata=_defer(lambda: strip_webp_metadata),
        optimize_losslessly=_defer(lambda: optimize_webp_losslessly),
    ),
    Codec(
        name="tiff",
        extensions=("tif", "tiff"),
        signature=rb"II[*+]\0|MM\0[*+]",
        decodes_from_path=True,
        decode=_defer(lambda: decode_tiff),
        strip_metadata=_defer(lambda: strip_tiff_metadata),
    ),
    Codec(
        name="bmp",
        extensions=("bmp",),
        signature=rb"BM",
        alpha="none",
        is_shown_by_browsers=True,
        bit_depths=(24,),
        decode=_defer(lambda: decode_bmp),
        encode_indexed=_defer(lambda: encode_bmp),
    ),
    Codec(
        name="ppm",
        extensions=("ppm", "pnm", "pbm", "pgm"),
        signature=rb"P[1-6]\s",
        alpha="none",
        decode=_defer(lambda: decode_pnm),
    ),
    Codec(
        name="avif",
        extensions=("avif",),
        signature=rb"....ftyp(....)*avi[fs]",
        is_shown_by_browsers=True,
        stores_icc_profile=True,
        chroma_subsamplings=("4:4:4", "4:2:0"),
        decode=_defer(lambda: decode_avif),
        encode_lossy=_defer(lambda: encode_avif),
        find_payloads=_defer(lambda: find_heif_payloads),
        strip_metadata=_defer(lambda: strip_heif_metadata),
    ),
    Codec(
        name="heif",
        extensions=("heic", "heif", "hif"),
        signature=rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
        stores_icc_profile=True,
        alpha="none",  # Its encoder has no lossless alpha.
        chroma_subsamplings=("4:2:0", "4:4:4"),
        decode=_defer(lambda: decode_heic),
        encode_lossy=_defer(lambda: encode_heic),
        find_payloads=_defer(lambda: find_heif_payloads),
        strip_metadata=_defer(lambda: strip_heif_metadata),
    ),
    Codec(
        name="raw",
        extensions=("raw", "bin"),
        bit_depths=(1, 2, 4, 8),
        writes_animation=True,
        keeps_duplicate_frames=True,
        encode_indexed=_defer(lambda: encode_raw),
    ),
    Codec(
        name="c",
        extensions=("h",),
        bit_depths=(1, 2, 4, 8),
        writes_animation=True,
        keeps_duplicate_frames=True,
        encode_indexed=_defer(lambda: encode_c_header),
    ),
)
CODECS = frozendict({codec.name: codec for codec in _CODECS})
_FORMATS_BY_EXTENSION = frozendict({extension: codec.name for codec in _CODECS for extension in codec.extensions})


def detect_codec(data: bytes) -> Codec | None:
    """Return the codec whose signature `data` starts with, or None."""
    header_size = SIGNATURE_BYTES
    if data[4:8] == b"ftyp":  # An ISO base media file lists its brands in its first box.
        header_size = min(int.from_bytes(data[:4]), MAX_FILE_TYPE_BOX_BYTES)
    header = data[:header_size]
    for codec in _CODECS:
        if codec.signature and re.match(codec.signature, header, re.DOTALL):
            return codec
    return None


def detect_format(data: bytes) -> str | None:
    """Return the name of the format whose signature `data` starts with, or None."""
    codec = detect_codec(data)
    return codec.name if codec else None


def get_path_format(path: FilePath) -> str | None:
    """Return the name of the format that the extension of `path` denotes, or None."""
    return _FORMATS_BY_EXTENSION.get(get_extension(path))
