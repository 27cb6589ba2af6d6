# The terms of the distortion model that the search kernels share. reconstruction/rdo/distortion.py defines the model.

cdef enum:  # The constraint on a pixel's entry.
    UNCONSTRAINED = 0
    OPAQUE_ONLY = 1
    LOCKED = 2  # The pixel keeps its initial index.

cdef enum:
    MAX_COLORS = 256
    NEIGHBOR_COUNT = 16  # Candidate entries for each pixel. The first is its initial entry.
    VECTOR_SIZE = 4  # Three color coordinates and alpha.

cdef struct DistortionWeights:
    float left_feedback  # The fraction of each neighbor's residual that a pixel inherits.
    float above_feedback
    float outlier_penalty  # The weight of the squared pixel cost.

cdef extern from *:  # Cython has no compile-time float constants, so the C name is the literal.
    # Added to each residual, so that a decaying one never becomes denormal, which is slow.
    const float DENORMAL_GUARD "1e-9f"


cdef inline float add_outlier_penalty(DistortionWeights weights, float pixel_cost) noexcept nogil:
    """Return the pixel cost plus the penalty on its square."""
    return pixel_cost + weights.outlier_penalty * pixel_cost * pixel_cost
