"""Write and load the TIFF files of tests."""

import numpy as np
import rasterio
from rasterio.transform import Affine

from imgquant.io.loader import load_image

UTM_TRANSFORM = Affine(10, 0, 500_000, 0, -10, 5_000_000)


def make_ramp(*shape, dtype="u2"):
    return (np.arange(np.prod(shape)) % 251).astype(dtype).reshape(shape)


def open_geotiff(values, crs="EPSG:32632", transform=UTM_TRANSFORM, path="a.tif", **profile):
    """Write (height, width) values with GDAL, and return the data set, which the caller closes."""
    height, width = values.shape
    dataset = rasterio.open(path, "w", "GTiff", width, height, 1, crs, transform, values.dtype, **profile)
    dataset.write(values, 1)
    return dataset


def load_stack(source="a.tif", **options):
    return load_image(source, measuring=True, **options)


def read_values(image):
    """Return the (pages, height, width) values of the first band."""
    return np.stack([frame.values[..., 0] for frame in image.iterate_frames()])
