import numpy as np

from imgquant.compression.options import resolve_compress_options
from imgquant.compression.shared_palette import fit_shared_palette, sample_histogram
from imgquant.io.loader import load_image
from tests.helpers import make_photo


def test_small_sprite_counts_beside_a_large_image():
    terrain = make_photo((600, 400)) // np.uint8([3, 2, 3])
    gold_shades = np.uint8([[255, 215, 0], [200, 140, 0], [255, 245, 160], [140, 90, 0]])
    coin = gold_shades[np.indices((8, 8)).sum(axis=0) % 4]
    options = resolve_compress_options(k=16)
    histograms = (sample_histogram(load_image(image), options, "png") for image in (terrain, coin))
    palette = np.asarray(fit_shared_palette(histograms, options)).astype(int)
    assert np.abs(gold_shades[:, None] - palette).max(axis=2).min(axis=1).max() <= 32
