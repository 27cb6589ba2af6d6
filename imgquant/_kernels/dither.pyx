"""Error diffusion and threshold dithering in linear light, for a palette of any shape.

Each pixel chooses among the 32 entries around its nearest entry, so the cost does not grow with the palette.

Error diffusion scans rows in alternating directions. It adds the inherited error to a pixel, takes the nearest
candidate, and distributes the new error to six later pixels.

Threshold dithering approximates a pixel by a convex combination of up to four candidates, found by the algorithm of
Gilbert, "An iterative procedure for computing the minimum of a quadratic form on a convex set", 1966. The weights
divide the interval from 0 to 1, and the pattern's threshold selects one part.
"""

from libc.math cimport sqrtf
from libc.stdint cimport INT32_MAX, uint8_t
from libc.string cimport memcpy, memset

from imgquant._kernels.common cimport check_min_size, check_size, vectorized

cpdef enum:
    NEIGHBOR_COUNT = 32  # A power of two.
    ERROR_ROWS = 3  # The current row and the two below it, in a ring buffer.
    ERROR_MARGIN = 2  # Pixels on each side of an error row, which receive what is diffused beyond the image.

cdef enum:
    CHANNEL_COUNT = 4
    DIFFUSION_WEIGHT_COUNT = 6
    MIXTURE_SIZE = 4
    PATTERN_SIZE = 64  # A power of two.

cdef extern from *:  # Cython has no compile-time float constants, so the C name is the literal.
    const float EPSILON "1e-12f"

cdef struct Neighborhood:  # The candidates of a pixel. The first is its nearest entry.
    float[CHANNEL_COUNT][NEIGHBOR_COUNT] coordinates

cdef struct DiffusionTables:
    const Neighborhood* neighborhoods  # (k,)
    const uint8_t* neighbors  # (k, NEIGHBOR_COUNT)
    const float* error_limits  # (k, CHANNEL_COUNT)
    const float* weights  # (DIFFUSION_WEIGHT_COUNT,)

cdef struct DiffusionRow:
    Py_ssize_t width
    Py_ssize_t direction  # 1 from left to right, -1 from right to left.
    Py_ssize_t plane_stride
    const float* planes
    const int* nearest_indices
    const uint8_t* is_exact
    # (width, CHANNEL_COUNT) each, with a margin on both sides.
    float* errors
    float* next_errors
    float* second_next_errors
    uint8_t* indices

cdef struct Mixture:
    float[CHANNEL_COUNT] color
    float[CHANNEL_COUNT] error  # The target minus `color`.
    int[MIXTURE_SIZE] components  # Positions in the neighborhood.
    float[MIXTURE_SIZE] weights


cdef inline int find_cheapest(const float* costs) noexcept nogil:
    """Return the argmin of NEIGHBOR_COUNT non-negative costs.

    Such floats order as their bits do, so with the position in the lowest bits it is a vectorizable integer minimum.
    """
    cdef int position_mask = NEIGHBOR_COUNT - 1
    cdef int best_key = INT32_MAX
    cdef int bits, candidate
    for candidate in range(<int>NEIGHBOR_COUNT):
        memcpy(&bits, costs + candidate, sizeof(float))
        best_key = min(best_key, (bits & ~position_mask) | candidate)
    return best_key & position_mask


cdef inline int find_nearest_candidate(const Neighborhood* neighborhood, const float* color) noexcept nogil:
    cdef float[NEIGHBOR_COUNT] squared_distances
    cdef float difference
    cdef int candidate, channel
    for candidate in range(<int>NEIGHBOR_COUNT):
        difference = color[0] - neighborhood.coordinates[0][candidate]
        squared_distances[candidate] = difference * difference
        for channel in range(1, <int>CHANNEL_COUNT):
            difference = color[channel] - neighborhood.coordinates[channel][candidate]
            squared_distances[candidate] += difference * difference
    return find_cheapest(squared_distances)


