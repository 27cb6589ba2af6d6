cdef inline Py_ssize_t list_flagged(const int* flags, Py_ssize_t count, int* indices) noexcept nogil:
    """List the positions at which `flags` is 1 and not 0, and return their number.

    The arrays must not overlap, because a load that may depend on an earlier store waits for its address.
    """
    cdef Py_ssize_t i
    cdef Py_ssize_t flagged_count = 0
    for i in range(count):
        indices[flagged_count] = <int>i  # Always store, and advance only past a flag, so that there is no branch.
        flagged_count += flags[i]
    return flagged_count
