"""Least-squares palettes in process, against imagequant, scikit-learn and faiss."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import faiss
import imagequant
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from sklearn.cluster import KMeans

import imgquant
from benchmarks.common import (
    OUTPUT_DIRECTORY,
    compute_geometric_means,
    format_milliseconds,
    print_table,
    select_images,
    time_call,
)

# A quantizer returns the reconstruction as a function, so that only the palette and the labels are timed.
type Reconstructor = Callable[[], np.ndarray]

COLOR_COUNTS = (8, 64, 256)


class Method(NamedTuple):
    """A quantizer of (height, width, 3) uint8 pixels to k colors, and how often it is timed."""

    quantize: Callable[[np.ndarray, int], Reconstructor]
    repeat_count: int


class Measurements(NamedTuple):
    """A method's mean time and mean squared error, for each of `COLOR_COUNTS`."""

    seconds: np.ndarray
    errors: np.ndarray


def quantize_with_imgquant(pixels: np.ndarray, k: int, effort: str = "default") -> Reconstructor:
    """Quantize in RGB without dithering, as the peers do."""
    result = imgquant.quantize(pixels, k, space="rgb", dither="none", effort=effort)
    return lambda: result.palette[result.labels]


def quantize_with_imagequant(pixels: np.ndarray, k: int) -> Reconstructor:
    """Quantize with libimagequant, without dithering."""
    result = imagequant.quantize_pil_image(Image.fromarray(pixels), dithering_level=0, max_colors=k)
    return lambda: np.asarray(result.convert("RGB"))


def quantize_with_scikit_learn(pixels: np.ndarray, k: int) -> Reconstructor:
    """Quantize with `KMeans` at its defaults."""
    model = KMeans(k, random_state=0).fit(pixels.reshape(-1, 3).astype(np.float32))
    return lambda: np.rint(model.cluster_centers_)[model.labels_]


def quantize_with_faiss(pixels: np.ndarray, k: int) -> Reconstructor:
    """Quantize with `faiss.Kmeans` at its defaults."""
    points = pixels.reshape(-1, 3).astype(np.float32)
    model = faiss.Kmeans(3, k)
    model.train(points)
    _, labels = model.assign(points)
    return lambda: np.rint(model.centroids)[labels]


METHODS = {
    "imgquant": Method(quantize_with_imgquant, repeat_count=3),
    "imgquant, max": Method(partial(quantize_with_imgquant, effort="max"), repeat_count=1),
    "imagequant": Method(quantize_with_imagequant, repeat_count=2),
    "scikit-learn": Method(quantize_with_scikit_learn, repeat_count=1),
    "faiss": Method(quantize_with_faiss, repeat_count=1),
}


def measure_image(method: Method, pixels: np.ndarray, k: int) -> tuple[float, float]:
    """Return the seconds and the mean squared error of `method` on one image."""
    seconds, reconstruct_pixels = time_call(partial(method.quantize, pixels, k), method.repeat_count)
    differences = reconstruct_pixels().reshape(pixels.shape) - pixels.astype(float)
    return seconds, np.square(differences).sum(axis=2).mean()


def measure_method(method: Method, images: list[np.ndarray]) -> Measurements:
    """Return the geometric means of `method` over `images`."""
    means = [compute_geometric_means(measure_image(method, pixels, k) for pixels in images) for k in COLOR_COUNTS]
    return Measurements(*np.transpose(means))


def plot_measurements(measurements: dict[str, Measurements]) -> None:
    """Write a plot of each method's relative error against its time."""
    figure = Figure((6, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="ms (k = 8, 64, 256)", ylabel="MSE over scikit-learn's")
    for name, (seconds, errors) in measurements.items():
        axes.plot(1000 * seconds, errors / measurements["scikit-learn"].errors, "o-", label=name)
    axes.legend()
    figure.savefig(OUTPUT_DIRECTORY / "clustering.png")


def main() -> None:
    """Print and plot each method's time and error."""
    images = [np.asarray(Image.open(path).convert("RGB")) for path in select_images("photos/*.png")[::2]]
    measurements = {name: measure_method(method, images) for name, method in METHODS.items()}
    rows = []
    for name, (seconds, errors) in measurements.items():
        time_ratio = geometric_mean(seconds / measurements["imgquant"].seconds)
        error_ratios = errors / measurements["scikit-learn"].errors
        rows.append([name, *map(format_milliseconds, seconds), f"{time_ratio:.1f}x", *error_ratios])
    header = ["Method", *(f"k = {k}" for k in COLOR_COUNTS), "Over ours", *(f"MSE, k = {k}" for k in COLOR_COUNTS)]
    print_table("Clustering in process (MSE over scikit-learn's)", header, rows)
    plot_measurements(measurements)
