"""The inner loops of color histograms.

A key is a Morton code: the bits of a pixel's four channels, interleaved, so that similar colors sort close
together. A sample is a key followed by two bits of smoothness: 0 at an edge, 1 for low contrast, 2 for smooth
and 3 for flat.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized

import numpy as np

cdef enum:
    KEY_BITS = 32
    MAX_EXAMINED_KEYS = 20_000  # The number of occupied cells is estimated from at most this many keys.

    # The largest range of any channel in a 2x2 patch, in 8-bit levels.
    MAX_LOW_CONTRAST_RANGE = 24
    MAX_SMOOTH_RANGE = 5

    SMOOTHNESS_BITS = 2
    SMOOTHNESS_MASK = 3

    BATCH_SIZE = 256  # Patches are gathered in batches, so that encoding them vectorizes.
    BATCH_PIXELS = 4 * BATCH_SIZE

    RADIX_BITS = 12
    RADIX = 1 << RADIX_BITS
    RADIX_PASSES = 3  # Enough for the 34 bits of a sample. Odd, so that the last pass writes to the output.

    HASH_BITS = 12
    HASH_TABLE_SIZE = 1 << HASH_BITS
    EMPTY_SLOT = -1


cdef inline uint32_t swap_bits(uint32_t value, uint32_t mask, int shift) noexcept nogil:
    """Exchange the bits that `mask` selects with those `shift` positions higher (a delta swap)."""
    cdef uint32_t differing_bits = (value ^ (value >> shift)) & mask
    return value ^ differing_bits ^ (differing_bits << shift)


cdef inline uint32_t encode_morton(uint32_t pixel) noexcept nogil:
    """Move bit b of channel c to position 4 * b + c: four delta swaps transpose the 4x8 bit matrix."""
    cdef uint32_t key = swap_bits(pixel, 0x00AA00AA, 7)
    key = swap_bits(key, 0x0000CCCC, 14)
    key = swap_bits(key, 0x00F000F0, 4)
    return swap_bits(key, 0x0000FF00, 8)


cdef inline uint32_t decode_morton(uint32_t key) noexcept nogil:
    """Invert `encode_morton`: each delta swap is its own inverse, so apply them in reverse order."""
    cdef uint32_t pixel = swap_bits(key, 0x0000FF00, 8)
    pixel = swap_bits(pixel, 0x00F000F0, 4)
    pixel = swap_bits(pixel, 0x0000CCCC, 14)
    return swap_bits(pixel, 0x00AA00AA, 7)


cdef vectorized encode_samples(
    const uint32_t* patches,  # (4, BATCH_SIZE): the sampled pixels, then the other pixels of their 2x2 patches
    Py_ssize_t count,
    uint64_t* samples,  # (count,) out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int shift, center, horizontal, vertical, diagonal, minimum, maximum, max_range, smoothness
    for i in range(count):
        max_range = 0
        for shift in range(0, 32, 8):
            center = (patches[i] >> shift) & 255
            horizontal = (patches[BATCH_SIZE + i] >> shift) & 255
            vertical = (patches[2 * BATCH_SIZE + i] >> shift) & 255
            diagonal = (patches[3 * BATCH_SIZE + i] >> shift) & 255
            maximum = max(max(center, horizontal), max(vertical, diagonal))
            minimum = min(min(center, horizontal), min(vertical, diagonal))
            max_range = max(max_range, maximum - minimum)
        # The thresholds are nested, so counting those that hold gives the class without a branch.
        smoothness = (max_range <= MAX_LOW_CONTRAST_RANGE) + (max_range <= MAX_SMOOTH_RANGE) + (max_range == 0)
        samples[i] = <uint64_t>encode_morton(patches[i]) << SMOOTHNESS_BITS | smoothness


cdef inline Py_ssize_t jitter_position(
    Py_ssize_t cell, Py_ssize_t step, uint32_t random_byte, Py_ssize_t size
) noexcept nogil:
    """Return the position that lies ``random_byte / 256`` of the way through a cell, clipped to the image."""
    return min(cell * step + ((random_byte * step) >> 8), size - 1)


cdef inline Py_ssize_t get_neighbor_position(Py_ssize_t position, Py_ssize_t size) noexcept nogil:
    """Return the next position, or the previous one at the image's edge."""
    return position + 1 if position + 1 < size else max(position - 1, 0)


