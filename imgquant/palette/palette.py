"""The public palette type."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from imgquant.arrays import Array
from imgquant.color import pack_rgba, unpack_rgba
from imgquant.errors import check_choice
from imgquant.features.bands import VALUES_SPACE
from imgquant.palette.data import PaletteData
from imgquant.palette.swatch import Swatch
from imgquant.storage import FilePath, write_atomic
lazy from imgquant.palette.formats.registry import encode_palette, get_palette_format

__all__ = ["GRAY_CHROMA", "SORT_ORDERS", "VALUES_SPACE", "Palette", "get_palette_format"]

SORT_ORDERS = ("share", "lightness", "hue")
GRAY_CHROMA = 0.03  # Below this OKLCH chroma, the hue is not perceptible.
GRAY_SORT_HUE = 360  # Sorts grays after every hue.


class Palette(PaletteData):
    """An immutable, ordered list of k colors, which also acts as a uint8 array.

    The array has shape (k, 3), or (k, 4) if any color is not opaque, so `palette[labels]` is an image.

    Attributes
    ----------
    colors : tuple of Swatch
        The colors, in index order.
    name : str
        The palette's name, or "".
    dominant : str
        The hex code of the dominant color, or "" if that is the color with the largest share.
    class_parameters : ClassParameters or None
        If the colors are segmentation classes, how pixels are assigned to them.
    notes : tuple of str
        Diagnostics about how the palette's file was read, such as the number of unreadable colors in a theme.
    """

    @classmethod
    def from_data(cls, data: PaletteData) -> Self:
        """Create a palette from the result of a format's reader."""
        return cls(data.colors, data.name, data.dominant, data.class_parameters, data.notes)

    @classmethod
    def from_pixels(cls, pixels: Array, counts: Array | None = None) -> Self:
        """Create a palette from packed colors.

        Parameters
        ----------
        pixels : ndarray of uint32, shape (k,)
            Packed RGBA colors.
        counts : ndarray, shape (k,), optional
            The number of pixels of each color, from which the shares are computed.

        Returns
        -------
        Palette
        """
        shares = [None] * len(pixels) if counts is None else (counts / max(counts.sum(), 1)).tolist()
        rows = zip(unpack_rgba(pixels).tolist(), shares, strict=False)
        return cls(tuple([Swatch((red, green, blue), alpha, "", share) for (red, green, blue, alpha), share in rows]))

    @cached_property
    def pixels(self) -> Array:
        """The colors as packed RGBA: an array of uint32 with shape (k,)."""
        return pack_rgba(np.array([color.rgba for color in self.colors]).reshape(-1, 4))

    @property
    def hex(self) -> list[str]:
        """The "#rrggbb" code of each color."""
        return [color.hex for color in self.colors]

    @property
    def shares(self) -> list[float | None]:
        """The fraction of the pixels, weighted by alpha, that is nearest to each color, or None if not measured."""
        return [color.share for color in self.colors]

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the palette as an array: (k, 3) or (k, 4)."""
        return len(self), self.channel_count

    def __len__(self) -> int:
        return len(self.colors)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(unpack_rgba(self.pixels)[:, : self.channel_count], dtype)

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __iter__(self) -> Iterator[Array]:
        return iter(np.asarray(self))

    def __repr__(self) -> str:
        return f"<Palette {' '.join(color.css for color in self.colors)}>"

    def _repr_svg_(self) -> str:
        """Return the SVG sheet that Jupyter displays."""
        return self.to_bytes("svg").decode()

    def sorted(self, by: str = "share") -> Self:
        """Return a copy with the colors in another order. The sort is stable.

        Parameters
        ----------
        by : {"share", "lightness", "hue"}
            Largest share first, darkest first, or by increasing OKLCH hue with the grays last.

        Returns
        -------
        Palette

        Raises
        ------
        OptionError
            If `by` is not one of the orders.
        """
        check_choice("sort", by, SORT_ORDERS)
        indices = sorted(range(len(self)), key=lambda index: _compute_sort_key(self.colors[index], by))
        return self.select_colors(indices)

    def to_bytes(self, format: str, prefix: str = "", *, ramps: bool = False) -> bytes:
        """Return the contents of a palette file.

        Parameters
        ----------
        format : str
            The file extension without its dot, such as "gpl", or "tokens" for design tokens.
        prefix : str, optional
            A prefix for the names of CSS and SCSS variables.
        ramps : bool, default False
            Whether to add each color's steps 50 to 950 and text color, in CSS, SCSS, design tokens or JSON.

        Returns
        -------
        bytes

        Raises
        ------
        OptionError
            If `format` is unknown, or does not accept `prefix` or `ramps`.
        OutputError
            If the format cannot store this number of colors.
        """
        return encode_palette(self, format, prefix, ramps=ramps)

    def save(self, path: FilePath, prefix: str = "", *, ramps: bool = False) -> None:
        """Write a palette file atomically, replacing any existing file.

        Parameters
        ----------
        path : str or path-like
            The output path, whose extension selects the format.
        prefix : str, optional
            A prefix for the names of CSS and SCSS variables.
        ramps : bool, default False
            Whether to add each color's steps 50 to 950 and text color, in CSS, SCSS, design tokens or JSON.

        Raises
        ------
        OptionError
            If the extension is unknown, or its format does not accept `prefix` or `ramps`.
        OutputError
            If the format cannot store this number of colors, or the file cannot be written.
        """
        write_atomic(path, self.to_bytes(get_palette_format(path), prefix, ramps=ramps))


def _compute_sort_key(color: Swatch, order: str) -> tuple[float, ...]:
    """Return the key that sorts `color` in one of `SORT_ORDERS`."""
    if order == "share":
        return (-(color.share or 0),)
    lightness, chroma, hue = color.oklch
    if order == "lightness":
        return (lightness,)
    if chroma < GRAY_CHROMA:
        return GRAY_SORT_HUE, lightness
    return hue, lightness
