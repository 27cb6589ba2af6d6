"""Build packed RGBA pixels from 8-bit samples and from the indices of a GIF. Red is the low byte, and alpha the high."""

from libc.stdint cimport uint8_t, uint32_t

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized


cdef vectorized pack_row(
    const uint8_t* samples, Py_ssize_t width, Py_ssize_t channel_count, uint32_t* pixels
) noexcept nogil:
    cdef uint32_t opaque_alpha = 0xFF000000u
    cdef uint32_t gray_to_rgb = 0x010101u  # Multiplying by this copies a byte into red, green and blue.
    cdef Py_ssize_t x
    if channel_count == 1:
        for x in range(width):
            pixels[x] = samples[x] * gray_to_rgb | opaque_alpha
    elif channel_count == 2:
        for x in range(width):
            pixels[x] = samples[2 * x] * gray_to_rgb | <uint32_t>samples[2 * x + 1] << 24
    else:
        for x in range(width):
            pixels[x] = samples[3 * x] | samples[3 * x + 1] << 8 | samples[3 * x + 2] << 16 | opaque_alpha


def pack_samples(const uint8_t[:, :, ::1] samples, uint32_t[:, ::1] pixels):
    """Pack (height, width, channels) gray, gray with alpha, or RGB into (height, width) `pixels`."""
    check_size("pixels.shape[0]", pixels.shape[0], samples.shape[0])
    check_size("pixels.shape[1]", pixels.shape[1], samples.shape[1])
    check_min_size("samples.shape[1]", samples.shape[1], 1)
    check_range("samples.shape[2]", samples.shape[2], 1, 3)
    cdef Py_ssize_t y
    with nogil:
        for y in range(pixels.shape[0]):
            pack_row(&samples[y, 0, 0], pixels.shape[1], samples.shape[2], &pixels[y, 0])


def draw_indices(const uint8_t[:, :] indices, const uint32_t[::1] color_table, uint32_t[:, :] canvas):
    """Draw (height, width) `indices` on `canvas`, except where their entry in the (256,) `color_table` is 0."""
    check_size("canvas.shape[0]", canvas.shape[0], indices.shape[0])
    check_size("canvas.shape[1]", canvas.shape[1], indices.shape[1])
    check_size("color_table.shape[0]", color_table.shape[0], 256)
    cdef Py_ssize_t y, x
    cdef uint32_t color, canvas_mask
    with nogil:
        for y in range(indices.shape[0]):
            for x in range(indices.shape[1]):
                color = color_table[indices[y, x]]
                # Negating 1 sets every bit, so a transparent color selects the canvas without a branch.
                canvas_mask = -<uint32_t>(color == 0)
                canvas[y, x] = color | (canvas[y, x] & canvas_mask)
