"""Encode label maps and stacks as TIFF, with their georeference, or with their axes and scale."""

import io
import math
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any
lazy import uuid

import numpy as np
lazy import tifffile

from imgquant.arrays import Array
from imgquant.codecs.tiff.geotiff import GDAL_NODATA_TAG, build_geotiff_tags
from imgquant.codecs.tiff.imagej import format_description
from imgquant.core.image import Metadata
from imgquant.core.scene import Scene
from imgquant.parallel import get_thread_count
from imgquant.tiling import ceil_divide

DEFLATE_LEVEL = 2
TILE_SHAPE = (256, 256)
MAX_CLASSIC_TIFF_BYTES = 4_000_000_000  # Offsets have 32 bits. The margin is for directories and incompressible data.
ENCODER_BUFFER_BYTES = 16 << 20  # tifffile would otherwise collect 512 MB of tiles for its threads.
OME_UNITS = frozendict({"um": "\xb5m", "angstrom": "\xc5"})

type Destination = str | os.PathLike[str] | IO[bytes]


def encode_tiff(pages: Array, metadata: Metadata) -> bytes:
    """Encode pages as a deflate-compressed TIFF in strips, which ImageJ reads.

    Parameters
    ----------
    pages : ndarray of shape (pages, height, width) or (pages, height, width, 3 or 4)
        Gray values or labels, or RGB with optional alpha.
    metadata : Metadata
        Its georeference is stored or, without one, the axes and scale of its scenes. A georeferenced file of more
        than 8 bits is a label map, and gets the nodata value 0.

    Returns
    -------
    bytes
        The file.
    """
    file = io.BytesIO()
    _write_scenes(file, pages, pages.shape, pages.dtype, metadata, None)
    return file.getvalue()


def write_tiled_tiff(
    destination: Destination,
    tiles: Iterable[Array],
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    metadata: Metadata,
    tile_shape: tuple[int, int] = TILE_SHAPE,
) -> None:
    """Write a tiled, deflate-compressed TIFF, or a BigTIFF if it could exceed 4 GB, holding few tiles at a time.

    Parameters
    ----------
    destination : path or seekable binary file
        Where to write. The write is not atomic.
    tiles : iterable of ndarray
        The tiles of each page in row-major order. Those at the right and bottom edges may be cropped.
    shape : tuple of int
        (pages, height, width) or (pages, height, width, 3 or 4).
    dtype : numpy.dtype
        The data type of the tiles.
    metadata : Metadata
        As for `encode_tiff`.
    tile_shape : tuple of int, default (256, 256)
        The height and width of a tile, each a multiple of 16.
    """
    _write_scenes(destination, iter(tiles), shape, np.dtype(dtype), metadata, tile_shape)


def split_strips(strips: Iterable[Array], height: int, tile_shape: tuple[int, int] = TILE_SHAPE) -> Iterator[Array]:
    """Yield the tiles for `write_tiled_tiff` from full-width strips of any heights, of pages of `height` rows."""
    tile_height, tile_width = tile_shape
    rows = (row for strip in strips for row in strip.copy())  # The producer may reuse its buffer.
    while True:
        for top in range(0, height, tile_height):
            tile_rows = list(islice(rows, min(tile_height, height - top)))
            if not tile_rows:
                return
            for left in range(0, len(tile_rows[0]), tile_width):
                yield np.stack([row[left : left + tile_width] for row in tile_rows])


def _write_scenes(
    destination: Destination,
    data: Array | Iterator[Array],
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    metadata: Metadata,
    tile_shape: tuple[int, int] | None,
) -> None:
    """Write an array of pages in strips, or an iterator of tiles."""
    scenes = _select_scenes(metadata, shape[0])
    is_ome = len(scenes) > 1
    is_bigtiff = math.prod(shape) * dtype.itemsize > MAX_CLASSIC_TIFF_BYTES
    tiles_per_page = math.prod(map(ceil_divide, shape[1:3], tile_shape or shape[1:3], strict=True))
    first_page = 0
    with tifffile.TiffWriter(destination, bigtiff=is_bigtiff, ome=is_ome) as writer:
        for scene in scenes:
            scene_shape = (*scene.shape, *shape[1:])
            if isinstance(data, np.ndarray):
                scene_data: Any = data[first_page : first_page + scene.page_count].reshape(scene_shape)
            else:
                scene_data = islice(data, scene.page_count * tiles_per_page)
            writer.write(
                scene_data,
                shape=scene_shape,
                dtype=dtype,
                tile=tile_shape,
                photometric="rgb" if len(shape) == 4 else "minisblack",
                planarconfig="contig" if len(shape) == 4 else None,
                compression="zlib",
                compressionargs={"level": DEFLATE_LEVEL},
                maxworkers=get_thread_count(),
                buffersize=ENCODER_BUFFER_BYTES,
                **(_build_ome_options(scene, shape) if is_ome else _build_scale_options(scene, metadata, dtype)),
            )
            first_page += scene.page_count


def _select_scenes(metadata: Metadata, page_count: int) -> tuple[Scene, ...]:
    """Return the scenes to write. They are merged unless OME is needed to tell them apart."""
    scenes = metadata.get_scenes(page_count)
    is_plain = all(scene.axes in ("", "I") and scene.pixel_size == scenes[0].pixel_size for scene in scenes)
    if len(scenes) > 1 and (is_plain or metadata.georeference):
        return (Scene("I", (page_count,), metadata.pixel_size),)
    return scenes


def _build_scale_options(scene: Scene, metadata: Metadata, dtype: np.dtype[Any]) -> dict[str, Any]:
    """Return the arguments of `TiffWriter.write` that store GeoTIFF tags, and ImageJ's axes and scale."""
    options: dict[str, Any] = {"metadata": None}
    if metadata.georeference:
        options["extratags"] = build_geotiff_tags(metadata.georeference)
        if dtype != np.uint8:  # In a label map, 0 marks missing data.
            options["extratags"].append((GDAL_NODATA_TAG, "s", 0, "0", False))
        scene = scene._replace(pixel_size=None)
    if scene.pixel_size:
        options["resolution"] = (1 / scene.pixel_size.width, 1 / scene.pixel_size.height)
        options["resolutionunit"] = "NONE"
    if scene.pixel_size or scene.axes not in ("", "I"):
        options["description"] = format_description(scene)
    return options


def _build_ome_options(scene: Scene, shape: tuple[int, ...]) -> dict[str, Any]:
    """Return the arguments of `TiffWriter.write` that store one scene as an OME image."""
    fields: dict[str, Any] = {
        "axes": scene.axes.replace("I", "Q") + "YXS"[: len(shape) - 1],
        "UUID": str(uuid.NIL),  # The default holds the time and the machine's network address.
    }
    if scene.pixel_size:
        width, height, unit = scene.pixel_size
        for axis, step in zip("XYZ", (width, height, scene.z_spacing), strict=True):
            if step:
                fields |= {f"PhysicalSize{axis}": step, f"PhysicalSize{axis}Unit": OME_UNITS.get(unit, unit)}
    if scene.frame_interval:
        fields["TimeIncrement"] = scene.frame_interval
    return {"metadata": fields}
