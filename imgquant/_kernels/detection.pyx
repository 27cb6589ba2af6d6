"""Hole filling, watershed basins and object statistics, for arrays with any number of axes.

Each array is padded by one pixel and flattened, so a pixel's neighbors are at constant offsets.
"""

from libc.math cimport sqrt
from libc.stdint cimport int8_t, int32_t

from imgquant._kernels.common cimport check_min_size, check_range, check_size

ctypedef fused label_t:
    int8_t
    int32_t

cdef enum:
    OUTSIDE = -1  # The label of padding and of pixels without data.
    VISITED = -2

cdef enum:  # The rows of the sums of `accumulate_statistics`.
    HEIGHT
    GRADIENT
    BOUNDARY_COUNT
    BOUNDARY_HEIGHT
    BOUNDARY_GRADIENT
    BOUNDARY_SQUARED_GRADIENT
    CONTACT_COUNT
    CLIPPED_COUNT
    SUM_COUNT


cdef Py_ssize_t find_margin(const Py_ssize_t[::1] offsets) noexcept:
    """Return the number of elements at each end of a flat array that lack a neighbor at one of `offsets`."""
    cdef Py_ssize_t index, margin = 0
    for index in range(offsets.shape[0]):
        margin = max(margin, offsets[index], -offsets[index])
    return margin


