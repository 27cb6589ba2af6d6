"""CSV palettes, with or without a header, as spreadsheets save them."""

import csv
import io
import re

from imgquant.errors import InputError
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import locate_errors
from imgquant.palette.formats.records import (
    RGB_FIELDS,
    ColorRecord,
    convert_records,
    normalize_field_name,
    parse_record,
)
from imgquant.palette.swatch import Swatch, quote_excerpt
from imgquant.text import (
    decode_text,
    detect_delimiter,
    escape_csv_formula,
    iterate_csv_rows,
    split_lines,
    unescape_csv_formula,
)

type Row = tuple[int, list[str]]  # The line number and the cells.

NATIVE_HEADER = ("hex", "r", "g", "b", "alpha", "name", "share")
COLOR_VALUE_FIELDS = ("hex", "color", "rgb")
HEX_CODE_PATTERN = r"(?i)#\w+|(# |0x)?[0-9a-f]{6}([0-9a-f]{2})?"
CHANNEL_PATTERN = r"(\d{1,3}([.,]\d*)?|\.\d+)%?"


def read_csv(data: bytes) -> PaletteData:
    """Read a CSV palette. Comment rows, rows above the header and repeated headers are skipped."""
    lines = split_lines(decode_text(data))
    all_rows = iterate_csv_rows(lines, detect_delimiter(lines))
    header, rows = _split_header([(line_number, cells) for line_number, cells in all_rows if not _is_comment(cells)])
    records = []
    for line_number, cells in rows:
        if cells == header:
            continue
        location = f"line {line_number}"
        with locate_errors(location):
            records.extend(_parse_row(location, cells, header))
    if not header:
        _check_no_index_column(records)
    return PaletteData(convert_records(records, is_native=tuple(header) == NATIVE_HEADER))


def write_csv(palette: PaletteData) -> bytes:
    """Write the columns of `NATIVE_HEADER`."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(NATIVE_HEADER)
    for color in palette.colors:
        writer.writerow([color.hex, *color.rgba, escape_csv_formula(color.label), color.share])
    return buffer.getvalue().encode(errors="replace")


def _is_hex_code(cell: str) -> bool:
    """Return whether a cell has the form of a hex code. It may still be invalid."""
    return re.fullmatch(HEX_CODE_PATTERN, cell) is not None


def _is_channel(cell: str) -> bool:
    """Return whether a cell is a number or a percentage that could be a channel value."""
    return re.fullmatch(CHANNEL_PATTERN, cell) is not None


def _is_comment(cells: list[str]) -> bool:
    """Return whether a row starts with "# " and has no color value."""
    return cells[0].startswith("# ") and not any(_is_hex_code(cell) or _is_channel(cell) for cell in cells)


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the header and the rows below it, or an empty header and all rows. A header precedes every hex code."""
    for index, (_, cells) in enumerate(rows):
        if any(_is_hex_code(cell) for cell in cells):
            break
        fields = {normalize_field_name(cell) for cell in cells}
        if fields.intersection(COLOR_VALUE_FIELDS) or fields.issuperset(RGB_FIELDS):
            return cells, rows[index + 1 :]
    return [], rows


def _parse_row(location: str, cells: list[str], header: list[str]) -> list[ColorRecord]:
    """Return the colors of one row. Only a row without a header can have several."""
    values = [unescape_csv_formula(cell) for cell in cells]
    if not header:
        return _parse_headerless_row(location, values)
    if any(cells[len(header) :]):
        raise ValueError(
            f"the row has {len(cells)} cells, and the header has {len(header)}; quote text that contains the delimiter"
        )
    return [parse_record(location, dict(zip(header, values, strict=False)))]


def _parse_headerless_row(location: str, cells: list[str]) -> list[ColorRecord]:
    """Parse one hex code or three or four channels, with an optional name, or else several unnamed hex codes."""
    hex_codes = [cell for cell in cells if _is_hex_code(cell)]
    channels = [cell for cell in cells if _is_channel(cell)]
    name = _join_name_cells(cells)
    if len(hex_codes) == 1 or (hex_codes and not name):
        return [ColorRecord(location, Swatch.parse(code.replace(" ", "")), name=name) for code in hex_codes]
    if not hex_codes and len(channels) in (3, 4):
        return [parse_record(location, channels)._replace(name=name)]
    raise ValueError(
        f"the row {quote_excerpt(', '.join(cells))} does not identify one colour; "
        "add a header that names hex, or r, g and b"
    )


def _join_name_cells(cells: list[str]) -> str:
    """Join the cells that are neither empty, hex codes nor channel values."""
    return " ".join(cell for cell in cells if cell and not _is_hex_code(cell) and not _is_channel(cell))


def _check_no_index_column(records: list[ColorRecord]) -> None:
    """Raise InputError if rows of four numbers start with consecutive integers, so they may be index, R, G and B."""
    first_cells = [record.raw_channels[0] for record in records if record.alpha is not None]
    if len(first_cells) < 2:
        return
    for first_index in (0, 1):
        if all(cell == str(index) for index, cell in enumerate(first_cells, start=first_index)):
            raise InputError("the first column could be an index or red; add a header that names r, g and b")
