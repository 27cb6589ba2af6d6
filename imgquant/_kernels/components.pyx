"""Connected components by union-find on runs of equal labels, and edge-aware upsampling of labels."""

from libc.stdint cimport uint16_t, uint32_t

from imgquant._kernels.common cimport check_min_size, check_range, check_size

cdef enum:
    RUN_FIELDS = 6
    FEATURE_COUNT = 3
    NEIGHBORHOOD_SIZE = 9  # 3x3 cells.
    POSITION_WEIGHT = 60  # The squared RGB distance that is equivalent to an offset of half a cell.

RUN_FIELD_COUNT = RUN_FIELDS


cdef struct Run:  # One row of `run_table`. The last three fields are valid only for a component's root.
    int stop_column
    int label
    int parent
    int size
    int merge_target  # The root of the best adjacent component to merge into, or -1.
    float merge_cost


cdef struct Neighborhood:
    Py_ssize_t rows[NEIGHBORHOOD_SIZE]
    Py_ssize_t columns[NEIGHBORHOOD_SIZE]
    uint32_t pixels[NEIGHBORHOOD_SIZE]
    uint16_t labels[NEIGHBORHOOD_SIZE]


cdef inline int find_root(Run* runs, int index) noexcept nogil:
    while runs[index].parent != index:
        runs[index].parent = runs[runs[index].parent].parent  # Path halving.
        index = runs[index].parent
    return index


cdef inline bint outranks(Run* runs, int first, int second) noexcept nogil:
    """Return whether root `first` is larger than root `second`, or equally large and earlier."""
    return runs[first].size > runs[second].size or (runs[first].size == runs[second].size and first < second)


cdef inline void attach_root(Run* runs, int source, int target) noexcept nogil:
    runs[source].parent = target
    runs[target].size += runs[source].size


cdef inline void unite_equal_runs(Run* runs, int first, int second) noexcept nogil:
    """Unite the components of two adjacent runs if their labels are equal."""
    if runs[first].label != runs[second].label:
        return
    first = find_root(runs, first)
    second = find_root(runs, second)
    if first == second:
        return
    if outranks(runs, first, second):
        attach_root(runs, second, first)
    else:
        attach_root(runs, first, second)


cdef inline bint is_small(Run* runs, int root, const int* min_sizes) noexcept nogil:
    return runs[root].size < min_sizes[runs[root].label]


cdef inline void propose_merge(
    Run* runs, int first, int second, const float* label_features, const int* min_sizes
) noexcept nogil:
    """Record one of two adjacent components as the other's merge target, if that is small and has none cheaper."""
    cdef int source = find_root(runs, first)
    cdef int target = find_root(runs, second)
    cdef float cost = 0
    cdef float difference
    cdef int axis
    if source == target:
        return
    if outranks(runs, source, target):
        source, target = target, source
    if is_small(runs, target, min_sizes) and not is_small(runs, source, min_sizes):
        source, target = target, source
    if not is_small(runs, source, min_sizes) or runs[source].label == 0 or runs[target].label == 0:
        return
    for axis in range(FEATURE_COUNT):
        difference = (
            label_features[FEATURE_COUNT * runs[source].label + axis]
            - label_features[FEATURE_COUNT * runs[target].label + axis]
        )
        cost += difference * difference
    if runs[source].merge_target < 0 or cost < runs[source].merge_cost:
        runs[source].merge_target = target
        runs[source].merge_cost = cost


cdef inline void advance_run_pair(Run* runs, int* upper, int* lower) noexcept nogil:
    """Step to the next pair of overlapping runs in two rows, by advancing each run that ends first."""
    cdef int upper_stop = runs[upper[0]].stop_column
    cdef int lower_stop = runs[lower[0]].stop_column
    # Adding the comparisons avoids two unpredictable branches.
    upper[0] += upper_stop <= lower_stop
    lower[0] += lower_stop <= upper_stop


cdef void unite_components(Run* runs, const int* row_offsets, Py_ssize_t height) noexcept nogil:
    """Build the 4-connected components."""
    cdef Py_ssize_t row
    cdef int upper, lower
    for row in range(1, height):
        upper = row_offsets[row - 1]
        lower = row_offsets[row]
        while upper < row_offsets[row]:
            unite_equal_runs(runs, upper, lower)
            advance_run_pair(runs, &upper, &lower)