def sample_pixels(
    const uint32_t[:, ::1] pixels,  # (h, w)
    Py_ssize_t step,
    uint64_t[:, ::1] samples,  # (ceil(h / step), ceil(w / step)) out
):
    """Sample one pixel of each step x step cell, at a jittered position so that periodic patterns do not alias."""
    cdef uint32_t[BATCH_PIXELS] patches
    cdef Py_ssize_t height = pixels.shape[0]
    cdef Py_ssize_t width = pixels.shape[1]
    cdef Py_ssize_t row, start, count, i, y, x, neighbor_y, neighbor_x
    cdef uint32_t random_state = 1
    check_min_size("pixels.shape[0]", height, 1)
    check_min_size("pixels.shape[1]", width, 1)
    check_min_size("step", step, 1)
    with nogil:
        for row in range(samples.shape[0]):
            start = 0
            while start < samples.shape[1]:
                count = min(samples.shape[1] - start, BATCH_SIZE)
                for i in range(count):
                    # The linear congruential generator of Numerical Recipes; its two high bytes are the most random.
                    random_state = random_state * 1664525 + 1013904223
                    y = jitter_position(row, step, random_state >> 24, height)
                    x = jitter_position(start + i, step, (random_state >> 16) & 255, width)
                    neighbor_y = get_neighbor_position(y, height)
                    neighbor_x = get_neighbor_position(x, width)
                    patches[i] = pixels[y, x]
                    patches[BATCH_SIZE + i] = pixels[y, neighbor_x]
                    patches[2 * BATCH_SIZE + i] = pixels[neighbor_y, x]
                    patches[3 * BATCH_SIZE + i] = pixels[neighbor_y, neighbor_x]
                encode_samples(patches, count, &samples[row, start])
                start += count


cdef inline Py_ssize_t get_digit(uint64_t value, Py_ssize_t position) noexcept nogil:
    """Return a base-RADIX digit of `value`, where position 0 is the least significant."""
    return (value >> (RADIX_BITS * position)) & (RADIX - 1)


cdef inline void convert_counts_to_offsets(uint32_t* counts) noexcept nogil:
    """Replace RADIX counts by their exclusive prefix sums."""
    cdef Py_ssize_t digit
    cdef uint32_t count
    cdef uint32_t total = 0
    for digit in range(RADIX):
        count = counts[digit]
        counts[digit] = total
        total += count


cdef inline void scatter_by_digit(
    const uint64_t* source, Py_ssize_t count, Py_ssize_t position, uint32_t* offsets, uint64_t* destination
) noexcept nogil:
    """Copy each value to the next free index of its digit."""
    cdef uint32_t[BATCH_SIZE] indices
    cdef Py_ssize_t start = 0
    cdef Py_ssize_t i, digit, batch_size
    while start < count:
        batch_size = min(count - start, BATCH_SIZE)
        # In a single loop, each load of an offset would wait for the address of the previous store.
        for i in range(batch_size):
            digit = get_digit(source[start + i], position)
            indices[i] = offsets[digit]
            offsets[digit] += 1
        for i in range(batch_size):
            destination[indices[i]] = source[start + i]
        start += batch_size


