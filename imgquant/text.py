"""Decoding of text files, parsing of delimited text, and formatting of numbers for output."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
lazy import csv

lazy from charset_normalizer import from_bytes

from imgquant.errors import InputError

# The codecs and their names, in order of preference. Excel writes the last two.
ENCODING_NAMES = frozendict(utf_8="UTF-8", utf_16="UTF-16", cp1252="Windows-1252")
ENCODINGS = tuple(ENCODING_NAMES)
DELIMITERS = "\t;|,"  # In order of preference. The comma is last because it may be a decimal separator.
DEFAULT_DELIMITER = ","
PREVIEW_LINES = 200  # The number of leading lines from which a table's layout is inferred.
PREVIEW_LINE_LENGTH = 20_000  # Longer lines are truncated for delimiter detection.
MAX_COMPARED_CELL_COUNT = 500  # Truncation makes larger cell counts unreliable, so they are all treated as equal.
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet evaluates a cell that starts with one of these.
SIZE_UNITS = ((10**9, "GB"), (10**6, "MB"), (10**3, "KB"))

type CsvRow = tuple[int, list[str]]  # The 1-based number of the row's last line, and its cells.


class DecodedText(NamedTuple):
    """The text of a file, and a note that names its encoding if that had to be assumed."""

    text: str
    notes: tuple[str, ...]


def decode_text(data: bytes) -> str:
    """Return the text that `decode_text_with_notes` decodes."""
    return decode_text_with_notes(data).text


def decode_text_with_notes(data: bytes) -> DecodedText:
    """Decode `data` with the first of `ENCODINGS` in which it is valid, or raise `InputError`."""
    # An infinite threshold disables the library's plausibility filter, so every valid decoding is returned.
    matches = from_bytes(data, cp_isolation=list(ENCODINGS), threshold=math.inf)
    if not matches:
        raise InputError("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    preferred_match = min(matches, key=lambda match: ENCODINGS.index(match.encoding))
    if preferred_match.encoding == "utf_8" or preferred_match.byte_order_mark:
        return DecodedText(str(preferred_match), ())
    name = ENCODING_NAMES[preferred_match.encoding]
    note = f"the file is not UTF-8, so {name} was assumed; if names look wrong, save it as UTF-8"
    return DecodedText(str(preferred_match), (note,))


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only; `str.splitlines` also splits at characters that may occur inside a cell."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def detect_delimiter(lines: list[str]) -> str:
    """Return the delimiter that Excel's `sep=` line declares, or else the one that splits lines most consistently."""
    declaration = re.fullmatch(r'"?sep=(.)"?', lines[0].strip(" "))
    if declaration:
        return declaration[1]

    nonblank_lines = [line[:PREVIEW_LINE_LENGTH] for line in lines[:PREVIEW_LINES] if line.strip()]
    data_lines = [line for line in nonblank_lines if not line.startswith("# ")] or nonblank_lines
    scores = {delimiter: _count_consistent_rows(data_lines, delimiter) for delimiter in DELIMITERS}
    best_delimiter = max(scores, key=scores.__getitem__)
    return best_delimiter if scores[best_delimiter] else DEFAULT_DELIMITER


def _count_consistent_rows(lines: list[str], delimiter: str) -> int:
    """Return the largest number of rows that `delimiter` splits into the same number, at least two, of cells."""
    frequencies = Counter(min(len(cells), MAX_COMPARED_CELL_COUNT) for _, cells in iterate_csv_rows(lines, delimiter))
    return max((row_count for cell_count, row_count in frequencies.items() if cell_count > 1), default=0)


def iterate_csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[CsvRow]:
    """Parse delimited text, omitting blank rows and a leading `sep=` line.

    Parameters
    ----------
    lines : iterable of str
        The lines, without line endings.
    delimiter : str
        The character between cells.

    Yields
    ------
    line_number : int
        The 1-based number of the row's last line.
    cells : list of str
        The cells, stripped of surrounding whitespace.

    Raises
    ------
    InputError
        If a cell exceeds the `csv` module's size limit, which an unclosed quote causes.
    """
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for raw_cells in reader:
            cells = [cell.strip() for cell in raw_cells]
            if not any(cells):
                continue
            is_declaration = reader.line_num == 1 and raw_cells[0].startswith("sep=")
            if not is_declaration:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; look for a quote that is never closed") from None


def escape_csv_formula(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    # Ignoring existing apostrophes keeps the escaping reversible for text such as "'=1".
    if text.lstrip("'").startswith(FORMULA_PREFIXES):
        return f"'{text}"
    return text


def unescape_csv_formula(cell: str) -> str:
    """Invert `escape_csv_formula`."""
    unescaped = cell[1:]
    return unescaped if escape_csv_formula(unescaped) == cell else cell


def format_size(byte_count: int | None) -> str:
    """Format a file size in decimal units, such as "1.5 KB". None is formatted as 0 bytes."""
    byte_count = byte_count or 0
    for unit_bytes, unit_name in SIZE_UNITS:
        if byte_count >= unit_bytes:
            return f"{byte_count / unit_bytes:.1f} {unit_name}"
    return f"{byte_count} B"


def format_count(count: int, noun: str) -> str:
    """Format a count with its singular or regular plural noun, such as "1,200 files"."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def replace_non_finite(value: Any) -> Any:
    """Return None for NaN and infinity, which JSON cannot represent, and any other value unchanged."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