cdef inline void distribute_error(
    DiffusionRow* row, Py_ssize_t x, int channel, const float* weights, float error
) noexcept nogil:
    """Add fractions of one channel's `error` to the six pixels that follow `x` in scan order."""
    cdef Py_ssize_t offset = CHANNEL_COUNT * x + channel
    cdef Py_ssize_t forward = CHANNEL_COUNT * row.direction
    row.errors[offset + forward] += weights[0] * error
    row.errors[offset + 2 * forward] += weights[1] * error
    row.next_errors[offset - forward] += weights[2] * error
    row.next_errors[offset] += weights[3] * error
    row.next_errors[offset + forward] += weights[4] * error
    row.second_next_errors[offset] += weights[5] * error


cdef inline int diffuse_pixel(DiffusionTables* tables, DiffusionRow* row, Py_ssize_t x) noexcept nogil:
    """Return the index for the pixel `x`, and distribute its error."""
    cdef int nearest_index = row.nearest_indices[x]
    cdef const Neighborhood* neighborhood = tables.neighborhoods + nearest_index
    cdef float[CHANNEL_COUNT] color
    cdef float limit, inherited_error, error
    cdef int channel, candidate
    for channel in range(<int>CHANNEL_COUNT):
        limit = tables.error_limits[CHANNEL_COUNT * nearest_index + channel]
        inherited_error = min(max(row.errors[CHANNEL_COUNT * x + channel], -limit), limit)
        color[channel] = row.planes[channel * row.plane_stride + x] + inherited_error
    candidate = find_nearest_candidate(neighborhood, color)
    for channel in range(<int>CHANNEL_COUNT):
        error = color[channel] - neighborhood.coordinates[channel][candidate]
        distribute_error(row, x, channel, tables.weights, error)
    return tables.neighbors[NEIGHBOR_COUNT * nearest_index + candidate]


cdef vectorized diffuse_row(DiffusionTables tables, DiffusionRow row) noexcept nogil:
    cdef Py_ssize_t x = 0 if row.direction > 0 else row.width - 1
    cdef Py_ssize_t _
    for _ in range(row.width):
        if row.is_exact[x]:
            row.indices[x] = row.nearest_indices[x]
        else:
            row.indices[x] = diffuse_pixel(&tables, &row, x)
        x += row.direction


cdef void check_strip(
    const float[:, ::1] planes,
    const int[::1] nearest_indices,
    const uint8_t[::1] is_exact,
    const float[:, :, ::1] neighbor_vectors,
    const uint8_t[:, ::1] neighbors,
    Py_ssize_t pixel_count,
) except *:
    """Check the arguments that both entry points take."""
    check_size("planes.shape[0]", planes.shape[0], CHANNEL_COUNT)
    check_min_size("planes.shape[1]", planes.shape[1], pixel_count)
    check_min_size("nearest_indices.shape[0]", nearest_indices.shape[0], pixel_count)
    check_size("is_exact.shape[0]", is_exact.shape[0], pixel_count)
    check_size("neighbor_vectors.shape[0]", neighbor_vectors.shape[0], neighbors.shape[0])
    check_size("neighbor_vectors.shape[1]", neighbor_vectors.shape[1], CHANNEL_COUNT)
    check_size("neighbor_vectors.shape[2]", neighbor_vectors.shape[2], NEIGHBOR_COUNT)
    check_size("neighbors.shape[1]", neighbors.shape[1], NEIGHBOR_COUNT)


