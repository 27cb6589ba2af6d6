"""Perturbations of an image of nuclei and its labels, which imitate other microscopes, exposures and specimens."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage

from imgquant.arrays import Array

type Sample = tuple[Array, Array]

# Optical densities in red, green and blue.
EOSIN_DENSITY = np.array([0.25, 0.85, 0.42])
HEMATOXYLIN_DENSITY = np.array([0.8, 0.9, 0.4])


def measure_diameter(labels: Array) -> float:
    """Return the diameter of a disk of the median object's area."""
    areas = np.bincount(labels.ravel())[1:]
    return float(2 * np.sqrt(np.median(areas[areas > 0]) / np.pi))


def rescale_sample(image: Array, labels: Array, factor: float) -> Sample:
    """Resize by `factor`, with bicubic interpolation for the image."""
    size = (int(image.shape[1] * factor), int(image.shape[0] * factor))
    resized_labels = Image.fromarray(labels.astype(np.int32)).resize(size, Image.Resampling.NEAREST)
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC)), np.asarray(resized_labels)


def add_vignette(image: Array, labels: Array) -> Sample:
    """Add stray light, and reduce the illumination to about 0.3 in the farthest corner."""
    rows, columns = np.ogrid[-0.4 : 0.6 : labels.shape[0] * 1j, -0.45 : 0.55 : labels.shape[1] * 1j]
    illumination = np.exp(-1.8 * (rows**2 + columns**2))
    return ((image.T + _measure_contrast(image, labels)) * illumination.T).T.astype(np.float32), labels


def add_noise(image: Array, labels: Array) -> Sample:
    """Add Gaussian noise with a sigma of 0.3 times the objects' contrast."""
    noise = np.random.default_rng(0).normal(0, 0.3 * _measure_contrast(image, labels), image.shape)
    return (image + noise).astype(np.float32), labels


def clip_background(image: Array, labels: Array) -> Sample:
    """Simulate a dim exposure: zero background, and Poisson counts with a mean of 5 in objects."""
    difference = image - np.median(image[labels == 0], axis=0)
    sign = np.sign(difference[labels > 0].mean())
    mean_counts = 5 * np.maximum(sign * difference / _measure_contrast(image, labels), 0)
    counts = np.random.default_rng(0).poisson(mean_counts).clip(0, 255).astype(np.uint8)
    return counts if sign > 0 else 255 - counts, labels


def widen_range(image: Array, labels: Array) -> Sample:
    """Convert to 16 bits, and multiply each object's contrast by a log-normal factor with a sigma of 0.6."""
    nearest = labels[tuple(ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True))]
    log_gains = np.random.default_rng(0).normal(0, 0.6, int(labels.max()) + 1)[nearest]
    weights = ndimage.gaussian_filter(log_gains * ndimage.maximum_filter(labels > 0, 5), 1)
    difference = image - np.median(image[labels == 0], axis=0)
    return (30_000 + 20 * (difference.T * np.exp(weights).T).T).clip(0, 65_535).astype(np.uint16), labels


def add_foci(image: Array, labels: Array) -> Sample:
    """Add about six small spots to each object, each 2.5 times as intense as the object."""
    diameter = measure_diameter(labels)
    sigma = max(diameter / 22, 1)
    centers = (np.random.default_rng(0).random(labels.shape) < 8 / diameter**2) & ndimage.binary_erosion(
        labels, iterations=3
    )
    spots = ndimage.gaussian_filter(centers * 2 * np.pi * sigma**2, sigma)
    difference = image - np.median(image[labels == 0], axis=0)
    return (image + 1.5 * (difference.T * spots.T).T).astype(np.float32), labels


def add_vesicles(image: Array, labels: Array) -> Sample:
    """Imitate vesicular nuclei: a rim, an interior of under half its contrast, and about two nucleoli."""
    diameter = measure_diameter(labels)
    is_inside = (ndimage.grey_erosion(labels, 3) == ndimage.grey_dilation(labels, 3)) & (labels > 0)
    is_interior = ndimage.distance_transform_edt(is_inside) > max(diameter / 10, 1.5)
    interior = ndimage.gaussian_filter(is_interior.astype(float), 1)
    sigma = max(diameter / 14, 1)
    centers = (np.random.default_rng(1).random(labels.shape) < 3 / diameter**2) & (interior > 0.5)
    nucleoli = ndimage.gaussian_filter(centers * 2 * np.pi * sigma**2, sigma)
    difference = image - np.median(image[labels == 0], axis=0)
    return (image + (difference.T * (nucleoli - 0.55 * interior).T).T).astype(np.float32), labels


def add_tissue(image: Array, labels: Array) -> Sample:
    """Redraw the nuclei of a color image in dark purple, on a synthetic pink stroma with fibers and white gaps."""
    random = np.random.default_rng(int(labels.max()))
    scale = np.clip(measure_diameter(labels) / 13, 1, 2.5)
    fibers, gaps, cytoplasm = (
        _generate_field(random, labels.shape, scale * np.array(sigmas)) for sigmas in ((0.8, 2), (3, 7), (3, 3))
    )
    coverage = np.clip(2 * gaps + fibers + 2.5, 0, 1)[..., None]
    eosin = np.maximum(0.8 + 0.25 * fibers, 0)[..., None] * EOSIN_DENSITY
    stroma = coverage * (eosin + np.maximum(0.1 + 0.12 * cytoplasm, 0)[..., None] * HEMATOXYLIN_DENSITY)
    red = image[..., 0] + 40.0
    nuclei = np.maximum(np.log(np.percentile(red, 80) / red), 0)
    nuclei /= np.median(nuclei[labels > 0])
    opacity = ndimage.gaussian_filter(nuclei, 1).clip(0, 1)[..., None]
    density = (1 - opacity) * stroma + 0.7 * opacity * EOSIN_DENSITY + nuclei[..., None] * HEMATOXYLIN_DENSITY
    return random.normal(245 * np.exp(-density), 2).clip(0, 255).astype(np.uint8), labels


PERTURBATIONS: dict[str, Callable[[Array, Array], Sample]] = {
    "original": lambda image, labels: (image, labels),
    "half": partial(rescale_sample, factor=0.5),
    "double": partial(rescale_sample, factor=2),
    "vignetted": add_vignette,
    "noisy": add_noise,
    "clipped": clip_background,
    "uint16": lambda image, labels: (image.astype(np.uint16) * 173 + 2000, labels),
    "inverted": lambda image, labels: (255 - image, labels),
    "wide_range": widen_range,
    "foci": add_foci,
    "vesicular": add_vesicles,
    "tissue": add_tissue,
}


def _measure_contrast(image: Array, labels: Array) -> float:
    return abs(float(np.median(image[labels > 0])) - float(np.median(image[labels == 0])))


def _generate_field(random: np.random.Generator, shape: tuple[int, ...], sigmas: Array) -> Array:
    field = ndimage.gaussian_filter(random.normal(size=shape), sigmas)
    return field / field.std()
