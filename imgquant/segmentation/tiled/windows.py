"""Reading of windows, and of the pixels at scattered positions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.core.image import Frame, Image
from imgquant.features.extractor import FeatureExtractor
from imgquant.features.sampling import Positions
from imgquant.segmentation.tiled.grid import select_grid
from imgquant.segmentation.tiled.progress import track_tiles

FIRST_PIXEL = slice(0, 1), slice(0, 1)


def iterate_position_windows(
    image: Image, positions: Positions, halo: int, stage: str
) -> Iterator[tuple[Array, Frame, Positions]]:
    """Read each tile that contains some of `positions`, with `halo`. `stage` names the pass.

    Yields
    ------
    indices : ndarray of int
        The elements of `positions` that lie in the tile.
    frame : Frame
        The tile with its halo.
    frame_positions : tuple of ndarray
        The rows and columns of those elements in `frame`.
    """
    grid = select_grid(image, halo)
    rows, columns = positions
    for indices in track_tiles(stage, grid.group_pixels(rows, columns)):
        tile_index = int(grid.locate_pixels(rows[indices[:1]], columns[indices[:1]])[0])
        window = grid.expand_box(grid.get_box(tile_index), halo)
        yield (
            indices,
            image.read_window(0, *window),
            (rows[indices] - window[0].start, columns[indices] - window[1].start),
        )


def extract_valid_planes(image: Image, extractor: FeatureExtractor, positions: Positions, stage: str) -> Array:
    """Return the (d, n) unscaled features at those of `positions` that have data, in their order."""
    corner = image.read_window(0, *FIRST_PIXEL)
    kept_indices = [np.empty(0, np.intp)]
    planes = [extractor.extract_planes(corner, (kept_indices[0], kept_indices[0]))]
    for indices, frame, (rows, columns) in iterate_position_windows(image, positions, extractor.halo, stage):
        valid = extractor.compute_valid_mask(frame)
        is_valid = slice(None) if valid is None else valid[rows, columns]
        kept_indices.append(indices[is_valid])
        planes.append(extractor.extract_planes(frame, (rows[is_valid], columns[is_valid])))
    sorted_planes = np.hstack(planes).take(np.argsort(np.concatenate(kept_indices)), axis=1)
    # The memory layout is that of `extract_planes`, because the rounding of a sum depends on it.
    return np.asfortranarray(sorted_planes) if extractor.halo else sorted_planes


def crop_image(image: Image, box: Box) -> Image:
    """Return a window of a one-page image as an image in memory. It keeps the scale, but has no valid position."""
    frame = image.read_window(0, *box)
    height, width = frame.values.shape[:2]
    return replace(image, width=width, height=height, iterate_frames=lambda: iter([frame]), decode_window=None)