def sort_samples(
    uint64_t[::1] samples,  # (n,) values of at most 36 bits; overwritten
    uint64_t[::1] sorted_samples,  # (n,) out
):
    """Sort by a least-significant-digit radix sort, which is several times faster than `numpy.sort`."""
    check_min_size("samples.shape[0]", samples.shape[0], 1)
    check_size("sorted_samples.shape[0]", sorted_samples.shape[0], samples.shape[0])
    cdef uint32_t[RADIX_PASSES][RADIX] offsets
    cdef uint64_t* source = &samples[0]
    cdef uint64_t* destination = &sorted_samples[0]
    cdef Py_ssize_t i, position
    with nogil:
        memset(offsets, 0, sizeof(offsets))
        for i in range(samples.shape[0]):
            for position in range(RADIX_PASSES):
                offsets[position][get_digit(source[i], position)] += 1
        for position in range(RADIX_PASSES):
            convert_counts_to_offsets(offsets[position])
            scatter_by_digit(source, samples.shape[0], position, offsets[position], destination)
            source, destination = destination, source


def count_samples(
    const uint64_t[::1] samples,  # (n,) sorted
    float sample_weight,
    uint32_t[::1] keys,  # (n,) out
    float[:, ::1] counts,  # (4, n) out: row r counts the samples with a smoothness of at least r
):
    """Count the samples of each distinct key, and return the number of distinct keys."""
    check_min_size("samples.shape[0]", samples.shape[0], 1)
    check_min_size("keys.shape[0]", keys.shape[0], samples.shape[0])
    check_size("counts.shape[0]", counts.shape[0], 4)
    check_size("counts.shape[1]", counts.shape[1], keys.shape[0])
    cdef Py_ssize_t i
    cdef Py_ssize_t key_index = -1
    cdef uint64_t key
    cdef uint64_t previous_key = ~samples[0] >> SMOOTHNESS_BITS  # The complement differs from the first key.
    cdef int smoothness, same_key_mask
    cdef int total_count = 0, low_contrast_count = 0, smooth_count = 0, flat_count = 0
    with nogil:
        # The loop is branchless, because in a photo the ends of runs are unpredictable. The mask is -1 (all ones)
        # within a run and 0 at a new key, where it resets the counters and advances the output index.
        for i in range(samples.shape[0]):
            key = samples[i] >> SMOOTHNESS_BITS
            smoothness = samples[i] & SMOOTHNESS_MASK
            same_key_mask = -<int>(key == previous_key)
            previous_key = key
            key_index += same_key_mask + 1
            total_count = (total_count & same_key_mask) + 1
            low_contrast_count = (low_contrast_count & same_key_mask) + (smoothness > 0)
            smooth_count = (smooth_count & same_key_mask) + (smoothness > 1)
            flat_count = (flat_count & same_key_mask) + (smoothness > 2)
            keys[key_index] = <uint32_t>key
            counts[0, key_index] = total_count * sample_weight
            counts[1, key_index] = low_contrast_count * sample_weight
            counts[2, key_index] = smooth_count * sample_weight
            counts[3, key_index] = flat_count * sample_weight
    return key_index + 1


cdef vectorized decode_range(const uint32_t* keys, Py_ssize_t count, uint32_t* colors) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        colors[i] = decode_morton(keys[i])


def decode_keys(const uint32_t[::1] keys):
    """Return the packed pixel of each key."""
    cdef uint32_t[::1] colors = np.empty(keys.shape[0], np.uint32)
    if keys.shape[0] > 0:
        decode_range(&keys[0], keys.shape[0], &colors[0])
    return colors.base


cdef Py_ssize_t count_cell_boundaries(const uint32_t[::1] differing_bits, int ignored_bits) noexcept nogil:
    cdef Py_ssize_t i
    cdef int count = 0
    for i in range(differing_bits.shape[0]):
        count += differing_bits[i] >> ignored_bits != 0
    return count


