"""The contrast masks of the distortion model, which lower the weight of an error where the local variance is high.

The variance is E[x^2] - E[x]^2, summed over the channels. Both moments are computed at half resolution and blurred:
once for the pixel mask, and three more times for the wider window of the residual mask.
"""

from libc.string cimport memcpy

from imgquant._kernels.common cimport check_min_size, check_size, vectorized

cpdef enum:
    ROW_BUFFER_PADDING = 4  # The blur needs two half-resolution rows and two border values.

cdef enum:
    PIXEL_MASK_BLURS = 1
    RESIDUAL_MASK_EXTRA_BLURS = 3
    FLOAT_ONE_BITS = 0x3F800000

cdef struct MaskCurve:  # mask = scale * (1 + variance / variance_threshold) ** -exponent
    float variance_threshold
    float exponent
    float scale

cdef struct Moments:  # The mean of each channel, then the mean squared norm.
    float* planes
    Py_ssize_t dimensions
    Py_ssize_t height
    Py_ssize_t width


cdef inline float approximate_power(float base, float exponent) noexcept nogil:
    """Scale the bits of `base`, which less those of 1.0 approximate its log2. Unlike powf, this is reproducible."""
    cdef int bits
    cdef float result
    memcpy(&bits, &base, sizeof(float))
    bits = FLOAT_ONE_BITS + <int>((bits - FLOAT_ONE_BITS) * exponent)
    memcpy(&result, &bits, sizeof(float))
    return result


