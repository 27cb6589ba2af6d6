# A cfunc that returns `vectorized` returns nothing. Where the loader can choose at run time, it is
# compiled once for each width of vector unit. The helpers that it calls must be inlined to gain.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && (!defined(__clang__) || __clang_major__ >= 14)
    #define vectorized __attribute__((target_clones("avx512f", "avx2", "default"))) void
    #else
    #define vectorized void
    #endif
    #if defined(__GNUC__)
    #undef CYTHON_INLINE
    #define CYTHON_INLINE __inline__ __attribute__((always_inline))
    #endif
    """
    ctypedef void vectorized


cdef inline void check_size(str name, Py_ssize_t actual, Py_ssize_t expected) except *:
    if actual != expected:
        raise ValueError(f"{name}={actual} must equal {expected}")


cdef inline void check_min_size(str name, Py_ssize_t actual, Py_ssize_t minimum) except *:
    if actual < minimum:
        raise ValueError(f"{name}={actual} must be at least {minimum}")


cdef inline void check_range(str name, Py_ssize_t actual, Py_ssize_t minimum, Py_ssize_t maximum) except *:
    if not minimum <= actual <= maximum:
        raise ValueError(f"{name}={actual} must be from {minimum} to {maximum}")
