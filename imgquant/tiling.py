"""Split ranges and images into chunks whose bounds depend only on their sizes, never on the thread count."""

from collections.abc import Sequence


def ceil_divide(numerator: int, denominator: int) -> int:
    """Divide two integers, rounding up."""
    return -(-numerator // denominator)


def split_range(count: int, max_size: int) -> list[slice]:
    """Split ``range(count)`` into the fewest near-equal slices of at most `max_size` elements."""
    chunk_count = ceil_divide(count, max_size)
    return [slice(count * index // chunk_count, count * (index + 1) // chunk_count) for index in range(chunk_count)]


def split_rows(shape: Sequence[int], max_pixels: int) -> list[slice]:
    """Split the rows of a (height, width) array into strips of at most `max_pixels`, and at least one row."""
    return split_range(shape[0], max(max_pixels // shape[1], 1))


def split_tiles(shape: Sequence[int], max_pixels: int, max_width: int = 2048) -> list[tuple[slice, slice]]:
    """Split a (height, width) array into (rows, columns) tiles of about `max_pixels`, in row-major order."""
    column_ranges = split_range(shape[1], max_width)
    tile_width = column_ranges[0].stop
    row_ranges = split_rows((shape[0], tile_width), max_pixels)
    return [(rows, columns) for rows in row_ranges for columns in column_ranges]
