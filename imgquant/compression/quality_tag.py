"""The tag that a file gets when it is reduced to a quality, so that a later run does not reduce it again."""

from imgquant.core.image import QUALITY_TAG_PREFIX, Image


def format_quality_tag(quality: float | None) -> str:
    """Return the tag for `quality`, or no text without one."""
    return "" if quality is None else f"{QUALITY_TAG_PREFIX}{quality:g}"


def is_already_reduced(image: Image, quality: float) -> bool:
    """Tell whether imgquant wrote the image at `quality` or below, so that a new pass would only add loss."""
    tagged_quality = image.metadata.quality_tag.removeprefix(QUALITY_TAG_PREFIX)
    if not tagged_quality.replace(".", "", 1).isdecimal():
        return False
    return float(tagged_quality) <= float(f"{quality:g}")