cdef vectorized downsample_row_pair(
    const float* upper, const float* lower, Py_ssize_t width, float* means, float* mean_squares
) noexcept nogil:
    """Store the mean of each 2x2 cell in `means`, and add its mean square to `mean_squares`."""
    cdef float quarter = 0.25
    cdef float top_left, top_right, bottom_left, bottom_right
    cdef Py_ssize_t x
    for x in range(width // 2):
        top_left = upper[2 * x]
        top_right = upper[2 * x + 1]
        bottom_left = lower[2 * x]
        bottom_right = lower[2 * x + 1]
        means[x] = (top_left + top_right + bottom_left + bottom_right) * quarter
        mean_squares[x] += (
            top_left * top_left + top_right * top_right + bottom_left * bottom_left + bottom_right * bottom_right
        ) * quarter
    if width % 2:
        top_left = upper[width - 1]
        bottom_left = lower[width - 1]
        means[width // 2] = (top_left + bottom_left) / 2
        mean_squares[width // 2] += (top_left * top_left + bottom_left * bottom_left) / 2


cdef vectorized blur_plane(float* plane, Py_ssize_t height, Py_ssize_t width, float* row_buffer) noexcept nogil:
    """Convolve with (1, 2, 1) / 4 along both axes, in place, replicating the edges."""
    cdef float* sums = row_buffer  # The vertical sums of one row, with a border value at each end.
    cdef float* above = row_buffer + width + 2  # The previous row, before it was blurred.
    cdef float* row
    cdef float* below
    cdef float sixteenth = 0.0625
    cdef Py_ssize_t y, x
    memcpy(above, plane, width * sizeof(float))
    for y in range(height):
        row = plane + y * width
        below = plane + min(y + 1, height - 1) * width
        for x in range(width):
            sums[x + 1] = above[x] + row[x] + row[x] + below[x]
        memcpy(above, row, width * sizeof(float))
        sums[0] = sums[1]
        sums[width + 1] = sums[width]
        for x in range(width):
            row[x] = (sums[x] + sums[x + 1] + sums[x + 1] + sums[x + 2]) * sixteenth


cdef void blur_moments(Moments moments, int pass_count, float* row_buffer) noexcept nogil:
    cdef Py_ssize_t plane_size = moments.height * moments.width
    cdef Py_ssize_t plane
    cdef int _
    for plane in range(moments.dimensions + 1):
        for _ in range(pass_count):
            blur_plane(moments.planes + plane * plane_size, moments.height, moments.width, row_buffer)


cdef vectorized compute_mask_row(
    Moments moments, Py_ssize_t y, MaskCurve curve, Py_ssize_t width, float* row_buffer, float* mask
) noexcept nogil:
    """Fill the `width` values of `mask` from the row `y` of `moments`, each of which covers two columns."""
    cdef Py_ssize_t plane_size = moments.height * moments.width
    cdef const float* means = moments.planes + y * moments.width
    cdef float* variances = row_buffer
    cdef float* half_mask = row_buffer
    cdef float inverse_threshold = 1 / curve.variance_threshold
    cdef float one = 1
    cdef float base
    cdef Py_ssize_t x, channel
    memcpy(variances, means + moments.dimensions * plane_size, moments.width * sizeof(float))
    for channel in range(moments.dimensions):
        for x in range(moments.width):
            variances[x] -= means[channel * plane_size + x] * means[channel * plane_size + x]
    for x in range(moments.width):
        base = max(one + inverse_threshold * variances[x], one)  # Rounding can make a variance negative.
        half_mask[x] = curve.scale * approximate_power(base, -curve.exponent)
    for x in range(width // 2):
        mask[2 * x] = half_mask[x]
        mask[2 * x + 1] = half_mask[x]
    mask[width - 1] = half_mask[moments.width - 1]


cdef void compute_mask(
    Moments moments, MaskCurve curve, Py_ssize_t height, Py_ssize_t width, float* row_buffer, float* mask
) noexcept nogil:
    """Fill the (height, width) `mask`, in which each row of `moments` covers two rows."""
    cdef Py_ssize_t y
    cdef float* row
    for y in range(moments.height):
        row = mask + 2 * y * width
        compute_mask_row(moments, y, curve, width, row_buffer, row)
        if 2 * y + 1 < height:
            memcpy(row + width, row, width * sizeof(float))


def compute_masks(
    const float[:, ::1] planes,  # (d, at least h * w) source coordinates
    MaskCurve residual_curve,
    MaskCurve pixel_curve,
    float[:, :, ::1] moment_scratch,  # (d + 1, ceil(h / 2), ceil(w / 2)) zeros
    float[::1] row_buffer,  # (w + ROW_BUFFER_PADDING,) scratch
    float[:, :, ::1] masks,  # (2, h, w) output: the residual mask, then the pixel mask
):
    """Fill `masks` from the variance around each pixel."""
    cdef Py_ssize_t dimensions = planes.shape[0]
    cdef Py_ssize_t height = masks.shape[1]
    cdef Py_ssize_t width = masks.shape[2]
    check_size("masks.shape[0]", masks.shape[0], 2)
    check_min_size("masks.shape[1]", height, 1)
    check_min_size("masks.shape[2]", width, 1)
    check_min_size("planes.shape[1]", planes.shape[1], height * width)
    check_size("moment_scratch.shape[0]", moment_scratch.shape[0], dimensions + 1)
    check_size("moment_scratch.shape[1]", moment_scratch.shape[1], (height + 1) // 2)
    check_size("moment_scratch.shape[2]", moment_scratch.shape[2], (width + 1) // 2)
    check_size("row_buffer.shape[0]", row_buffer.shape[0], width + ROW_BUFFER_PADDING)

    cdef Moments moments = Moments(&moment_scratch[0, 0, 0], dimensions, (height + 1) // 2, (width + 1) // 2)
    cdef Py_ssize_t channel, y, lower_row
    with nogil:
        for channel in range(dimensions):
            for y in range(moments.height):
                lower_row = min(2 * y + 1, height - 1)
                downsample_row_pair(
                    &planes[channel, 2 * y * width],
                    &planes[channel, lower_row * width],
                    width,
                    &moment_scratch[channel, y, 0],
                    &moment_scratch[dimensions, y, 0],
                )
        blur_moments(moments, PIXEL_MASK_BLURS, &row_buffer[0])
        compute_mask(moments, pixel_curve, height, width, &row_buffer[0], &masks[1, 0, 0])
        blur_moments(moments, RESIDUAL_MASK_EXTRA_BLURS, &row_buffer[0])
        compute_mask(moments, residual_curve, height, width, &row_buffer[0], &masks[0, 0, 0])
