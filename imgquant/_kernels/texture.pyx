"""Gaussian filters, derivatives and class probabilities.

They use only arithmetic and square roots in a fixed order, so that every processor gives the same values.
"""

from libc.math cimport sqrtf

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized

cdef enum:
    BLOCK_SIZE = 256  # The scores of a block of pixels stay in the cache.
    EXPONENT_SQUARINGS = 6

SCORE_BLOCK_SIZE = BLOCK_SIZE


cdef vectorized convolve_symmetric(
    const float* center, Py_ssize_t stride, const float* weights, Py_ssize_t radius, Py_ssize_t count, float* out
) noexcept nogil:
    cdef Py_ssize_t i, offset
    cdef float weight = weights[0]
    cdef const float* before
    cdef const float* after
    for i in range(count):
        out[i] = weight * center[i]
    for offset in range(1, radius + 1):
        weight = weights[offset]
        before = center - offset * stride
        after = center + offset * stride
        for i in range(count):
            out[i] += weight * (before[i] + after[i])


def blur_plane(
    const float[:, ::1] plane,  # (h + 2 * radius, w + 2 * radius)
    const float[::1] weights,  # (radius + 1,) from the center outward
    float[::1] row_buffer,  # (w + 2 * radius,) scratch
    float[:, ::1] blurred,  # (h, w) out
):
    """Convolve a plane with a symmetric separable filter, wherever the filter lies inside it."""
    cdef Py_ssize_t radius = weights.shape[0] - 1
    cdef Py_ssize_t width = plane.shape[1]
    cdef Py_ssize_t y
    check_min_size("weights.shape[0]", weights.shape[0], 1)
    check_size("plane.shape[0]", plane.shape[0], blurred.shape[0] + 2 * radius)
    check_size("plane.shape[1]", width, blurred.shape[1] + 2 * radius)
    check_size("row_buffer.shape[0]", row_buffer.shape[0], width)
    with nogil:
        for y in range(blurred.shape[0]):
            convolve_symmetric(&plane[y + radius, 0], width, &weights[0], radius, width, &row_buffer[0])
            convolve_symmetric(&row_buffer[radius], 1, &weights[0], radius, blurred.shape[1], &blurred[y, 0])


cdef vectorized compute_row_eigenvalues(
    const float* above, const float* row, const float* below, Py_ssize_t count, float* larger, float* smaller
) noexcept nogil:
    cdef Py_ssize_t x
    cdef float xx, yy, xy, gap
    for x in range(count):
        xx = (row[x] - row[x + 1]) + (row[x + 2] - row[x + 1])
        yy = (above[x + 1] - row[x + 1]) + (below[x + 1] - row[x + 1])
        xy = <float>0.5 * ((below[x + 2] - below[x]) - (above[x + 2] - above[x]))
        gap = sqrtf((xx - yy) * (xx - yy) + xy * xy)
        larger[x] = <float>0.5 * (xx + yy + gap)
        smaller[x] = <float>0.5 * (xx + yy - gap)


cdef vectorized compute_row_gradients(
    const float* above, const float* row, const float* below, Py_ssize_t count, float* magnitudes
) noexcept nogil:
    cdef Py_ssize_t x
    cdef float horizontal, vertical
    for x in range(count):
        horizontal = row[x + 2] - row[x]
        vertical = below[x + 1] - above[x + 1]
        magnitudes[x] = <float>0.5 * sqrtf(horizontal * horizontal + vertical * vertical)


def compute_derivatives(
    const float[:, ::1] plane,  # (h + 2, w + 2)
    float[:, :, ::1] derivatives,  # (3, h, w) out
):
    """Compute the gradient magnitude, and the larger and the smaller eigenvalue of the Hessian."""
    cdef Py_ssize_t width = derivatives.shape[2]
    cdef Py_ssize_t y
    check_size("derivatives.shape[0]", derivatives.shape[0], 3)
    check_size("plane.shape[0]", plane.shape[0], derivatives.shape[1] + 2)
    check_size("plane.shape[1]", plane.shape[1], width + 2)
    with nogil:
        for y in range(derivatives.shape[1]):
            compute_row_gradients(&plane[y, 0], &plane[y + 1, 0], &plane[y + 2, 0], width, &derivatives[0, y, 0])
            compute_row_eigenvalues(
                &plane[y, 0], &plane[y + 1, 0], &plane[y + 2, 0], width, &derivatives[1, y, 0], &derivatives[2, y, 0]
            )


