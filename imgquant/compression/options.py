"""The options of `quantize` and `compress`: parsed once, validated, and then read-only."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from imgquant.codecs.registry import CODECS, get_path_format
from imgquant.color import COLOR_SPACE_NAMES
from imgquant.core.effort import DEFAULT_EFFORT, EffortPreset, get_effort_preset
from imgquant.core.image import MAX_COLORS, MAX_PIXELS
from imgquant.errors import OptionError, check_choice, check_number
from imgquant.io.transforms import FIT_MODES, RESAMPLE_METHODS, parse_resize
from imgquant.palette.lookup import load_palette, parse_colors
from imgquant.palette.palette import Palette
from imgquant.reconstruction.dithering import DITHER_METHODS

DITHERS = ("auto", "none", *DITHER_METHODS)
WRITABLE_FORMATS = tuple(name for name, codec in CODECS.items() if codec.is_writable)
AUTO_FORMAT = "auto"
AUTO_FORMATS = ("avif", "webp", "png", "jpeg")  # What "auto" chooses from. Each is usually smaller than the next.
BIT_DEPTHS = ("1", "2", "4", "8", "24")
DEFAULT_MIN_QUALITY = 70
MAX_INDEX_BITS = 8  # A larger `bits` is a depth of direct colors.
FALLBACK_FORMAT = "png"


@dataclass(frozen=True, kw_only=True)
class CompressOptions:
    """The parameters of `imgquant.compress` as parsed values. `resolve_compress_options` builds it."""

    k: int | None = None
    space: str = "oklab"
    dither: str = "auto"
    dither_strength: float = 1.0
    effort: EffortPreset = DEFAULT_EFFORT
    seed: int = 0
    quality: float | None = None
    min_quality: float = DEFAULT_MIN_QUALITY
    lossless: bool = False
    max_size: int | None = None  # Bytes.
    palette: Palette | None = None
    pin: tuple[int, ...] = ()  # Packed colors.
    background: tuple[int, int, int] | None = None
    format: str | None = None
    max_pixels: int = MAX_PIXELS
    renumber: bool = False
    resize: tuple[int | None, int | None] | None = None  # Width and height; one may follow from the other.
    fit: str = "contain"
    no_upscale: bool = False
    resample: str = "auto"
    transparent_index: int | None = None
    hard_alpha: bool = False
    bits: int | None = None

    @property
    def max_colors(self) -> int:
        """The largest palette that the options allow."""
        return self.k or MAX_COLORS

    @property
    def max_bytes(self) -> float:
        """`max_size`, or infinity without one."""
        return math.inf if self.max_size is None else self.max_size

    @property
    def requires_palette(self) -> bool:
        """Whether the user chose colors, their number or their indices."""
        return self.k is not None or bool(self.pin) or self.has_meaningful_indices

    @property
    def has_target(self) -> bool:
        """Whether the user gave a quality or a size."""
        return self.quality is not None or self.max_size is not None

    @property
    def has_meaningful_indices(self) -> bool:
        """Whether the program that reads the output depends on the order of the palette."""
        return self.palette is not None or self.transparent_index is not None


def resolve_compress_options(**arguments: Any) -> CompressOptions:
    """Parse and validate the keyword arguments of `imgquant.compress`, and load the palette that they name.

    Raises
    ------
    OptionError
        If a value is out of range, or conflicts with another.
    """
    values = {}
    for name, value in arguments.items():
        is_unset = value is None and getattr(CompressOptions, name, ...) is None
        values[name] = _PARSERS[name](value) if name in _PARSERS and not is_unset else value
    if values.get("palette") is not None:
        values["palette"] = load_palette(values["palette"], values.get("k"))
    elif values.get("k") is None and values.get("bits") and values["bits"] <= MAX_INDEX_BITS:
        values["k"] = 1 << values["bits"]
    if values.get("dither_strength") == 0:
        values["dither"] = "none"
    if values.get("quality") == 100:
        values["lossless"] = True

    options = CompressOptions(**values)
    _check_geometry(options)
    _check_colors(options)
    _check_quality(options)
    check_bit_depth(options.format, options.bits)
    check_format_holds_palette(options.format, options.requires_palette)
    return options


def _make_integer_parser(name: str, minimum: int, maximum: int | None = None) -> Callable[[Any], int]:
    def parse_integer(value: Any) -> int:
        check_number(name, value, minimum, maximum)
        return int(value)

    return parse_integer


def _make_float_parser(name: str, minimum: float, maximum: float) -> Callable[[Any], float]:
    def parse_float(value: Any) -> float:
        check_number(name, value, minimum, maximum, integer=False)
        return float(value)

    return parse_float


def _make_choice_parser(name: str, choices: tuple[str, ...]) -> Callable[[Any], str]:
    def parse_choice(value: Any) -> str:
        check_choice(name, value, choices)
        return str(value)

    return parse_choice


def _parse_format(value: Any) -> str:
    """Accept a format's name or any of its extensions."""
    format = get_path_format(f"name.{value}") or value
    check_choice("format", format, (AUTO_FORMAT, *WRITABLE_FORMATS))
    return format


