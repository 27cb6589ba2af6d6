# Cube roots of positive values that need no division, vectorize, and are identical on every machine.

from libc.string cimport memcpy


cdef inline float estimate_inverse_cube_root(float value) noexcept nogil:
    """Return ``value ** (-1/3)`` to within 4%."""
    cdef float third = 1.0 / 3  # A literal would promote the arithmetic to double.
    cdef float inverse_root
    cdef int bits
    # The bits of a float are nearly an affine function of its logarithm, so scaling them by -1/3 and
    # restoring the exponent bias gives an estimate, as in the fast inverse square root.
    memcpy(&bits, &value, sizeof(float))
    bits = 0x54A21D2A - <int>(<float>bits * third)
    memcpy(&inverse_root, &bits, sizeof(float))
    return inverse_root


cdef inline float compute_cube_root(float value) noexcept nogil:
    """Refine the estimate by Newton's method. The labels of saved classes depend on this exact rounding."""
    cdef float one = 1
    cdef float third = one / 3
    cdef float scaled_value = value * third
    cdef float inverse_root = estimate_inverse_cube_root(value)
    for _ in range(3):
        inverse_root *= one + third - scaled_value * inverse_root * inverse_root * inverse_root
    return value * inverse_root * inverse_root


cdef inline float compute_cube_root_by_series(float value) noexcept nogil:
    """Refine the estimate by one polynomial, which is faster. The relative error is under 6e-7."""
    # A Chebyshev approximation of (1 - residual) ** (-2/3), for a residual within 0.11 of 0.
    cdef float[5] series = [0.99999994, 0.66665155, 0.5555799, 0.499494, 0.4532139]
    cdef float one = 1
    cdef float inverse_root = estimate_inverse_cube_root(value)
    cdef float root = value * (inverse_root * inverse_root)
    cdef float residual = one - root * inverse_root
    cdef float squared_residual = residual * residual  # Estrin's scheme has a shorter dependency chain than Horner's.
    cdef float high_terms = series[2] + series[3] * residual + series[4] * squared_residual
    return root * (series[0] + series[1] * residual + squared_residual * high_terms)
