ctypedef fused real:
    float
    double

cdef enum:
    BLOCK_SIZE = 64  # Equal to arrays.BLOCK_SIZE.
    GROUP_BLOCKS = 8  # The blocks of a group share a first round of pruning.
    GROUP_SIZE = GROUP_BLOCKS * BLOCK_SIZE


cdef inline Py_ssize_t get_workspace_size(Py_ssize_t dimensions, Py_ssize_t k) noexcept nogil:
    """Return the number of reals in the workspace of `assign_group`."""
    return (dimensions + 4) * k


cdef void assign_group(
    const real* points,
    Py_ssize_t stride,
    Py_ssize_t block_count,
    const real* centroids,
    Py_ssize_t dimensions,
    Py_ssize_t k,
    const int* hints,
    real* workspace,
    int* labels,
    real* squared_distances,
) noexcept nogil