def choose_ignored_bits(const uint32_t[::1] keys, double max_cells):
    """Return the fewest low bits, from 1 to 31, to ignore so that sorted `keys` occupy at most about `max_cells`."""
    cdef Py_ssize_t stride = 1 + keys.shape[0] // MAX_EXAMINED_KEYS
    cdef uint32_t[::1] differing_bits = np.empty(max(keys.shape[0] + stride - 2, 0) // stride, np.uint32)
    cdef Py_ssize_t i
    cdef int middle
    cdef int low = 1
    cdef int high = KEY_BITS - 1
    # Adjacent keys are in different cells if they differ in a bit that is not ignored.
    for i in range(differing_bits.shape[0]):
        differing_bits[i] = keys[i * stride] ^ keys[i * stride + 1]
    while low < high:
        middle = (low + high) // 2
        if count_cell_boundaries(differing_bits, middle) * stride <= max_cells:
            high = middle
        else:
            low = middle + 1
    return low


def pool_colors(
    const uint32_t[::1] keys,  # (n,) sorted
    const float[:, ::1] planes,  # (3 or 4, at least n)
    const float[::1] weights,  # (at least n,)
    int ignored_bits,
    float max_bin_weight,
    float[:, ::1] bins,  # (d + 1, at least n) out: the mean coordinates, then the weight
):
    """Pool consecutive colors whose keys differ only in the low `ignored_bits`, and return the number of bins."""
    cdef Py_ssize_t dimensions = planes.shape[0]
    cdef Py_ssize_t color_count = keys.shape[0]
    cdef Py_ssize_t bin_count = 0
    cdef Py_ssize_t i = 0
    cdef Py_ssize_t axis
    cdef uint32_t first_key
    cdef float[4] sums
    cdef float bin_weight
    check_range("planes.shape[0]", dimensions, 3, 4)
    check_min_size("planes.shape[1]", planes.shape[1], color_count)
    check_min_size("weights.shape[0]", weights.shape[0], color_count)
    check_size("bins.shape[0]", bins.shape[0], dimensions + 1)
    check_min_size("bins.shape[1]", bins.shape[1], color_count)
    with nogil:
        while i < color_count:
            first_key = keys[i]
            bin_weight = 0
            for axis in range(4):
                sums[axis] = 0
            while True:
                bin_weight += weights[i]
                sums[0] += weights[i] * planes[0, i]
                sums[1] += weights[i] * planes[1, i]
                sums[2] += weights[i] * planes[2, i]
                sums[3] += weights[i] * planes[dimensions - 1, i]  # Unused with three planes; this avoids a branch.
                i += 1
                if i == color_count or (keys[i] ^ first_key) >> ignored_bits != 0:
                    break
                if not bin_weight + weights[i] <= max_bin_weight:
                    break
            for axis in range(dimensions):
                bins[axis, bin_count] = sums[axis] / bin_weight
            bins[dimensions, bin_count] = bin_weight
            bin_count += 1
    return bin_count


def find_distinct_colors(
    const uint32_t[::1] pixels,  # (n,)
    uint32_t[::1] colors,  # (m,) out, m < 2048
):
    """List the distinct colors in order of first occurrence until `colors` is full, and return their number."""
    cdef int64_t[HASH_TABLE_SIZE] table  # Open addressing with linear probing; at most half full.
    cdef Py_ssize_t color_count = 0
    cdef Py_ssize_t i
    cdef uint32_t color, slot
    check_range("colors.shape[0]", colors.shape[0], 1, HASH_TABLE_SIZE // 2 - 1)
    with nogil:
        for i in range(HASH_TABLE_SIZE):
            table[i] = EMPTY_SLOT
        for i in range(pixels.shape[0]):
            color = pixels[i]
            # Multiplicative hashing, with the multiplier of WebP's color cache: keep the product's high bits.
            slot = <uint32_t>(color * 0x1E35A7BD) >> (32 - HASH_BITS)
            while table[slot] != color:
                if table[slot] >= 0:  # Occupied by another color.
                    slot = (slot + 1) & (HASH_TABLE_SIZE - 1)
                else:
                    table[slot] = color
                    colors[color_count] = color
                    color_count += 1
            if color_count == colors.shape[0]:
                break
    return color_count
