"""Conversion between sRGB and the coordinates of a `color.ColorSpace`.

A packed pixel is one little-endian uint32, with red in the low byte and alpha in the high byte.
"""

from libc.math cimport cbrt, fmax, fmin, pow, rint
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized
from imgquant._kernels.cube_root cimport compute_cube_root
from imgquant._kernels.hints cimport keep_scalar

cdef enum:
    BATCH_SIZE = 256  # Pixels for each pass, so that the intermediate planes stay in the L1 cache.
    BATCH_VALUES = 3 * BATCH_SIZE

cdef enum:  # Offsets into `ColorSpace.kernel_parameters`.
    INPUT_TRANSFORM = 0  # A 3x4 affine matrix, applied to linear RGB.
    OUTPUT_TRANSFORM = 12  # A 3x4 affine matrix, applied after the cube root.
    TOE_THRESHOLD = 24  # Negative for a space that is an affine function of the 8-bit levels.
    TOE_SLOPE = 25
    TOE_INTERCEPT = 26
    ALPHA_SCALE = 27

cdef enum:  # Offsets into `ColorSpace.inverse_parameters`, which has the toe and the alpha scale as above.
    INVERSE_OUTPUT_TRANSFORM = 0
    INVERSE_INPUT_TRANSFORM = 12

cdef double MIN_OPACITY = 1e-9  # Avoids division by zero for a transparent color.


cdef inline int get_channel(uint32_t pixel, Py_ssize_t channel) noexcept nogil:
    """Return byte `channel` of a packed pixel, as a signed int, whose conversion to float vectorizes."""
    return <int>((pixel >> (8 * channel)) & 255)


cdef inline float transform_pixel(const float* matrix_row, const float* batch, Py_ssize_t i) noexcept nogil:
    """Apply one row of a 3x4 affine matrix to pixel `i` of a (3, BATCH_SIZE) batch."""
    cdef float value = matrix_row[0] * batch[i]
    value += matrix_row[1] * batch[BATCH_SIZE + i]
    value += matrix_row[2] * batch[2 * BATCH_SIZE + i]
    return value + matrix_row[3]


cdef inline void compute_responses(
    const float* linear_rgb, Py_ssize_t count, const float* parameters, float* responses
) noexcept nogil:
    """Apply the input transform and the cube root, with its linear toe, to a batch."""
    cdef Py_ssize_t i, channel
    cdef float value
    for channel in range(3):
        for i in range(count):
            value = transform_pixel(parameters + INPUT_TRANSFORM + 4 * channel, linear_rgb, i)
            if value > parameters[TOE_THRESHOLD]:
                value = compute_cube_root(value)
            else:
                value = parameters[TOE_SLOPE] * value + parameters[TOE_INTERCEPT]
            responses[BATCH_SIZE * channel + i] = value


cdef inline void apply_output_transform(
    const float* responses, Py_ssize_t count, const float* parameters, Py_ssize_t stride, float* planes
) noexcept nogil:
    cdef Py_ssize_t i, axis
    for axis in range(3):
        for i in range(count):
            planes[axis * stride + i] = transform_pixel(parameters + OUTPUT_TRANSFORM + 4 * axis, responses, i)


cdef inline void premultiply_alpha(
    const uint32_t* pixels, Py_ssize_t count, float alpha_scale, Py_ssize_t stride, float* planes
) noexcept nogil:
    """Multiply the three color planes by opacity, and fill the fourth plane."""
    cdef float[BATCH_SIZE] opacities
    cdef float opacity_per_level = 1.0 / 255
    cdef Py_ssize_t i, axis
    for i in range(count):
        opacities[i] = get_channel(pixels[i], 3) * opacity_per_level
        planes[3 * stride + i] = opacities[i] * alpha_scale
    for axis in range(3):
        for i in range(count):
            planes[axis * stride + i] *= opacities[i]


cdef vectorized convert_pixel_batch(
    const uint32_t* pixels,
    Py_ssize_t count,
    const float* srgb_to_linear,
    const float* shared_parameters,
    Py_ssize_t dimensions,
    Py_ssize_t stride,
    float* planes,
) noexcept nogil:
    cdef float[BATCH_VALUES] linear_rgb, responses
    cdef float[PARAMETER_COUNT] parameters  # A local copy cannot alias `planes`, so it stays in registers.
    cdef Py_ssize_t i, channel
    memcpy(parameters, shared_parameters, sizeof(parameters))
    if parameters[TOE_THRESHOLD] < 0:
        for channel in range(3):
            for i in range(count):
                responses[BATCH_SIZE * channel + i] = get_channel(pixels[i], channel)
    else:
        for i in range(count):
            keep_scalar()  # Emulated vector gathers are slower.
            for channel in range(3):
                linear_rgb[BATCH_SIZE * channel + i] = srgb_to_linear[get_channel(pixels[i], channel)]
        compute_responses(linear_rgb, count, parameters, responses)
    apply_output_transform(responses, count, parameters, stride, planes)
    if dimensions == 4:
        premultiply_alpha(pixels, count, parameters[ALPHA_SCALE], stride, planes)


cdef vectorized convert_linear_batch(
    Py_ssize_t count, const float* shared_parameters, Py_ssize_t stride, float* planes
) noexcept nogil:
    cdef float[BATCH_VALUES] linear_rgb, responses
    cdef float[PARAMETER_COUNT] parameters  # A local copy cannot alias `planes`, so it stays in registers.
    cdef Py_ssize_t channel
    memcpy(parameters, shared_parameters, sizeof(parameters))
    for channel in range(3):
        memcpy(&linear_rgb[BATCH_SIZE * channel], planes + channel * stride, count * sizeof(float))
    compute_responses(linear_rgb, count, parameters, responses)
    apply_output_transform(responses, count, parameters, stride, planes)