cdef void propose_merges(
    Run* runs, const int* row_offsets, Py_ssize_t height, const float* label_features, const int* min_sizes
) noexcept nogil:
    """Find the merge target of every small component."""
    cdef Py_ssize_t row
    cdef int index, upper, lower
    for row in range(height):
        for index in range(row_offsets[row] + 1, row_offsets[row + 1]):
            propose_merge(runs, index - 1, index, label_features, min_sizes)
        upper = row_offsets[max(row - 1, 0)]
        lower = row_offsets[row]
        while upper < row_offsets[row]:
            propose_merge(runs, upper, lower, label_features, min_sizes)
            advance_run_pair(runs, &upper, &lower)


cdef int apply_merges(Run* runs, int run_count) noexcept nogil:
    """Merge each component into its merge target, reset the targets, and return the number of merges."""
    cdef int merge_count = 0
    cdef int index, target
    for index in range(run_count):
        if runs[index].merge_target < 0:
            continue
        target = find_root(runs, runs[index].merge_target)
        runs[index].merge_target = -1
        if target != index:
            attach_root(runs, index, target)
            merge_count += 1
    return merge_count


cdef int encode_runs(uint16_t[:, ::1] labels, Run* runs, int* row_offsets) noexcept nogil:
    """Run-length encode `labels`, with each run as a separate component, and return the number of runs."""
    cdef int run_count = 0
    cdef Py_ssize_t row
    cdef int column, start
    for row in range(labels.shape[0]):
        row_offsets[row] = run_count
        column = 0
        while column < labels.shape[1]:
            start = column
            while column < labels.shape[1] and labels[row, column] == labels[row, start]:
                column += 1
            runs[run_count].stop_column = column
            runs[run_count].label = labels[row, start]
            runs[run_count].parent = run_count
            runs[run_count].size = column - start
            runs[run_count].merge_target = -1
            run_count += 1
    row_offsets[labels.shape[0]] = run_count
    return run_count


cdef void resolve_min_sizes(Run* runs, int run_count, int* min_sizes, Py_ssize_t label_count) noexcept nogil:
    """Replace each negative entry of `min_sizes` by the size of that label's largest component."""
    cdef int index, label
    for index in range(run_count):
        label = runs[index].label
        if runs[index].parent == index and min_sizes[label] < 0:
            min_sizes[label] = min(min_sizes[label], -runs[index].size)  # The sign still marks the entry.
    for label in range(label_count):
        if min_sizes[label] < 0:
            min_sizes[label] = -min_sizes[label]


cdef int decode_runs(Run* runs, const int* row_offsets, bint relabel, uint16_t[:, ::1] labels) noexcept nogil:
    """Write each run with the label of its root, and return the number of new labels."""
    cdef int component_count = 0
    cdef Py_ssize_t row
    cdef int index, column, start, label
    cdef Run* root
    for row in range(labels.shape[0]):
        start = 0
        for index in range(row_offsets[row], row_offsets[row + 1]):
            root = &runs[find_root(runs, index)]
            if relabel and root.label != 0 and root.merge_target < 0:
                component_count += 1
                root.label = component_count
                root.merge_target = component_count  # Merging is over, so this field marks a relabeled root.
            label = root.label
            for column in range(start, runs[index].stop_column):
                labels[row, column] = label
            start = runs[index].stop_column
    return component_count


def merge_components(
    const float[:, ::1] label_features,  # (n, 3)
    bint relabel,  # Give each remaining component a separate label, from 1.
    int[::1] min_sizes,  # (n,) each label's smallest component to keep, or negative for its largest; overwritten
    int[:, ::1] run_table,  # (runs, 6) scratch
    int[::1] row_offsets,  # (height + 1,) scratch
    uint16_t[:, ::1] labels,  # (height, width) updated in place; label 0 takes no part in merging
):
    """Merge each small component into its most similar neighbor. Return the component count, or 0 without `relabel`."""
    check_size("label_features.shape[1]", label_features.shape[1], FEATURE_COUNT)
    check_size("min_sizes.shape[0]", min_sizes.shape[0], label_features.shape[0])
    check_min_size("run_table.shape[0]", run_table.shape[0], labels.shape[0])
    check_size("run_table.shape[1]", run_table.shape[1], RUN_FIELDS)
    check_size("row_offsets.shape[0]", row_offsets.shape[0], labels.shape[0] + 1)
    cdef Run* runs = <Run*>&run_table[0, 0]
    cdef int run_count, component_count
    with nogil:
        run_count = encode_runs(labels, runs, &row_offsets[0])
        unite_components(runs, &row_offsets[0], labels.shape[0])
        resolve_min_sizes(runs, run_count, &min_sizes[0], min_sizes.shape[0])
        while True:
            propose_merges(runs, &row_offsets[0], labels.shape[0], &label_features[0, 0], &min_sizes[0])
            if apply_merges(runs, run_count) == 0:
                break
        component_count = decode_runs(runs, &row_offsets[0], relabel, labels)
    return component_count


