"""Exact nearest-entry mapping of packed pixels, and tables of each entry's nearest neighbors.

Pixels are first sorted by their cell in a grid over RGBA, so that each block of the search has a small
bounding box and few candidate entries.
"""

from libc.stdint cimport UINT32_MAX, int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

from imgquant._kernels.assign cimport BLOCK_SIZE, GROUP_SIZE, assign_group, get_workspace_size
from imgquant._kernels.colorspace cimport PARAMETER_COUNT, convert_pixel_range
from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized
from imgquant._kernels.hints cimport keep_scalar

import numpy as np

ctypedef fused entry_index:
    uint8_t
    uint16_t
    int32_t

cdef enum:
    MAX_DIMENSIONS = 4
    MIN_SORTED_ENTRIES = 25  # Comparing a pixel with fewer entries costs less than sorting it.
    CELL_BITS = 16  # The highest is set for an opaque pixel.
    MIN_CELL_BITS = 4
    REPEAT_BUCKET = 0  # Holds the pixels that equal their predecessor. The buckets of the cells follow.
    MAX_NEIGHBOR_ENTRIES = 256
    INDEX_MASK = MAX_NEIGHBOR_ENTRIES - 1  # The low bits of a sort key, which hold an entry's index.

cdef struct Search:
    const float* srgb_to_linear
    const float* parameters
    const float* entries  # (d, k)
    const int* entry_indices  # (k,) The index of each in the palette.
    Py_ssize_t dimensions, k
    float* workspace


cdef inline bint is_opaque(uint32_t pixel) noexcept nogil:
    return pixel >> 24 == 255


cdef inline uint32_t spread_high_bits(uint32_t level) noexcept nogil:
    """Move the five high bits of the low byte to bits 0, 3, 6, 9 and 12."""
    cdef uint32_t bits = (level >> 3) & 31U
    bits = (bits | bits << 8) & 0x100FU
    bits = (bits | bits << 4) & 0x10C3U
    return (bits | bits << 2) & 0x1249U


cdef inline uint32_t get_cell(uint32_t pixel) noexcept nogil:
    """Return a set bit and a 15-bit Morton code if opaque, and otherwise three bits of alpha and a 12-bit code."""
    cdef uint32_t code = spread_high_bits(pixel >> 8) << 2 | spread_high_bits(pixel) << 1
    code |= spread_high_bits(pixel >> 16)
    return 0x8000U | code if is_opaque(pixel) else (pixel >> 29) << 12 | code >> 3


