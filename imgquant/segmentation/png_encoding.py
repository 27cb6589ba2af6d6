"""Encode the pages of a segmentation as PNG."""

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.encode import encode_indexed
from imgquant.codecs.png import encode_png_samples
from imgquant.core.effort import FAST_EFFORT
from imgquant.core.image import MAX_COLORS, Metadata
from imgquant.core.indexed_image import IndexedImage
from imgquant.errors import OutputError
from imgquant.segmentation.connected_components import MAX_LABEL
from imgquant.segmentation.rendering import unpack_channels


def encode_class_colors(labels: Array, label_colors: Array, metadata: Metadata) -> bytes:
    """Encode each of (height, width) `labels` in its packed color, with a palette if the colors fit one.

    8-bit `labels` are overwritten, which saves a copy.
    """
    first_label = 1 if labels.all() else 0
    if len(label_colors) - first_label > MAX_COLORS:
        return encode_png_samples(unpack_channels(label_colors[labels]), metadata)
    indices = labels[None].astype(np.uint8, copy=False)
    indices -= first_label
    indexed_image = IndexedImage(indices, label_colors[first_label:], metadata=metadata, has_fixed_palette=True)
    return encode_indexed(indexed_image, effort=FAST_EFFORT)


def encode_page(samples: Array, metadata: Metadata) -> bytes:
    """Encode (height, width[, channels]) `samples`. Raise OutputError for labels of more than 16 bits."""
    if samples.dtype == np.uint32:
        raise OutputError(
            f"the image has {samples.max():,} objects, but a PNG holds {MAX_LABEL:,} labels; add --format tiff"
        )
    return encode_png_samples(samples, metadata)