cdef inline bint load_neighborhood(
    const uint32_t* coarse_pixels,
    const uint16_t* coarse_labels,
    Py_ssize_t height,
    Py_ssize_t width,
    Py_ssize_t row,
    Py_ssize_t column,
    Neighborhood* cells,
) noexcept nogil:
    """Load the 3x3 cells around a cell, clamped to the image, and return whether their labels differ."""
    cdef bint is_boundary = False
    cdef Py_ssize_t offset
    cdef int index
    for index in range(NEIGHBORHOOD_SIZE):
        cells.rows[index] = min(max(row + index // 3 - 1, 0), height - 1)
        cells.columns[index] = min(max(column + index % 3 - 1, 0), width - 1)
        offset = cells.rows[index] * width + cells.columns[index]
        cells.pixels[index] = coarse_pixels[offset]
        cells.labels[index] = coarse_labels[offset]
        is_boundary |= cells.labels[index] != cells.labels[0]
    return is_boundary


cdef inline Py_ssize_t compute_squared_rgb_distance(uint32_t first, uint32_t second) noexcept nogil:
    cdef Py_ssize_t total = 0
    cdef Py_ssize_t difference
    cdef int shift
    for shift in range(0, 24, 8):  # Red, green and blue are the three low bytes.
        difference = (first >> shift) & 255
        difference -= (second >> shift) & 255
        total += difference * difference
    return total


cdef inline uint16_t find_nearest_label(
    Neighborhood* cells, uint32_t pixel, Py_ssize_t y, Py_ssize_t x, Py_ssize_t factor
) noexcept nogil:
    """Return the label of the cell that is nearest to a pixel in color and position."""
    cdef Py_ssize_t min_cost = -1
    cdef Py_ssize_t y_offset, x_offset, cost
    cdef uint16_t label = 0
    cdef int index
    for index in range(NEIGHBORHOOD_SIZE):
        # Offsets between centers are in half pixels, which keeps them integers.
        y_offset = 2 * y + 1 - (2 * cells.rows[index] + 1) * factor
        x_offset = 2 * x + 1 - (2 * cells.columns[index] + 1) * factor
        cost = (y_offset * y_offset + x_offset * x_offset) * POSITION_WEIGHT
        cost += compute_squared_rgb_distance(pixel, cells.pixels[index]) * factor * factor
        if min_cost < 0 or cost < min_cost:
            min_cost = cost
            label = cells.labels[index]
    return label


def upsample_labels(
    const uint32_t[:, ::1] pixels,  # (height, width)
    const uint32_t[:, ::1] coarse_pixels,  # (ceil(height / factor), ceil(width / factor))
    const uint16_t[:, ::1] coarse_labels,  # The same shape, without label 0.
    Py_ssize_t factor,
    Py_ssize_t start_row,  # The range of coarse rows to process.
    Py_ssize_t stop_row,
    uint16_t[:, ::1] labels,  # (height, width) output; 0 for a transparent pixel
):
    """Give each pixel its cell's label, or near a boundary that of the nearest adjacent cell in color and position."""
    cdef Py_ssize_t height = coarse_labels.shape[0]
    cdef Py_ssize_t width = coarse_labels.shape[1]
    check_min_size("factor", factor, 1)
    check_size("coarse_labels.shape[0]", height, (pixels.shape[0] + factor - 1) // factor)
    check_size("coarse_labels.shape[1]", width, (pixels.shape[1] + factor - 1) // factor)
    check_size("coarse_pixels.shape[0]", coarse_pixels.shape[0], height)
    check_size("coarse_pixels.shape[1]", coarse_pixels.shape[1], width)
    check_size("labels.shape[0]", labels.shape[0], pixels.shape[0])
    check_size("labels.shape[1]", labels.shape[1], pixels.shape[1])
    check_range("stop_row", stop_row, 0, height)
    check_range("start_row", start_row, 0, stop_row)
    cdef Neighborhood cells
    cdef Py_ssize_t row, column, y, x
    cdef uint16_t label
    cdef bint is_boundary
    with nogil:
        for row in range(start_row, stop_row):
            for column in range(width):
                label = coarse_labels[row, column]
                is_boundary = load_neighborhood(
                    &coarse_pixels[0, 0], &coarse_labels[0, 0], height, width, row, column, &cells
                )
                for y in range(row * factor, min((row + 1) * factor, pixels.shape[0])):
                    for x in range(column * factor, min((column + 1) * factor, pixels.shape[1])):
                        if is_boundary:
                            label = find_nearest_label(&cells, pixels[y, x], y, x, factor)
                        labels[y, x] = label if pixels[y, x] else 0