cdef void convert_pixel_range(
    const uint32_t* pixels,
    Py_ssize_t count,
    const float* srgb_to_linear,
    const float* parameters,
    Py_ssize_t dimensions,
    Py_ssize_t stride,
    float* planes,  # (dimensions, stride) out
) noexcept nogil:
    """Convert `count` pixels, where count > 0, and fill the rest of each plane with copies of the last."""
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t i, axis, batch_size
    while start < count:
        batch_size = min(count - start, BATCH_SIZE)
        convert_pixel_batch(pixels + start, batch_size, srgb_to_linear, parameters, dimensions, stride, planes + start)
        start += BATCH_SIZE
    for axis in range(dimensions):
        for i in range(count, stride):
            planes[axis * stride + i] = planes[axis * stride + count - 1]


def convert_pixels(
    const uint32_t[::1] pixels,  # (n,)
    const float[::1] srgb_to_linear,  # (256,)
    const float[::1] parameters,  # (28,) `ColorSpace.kernel_parameters`
    float[:, ::1] planes,  # (3 or 4, at least n) out: padded with copies of the last pixel
):
    """Convert packed pixels to coordinates, which are premultiplied by alpha if there are four planes."""
    cdef Py_ssize_t pixel_count = pixels.shape[0]
    check_size("srgb_to_linear.shape[0]", srgb_to_linear.shape[0], 256)
    check_size("parameters.shape[0]", parameters.shape[0], PARAMETER_COUNT)
    check_range("planes.shape[0]", planes.shape[0], 3, 4)
    check_min_size("planes.shape[1]", planes.shape[1], pixel_count)
    if pixel_count == 0:
        return
    with nogil:
        convert_pixel_range(
            &pixels[0], pixel_count, &srgb_to_linear[0], &parameters[0], planes.shape[0], planes.shape[1], &planes[0, 0]
        )


def convert_linear_rgb(
    const float[::1] parameters,  # (28,) `ColorSpace.kernel_parameters` of a space with a cube root
    float[:, ::1] planes,  # (3, n) linear red, green and blue
):
    """Convert linear RGB to coordinates, in place."""
    cdef Py_ssize_t pixel_count = planes.shape[1]
    cdef Py_ssize_t start = 0
    check_size("parameters.shape[0]", parameters.shape[0], PARAMETER_COUNT)
    check_size("planes.shape[0]", planes.shape[0], 3)
    if not parameters[TOE_THRESHOLD] >= 0:
        raise ValueError(f"parameters[24]={parameters[TOE_THRESHOLD]}, the toe threshold, must be at least 0")
    with nogil:
        while start < pixel_count:
            convert_linear_batch(min(pixel_count - start, BATCH_SIZE), &parameters[0], pixel_count, &planes[0, start])
            start += BATCH_SIZE


cdef inline void apply_affine_transform(const double* matrix, double* vector) noexcept nogil:
    """Apply a 3x4 matrix to `vector`, in place."""
    cdef double x = vector[0], y = vector[1], z = vector[2]
    cdef Py_ssize_t row
    for row in range(3):
        vector[row] = matrix[4 * row] * x + matrix[4 * row + 1] * y + matrix[4 * row + 2] * z + matrix[4 * row + 3]


cdef inline void convert_responses_to_levels(const double* parameters, double* vector) noexcept nogil:
    """Convert three nonlinear responses to unrounded sRGB levels (IEC 61966-2-1), in place."""
    cdef double toe_response = cbrt(parameters[TOE_THRESHOLD])
    cdef double value
    cdef Py_ssize_t i
    for i in range(3):
        value = vector[i]
        if value > toe_response:
            vector[i] = value * value * value
        else:
            vector[i] = (value - parameters[TOE_INTERCEPT]) / parameters[TOE_SLOPE]
    apply_affine_transform(parameters + INVERSE_INPUT_TRANSFORM, vector)
    for i in range(3):
        value = vector[i]
        vector[i] = 255 * (12.92 * value if value <= 0.0031308 else 1.055 * pow(value, 1 / 2.4) - 0.055)


cdef inline uint32_t round_level(double level) noexcept nogil:
    return <uint32_t>rint(fmin(fmax(level, 0), 255))


def convert_vectors(
    const double[:, :] vectors,  # (n, 3 or 4)
    const double[::1] parameters,  # (28,) `ColorSpace.inverse_parameters`
    uint32_t[::1] pixels,  # (n,) out
):
    """Convert coordinates to packed pixels, clipped to sRGB. A transparent color becomes 0."""
    cdef double[3] color
    cdef double opacity
    cdef uint32_t pixel
    cdef Py_ssize_t i, channel
    check_range("vectors.shape[1]", vectors.shape[1], 3, 4)
    check_size("parameters.shape[0]", parameters.shape[0], PARAMETER_COUNT)
    check_size("pixels.shape[0]", pixels.shape[0], vectors.shape[0])
    with nogil:
        for i in range(vectors.shape[0]):
            opacity = vectors[i, 3] / parameters[ALPHA_SCALE] if vectors.shape[1] == 4 else 1
            for channel in range(3):
                color[channel] = vectors[i, channel] / fmax(opacity, MIN_OPACITY)
            apply_affine_transform(&parameters[INVERSE_OUTPUT_TRANSFORM], color)
            if parameters[TOE_THRESHOLD] >= 0:
                convert_responses_to_levels(&parameters[0], color)
            pixel = round_level(255 * opacity) << 24
            for channel in range(3):
                pixel |= round_level(color[channel]) << 8 * channel
            pixels[i] = pixel if pixel >> 24 else 0
