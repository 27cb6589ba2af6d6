"""Reading palette files into the public palette type."""

from imgquant.errors import InputError
from imgquant.palette.palette import Palette
from imgquant.storage import read_bytes
lazy from imgquant.palette.formats.palette_json import read_json
lazy from imgquant.palette.formats.registry import decode_palette


def read_palette(source: str | bytes, format_name: str) -> Palette:
    """Read a palette file.

    Parameters
    ----------
    source : str or bytes
        The path or URL of the file, or its contents.
    format_name : str
        One of `READABLE_FORMATS`.

    Returns
    -------
    Palette
        A palette with at least one color.

    Raises
    ------
    InputError
        If the file is unreadable, malformed or empty. The message starts with the path, if there is one.
    """
    if isinstance(source, bytes):
        return Palette.from_data(decode_palette(source, format_name))
    data = read_bytes(source)
    try:
        return Palette.from_data(decode_palette(data, format_name))
    except InputError as error:
        raise InputError(f"{source!s}: {error}") from None


def read_palette_json(data: bytes) -> Palette:
    """Read palette JSON that may have no colors, such as a shared palette in a build manifest."""
    return Palette.from_data(read_json(data))
