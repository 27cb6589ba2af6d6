# Optimization hints, which never change a result.

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define prefetch(address) __builtin_prefetch(address, 0, 2)
    #define keep_scalar() __asm__ volatile("")
    #else
    #define prefetch(address) ((void)0)
    #define keep_scalar() ((void)0)
    #endif
    """
    void prefetch(const void* address) noexcept nogil  # Into the L2 cache. The address need not be valid.
    void keep_scalar() noexcept nogil  # Prevents vectorization of the enclosing loop.
