"""One palette for many images."""

from collections.abc import Iterator

from imgquant.compression.options import AUTO_FORMAT, FALLBACK_FORMAT, CompressOptions
from imgquant.compression.palette_plan import plan_palette, select_palette
from imgquant.compression.preprocessing import restrict_alpha, transform_image
from imgquant.core.image import Image
from imgquant.features.histogram import ALL, Histogram, compute_histogram
from imgquant.io import convert_to_srgb
from imgquant.palette.palette import Palette

IMAGE_WEIGHT = 250_000  # In pixels, which the thresholds for solid colors and accents count.


def sample_histogram(image: Image, options: CompressOptions, format: str) -> Histogram:
    """Return an image's contribution to a shared palette, small enough to send between processes.

    Every image has the same total weight, so that a small sprite counts beside a large background.
    """
    format = FALLBACK_FORMAT if format == AUTO_FORMAT else format
    image = restrict_alpha(convert_to_srgb(transform_image(image, options)), options, format)
    histogram = compute_histogram(image).reduce_for_transfer()
    visible_count = histogram.drop_transparent().counts[ALL].sum()
    return histogram._replace(counts=histogram.counts * (IMAGE_WEIGHT / max(visible_count, 1)))


def fit_shared_palette(histograms: Iterator[Histogram], options: CompressOptions) -> Palette:
    """Fit one palette to the histograms of `sample_histogram`."""
    plan = plan_palette(Histogram.merge_all(histograms), options)
    return Palette.from_pixels(select_palette(plan, options.max_colors).colors)
