"""Gamut clipping at constant luminance and hue.

Each color is split into its anchor, the point of the palette's neutral axis with the same luminance, and its chroma,
the offset from there. The chroma is scaled by the largest factor up to 1 that keeps the color inside every facet.
"""

from imgquant._kernels.common cimport check_min_size, check_size, vectorized

cdef enum:
    BATCH_SIZE = 256  # Pixels whose temporaries fit in the L1 cache.

cdef extern from *:  # Cython has no compile-time float constants, so the C name is the literal.
    const float EPSILON "1e-9f"

cdef struct Facet:  # The half-space of the points p with dot(normal, p) <= offset.
    float[3] normal
    float offset

cdef struct NeutralAxis:
    float[3] black
    float[3] direction  # From black to white.

cdef struct Batch:
    float[3][BATCH_SIZE] anchors
    float[BATCH_SIZE] chroma_scales


cdef inline void subtract_anchors(
    const NeutralAxis* axis, float* planes, Py_ssize_t stride, Py_ssize_t count, Batch* batch
) noexcept nogil:
    """Fill `batch.anchors`, and replace the two chroma planes by their offsets from the anchors."""
    cdef float[BATCH_SIZE] fractions
    cdef float luminance_range = max(axis.direction[0], <float>EPSILON)
    cdef float zero = 0, one = 1
    cdef Py_ssize_t i, channel
    for i in range(count):
        fractions[i] = min(max((planes[i] - axis.black[0]) / luminance_range, zero), one)
    for channel in range(3):
        for i in range(count):
            batch.anchors[channel][i] = axis.black[channel] + fractions[i] * axis.direction[channel]
    for channel in range(1, 3):
        for i in range(count):
            planes[channel * stride + i] -= batch.anchors[channel][i]


cdef inline void limit_chroma_scales(
    const Facet* facet, const float* planes, Py_ssize_t stride, Py_ssize_t count, Batch* batch
) noexcept nogil:
    """Lower `batch.chroma_scales` so that no color lies outside `facet`."""
    cdef float zero = 0, epsilon = EPSILON
    cdef float clearance, projection
    cdef Py_ssize_t i, channel
    for i in range(count):
        clearance = facet.offset
        for channel in range(3):
            clearance -= facet.normal[channel] * batch.anchors[channel][i]
        projection = facet.normal[1] * planes[stride + i] + facet.normal[2] * planes[2 * stride + i]
        batch.chroma_scales[i] = min(
            batch.chroma_scales[i], (max(clearance, zero) + epsilon) / max(projection, epsilon)
        )


cdef vectorized clip_batch(
    const Facet* facets,
    Py_ssize_t facet_count,
    const NeutralAxis* axis,
    float* planes,
    Py_ssize_t stride,
    Py_ssize_t count,
) noexcept nogil:
    """Clip `count` colors, at most BATCH_SIZE, in place."""
    cdef Batch batch
    cdef Py_ssize_t i, channel, facet_index
    subtract_anchors(axis, planes, stride, count, &batch)
    for i in range(count):
        batch.chroma_scales[i] = 1
    for facet_index in range(facet_count):
        limit_chroma_scales(facets + facet_index, planes, stride, count, &batch)
    for i in range(count):
        planes[i] = batch.anchors[0][i]
    for channel in range(1, 3):
        for i in range(count):
            planes[channel * stride + i] *= batch.chroma_scales[i]
            planes[channel * stride + i] += batch.anchors[channel][i]


def clip_to_hull(
    const float[:, ::1] facets,  # (m, 4) as Facet
    const float[::1] neutral_axis,  # (6,) as NeutralAxis
    float[:, ::1] planes,  # (at least 3, n) luminance and two chroma axes, changed in place
):
    """Move each color toward the neutral axis until it is inside the hull that `facets` bound."""
    check_min_size("facets.shape[0]", facets.shape[0], 1)
    check_size("facets.shape[1]", facets.shape[1], 4)
    check_size("neutral_axis.shape[0]", neutral_axis.shape[0], 6)
    check_min_size("planes.shape[0]", planes.shape[0], 3)
    cdef const Facet* hull = <const Facet*>&facets[0, 0]
    cdef const NeutralAxis* axis = <const NeutralAxis*>&neutral_axis[0]
    cdef Py_ssize_t pixel_count = planes.shape[1]
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t count
    with nogil:
        while start < pixel_count:
            count = min(<Py_ssize_t>BATCH_SIZE, pixel_count - start)
            clip_batch(hull, facets.shape[0], axis, &planes[0, start], pixel_count, count)
            start += count
