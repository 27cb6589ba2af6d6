"""Terminal output.

File names and other user text are printed as plain text, never as Rich markup, with control characters escaped.
"""

import os
import sys
from typing import Any, TextIO
lazy import json


def escape_unprintable(text: str) -> str:
    """Replace each unprintable character with its Python escape sequence."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def print_error(message: str) -> None:
    """Print `message` as one line on standard error."""
    print(f"imgquant: {escape_unprintable(message)}", file=sys.stderr)


def print_json(record: dict[str, Any]) -> None:
    """Print `record` as one line of strict JSON on standard output."""
    print(json.dumps(record, allow_nan=False))


def write_stdout_bytes(data: bytes) -> None:
    """Write all of `data` to standard output."""
    sys.stdout.flush()
    # With PYTHONUNBUFFERED, `sys.stdout.buffer` is a raw stream, on which a write may be partial.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.write(data)


def supports_color(stream: TextIO) -> bool:
    """Return whether `stream` is a terminal on which ANSI colors are allowed."""
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def format_color_sample(text: str, background_hex: str, foreground_hex: str) -> str:
    """Return `text` in 24-bit ANSI colors followed by a space, or "" if standard output does not support color."""
    stdout = sys.__stdout__ or sys.stdout  # Rich replaces `sys.stdout` with a proxy while a progress bar is shown.
    if not supports_color(stdout):
        return ""
    background = _format_ansi_rgb(background_hex)
    foreground = _format_ansi_rgb(foreground_hex)
    return f"\x1b[48;2;{background}m\x1b[38;2;{foreground}m{text}\x1b[0m "


def _format_ansi_rgb(hex_color: str) -> str:
    """Convert "#rrggbb" to the decimal "r;g;b" of an ANSI color sequence."""
    channels = bytes.fromhex(hex_color.removeprefix("#"))
    return ";".join(map(str, channels))