cdef void fill_component(
    Py_ssize_t seed, const Py_ssize_t[::1] strides, Py_ssize_t[::1] queue, label_t[::1] labels
) noexcept nogil:
    """Search the background from `seed`, and label what was visited as a hole or as OUTSIDE."""
    cdef Py_ssize_t head = 0, count = 1, direction, neighbor
    cdef label_t owner = labels[seed - 1]
    queue[0] = seed
    labels[seed] = VISITED
    while head < count and owner != OUTSIDE:
        for direction in range(2 * strides.shape[0]):
            neighbor = queue[head] + strides[direction // 2] * (1 if direction % 2 else -1)
            if not 0 <= neighbor < labels.shape[0]:
                owner = OUTSIDE
            elif labels[neighbor] == 0 and count < queue.shape[0]:
                labels[neighbor] = VISITED
                queue[count] = neighbor
                count += 1
            elif labels[neighbor] != VISITED and labels[neighbor] != owner:
                owner = OUTSIDE
        head += 1
    for head in range(count):
        labels[queue[head]] = owner


def fill_holes(const Py_ssize_t[::1] strides, Py_ssize_t[::1] queue, label_t[::1] labels):
    """Fill each component of zeros that touches one positive label only and fits in the scratch array `queue`.

    The padding of `labels` must be -1. Other zeros may become -1.
    """
    check_min_size("queue.shape[0]", queue.shape[0], 1)
    cdef Py_ssize_t index, margin = max(find_margin(strides), 1)
    with nogil:
        for index in range(margin, labels.shape[0]):
            # The first pixel of a hole follows its owner on every axis.
            if labels[index - 1] > 0 and labels[index] == 0 and labels[index - margin] > 0:
                fill_component(index, strides, queue, labels)


def label_basins(
    const float[::1] height, const Py_ssize_t[::1] offsets, const float[::1] inverse_lengths, int32_t[::1] basins
):
    """Label each pixel of positive `height` by the local maximum that steepest ascent reaches; return their count.

    The arrays are flat, and `height` is 0 on the border. `offsets` lead to a pixel's neighbors, at distances whose
    reciprocals are `inverse_lengths`. `basins` must be 0 on entry.
    """
    check_size("basins.shape[0]", basins.shape[0], height.shape[0])
    check_size("inverse_lengths.shape[0]", inverse_lengths.shape[0], offsets.shape[0])
    check_range("height.shape[0]", height.shape[0], 0, 2**31 - 1)
    cdef Py_ssize_t index, neighbor, parent, root, margin = find_margin(offsets)
    cdef int32_t basin_count = 0
    cdef float slope, max_slope
    with nogil:
        # Until a pixel is labeled, it holds the negated index of its parent.
        for index in range(margin, height.shape[0] - margin):
            if not height[index] > 0:
                continue
            max_slope = 0
            parent = index
            for neighbor in range(offsets.shape[0]):
                slope = (height[index + offsets[neighbor]] - height[index]) * inverse_lengths[neighbor]
                parent = index + offsets[neighbor] if slope > max_slope else parent
                max_slope = max(max_slope, slope)
            basin_count += parent == index
            basins[index] = basin_count if parent == index else <int32_t>-parent
        for index in range(height.shape[0]):
            root = index
            while basins[root] < 0:
                root = -basins[root]
            neighbor = index
            while neighbor != root:
                parent = -basins[neighbor]
                basins[neighbor] = basins[root]
                neighbor = parent
    return basin_count


cdef inline int32_t find_root(int32_t* parents, int32_t label) noexcept nogil:
    while parents[label] != label:
        parents[label] = parents[parents[label]]
        label = parents[label]
    return label


def merge_pairs(const int32_t[:, :] pairs, int32_t[::1] parents):
    """Join the (2, count) `pairs` in the disjoint-set forest `parents`, and point every label at its root."""
    check_size("pairs.shape[0]", pairs.shape[0], 2)
    cdef Py_ssize_t index
    cdef int32_t first, second
    for index in range(pairs.shape[1]):
        check_range("pairs[0]", pairs[0, index], 0, parents.shape[0] - 1)
        check_range("pairs[1]", pairs[1, index], 0, parents.shape[0] - 1)
        first = find_root(&parents[0], pairs[0, index])
        second = find_root(&parents[0], pairs[1, index])
        parents[max(first, second)] = min(first, second)
    for index in range(parents.shape[0]):
        parents[index] = find_root(&parents[0], <int32_t>index)


cdef inline void add_pixel(
    const int32_t* label, const float* height, const Py_ssize_t[::1] strides, const double[::1] spacing, double* sums
) noexcept nogil:
    cdef Py_ssize_t axis
    cdef int32_t before, after
    cdef double slope, gradient, squared_gradient = 0
    cdef bint is_boundary = False, is_contact = False, is_clipped = False
    for axis in range(strides.shape[0]):
        slope = (height[strides[axis]] - height[-strides[axis]]) / (2 * spacing[axis])
        squared_gradient += slope * slope
        before = label[-strides[axis]]
        after = label[strides[axis]]
        is_boundary |= (before >= 0) & (before != label[0]) | (after >= 0) & (after != label[0])
        is_contact |= (before > 0) & (before != label[0]) | (after > 0) & (after != label[0])
        is_clipped |= (before < 0) | (after < 0)
    gradient = sqrt(squared_gradient)
    sums[HEIGHT] += height[0]
    sums[GRADIENT] += gradient
    sums[CLIPPED_COUNT] += is_clipped
    if is_boundary:
        sums[BOUNDARY_COUNT] += 1
        sums[BOUNDARY_HEIGHT] += height[0]
        sums[BOUNDARY_GRADIENT] += gradient
        sums[BOUNDARY_SQUARED_GRADIENT] += squared_gradient
        sums[CONTACT_COUNT] += is_contact


def accumulate_statistics(
    const int32_t[::1] labels,
    const float[::1] height,
    const Py_ssize_t[::1] strides,
    const double[::1] spacing,
    double[::1] position,
    double[:, ::1] sums,
    double[:, :, ::1] moments,
):
    """Add each pixel of a positive label to that label's (8,) `sums` and (ndim + 1, ndim + 1) `moments`.

    The moments are the lower triangle of the outer product of the pixel's coordinates, followed by 1, with
    themselves. `position` is scratch of length ndim + 1. The padding of `labels` must be -1.
    """
    cdef Py_ssize_t ndim = strides.shape[0]
    check_size("height.shape[0]", height.shape[0], labels.shape[0])
    check_size("spacing.shape[0]", spacing.shape[0], ndim)
    check_size("position.shape[0]", position.shape[0], ndim + 1)
    check_size("sums.shape[1]", sums.shape[1], SUM_COUNT)
    check_size("moments.shape[0]", moments.shape[0], sums.shape[0])
    check_size("moments.shape[1]", moments.shape[1], ndim + 1)
    check_size("moments.shape[2]", moments.shape[2], ndim + 1)
    cdef Py_ssize_t index, axis, other, remainder, previous_index = -2, margin = find_margin(strides)
    cdef int32_t label
    position[ndim] = 1
    with nogil:
        for index in range(margin, labels.shape[0] - margin):
            label = labels[index]
            if not 0 < label < sums.shape[0]:
                continue
            if index == previous_index + 1:
                position[ndim - 1] += 1
            else:
                remainder = index
                for axis in range(ndim):
                    position[axis] = remainder // strides[axis]
                    remainder %= strides[axis]
            previous_index = index
            add_pixel(&labels[index], &height[index], strides, spacing, &sums[label, 0])
            for axis in range(ndim + 1):
                for other in range(axis + 1):
                    moments[label, axis, other] += position[axis] * position[other]
