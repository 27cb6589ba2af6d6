"""What a page shows until an image has loaded: its dominant color, and a tiny preview as a data URI."""

import base64
import io

import PIL.Image

from imgquant.color import unpack_rgba
from imgquant.core.image import Image
from imgquant.palette.extraction import extract_palette

MAX_PLACEHOLDER_BYTES = 399
PLACEHOLDER_SIDES = (24, 16, 12, 8, 4)  # Pixels, tried in turn. The last fits with any content.
PLACEHOLDER_QUALITY = 40  # The preview is shown enlarged and blurred, which hides the artifacts.


def find_dominant_color(image: Image) -> str | None:
    """Return the hex code of the color that `imgquant palette` calls dominant, or None if no pixel is visible."""
    palette = extract_palette(image)
    return palette.dominant or next(iter(palette.hex), None)


def encode_placeholder(image: Image) -> str:
    """Return the largest WebP thumbnail of the first frame whose data URI fits in `MAX_PLACEHOLDER_BYTES`."""
    frame = PIL.Image.fromarray(unpack_rgba(image.get_first_pixels()))
    for side in PLACEHOLDER_SIDES:
        scale = min(side / max(frame.size), 1)
        size = (max(round(frame.width * scale), 1), max(round(frame.height * scale), 1))
        thumbnail = frame.resize(size, PIL.Image.Resampling.BOX)
        buffer = io.BytesIO()
        thumbnail.save(buffer, "WEBP", quality=PLACEHOLDER_QUALITY, alpha_quality=PLACEHOLDER_QUALITY)
        data_uri = "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()
        if len(data_uri) <= MAX_PLACEHOLDER_BYTES:
            break
    return data_uri