cdef vectorized compute_buckets(
    const uint32_t* pixels, Py_ssize_t count, int ignored_bits, uint32_t* buckets
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t bucket
    buckets[0] = (get_cell(pixels[0]) >> ignored_bits) + 1U
    for i in range(1, count):
        bucket = (get_cell(pixels[i]) >> ignored_bits) + 1U
        buckets[i] = bucket if pixels[i] != pixels[i - 1] else <uint32_t>REPEAT_BUCKET


cdef void sort_by_bucket(
    const uint32_t* buckets,
    Py_ssize_t count,
    Py_ssize_t bucket_count,
    uint32_t* ranks,  # (count,) scratch
    uint32_t* starts,  # (bucket_count,) zeros; receives the start of each bucket in `order`
    uint32_t* order,  # (count,) out
) noexcept nogil:
    """Argsort by a stable counting sort. Ranking while counting keeps the scatter free of dependent stores."""
    cdef Py_ssize_t i
    cdef uint32_t size
    cdef uint32_t total = 0
    for i in range(count):
        size = starts[buckets[i]]
        starts[buckets[i]] = size + 1
        ranks[i] = size
    for i in range(bucket_count):
        size = starts[i]
        starts[i] = total
        total += size
    for i in range(count):
        order[starts[buckets[i]] + ranks[i]] = <uint32_t>i


cdef void search_group(const Search* search, const uint32_t* pixels, Py_ssize_t count, int* labels) noexcept nogil:
    """Find the nearest of the search's entries for at most GROUP_SIZE pixels."""
    cdef float[(MAX_DIMENSIONS + 1) * GROUP_SIZE + BLOCK_SIZE] buffer
    cdef float* planes = buffer + -(<size_t>&buffer[0] // sizeof(float)) % BLOCK_SIZE  # Aligned for vector loads.
    cdef float* distances = planes + MAX_DIMENSIONS * GROUP_SIZE
    cdef Py_ssize_t block_count = (count + BLOCK_SIZE - 1) // BLOCK_SIZE
    cdef Py_ssize_t stride = block_count * BLOCK_SIZE
    cdef Py_ssize_t dimensions = search.dimensions
    convert_pixel_range(pixels, count, search.srgb_to_linear, search.parameters, dimensions, stride, planes)
    assign_group(
        planes, stride, block_count, search.entries, dimensions, search.k, NULL, search.workspace, labels, distances
    )


cdef void map_in_raster_order(
    const Search* search, const uint32_t* pixels, Py_ssize_t count, entry_index* indices
) noexcept nogil:
    cdef int[GROUP_SIZE] labels
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t i, size
    while start < count:
        size = min(count - start, GROUP_SIZE)
        search_group(search, pixels + start, size, labels)
        for i in range(size):
            indices[start + i] = <entry_index>labels[i]
        start += size


cdef void map_positions(
    const Search* search, const uint32_t* pixels, const uint32_t* positions, Py_ssize_t count, entry_index* indices
) noexcept nogil:
    cdef uint32_t[GROUP_SIZE] group
    cdef int[GROUP_SIZE] labels
    cdef const int* entry_indices = search.entry_indices
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t i, size
    while start < count:
        size = min(count - start, GROUP_SIZE)
        for i in range(size):
            keep_scalar()
            group[i] = pixels[positions[start + i]]
        search_group(search, group, size, labels)
        for i in range(size):
            indices[positions[start + i]] = <entry_index>entry_indices[labels[i]]
        start += size


cdef void map_in_sorted_order(
    const Search* translucent_search,
    const Search* opaque_search,
    const uint32_t* pixels,
    Py_ssize_t count,
    entry_index* indices,
) except *:
    cdef int cell_bits = MIN_CELL_BITS
    while cell_bits < CELL_BITS and 1 << cell_bits <= count:  # Scanning the buckets must not outweigh the sort.
        cell_bits += 1
    cdef Py_ssize_t cell_count = 1 << cell_bits
    cdef uint32_t[::1] starts = np.zeros(1 + cell_count, np.uint32)
    cdef uint32_t[::1] buffer = np.empty(3 * count, np.uint32)
    cdef uint32_t* buckets = &buffer[0]
    cdef uint32_t* order = &buffer[count]
    cdef Py_ssize_t i, repeat_end, translucent_end
    with nogil:
        compute_buckets(pixels, count, CELL_BITS - cell_bits, buckets)
        sort_by_bucket(buckets, count, 1 + cell_count, &buffer[2 * count], &starts[0], order)
        repeat_end = starts[REPEAT_BUCKET + 1]
        translucent_end = starts[1 + cell_count // 2]
        map_positions(translucent_search, pixels, order + repeat_end, translucent_end - repeat_end, indices)
        map_positions(opaque_search, pixels, order + translucent_end, count - translucent_end, indices)
        for i in range(repeat_end):
            indices[order[i]] = indices[order[i] - 1]


cdef Py_ssize_t select_entries(
    const uint32_t[:] colors, const float[:, :] vectors, bint opaque_only, int* entry_indices, float* entries
) noexcept:
    """Copy all entries or the opaque ones to (d, count) planes, and return their number."""
    cdef Py_ssize_t count = 0
    cdef Py_ssize_t i, axis
    for i in range(colors.shape[0]):
        if is_opaque(colors[i]) or not opaque_only:
            entry_indices[count] = <int>i
            count += 1
    for axis in range(vectors.shape[1]):
        for i in range(count):
            entries[axis * count + i] = vectors[entry_indices[i], axis]
    return count


cdef void check_palette(const uint32_t[:] colors, const float[:, :] vectors) except *:
    check_min_size("colors.shape[0]", colors.shape[0], 1)
    check_size("vectors.shape[0]", vectors.shape[0], colors.shape[0])
    check_range("vectors.shape[1]", vectors.shape[1], 3, MAX_DIMENSIONS)


def map_pixels(
    const uint32_t[::1] pixels,  # (n,)
    const float[::1] srgb_to_linear,  # (256,)
    const float[::1] parameters,  # (28,) `ColorSpace.kernel_parameters`
    const uint32_t[:] colors,  # (k,)
    const float[:, :] vectors,  # (k, 3 or 4) the coordinates of `colors`
    entry_index[::1] indices,  # (n,) out: the lowest index on a tie
):
    """Find the nearest entry of each pixel. An opaque pixel gets an opaque entry if there is one."""
    cdef Py_ssize_t k = colors.shape[0]
    cdef Py_ssize_t dimensions = vectors.shape[1]
    check_range("pixels.shape[0]", pixels.shape[0], 1, 1 << 30)
    check_size("srgb_to_linear.shape[0]", srgb_to_linear.shape[0], 256)
    check_size("parameters.shape[0]", parameters.shape[0], PARAMETER_COUNT)
    check_palette(colors, vectors)
    check_size("indices.shape[0]", indices.shape[0], pixels.shape[0])
    cdef int[:, ::1] entry_indices = np.empty((2, k), np.int32)
    cdef float[:, ::1] entries = np.empty((2, dimensions * k), np.float32)
    cdef float[::1] workspace = np.empty(get_workspace_size(dimensions, k), np.float32)
    cdef Search search = Search(
        &srgb_to_linear[0], &parameters[0], &entries[0, 0], &entry_indices[0, 0], dimensions, k, &workspace[0]
    )
    cdef Search opaque_search = search
    select_entries(colors, vectors, False, &entry_indices[0, 0], &entries[0, 0])
    cdef Py_ssize_t opaque_count = select_entries(colors, vectors, True, &entry_indices[1, 0], &entries[1, 0])
    if opaque_count > 0:
        opaque_search.entries = &entries[1, 0]
        opaque_search.entry_indices = &entry_indices[1, 0]
        opaque_search.k = opaque_count
    if opaque_search.k < k or k >= MIN_SORTED_ENTRIES:
        map_in_sorted_order(&search, &opaque_search, &pixels[0], pixels.shape[0], &indices[0])
    else:
        with nogil:
            map_in_raster_order(&search, &pixels[0], pixels.shape[0], &indices[0])


cdef inline void compute_neighbor_keys(
    const float* entries, Py_ssize_t dimensions, Py_ssize_t k, Py_ssize_t entry, uint32_t* keys
) noexcept nogil:
    """Store each squared distance from `entry`, with the index in place of its low bits."""
    cdef float[MAX_NEIGHBOR_ENTRIES] distances
    cdef float difference
    cdef uint32_t bits
    cdef Py_ssize_t i, axis
    for i in range(k):
        distances[i] = 0
    for axis in range(dimensions):
        for i in range(k):
            difference = entries[axis * k + i] - entries[axis * k + entry]
            distances[i] += difference * difference
    for i in range(k):
        memcpy(&bits, &distances[i], sizeof(float))  # Non-negative floats have the same order as their bits.
        keys[i] = (bits & ~<uint32_t>INDEX_MASK) | <uint32_t>i


cdef vectorized list_neighbors(
    const float* entries,  # (d, k)
    Py_ssize_t dimensions,
    Py_ssize_t k,
    Py_ssize_t entry,
    const uint32_t* exclusion_masks,  # (k,) all ones for an entry that may not be listed, and else 0
    Py_ssize_t count,
    uint8_t* neighbors,  # (count,) out
) noexcept nogil:
    cdef uint32_t[MAX_NEIGHBOR_ENTRIES] keys
    cdef uint32_t lower_bound = 0
    cdef uint32_t key = 0
    cdef uint32_t min_offset
    cdef Py_ssize_t i, rank
    compute_neighbor_keys(entries, dimensions, k, entry, keys)
    for i in range(k):
        keys[i] |= exclusion_masks[i]
    keys[entry] = UINT32_MAX
    neighbors[0] = <uint8_t>entry
    for rank in range(1, min(count, k)):
        if key != UINT32_MAX:
            # A key under the lower bound wraps around, so this finds the next key in ascending order.
            min_offset = UINT32_MAX
            for i in range(k):
                min_offset = min(min_offset, keys[i] - lower_bound)
            key = lower_bound + min_offset
            lower_bound = key + 1U
        neighbors[rank] = <uint8_t>(entry if key == UINT32_MAX else key & INDEX_MASK)
    for rank in range(k, count):
        neighbors[rank] = neighbors[k - 1]


cdef bint is_duplicate(const uint32_t* colors, Py_ssize_t entry) noexcept nogil:
    cdef Py_ssize_t i
    cdef int match_count = 0
    for i in range(entry):
        match_count += colors[i] == colors[entry]
    return match_count > 0


def find_neighbors(
    const uint32_t[::1] colors,  # (k,), k <= 256
    const float[:, :] vectors,  # (k, 3 or 4) the coordinates of `colors`
    uint8_t[:, ::1] neighbors,  # (k, count) out
):
    """List each entry and then its nearest neighbors. See `PaletteMatcher.find_neighbors`."""
    cdef float[MAX_DIMENSIONS * MAX_NEIGHBOR_ENTRIES] entries
    cdef int[MAX_NEIGHBOR_ENTRIES] entry_indices
    cdef uint32_t[MAX_NEIGHBOR_ENTRIES] translucent_masks, opaque_masks  # The exclusions for each kind of entry.
    cdef const uint32_t* masks
    cdef Py_ssize_t k = colors.shape[0]
    cdef Py_ssize_t entry
    check_palette(colors, vectors)
    check_range("colors.shape[0]", k, 1, MAX_NEIGHBOR_ENTRIES)
    check_size("neighbors.shape[0]", neighbors.shape[0], k)
    check_min_size("neighbors.shape[1]", neighbors.shape[1], 1)
    select_entries(colors, vectors, False, entry_indices, entries)
    with nogil:
        for entry in range(k):
            translucent_masks[entry] = UINT32_MAX if is_duplicate(&colors[0], entry) else 0
            opaque_masks[entry] = translucent_masks[entry] if is_opaque(colors[entry]) else UINT32_MAX
        for entry in range(k):
            masks = &opaque_masks[0] if is_opaque(colors[entry]) else &translucent_masks[0]
            list_neighbors(entries, vectors.shape[1], k, entry, masks, neighbors.shape[1], &neighbors[entry, 0])
