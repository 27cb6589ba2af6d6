from libc.stdint cimport uint32_t

cdef enum:
    PARAMETER_COUNT = 28  # The length of `ColorSpace.kernel_parameters`.


cdef void convert_pixel_range(
    const uint32_t* pixels,
    Py_ssize_t count,
    const float* srgb_to_linear,
    const float* parameters,
    Py_ssize_t dimensions,
    Py_ssize_t stride,
    float* planes,
) noexcept nogil
