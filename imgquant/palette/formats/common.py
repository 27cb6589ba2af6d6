"""Error reporting and text handling that several palette formats share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from imgquant.errors import InputError, OutputError
from imgquant.palette.data import PaletteData
from imgquant.palette.swatch import Swatch, quote_excerpt
from imgquant.text import decode_text, split_lines

MAX_NESTING_DEPTH = 64  # Of JSON values and CSS blocks. Real themes have about 10 levels.
NESTING_ERROR = f"the nesting depth is over the limit of {MAX_NESTING_DEPTH} levels; flatten the file"


class Line(NamedTuple):
    """A line of a text file, without surrounding whitespace, and its number from 1."""

    number: int
    text: str

    @property
    def location(self) -> str:
        """The position of the line, for an error message."""
        return f"line {self.number}"


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Convert the errors that a malformed value causes into an InputError that starts with `location`."""
    try:
        yield
    except (ValueError, TypeError, OverflowError, AttributeError) as error:
        raise InputError(f"{location}: {error}") from None


def check_color_count(palette: PaletteData, max_count: int, extension: str) -> None:
    """Raise OutputError if `palette` has more colors than a format can store."""
    color_count = len(palette.colors)
    if color_count > max_count:
        raise OutputError(
            f"the palette has {color_count} colours, and .{extension} stores at most {max_count}; use .ase or .gpl"
        )


def check_nesting_depth[Node](roots: Iterable[Node], get_children: Callable[[Node], Iterable[Node]]) -> None:
    """Raise InputError if a node has more than `MAX_NESTING_DEPTH` ancestors."""
    nodes = list(roots)
    for _ in range(MAX_NESTING_DEPTH + 1):
        nodes = [child for node in nodes for child in get_children(node)]
        if not nodes:
            return
    raise InputError(NESTING_ERROR)


def decode_lines(data: bytes) -> list[Line]:
    """Return the lines of a text file that are not blank."""
    numbered_lines = enumerate(split_lines(decode_text(data)), start=1)
    return [Line(number, text.strip()) for number, text in numbered_lines if text.strip()]


def encode_lines(lines: Iterable[str], line_ending: str = "\n") -> bytes:
    """Return UTF-8 text in which every line ends with `line_ending`."""
    return "".join(line + line_ending for line in lines).encode()


def collapse_whitespace(text: str) -> str:
    """Return `text` on one line, with one space for each run of whitespace and unprintable characters."""
    printable_text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable_text.split())


def parse_decimal_color(text: str, channel_count: int) -> Swatch:
    """Parse `channel_count` decimal integers that are separated by whitespace and followed by an optional name."""
    fields = text.split(maxsplit=channel_count)
    channels = fields[:channel_count]
    if len(channels) < channel_count or not all(channel.isdecimal() for channel in channels):
        raise ValueError(f"expected {channel_count} integers from 0 to 255, not {quote_excerpt(text)}")
    name = fields[channel_count] if len(fields) > channel_count else ""
    return Swatch.from_channels([int(channel) for channel in channels], name)