def diffuse_errors(
    const float[:, ::1] planes,  # (4, at least h * w) in linear light
    const int[::1] nearest_indices,  # (at least h * w,)
    const uint8_t[::1] is_exact,  # (h * w,) whether a pixel takes its nearest entry and discards its error
    Py_ssize_t first_row,  # The position of the strip in the image.
    const float[:, :, ::1] neighbor_vectors,  # (k, 4, 32) as Neighborhood
    const uint8_t[:, ::1] neighbors,  # (k, 32) the palette indices of those candidates
    const float[:, ::1] error_limits,  # (k, 4) the largest error that a pixel inherits, by its nearest entry
    const float[::1] weights,  # (6,) for the next two pixels, the three below, and the one two rows below
    float[:, :, ::1] errors,  # (ERROR_ROWS, w + 2 * ERROR_MARGIN, 4) carried from one strip to the next
    uint8_t[:, ::1] indices,  # (h, w) output
):
    """Dither a strip of rows by serpentine error diffusion."""
    cdef Py_ssize_t height = indices.shape[0]
    cdef Py_ssize_t width = indices.shape[1]
    check_strip(planes, nearest_indices, is_exact, neighbor_vectors, neighbors, height * width)
    check_size("error_limits.shape[0]", error_limits.shape[0], neighbors.shape[0])
    check_size("error_limits.shape[1]", error_limits.shape[1], CHANNEL_COUNT)
    check_size("weights.shape[0]", weights.shape[0], DIFFUSION_WEIGHT_COUNT)
    check_size("errors.shape[0]", errors.shape[0], ERROR_ROWS)
    check_size("errors.shape[1]", errors.shape[1], width + 2 * ERROR_MARGIN)
    check_size("errors.shape[2]", errors.shape[2], CHANNEL_COUNT)

    cdef DiffusionTables tables
    tables.neighborhoods = <const Neighborhood*>&neighbor_vectors[0, 0, 0]
    tables.neighbors = &neighbors[0, 0]
    tables.error_limits = &error_limits[0, 0]
    tables.weights = &weights[0]
    cdef DiffusionRow row
    row.width = width
    row.plane_stride = planes.shape[1]
    cdef Py_ssize_t margin = ERROR_MARGIN
    cdef Py_ssize_t y, image_y
    with nogil:
        for y in range(height):
            image_y = first_row + y
            row.direction = -1 if image_y % 2 else 1
            row.planes = &planes[0, y * width]
            row.nearest_indices = &nearest_indices[y * width]
            row.is_exact = &is_exact[y * width]
            row.errors = &errors[image_y % ERROR_ROWS, margin, 0]
            row.next_errors = &errors[(image_y + 1) % ERROR_ROWS, margin, 0]
            row.second_next_errors = &errors[(image_y + 2) % ERROR_ROWS, margin, 0]
            row.indices = &indices[y, 0]
            diffuse_row(tables, row)
            memset(&errors[image_y % ERROR_ROWS, 0, 0], 0, errors.shape[1] * CHANNEL_COUNT * sizeof(float))


cdef inline void add_component(const Neighborhood* neighborhood, Mixture* mixture, int slot) noexcept nogil:
    """Move the mixture toward the candidate that removes the most error per distance; a near one adds less noise."""
    cdef float[NEIGHBOR_COUNT] costs, fractions
    cdef float zero = 0, one = 1, epsilon = EPSILON
    cdef float offset, projection, squared_distance, error_reduction
    cdef int candidate, channel, other_slot
    for candidate in range(<int>NEIGHBOR_COUNT):
        projection = zero
        squared_distance = epsilon
        for channel in range(<int>CHANNEL_COUNT):
            offset = neighborhood.coordinates[channel][candidate] - mixture.color[channel]
            projection += offset * mixture.error[channel]
            squared_distance += offset * offset
        projection = max(projection, zero)
        fractions[candidate] = min(projection / squared_distance, one)
        error_reduction = fractions[candidate] * (projection + projection - fractions[candidate] * squared_distance)
        costs[candidate] = sqrtf(squared_distance) / (error_reduction + epsilon * epsilon)
        costs[candidate] += (one / epsilon / epsilon) if projection == zero else zero  # It removes no error.

    candidate = find_cheapest(costs)
    for channel in range(<int>CHANNEL_COUNT):
        offset = fractions[candidate] * (neighborhood.coordinates[channel][candidate] - mixture.color[channel])
        mixture.color[channel] += offset
        mixture.error[channel] -= offset
    for other_slot in range(<int>MIXTURE_SIZE):
        mixture.weights[other_slot] *= one - fractions[candidate]
    mixture.components[slot] = candidate
    mixture.weights[slot] = fractions[candidate]


