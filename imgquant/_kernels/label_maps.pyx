"""Single passes over label maps: counting, table lookup and per-label statistics."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from imgquant._kernels.common cimport check_size

ctypedef fused band_value:
    uint8_t
    uint16_t
    double

ctypedef fused table_entry:
    uint8_t
    uint32_t

cdef enum:
    LABEL_COUNT = 256
    COUNTER_SETS = 4
    COLOR_CELL_COUNT = 64 * 64 * 64


def count_labels(
    const uint8_t[::1] labels,  # (n,)
    int64_t[:, ::1] counts,  # (4, 256) updated; the caller sums the rows
):
    """Count the occurrences of each label."""
    cdef Py_ssize_t i
    check_size("counts.shape[0]", counts.shape[0], COUNTER_SETS)
    check_size("counts.shape[1]", counts.shape[1], LABEL_COUNT)
    cdef int64_t* counters = &counts[0, 0]
    cdef Py_ssize_t step_count = labels.shape[0] // COUNTER_SETS
    cdef Py_ssize_t row
    with nogil:
        for i in range(step_count):
            # Cycle through the rows, so that a run of one label does not serialize on a single counter.
            for row in range(COUNTER_SETS):
                counters[row * LABEL_COUNT + labels[i * COUNTER_SETS + row]] += 1
        for i in range(step_count * COUNTER_SETS, labels.shape[0]):
            counters[labels[i]] += 1


def apply_lookup_table(
    const table_entry[::1] table,  # (256,)
    const uint8_t[::1] labels,  # (n,)
    table_entry[::1] output,  # (n,) out; may be `labels` itself
):
    """Set `output` to ``table[labels]``."""
    cdef Py_ssize_t i
    check_size("table.shape[0]", table.shape[0], LABEL_COUNT)
    check_size("output.shape[0]", output.shape[0], labels.shape[0])
    with nogil:
        for i in range(labels.shape[0]):
            output[i] = table[labels[i]]


cdef inline void add_run_geometry(
    Py_ssize_t start, Py_ssize_t stop, int64_t y, double* sums, int64_t* box
) noexcept nogil:
    """Add the columns ``start:stop`` of row `y` to one label's area, coordinate sums and bounding box."""
    cdef Py_ssize_t length = stop - start
    sums[0] += length
    sums[1] += length * (start + stop - 1) // 2  # The arithmetic series of the x coordinates.
    sums[2] += length * y
    box[0] = min(box[0], start)
    box[1] = min(box[1], y)
    box[2] = max(box[2], stop - 1)
    box[3] = max(box[3], y)


def accumulate_label_statistics(
    const band_value[:, :, :] values,  # (h, w, bands)
    const uint16_t[:, ::1] labels,  # (h, w); labels of n or more are ignored
    int64_t row_offset,  # The y coordinate of the first row in the whole image.
    double[:, ::1] sums,  # (n, 3 + bands) updated: pixel count, x, y, then each band
    int64_t[:, ::1] boxes,  # (n, 4) updated: minimum x and y, maximum x and y
):
    """Accumulate each label's area, coordinate sums, band sums and bounding box, one run of equal labels at a time."""
    cdef Py_ssize_t width = labels.shape[1]
    cdef Py_ssize_t band_count = values.shape[2]
    cdef Py_ssize_t y, x, start, stop, band
    cdef int label
    cdef double run_total
    check_size("labels.shape[0]", labels.shape[0], values.shape[0])
    check_size("labels.shape[1]", width, values.shape[1])
    check_size("sums.shape[1]", sums.shape[1], 3 + band_count)
    check_size("boxes.shape[0]", boxes.shape[0], sums.shape[0])
    check_size("boxes.shape[1]", boxes.shape[1], 4)
    with nogil:
        for y in range(labels.shape[0]):
            stop = 0
            while stop < width:
                start = stop
                label = labels[y, start]
                while stop < width and labels[y, stop] == label:
                    stop += 1
                if label >= sums.shape[0]:
                    continue
                add_run_geometry(start, stop, row_offset + y, &sums[label, 0], &boxes[label, 0])
                for band in range(band_count):
                    run_total = 0
                    for x in range(start, stop):
                        run_total += values[y, x, band]
                    sums[label, 3 + band] += run_total


cdef inline uint32_t get_color_cell(uint32_t pixel) noexcept nogil:
    """Concatenate the six high bits of blue, green and red into an 18-bit index, with red in the low bits."""
    return (pixel >> 2 & 0x3F) | (pixel >> 4 & 0xFC0) | (pixel >> 6 & 0x3F000)


def mark_color_cells(
    const uint32_t[::1] pixels,  # (n,)
    uint8_t[::1] occupied,  # (64 ** 3,) updated
):
    """Set to 1 each cell of a 64x64x64 RGB grid that contains a pixel."""
    cdef Py_ssize_t i
    check_size("occupied.shape[0]", occupied.shape[0], COLOR_CELL_COUNT)
    with nogil:
        for i in range(pixels.shape[0]):
            occupied[get_color_cell(pixels[i])] = 1


def look_up_color_cells(
    const uint8_t[::1] cell_labels,  # (64 ** 3,)
    const uint32_t[::1] pixels,  # (n,)
    uint8_t[::1] labels,  # (n,) out
):
    """Give each pixel the label of its cell in a 64x64x64 RGB grid."""
    cdef Py_ssize_t i
    check_size("cell_labels.shape[0]", cell_labels.shape[0], COLOR_CELL_COUNT)
    check_size("labels.shape[0]", labels.shape[0], pixels.shape[0])
    with nogil:
        for i in range(pixels.shape[0]):
            labels[i] = cell_labels[get_color_cell(pixels[i])]