def _parse_bits(value: Any) -> int:
    check_choice("bits", str(value), BIT_DEPTHS)
    return int(value)


def _parse_background(value: Any) -> tuple[int, int, int]:
    colors = parse_colors([value]).colors
    if len(colors) != 1 or colors[0].alpha != 255:
        raise OptionError(f"background={value!r} must be one opaque colour, such as #ffffff")
    return colors[0].rgb


def _parse_pin(value: Any) -> tuple[int, ...]:
    if isinstance(value, tuple | list) and not value:
        return ()
    return tuple(parse_colors(value).pixels.tolist())


def parse_size(size: int | str) -> int:
    """Convert a byte count, or text such as "50KB" (1000 bytes each), "50KiB" (1024) or "1.5 MB", to bytes."""
    if isinstance(size, str):
        match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(?:([kmg])(i?))?b?", size.strip().lower())
        if not match:
            raise OptionError(f"max_size={size!r} is not a size; write it like 50KB, 1.5MB or 20000")
        number, prefix, binary_marker = match.groups()
        base = 1024 if binary_marker else 1000
        size = int(float(number) * base ** (None, "k", "m", "g").index(prefix))
    check_number("max_size", size, 1)
    return int(size)


_PARSERS: frozendict[str, Callable[[Any], Any]] = frozendict(
    k=_make_integer_parser("k", 1, MAX_COLORS),
    space=_make_choice_parser("space", COLOR_SPACE_NAMES),
    dither=_make_choice_parser("dither", DITHERS),
    dither_strength=_make_float_parser("dither_strength", 0, 1),
    effort=get_effort_preset,
    seed=_make_integer_parser("seed", 0),
    quality=_make_float_parser("quality", 0, 100),
    min_quality=_make_float_parser("min_quality", 0, 100),
    max_size=parse_size,
    pin=_parse_pin,
    background=_parse_background,
    format=_parse_format,
    max_pixels=_make_integer_parser("max_pixels", 1),
    resize=parse_resize,
    fit=_make_choice_parser("fit", FIT_MODES),
    resample=_make_choice_parser("resample", RESAMPLE_METHODS),
    transparent_index=_make_integer_parser("transparent_index", 0, MAX_COLORS - 1),
    bits=_parse_bits,
)


def _check_geometry(options: CompressOptions) -> None:
    has_both_sides = options.resize is not None and all(options.resize)
    if options.fit != "contain" and not has_both_sides:
        raise OptionError(f"fit={options.fit!r} needs a width and a height; add --resize WxH")


def _check_quality(options: CompressOptions) -> None:
    if options.lossless and options.quality not in (None, 100):
        raise OptionError(f"lossless=True conflicts with quality={options.quality:g}; drop one")


def _check_colors(options: CompressOptions) -> None:
    if options.transparent_index is not None:
        check_number("transparent_index", options.transparent_index, 0, options.max_colors - 1)
    pin_count = len(set(options.pin))
    if pin_count > options.max_colors:
        raise OptionError(f"pin has {pin_count} colours, but k={options.max_colors}; raise k")
    if options.palette is not None:
        _check_fixed_palette(options.palette, options)
    color_count = options.k or len(options.palette or ())
    if options.bits and color_count > 1 << options.bits:
        raise OptionError(
            f"bits={options.bits} holds {1 << options.bits} colours, not {color_count}; raise --bits, or lower -k"
        )


def _check_fixed_palette(palette: Palette, options: CompressOptions) -> None:
    if len(palette) > MAX_COLORS and options.k is None:
        raise OptionError(f"palette has {len(palette)} colours; choose the best {MAX_COLORS} or fewer with -k")
    if not set(options.pin) <= set(palette.pixels.tolist()):
        raise OptionError("a pinned colour is not in the fixed palette; add it there, or drop the pin")


def check_bit_depth(format: str | None, bits: int | None) -> None:
    """Raise OptionError unless `format` can store pixels at the depth `bits`, or either is not given."""
    if bits is None or format is None or (format in CODECS and bits in CODECS[format].bit_depths):
        return
    formats = " or ".join(name for name, codec in CODECS.items() if bits in codec.bit_depths)
    raise OptionError(f"bits={bits} does not apply to format={format!r}; write {formats}, or drop --bits")


def check_format_holds_palette(format: str | None, requires_palette: bool) -> None:
    """Raise OptionError if a palette is required of a format that has none."""
    if requires_palette and format in CODECS and not CODECS[format].writes_indexed:
        raise OptionError(
            f"format={format!r} holds no palette; write a PNG, or drop -k, --palette, --pin and --transparent-index"
        )


def choose_output_format(input_format: str | None, requires_palette: bool = True) -> str:
    """Return the input's own format if it is compressed and can hold the result, and otherwise PNG."""
    codec = CODECS.get(input_format or "")
    if codec and (codec.index_coder or (codec.writes_lossy and not requires_palette)):
        return codec.name
    return FALLBACK_FORMAT