cdef vectorized compute_linear_scores(
    const float* planes,
    Py_ssize_t stride,
    const float* coefficients,
    Py_ssize_t feature_count,
    Py_ssize_t count,
    float* scores,
    float* max_scores,
) noexcept nogil:
    """Set `scores` to an affine function of the features, whose constant is the last coefficient."""
    cdef Py_ssize_t i, feature
    cdef float coefficient = coefficients[feature_count]
    cdef const float* plane
    for i in range(count):
        scores[i] = coefficient
    for feature in range(feature_count):
        coefficient = coefficients[feature]
        plane = planes + feature * stride
        for i in range(count):
            scores[i] += coefficient * plane[i]
    for i in range(count):
        max_scores[i] = max(max_scores[i], scores[i])


cdef vectorized add_exponentials(
    const float* scores, const float* max_scores, Py_ssize_t count, float* sums, float* totals
) noexcept nogil:
    """Add exp(scores - max_scores), as a Taylor polynomial of a 64th of the exponent that is squared 6 times."""
    cdef Py_ssize_t i
    cdef int _squaring
    cdef float value
    for i in range(count):
        value = max(scores[i] - max_scores[i], <float>-32) * <float>(1.0 / (1 << EXPONENT_SQUARINGS))
        value = <float>1 + value * (<float>1 + <float>0.5 * value)
        for _squaring in range(EXPONENT_SQUARINGS):
            value *= value
        sums[i] += value
        totals[i] += value


cdef vectorized divide_in_place(float* values, const float* divisors, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] /= divisors[i]


def compute_probabilities(
    const float[:, ::1] planes,  # (d, n)
    const float[:, ::1] coefficients,  # (m, d + 1)
    const unsigned short[::1] component_classes,  # (m,)
    float[:, ::1] scores,  # (m, SCORE_BLOCK_SIZE) scratch
    float[:, ::1] probabilities,  # (k, n) out, initially 0
):
    """Compute the softmax of m affine functions of each pixel's features, and sum it for each of k classes."""
    cdef float[BLOCK_SIZE] max_scores
    cdef float[BLOCK_SIZE] totals
    cdef Py_ssize_t feature_count = planes.shape[0]
    cdef Py_ssize_t pixel_count = planes.shape[1]
    cdef Py_ssize_t component_count = coefficients.shape[0]
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t i, count
    check_size("coefficients.shape[1]", coefficients.shape[1], feature_count + 1)
    check_size("component_classes.shape[0]", component_classes.shape[0], component_count)
    check_size("scores.shape[0]", scores.shape[0], component_count)
    check_size("scores.shape[1]", scores.shape[1], BLOCK_SIZE)
    check_size("probabilities.shape[1]", probabilities.shape[1], pixel_count)
    for i in range(component_count):
        check_range("component_classes[i]", component_classes[i], 0, probabilities.shape[0] - 1)
    with nogil:
        while start < pixel_count:
            count = min(pixel_count - start, BLOCK_SIZE)
            for i in range(count):
                max_scores[i] = -3e38
                totals[i] = 0
            for i in range(component_count):
                compute_linear_scores(
                    &planes[0, start], pixel_count, &coefficients[i, 0], feature_count, count, &scores[i, 0], max_scores
                )
            for i in range(component_count):
                add_exponentials(&scores[i, 0], max_scores, count, &probabilities[component_classes[i], start], totals)
            for i in range(probabilities.shape[0]):
                divide_in_place(&probabilities[i, start], totals, count)
            start += BLOCK_SIZE
