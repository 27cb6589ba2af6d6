import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2lab

from benchmarks.peers import encode_with_pillow
from benchmarks.scores import compute_chroma_error, compute_luma_dissimilarity


def encode_solid_image(rgb):
    return encode_with_pillow(Image.new("RGB", (16, 16), rgb), "PNG")


def test_chroma_error_of_solid_colors_is_their_ab_distance():
    colors = [(200, 40, 40), (120, 120, 90)]
    first_lab, second_lab = rgb2lab(np.array(colors, np.uint8))
    expected = np.linalg.norm(first_lab[1:] - second_lab[1:])
    assert compute_chroma_error(*map(encode_solid_image, colors)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("error")
def test_luma_dissimilarity_of_equal_images_is_zero_without_a_warning():
    data = encode_solid_image((200, 40, 40))
    assert compute_luma_dissimilarity(data, data) == pytest.approx(0)