cdef inline int select_component(const Neighborhood* neighborhood, Mixture* mixture, float threshold) noexcept nogil:
    """Return the component whose interval contains `threshold`.

    The intervals are ordered by luminance, so that every mixture shows the same pattern. The outcome of each
    comparison is unpredictable, so it is applied as a factor of 0 or 1, or negated into a bit mask.
    """
    cdef const float* luminances = neighborhood.coordinates[0]
    cdef float zero = 0
    cdef float interval_start, difference
    cdef bint precedes, contains_threshold
    cdef int selected = 0
    cdef int slot, other_slot
    for slot in range(<int>MIXTURE_SIZE):
        interval_start = zero
        for other_slot in range(<int>MIXTURE_SIZE):
            difference = luminances[mixture.components[other_slot]] - luminances[mixture.components[slot]]
            precedes = (difference < zero) | ((difference == zero) & (other_slot < slot))
            interval_start += mixture.weights[other_slot] * precedes
        contains_threshold = (interval_start <= threshold) & (threshold < interval_start + mixture.weights[slot])
        selected |= mixture.components[slot] & -<int>contains_threshold
    return selected


cdef vectorized threshold_pixel(
    const float* planes,
    Py_ssize_t plane_stride,
    const Neighborhood* neighborhood,
    float strength,
    float threshold,
    int* candidate,
) noexcept nogil:
    """Set `candidate[0]` to the position in `neighborhood` for the first pixel of `planes`."""
    cdef Mixture mixture
    cdef int channel, slot
    for channel in range(<int>CHANNEL_COUNT):
        mixture.color[channel] = neighborhood.coordinates[channel][0]
        mixture.error[channel] = strength * (planes[channel * plane_stride] - mixture.color[channel])
    for slot in range(<int>MIXTURE_SIZE):
        mixture.components[slot] = 0
        mixture.weights[slot] = 1 if slot == 0 else 0
    for slot in range(1, <int>MIXTURE_SIZE):
        add_component(neighborhood, &mixture, slot)
    candidate[0] = select_component(neighborhood, &mixture, threshold)


def apply_thresholds(
    const float[:, ::1] planes,  # (4, at least h * w) in linear light
    const int[::1] nearest_indices,  # (at least h * w,)
    const uint8_t[::1] is_exact,  # (h * w,) whether a pixel takes its nearest entry
    Py_ssize_t first_row,  # The position of the strip in the image.
    const float[:, :, ::1] neighbor_vectors,  # (k, 4, 32) as Neighborhood
    const uint8_t[:, ::1] neighbors,  # (k, 32) the palette indices of those candidates
    const float[:, ::1] pattern,  # (64, 64) thresholds between 0 and 1
    float strength,  # The fraction of the nearest entry's error that the mixture compensates.
    uint8_t[:, ::1] indices,  # (h, w) output
):
    """Dither each pixel of a strip independently, against a tiled threshold pattern."""
    cdef Py_ssize_t height = indices.shape[0]
    cdef Py_ssize_t width = indices.shape[1]
    check_strip(planes, nearest_indices, is_exact, neighbor_vectors, neighbors, height * width)
    check_size("pattern.shape[0]", pattern.shape[0], PATTERN_SIZE)
    check_size("pattern.shape[1]", pattern.shape[1], PATTERN_SIZE)

    cdef const Neighborhood* neighborhoods = <const Neighborhood*>&neighbor_vectors[0, 0, 0]
    cdef Py_ssize_t y, x, position
    cdef int nearest_index, candidate
    cdef float threshold
    with nogil:
        for y in range(height):
            for x in range(width):
                position = y * width + x
                nearest_index = nearest_indices[position]
                candidate = 0
                if not is_exact[position]:
                    threshold = pattern[(first_row + y) & (PATTERN_SIZE - 1), x & (PATTERN_SIZE - 1)]
                    threshold_pixel(
                        &planes[0, position],
                        planes.shape[1],
                        neighborhoods + nearest_index,
                        strength,
                        threshold,
                        &candidate,
                    )
                indices[y, x] = neighbors[nearest_index, candidate]
