"""The gradient of the distortion model with respect to the palette, by the adjoint method.

The residual is a recursive filter of the masked errors. A forward pass computes it, and a backward pass applies the
transposed filter, which gives the derivative with respect to each pixel's error. The outlier penalty and the common
factor 2 are omitted, so the objective is quadratic.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from imgquant._kernels.common cimport check_min_size, check_range, check_size
from imgquant._kernels.distortion cimport (
    DENORMAL_GUARD,
    MAX_COLORS,
    VECTOR_SIZE,
    DistortionWeights,
)

ctypedef float[VECTOR_SIZE] Vector

cdef struct Chunk:
    Py_ssize_t height
    Py_ssize_t width
    Py_ssize_t dimensions
    Py_ssize_t plane_stride
    const float* planes
    float target_scale
    const float* residual_masks
    const float* pixel_masks
    const uint8_t* indices
    const float* palette_vectors


cdef inline void compute_error(Chunk* chunk, Py_ssize_t position, float* error) noexcept nogil:
    """Subtract the scaled target from the pixel's entry. Without alpha, the fourth component is meaningless."""
    cdef const float* entry = chunk.palette_vectors + VECTOR_SIZE * chunk.indices[position]
    cdef Py_ssize_t channel, plane
    for channel in range(VECTOR_SIZE):
        plane = min(channel, chunk.dimensions - 1)
        error[channel] = entry[channel] - chunk.target_scale * chunk.planes[plane * chunk.plane_stride + position]


cdef inline void filter_forward(Chunk chunk, DistortionWeights weights, Vector* residuals) noexcept nogil:
    """Fill the interior of the (h + 2, w + 2) `residuals`."""
    cdef Vector residual, error
    cdef Vector* row
    cdef Vector* above
    cdef Py_ssize_t y, x, position, channel
    cdef float masked_error, inherited
    for y in range(chunk.height):
        row = residuals + (y + 1) * (chunk.width + 2) + 1
        above = row - (chunk.width + 2)
        memset(residual, 0, sizeof(Vector))
        for x in range(chunk.width):
            position = y * chunk.width + x
            compute_error(&chunk, position, error)
            for channel in range(VECTOR_SIZE):
                masked_error = chunk.residual_masks[position] * error[channel] + DENORMAL_GUARD
                inherited = weights.above_feedback * above[x][channel]
                residual[channel] = weights.left_feedback * residual[channel] + (masked_error + inherited)
            memcpy(row[x], residual, sizeof(Vector))


cdef inline void filter_backward(
    Chunk chunk, DistortionWeights weights, Vector* residuals, Vector* gradient
) noexcept nogil:
    """Replace `residuals` by their adjoints, and add each pixel's derivative to the `gradient` of its entry."""
    cdef Vector adjoint, error, total
    cdef Vector* row
    cdef Vector* below
    cdef Py_ssize_t y, x, position, channel, index
    cdef float inherited
    for y in range(chunk.height - 1, -1, -1):
        row = residuals + (y + 1) * (chunk.width + 2) + 1
        below = row + (chunk.width + 2)
        memset(adjoint, 0, sizeof(Vector))
        for x in range(chunk.width - 1, -1, -1):
            position = y * chunk.width + x
            index = chunk.indices[position]
            compute_error(&chunk, position, error)
            for channel in range(VECTOR_SIZE):
                inherited = weights.above_feedback * below[x][channel]
                adjoint[channel] = weights.left_feedback * adjoint[channel] + (row[x][channel] + inherited)
                total[channel] = gradient[index][channel] + chunk.residual_masks[position] * adjoint[channel]
                total[channel] += chunk.pixel_masks[position] * error[channel]
            memcpy(row[x], adjoint, sizeof(Vector))
            memcpy(gradient[index], total, sizeof(Vector))


def accumulate_gradient(
    const float[:, ::1] planes,  # (3 or 4, at least h * w) source coordinates
    float target_scale,  # 1 gives the gradient; 0 gives the Hessian times `palette_vectors`.
    const float[:, :, ::1] masks,  # (2, h, w) residual masks, then pixel masks
    const uint8_t[:, ::1] indices,  # (h, w)
    const float[:, ::1] palette_vectors,  # (256, 4)
    DistortionWeights weights,
    float[:, :, ::1] residuals,  # (h + 2, w + 2, 4) scratch, with a border of zeros
    float[:, ::1] gradient,  # (256, 4) added to
):
    """Add the gradient of one chunk's distortion to `gradient`."""
    cdef Py_ssize_t height = indices.shape[0]
    cdef Py_ssize_t width = indices.shape[1]
    check_range("planes.shape[0]", planes.shape[0], 3, 4)
    check_min_size("planes.shape[1]", planes.shape[1], height * width)
    check_size("masks.shape[0]", masks.shape[0], 2)
    check_size("masks.shape[1]", masks.shape[1], height)
    check_size("masks.shape[2]", masks.shape[2], width)
    check_size("palette_vectors.shape[0]", palette_vectors.shape[0], MAX_COLORS)
    check_size("palette_vectors.shape[1]", palette_vectors.shape[1], VECTOR_SIZE)
    check_size("residuals.shape[0]", residuals.shape[0], height + 2)
    check_size("residuals.shape[1]", residuals.shape[1], width + 2)
    check_size("residuals.shape[2]", residuals.shape[2], VECTOR_SIZE)
    check_size("gradient.shape[0]", gradient.shape[0], MAX_COLORS)
    check_size("gradient.shape[1]", gradient.shape[1], VECTOR_SIZE)

    cdef Chunk chunk
    chunk.height = height
    chunk.width = width
    chunk.dimensions = planes.shape[0]
    chunk.plane_stride = planes.shape[1]
    chunk.planes = &planes[0, 0]
    chunk.target_scale = target_scale
    chunk.residual_masks = &masks[0, 0, 0]
    chunk.pixel_masks = &masks[1, 0, 0]
    chunk.indices = &indices[0, 0]
    chunk.palette_vectors = &palette_vectors[0, 0]
    with nogil:
        filter_forward(chunk, weights, <Vector*>&residuals[0, 0, 0])
        filter_backward(chunk, weights, <Vector*>&residuals[0, 0, 0], <Vector*>&gradient[0, 0])
