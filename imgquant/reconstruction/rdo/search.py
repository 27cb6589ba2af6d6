"""The rate-distortion search of a whole image, for the index coder of its output format."""

import numpy as np

from imgquant.arrays import Array, find_bounding_box
from imgquant.codecs import gif
from imgquant.codecs.animation import find_transparent_index
from imgquant.codecs.registry import CODECS
from imgquant.core.effort import EffortPreset, SearchEffort
from imgquant.core.image import MAX_COLORS, Image
from imgquant.core.indexed_image import IndexedImage
from imgquant.reconstruction.rdo.deflate import optimize_for_deflate
from imgquant.reconstruction.rdo.distortion import DistortionModel
from imgquant.reconstruction.rdo.lzw import optimize_for_lzw
from imgquant.reconstruction.rdo.temporal import compute_temporal_weights, iterate_frame_updates, select_skipped_pixels


def optimize_indices(
    image: Image, indexed_image: IndexedImage, distortion: DistortionModel, effort: EffortPreset, format: str
) -> gif.EncodedFrames | None:
    """Replace the indices of `indexed_image`, in place, by those that minimize distortion plus lambda times bits.

    Parameters
    ----------
    image : Image
        The source, still or animated.
    indexed_image : IndexedImage
        The nearest entry for each pixel of `image`.
    distortion : DistortionModel
        The model for the palette of `indexed_image`.
    effort : EffortPreset
        Sets the width of the search.
    format : str
        The output format, whose `Codec.index_coder` selects the search.

    Returns
    -------
    EncodedFrames or None
        For LZW, the frames as the search encoded them, because another dictionary may lose the gain. None for deflate.
    """
    is_animated = image.frame_count > 1
    if CODECS[format].index_coder == "lzw":
        encode = _encode_lzw_animation if is_animated else _encode_lzw_still
        return encode(image, indexed_image, distortion, effort.search)
    if is_animated:
        _optimize_deflate_animation(image, indexed_image.indices, distortion, effort.search)
    else:
        optimize_for_deflate(distortion, effort.search, image.get_first_pixels(), indexed_image.indices[0])
    return None


def _optimize_deflate_animation(
    image: Image, indices: Array, distortion: DistortionModel, effort: SearchEffort
) -> None:
    """Search the bounding box of each frame's changes, after locking the pixels that are not worth updating."""
    for update in iterate_frame_updates(image, indices):
        if not update.is_changed.any():
            continue
        box = find_bounding_box(update.is_changed)
        pixels = update.frame.pixels[box]
        box_indices = indices[update.frame_index][box]
        weights = compute_temporal_weights(update, box, distortion.is_entry_fixed)
        if update.frame_index > 0:
            previous_indices = indices[update.frame_index - 1][box]
            skipped = select_skipped_pixels(distortion, pixels, box_indices, previous_indices, weights)
            box_indices[skipped] = previous_indices[skipped]
            weights[skipped] = 0
        optimize_for_deflate(distortion, effort, pixels, box_indices, weights)


def _encode_lzw_still(
    image: Image, indexed_image: IndexedImage, distortion: DistortionModel, effort: SearchEffort
) -> gif.EncodedFrames:
    """Search and encode the only frame of a GIF."""
    colors = indexed_image.colors
    [plan] = gif.plan_frames(indexed_image)
    bit_depth = gif.get_table_depth(len(colors))
    data = optimize_for_lzw(distortion, effort, image.get_first_pixels(), indexed_image.indices[0], bit_depth)
    return gif.EncodedFrames(colors, [plan.to_block(data, find_transparent_index(colors), timed=False)])


def _encode_lzw_animation(
    image: Image, indexed_image: IndexedImage, distortion: DistortionModel, effort: SearchEffort
) -> gif.EncodedFrames:
    """Search and encode the frames of a GIF, in which the skip index leaves the previous frame visible."""
    colors = indexed_image.colors
    transparent_index = find_transparent_index(colors)
    appends_skip_index = transparent_index is None and len(colors) < MAX_COLORS
    skip_index = len(colors) if appends_skip_index else transparent_index  # None for 256 opaque colors.
    bit_depth = gif.get_table_depth(len(colors) + 1 if appends_skip_index else len(colors))
    plans = {plan.frame.first_frame_index: plan for plan in gif.plan_frames(indexed_image)}

    # A canvas pixel that equals the skip index cannot be skipped, so the first frame is drawn in full.
    canvas = np.broadcast_to(np.uint8(skip_index or 0), indexed_image.indices.shape[1:])
    blocks = []
    for update in iterate_frame_updates(image, indexed_image.indices):
        plan = plans.get(update.frame_index)
        if plan is None:  # The frame is merged with an identical predecessor.
            continue
        pixels = update.frame.pixels[plan.box]
        indices = indexed_image.indices[update.frame_index][plan.box]
        weights = compute_temporal_weights(update, plan.box, distortion.is_entry_fixed)
        if skip_index is None:
            data = optimize_for_lzw(distortion, effort, pixels, indices, bit_depth, weights)
        else:
            data = optimize_for_lzw(
                distortion, effort, pixels, indices, bit_depth, weights, canvas[plan.box], skip_index
            )
        blocks.append(plan.to_block(data, transparent_index if update.frame_index == 0 else skip_index))
        canvas = plan.get_canvas_after(transparent_index)
    return gif.EncodedFrames(colors, blocks, appends_skip_index)
