"""GeoTIFF through rasterio: the georeference, the nodata value and the mask band."""

import io
import unicodedata
import warnings
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

lazy import rasterio
lazy import rasterio.enums
lazy import rasterio.errors
lazy import rasterio.io
lazy import rasterio.transform
lazy import rasterio.windows
lazy import tifffile

from imgquant.arrays import Array
from imgquant.codecs.tiff.planes import open_source
lazy from imgquant.core.georeference import Georeference

# Pixel scale, tie points, transformation matrix, key directory, and the keys' double and ASCII values.
GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
GEO_ASCII_TAG = 34737
GDAL_NODATA_TAG = 42113
DATASET_NAME = "raster.tif"
# GDAL must not read any file beside the one that it is given. Its block cache would grow to 5% of the RAM.
GDAL_OPTIONS = frozendict(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED="NO", GDAL_CACHEMAX=32 << 20)


class GdalSource(NamedTuple):
    """A local path or a file's content, and bytes that replace a part of it when GDAL reads it."""

    file: str | bytes
    patch_offset: int = 0
    patch: bytes = b""


class _PatchedFile(io.RawIOBase):
    """Reads a `GdalSource`."""

    def __init__(self, source: GdalSource) -> None:
        self._source = source
        self._file = open_source(source.file)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        patch_start = self._source.patch_offset - self._file.tell()
        data = self._file.read(len(view))
        view[: len(data)] = data
        start = max(patch_start, 0)
        stop = min(patch_start + len(self._source.patch), len(data))
        if start < stop:
            view[start:stop] = self._source.patch[start - patch_start : stop - patch_start]
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


class RasterProfile(NamedTuple):
    """What GDAL reads from the header of a TIFF."""

    georeference: Georeference | None = None
    nodata: float | None = None
    mask_source: GdalSource | None = None  # For `read_mask_band`, if the file has a mask band.


def has_geotiff_tags(page: Any) -> bool:
    """Return whether a tifffile page has any tag of a georeference."""
    return any(code in page.tags for code in GEOTIFF_TAGS)


def read_raster_profile(tiff: Any, file: str | bytes) -> RasterProfile:
    """Read the profile of a local path or of a file's content, which is also open as a `tifffile.TiffFile`."""
    source = _build_gdal_source(tiff, file)
    with _open_dataset(source) as dataset:
        has_mask_band = dataset.mask_flag_enums[0] == [rasterio.enums.MaskFlags.per_dataset]
        return RasterProfile(_read_georeference(dataset), dataset.nodata, source if has_mask_band else None)


def read_mask_band(source: GdalSource, rows: slice, columns: slice) -> Array:
    """Return the (height, width) mask of the valid pixels of a window."""
    with _open_dataset(source) as dataset:
        return dataset.read_masks(1, window=rasterio.windows.Window.from_slices(rows, columns)) > 0


def build_geotiff_tags(georeference: Georeference) -> list[tuple[Any, ...]]:
    """Return the tags that GDAL writes for `georeference`, as `extratags` of tifffile for every page."""
    profile = {"driver": "GTiff", "width": 1, "height": 1, "count": 1, "dtype": "uint8", "crs": georeference.crs}
    if georeference.transform:
        profile["transform"] = rasterio.transform.Affine(*georeference.transform)
    else:
        profile["gcps"] = georeference.build_control_points()
    with _configure_gdal(), rasterio.io.MemoryFile() as file:
        file.open(**profile).close()
        data = file.read()
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        tags = [tag for tag in tiff.pages.first.tags.values() if tag.code in GEOTIFF_TAGS]
        return [(*tag.astuple()[:4], False) for tag in tags]


def _build_gdal_source(tiff: Any, file: str | bytes) -> GdalSource:
    """Replace a CRS name in a legacy encoding, which rasterio cannot decode, by ASCII of the same length."""
    tag = tiff.pages.first.tags.get(GEO_ASCII_TAG)
    if tag is None:
        return GdalSource(file)
    tiff.filehandle.seek(tag.valueoffset)
    text = tiff.filehandle.read(tag.valuebytecount)
    if text.decode(errors="ignore").encode() == text:
        return GdalSource(file)
    base_letters = "".join(unicodedata.normalize("NFD", character)[0] for character in text.decode("latin-1"))
    return GdalSource(file, tag.valueoffset, base_letters.encode("ascii", "replace"))


@contextmanager
def _configure_gdal() -> Iterator[None]:
    with rasterio.Env(**GDAL_OPTIONS), warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        yield


@contextmanager
def _open_dataset(source: GdalSource) -> Iterator[Any]:
    """Open a data set through Python's I/O, so that GDAL never sees a path that it could interpret."""

    def open_file(path: str, mode: str = "rb") -> io.BufferedReader[_PatchedFile]:
        if path != DATASET_NAME:
            raise FileNotFoundError(path)
        return io.BufferedReader(_PatchedFile(source))

    with _configure_gdal(), rasterio.open(DATASET_NAME, driver="GTiff", opener=open_file) as dataset:
        yield dataset


def _read_georeference(dataset: Any) -> Georeference | None:
    control_points, control_crs = dataset.gcps
    if control_points:
        points = tuple((point.row, point.col, point.x, point.y, point.z) for point in control_points)
        return Georeference(dataset.width, dataset.height, _format_crs(control_crs), control_points=points)
    if dataset.transform.is_identity and not dataset.crs:
        return None
    return Georeference(dataset.width, dataset.height, _format_crs(dataset.crs), tuple(dataset.transform)[:6])


def _format_crs(crs: Any) -> str:
    return crs.to_wkt() if crs else ""
