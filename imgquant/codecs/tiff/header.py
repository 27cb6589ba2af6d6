"""The size of a TIFF's pages, from its directories alone."""

from typing import NamedTuple

import tifffile

from imgquant.codecs.tiff.pages import plan_stack
from imgquant.codecs.tiff.planes import open_source


class PageSize(NamedTuple):
    """The size of each page that is measured."""

    pixel_count: int
    byte_count: int  # Of the decoded samples of all bands.


def read_page_size(source: str | bytes) -> PageSize:
    """Return the size of the pages of the TIFF at a local path, or with the content `source`."""
    with open_source(source) as file, tifffile.TiffFile(file, is_mmstack=False, is_ndtiff=False) as tiff:
        pages = plan_stack(tiff).pages
    keyframe = pages[0][0].keyframe
    return PageSize(keyframe.imagewidth * keyframe.imagelength, len(pages[0]) * keyframe.nbytes)
