"""The decoded image: frames or pages of any data type and band count, with their metadata."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from imgquant.arrays import Array
from imgquant.color import unpack_rgba
from imgquant.core.scene import Scene
from imgquant.core.units import PixelSize as PixelSize
from imgquant.core.units import convert_length
from imgquant.errors import InputError
from imgquant.parallel import thread_imap
lazy from imgquant.core.georeference import Georeference

MAX_COLORS = 256  # A PNG index is one byte.
MAX_PIXELS = 250_000_000  # The default of `max_pixels`, which guards against decompression bombs.

# Written to a file that was compressed to a quality target, so that it is not compressed a second time.
QUALITY_TAG_PREFIX = "imgquant quality "

MAX_IN_FLIGHT_PIXELS = 12_000_000  # Bounds the memory of the frames that are processed concurrently.
# Up to these sizes, of one frame and of all frames, a thread pool costs more than it saves.
MAX_SERIAL_FRAME_PIXELS = 20_000
MAX_SERIAL_IMAGE_PIXELS = 500_000


@dataclass(frozen=True)
class Metadata:
    """The metadata that an output inherits from its input.

    Attributes
    ----------
    dpi : tuple of float or None
        The horizontal and vertical resolution, in dots per inch.
    author, copyright, license : str
        Attribution texts; empty if absent.
    loop_count : int
        The number of times that an animation plays; 0 means forever.
    quality_tag : str
        A text that starts with `QUALITY_TAG_PREFIX`, if imgquant compressed the file to a quality target.
    unapplied_orientation : tuple of (int, str) or None
        An EXIF orientation value that browsers ignore and some viewers apply, and its source, "exif" or "xmp".
    pixel_size : PixelSize or None
        The physical size of a pixel of the first page. Where it varies, it is that of the central pixel.
    georeference : Georeference or None
        The position on the ground.
    scenes : tuple of Scene
        The axes and scale that the source declares for its pages. Read them through `get_scenes`.
    icc_profile : bytes or None
        The color space of the pixels; None is sRGB.
    """

    dpi: tuple[float, float] | None = None
    author: str = ""
    copyright: str = ""
    license: str = ""
    loop_count: int = 0
    quality_tag: str = ""
    unapplied_orientation: tuple[int, str] | None = None
    pixel_size: PixelSize | None = None
    georeference: Georeference | None = None
    scenes: tuple[Scene, ...] = ()
    icc_profile: bytes | None = field(default=None, repr=False)

    @property
    def texts(self) -> dict[str, str]:
        """The non-empty text fields, by PNG keyword."""
        texts = {
            "Author": self.author,
            "Copyright": self.copyright,
            "License": self.license,
            "Software": self.quality_tag,
        }
        return {keyword: text for keyword, text in texts.items() if text}

    def get_scenes(self, page_count: int) -> tuple[Scene, ...]:
        """Return the scenes of an image of `page_count` pages.

        A `pixel_size` that was replaced applies to every scene. Pages without declared axes lie along the axis I.
        """
        if sum(scene.page_count for scene in self.scenes) != page_count:
            return (Scene("I", (page_count,), self.pixel_size) if page_count > 1 else Scene("", (), self.pixel_size),)
        if self.pixel_size == self.scenes[0].pixel_size:
            return self.scenes
        return tuple(_replace_pixel_size(scene, self.pixel_size) for scene in self.scenes)


def _replace_pixel_size(scene: Scene, pixel_size: PixelSize | None) -> Scene:
    z_spacing = None
    if scene.z_spacing and scene.pixel_size and pixel_size:
        z_spacing = convert_length(scene.z_spacing, scene.pixel_size.unit, pixel_size.unit)
    return scene._replace(pixel_size=pixel_size, z_spacing=z_spacing)


class StoredSamples(NamedTuple):
    """The samples of an image without color conversion, and with the colors under alpha 0.

    Attributes
    ----------
    samples : ndarray of uint8 or uint16, of shape (frames, h, w, channels)
        Gray, gray with alpha, RGB or RGBA, with the orientation applied.
    durations : tuple of float
        The display time of each frame in milliseconds.
    metadata : Metadata
        Its `icc_profile` is the color space of `samples`.
    is_exact : bool
        False if the file's values had to be converted, as those of CMYK are.
    """

    samples: Array
    durations: tuple[float, ...] = (0,)
    metadata: Metadata = Metadata()
    is_exact: bool = True


class Frame:
    """One frame or page, as stored values for measurement and as pixels for display.

    Parameters
    ----------
    values : ndarray of shape (h, w, bands)
        The samples, in the file's data type.
    alpha : ndarray of shape (h, w) or None
        0 where the image is transparent or has no data. None means that every pixel is valid.
    render_pixels : callable
        Computes `pixels`, on first use.
    duration : float, default 0
        The display time in milliseconds.
    """

    def __init__(
        self, values: Array, alpha: Array | None, render_pixels: Callable[[], Array], duration: float = 0
    ) -> None:
        self.values = values
        self.alpha = alpha
        self.duration = duration
        self._render_pixels = render_pixels

    @classmethod
    def from_pixels(cls, pixels: Array, duration: float = 0) -> Frame:
        """Create a frame whose values and alpha are views of (h, w) packed pixels."""
        rgba = unpack_rgba(pixels)
        return cls(rgba[..., :3], rgba[..., 3], lambda: pixels, duration)

    @cached_property
    def pixels(self) -> Array:
        """The (h, w) packed 8-bit pixels, in the space of `Metadata.icc_profile`; 0 wherever alpha is 0."""
        return self._render_pixels()


@dataclass(frozen=True)
class Image:
    """A still image, an animation or a stack of pages.

    Attributes
    ----------
    width, height : int
        The size of every frame, in pixels.
    iterate_frames : callable
        Returns a new iterator over the frames. A long animation or stack is decoded again on each call.
    frame_count : int
        The number of frames or pages.
    metadata : Metadata
        The metadata that outputs inherit.
    kind : {"display", "deep", "measured"}
        "display" for 8-bit color or grayscale, "deep" for color of more bits, and "measured" for other values.
    is_grayscale : bool
        Whether the source is stored as grayscale.
    is_lossy : bool
        Whether the file uses a lossy photographic coding.
    format : str or None
        The file format, such as "png" or "jpeg"; None for an image that is not from a file.
    data : bytes
        The file's content. It is empty for a TIFF, which is read on demand.
    file_size : int or None
        The file's size in bytes; None for an image that is not from a file.
    extra_content : str
        A description of any content of the file that the frames omit, such as a second image.
    load_indexed : callable or None
        For an indexed file, returns its (frames, h, w) indices and its packed palette, or None if unavailable.
    load_stored_samples : callable or None
        Decodes the source again, and returns its `StoredSamples`. None for an image that was computed.
    has_converted_colors : bool
        Whether the pixels differ from the stored values through a color conversion.
    decode_window : callable or None
        For a file that was opened with `windowed`, the implementation of `read_window`.
    block_shape : tuple of int or None
        For such a file, the height and width of the tiles or strips that are decoded as a whole.
    notes : tuple of str
        Diagnostics for the user about how the image was read.
    """

    width: int
    height: int
    iterate_frames: Callable[[], Iterator[Frame]]
    frame_count: int = 1
    metadata: Metadata = Metadata()
    kind: Literal["display", "deep", "measured"] = "display"
    is_grayscale: bool = False
    is_lossy: bool = False
    format: str | None = None
    data: bytes = field(default=b"", repr=False)
    file_size: int | None = None
    extra_content: str = ""
    load_indexed: Callable[[], tuple[Array, Array] | None] | None = None
    load_stored_samples: Callable[[], StoredSamples] | None = None
    has_converted_colors: bool = False
    decode_window: Callable[[int, slice, slice], Frame] | None = None
    block_shape: tuple[int, int] | None = None
    notes: tuple[str, ...] = ()

    @property
    def pixel_count(self) -> int:
        """The number of pixels in all frames."""
        return self.width * self.height * self.frame_count

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """The axes and scale of the pages. There is at least one scene."""
        return self.metadata.get_scenes(self.frame_count)

    def read_window(self, page: int, rows: slice, columns: slice) -> Frame:
        """Return a part of the page with the index `page`. The slices are clipped to the image, as in NumPy.

        With `decode_window`, memory is bounded by the window and one block. Otherwise the whole page is decoded.
        """
        row_range = range(self.height)[rows]
        column_range = range(self.width)[columns]
        if not (0 <= page < self.frame_count and all(span and span.step == 1 for span in (row_range, column_range))):
            raise IndexError(f"page={page}, rows={rows} and columns={columns} must select adjacent pixels of the image")
        window = slice(row_range.start, row_range.stop), slice(column_range.start, column_range.stop)
        if self.decode_window:
            return self.decode_window(page, *window)
        frame = next(islice(self.iterate_frames(), page, None))
        alpha = None if frame.alpha is None else frame.alpha[window]
        return Frame(frame.values[window], alpha, lambda: frame.pixels[window].copy(), frame.duration)

    def add_note(self, note: str) -> Image:
        """Return a copy of the image with one more note."""
        return replace(self, notes=(*self.notes, note))

    def get_first_pixels(self) -> Array:
        """Return the (h, w) packed pixels of the first frame."""
        return next(self.iterate_frames()).pixels

    def map_in_threads[Item, Result](
        self, function: Callable[[Item], Result], frames: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield ``function(frame)`` for each of `frames`, in order, while the following ones are decoded."""
        frame_pixels = self.width * self.height
        if frame_pixels <= MAX_SERIAL_FRAME_PIXELS or self.pixel_count <= MAX_SERIAL_IMAGE_PIXELS:
            max_in_flight = 1
        else:
            max_in_flight = min(MAX_IN_FLIGHT_PIXELS // frame_pixels, self.frame_count)
        return thread_imap(function, frames, max_in_flight)


def check_pixel_count(pixel_count: int, max_pixels: int) -> None:
    """Raise `InputError` if `pixel_count` exceeds `max_pixels`."""
    if pixel_count > max_pixels:
        raise InputError(f"{pixel_count:,} pixels is over the limit of {max_pixels:,}; raise --max-pixels to allow it")
