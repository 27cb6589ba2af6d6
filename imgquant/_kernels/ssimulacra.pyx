"""The error norms of SSIMULACRA2 (Sneyers, 2023), computed one tile at a time.

Tiles are numbered in row-major order, through all scales from the finest. Processing a tile also downsamples
it, so all tiles of one scale must be processed before any of the next. Tiles of one scale are independent.
"""

cimport cython
from libc.math cimport fabsf, sqrt
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized
from imgquant._kernels.hints cimport keep_scalar, prefetch
from imgquant._kernels.cube_root cimport compute_cube_root_by_series

import numpy as np

cpdef enum:
    TILE_WIDTH = 128  # Nine rows of a tile fit in the L1 cache.
    MAX_TILE_HEIGHT = 64

cdef enum:
    MAX_SCALES = 6
    IMAGE_COUNT = 2  # The original, then the result.
    CHANNEL_COUNT = 3  # Red, green and blue, or X, Y and B.
    CHANNEL_B = 2
    ERROR_MAP_COUNT = 3  # SSIM error, artifacts and detail loss.
    NORM_COUNT = 2 * ERROR_MAP_COUNT  # The 1-norms, then the 4-norms.
    BLUR_RADIUS = 4
    STRIDE = TILE_WIDTH + 2 * BLUR_RADIUS  # The length of a row with its halo.
    PLANE_SIZE = (MAX_TILE_HEIGHT + 2 * BLUR_RADIUS) * STRIDE
    # For each channel, the workspace has a plane of original + result and a plane of original - result.
    WORKSPACE_SIZE = 2 * CHANNEL_COUNT * PLANE_SIZE
    CACHE_LINE_FLOATS = 16

cdef struct Box:
    Py_ssize_t top, bottom, left, right

cdef struct Scale:
    Py_ssize_t height, width
    Py_ssize_t first_tile, tile_count, tiles_per_row
    bint[CHANNEL_COUNT] has_weight
    const uint32_t* pixels[IMAGE_COUNT]  # (h, w) at the first scale, and NULL at the others.
    float* linear_rgb[IMAGE_COUNT]  # (3, h, w) at the other scales.

cdef struct Conversion:
    uint32_t background_level
    float[256] srgb_to_linear
    float[CHANNEL_COUNT][4] opsin_from_rgb  # Affine matrices.
    float[CHANNEL_COUNT][4] xyb_from_opsin

cdef struct ColorRow:
    float[CHANNEL_COUNT][STRIDE] channels

cdef struct Moments:  # Local means of s = original + result and d = original - result, and of their squares.
    float[STRIDE] sum, squared_sum, difference, squared_difference

cdef struct ColumnSums:
    float[NORM_COUNT][TILE_WIDTH] norms


cdef inline void prefetch_next_tile(const void* row) noexcept nogil:
    """Prefetch this row of the tile to the right. The rows of a tile are too short for the hardware prefetcher."""
    cdef Py_ssize_t line
    for line in range(TILE_WIDTH // CACHE_LINE_FLOATS):
        prefetch(<const float*>row + TILE_WIDTH + line * CACHE_LINE_FLOATS)


cdef inline uint32_t composite_level(uint32_t level, uint32_t alpha, uint32_t background_level) noexcept nogil:
    cdef uint32_t product = level * alpha + background_level * (255 - alpha) + 128
    return (product + (product >> 8)) >> 8  # Divides by 255, with rounding.


cdef inline void linearize_pixels(
    const uint32_t* pixels, Py_ssize_t count, const Conversion* conversion, ColorRow* row
) noexcept nogil:
    """Composite packed pixels over the background, and convert them to linear RGB."""
    cdef uint32_t[STRIDE] composited
    cdef uint32_t common_bits = 0xFFFFFFFFU
    cdef uint32_t level
    cdef const uint8_t* levels = <const uint8_t*>pixels
    cdef Py_ssize_t x, channel
    for x in range(count):
        common_bits &= pixels[x]
    if common_bits >> 24 != 255:
        for x in range(count):
            composited[x] = 0
            for channel in range(CHANNEL_COUNT):
                level = (pixels[x] >> <int>(8 * channel)) & 255U
                level = composite_level(level, pixels[x] >> 24, conversion.background_level)
                composited[x] |= level << <int>(8 * channel)
        levels = <const uint8_t*>composited
    for x in range(count):
        keep_scalar()  # Emulated vector gathers are slower.
        for channel in range(CHANNEL_COUNT):
            row.channels[channel][x] = conversion.srgb_to_linear[levels[4 * x + channel]]


cdef inline void load_row(
    const Scale* scale, Py_ssize_t image, Py_ssize_t y, Box box, const Conversion* conversion, ColorRow* row
) noexcept nogil:
    """Load the columns of `box` in row `y` of one image, as linear RGB."""
    cdef Py_ssize_t start = y * scale.width + box.left
    cdef Py_ssize_t count = box.right - box.left
    cdef const float* plane
    cdef Py_ssize_t channel
    if scale.pixels[image]:
        prefetch_next_tile(scale.pixels[image] + start)
        linearize_pixels(scale.pixels[image] + start, count, conversion, row)
        return
    for channel in range(CHANNEL_COUNT):
        plane = scale.linear_rgb[image] + channel * scale.height * scale.width
        prefetch_next_tile(plane + start)
        memcpy(row.channels[channel], plane + start, count * sizeof(float))


cdef inline void downsample_rows(
    const ColorRow* upper,
    const ColorRow* lower,
    Py_ssize_t start,
    Py_ssize_t count,
    Py_ssize_t plane_size,
    float* output,
) noexcept nogil:
    """Average the 2x2 cells of `count` columns from `start`, repeating the last column if `count` is odd."""
    cdef float quarter = 0.25
    cdef float[TILE_WIDTH] column_sums
    cdef Py_ssize_t x, channel
    for channel in range(CHANNEL_COUNT):
        for x in range(count):
            column_sums[x] = upper.channels[channel][start + x] + lower.channels[channel][start + x]
        prefetch_next_tile(output + channel * plane_size - TILE_WIDTH // 2)
        if count % 2:
            column_sums[count] = column_sums[count - 1]
        for x in range((count + 1) // 2):
            output[channel * plane_size + x] = quarter * (column_sums[2 * x] + column_sums[2 * x + 1])


cdef inline float transform_pixel(const float* matrix_row, const ColorRow* row, Py_ssize_t x) noexcept nogil:
    """Apply one row of a 3x4 affine matrix to pixel `x`."""
    cdef float partial_sum = matrix_row[0] * row.channels[0][x] + matrix_row[1] * row.channels[1][x]
    return partial_sum + (matrix_row[2] * row.channels[2][x] + matrix_row[3])


cdef inline void convert_rows(
    const ColorRow* linear_rows,  # (2,) of the original and the result
    Py_ssize_t count,
    const Scale* scale,
    const Conversion* conversion,
    ColorRow* responses,  # (2,) scratch, initially 0
    float* output,  # A position in the first plane of the workspace.
) noexcept nogil:
    """Convert a row of both images to XYB, and store the sum and the difference of each weighted channel."""
    cdef Py_ssize_t cone_count = 3 if scale.has_weight[CHANNEL_B] else 2  # X and Y depend on two cones only.
    cdef Py_ssize_t x, image, cone, channel
    cdef float[4] matrix_row  # A local copy cannot alias `output`, so it stays in registers.
    cdef float original, result
    for cone in range(cone_count):
        memcpy(matrix_row, conversion.opsin_from_rgb[cone], sizeof(matrix_row))
        for image in range(IMAGE_COUNT):
            for x in range(count):
                responses[image].channels[cone][x] = transform_pixel(matrix_row, &linear_rows[image], x)
            for x in range(count):
                responses[image].channels[cone][x] = compute_cube_root_by_series(responses[image].channels[cone][x])
    for channel in range(CHANNEL_COUNT):
        if scale.has_weight[channel]:
            memcpy(matrix_row, conversion.xyb_from_opsin[channel], sizeof(matrix_row))
            for x in range(count):
                original = transform_pixel(matrix_row, &responses[0], x)
                result = transform_pixel(matrix_row, &responses[1], x)
                output[2 * channel * PLANE_SIZE + x] = original + result
                output[(2 * channel + 1) * PLANE_SIZE + x] = original - result


cdef inline Py_ssize_t get_workspace_offset(Box tile, Py_ssize_t y, Py_ssize_t x) noexcept nogil:
    return (y - tile.top + BLUR_RADIUS) * STRIDE + x - tile.left + BLUR_RADIUS


cdef inline Box add_halo(const Scale* scale, Box tile) noexcept nogil:
    """Return the pixels of the image on which the errors of `tile` depend."""
    cdef Box box
    box.top = max(tile.top - BLUR_RADIUS, 0)
    box.bottom = min(tile.bottom + BLUR_RADIUS, scale.height)
    box.left = max(tile.left - BLUR_RADIUS, 0)
    box.right = min(tile.right + BLUR_RADIUS, scale.width)
    return box


cdef vectorized load_tile(
    const Scale* scale,
    const Scale* next_scale,  # Receives the downsampled tile. It is NULL at the last scale.
    Box tile,
    const Conversion* conversion,
    float* workspace,  # Receives the tile and its halo, unless it is NULL.
) noexcept nogil:
    cdef Box box = add_halo(scale, tile) if workspace else tile
    cdef ColorRow[2][IMAGE_COUNT] rows  # The latest even row and the latest odd row.
    cdef ColorRow[IMAGE_COUNT] responses
    cdef Py_ssize_t y, image
    cdef float* output
    memset(responses, 0, sizeof(responses))
    for y in range(box.top, box.bottom):
        for image in range(IMAGE_COUNT):
            load_row(scale, image, y, box, conversion, &rows[y % 2][image])
        if next_scale != NULL and tile.top <= y < tile.bottom and (y % 2 or y == scale.height - 1):
            for image in range(IMAGE_COUNT):
                downsample_rows(
                    &rows[0][image],
                    &rows[y % 2][image],
                    tile.left - box.left,
                    tile.right - tile.left,
                    next_scale.height * next_scale.width,
                    next_scale.linear_rgb[image] + y // 2 * next_scale.width + tile.left // 2,
                )
        if workspace:
            output = workspace + get_workspace_offset(tile, y, box.left)
            convert_rows(rows[y % 2], box.right - box.left, scale, conversion, responses, output)


cdef inline Py_ssize_t mirror_index(Py_ssize_t index, Py_ssize_t size) noexcept nogil:
    """Reflect an index about the borders until it is in ``range(size)``."""
    while not 0 <= index < size:
        index = -1 - index if index < 0 else 2 * size - 1 - index
    return index


cdef void pad_plane(const Scale* scale, Box tile, bint mirrored, float* plane) noexcept nogil:
    """Fill the part of a tile's halo that is outside the image, with 0 or with the mirror image."""
    cdef Box box = add_halo(scale, tile)
    cdef float* origin = plane + get_workspace_offset(tile, box.top, box.left)
    cdef Py_ssize_t x, y, source
    cdef size_t row_bytes = (tile.right - tile.left + 2 * BLUR_RADIUS) * sizeof(float)
    cdef float* row
    for x in range(tile.left - BLUR_RADIUS, tile.right + BLUR_RADIUS):
        if not box.left <= x < box.right:
            source = mirror_index(x, scale.width)
            for y in range(box.bottom - box.top):
                origin[y * STRIDE + x - box.left] = origin[y * STRIDE + source - box.left] if mirrored else 0
    for y in range(tile.top - BLUR_RADIUS, tile.bottom + BLUR_RADIUS):
        if not box.top <= y < box.bottom:
            row = plane + (y - tile.top + BLUR_RADIUS) * STRIDE
            if mirrored:
                memcpy(row, row + (mirror_index(y, scale.height) - y) * STRIDE, row_bytes)
            else:
                memset(row, 0, row_bytes)


cdef inline float get_sample(const float* values, Py_ssize_t index, bint squared) noexcept nogil:
    return values[index] * values[index] if squared else values[index]


cdef inline float blur_at(const float* center, Py_ssize_t step, bint squared) noexcept nogil:
    """Return the Gaussian mean, with a sigma of 1.5, of nine values that are `step` apart, or of their squares."""
    cdef float[BLUR_RADIUS + 1] taps = [0.264621, 0.212929, 0.109335, 0.036011, 0.009414]
    cdef float mean = taps[0] * get_sample(center, 0, squared)
    cdef Py_ssize_t i
    for i in range(1, BLUR_RADIUS + 1):
        mean += taps[i] * (get_sample(center, -i * step, squared) + get_sample(center, i * step, squared))
    return mean


cdef inline void blur_vertically(const float* row, Py_ssize_t count, float* means, float* mean_squares) noexcept nogil:
    cdef Py_ssize_t x
    cdef float mean, mean_square
    for x in range(count):
        mean = blur_at(row + x, STRIDE, False)
        mean_square = blur_at(row + x, STRIDE, True)
        means[x] = mean
        mean_squares[x] = mean_square


cdef inline void blur_horizontally(const float* padded, Py_ssize_t count, float* means) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        means[x] = blur_at(padded + BLUR_RADIUS + x, 1, False)


cdef inline void accumulate_error(ColumnSums* sums, Py_ssize_t error_map, Py_ssize_t x, float error) noexcept nogil:
    cdef float squared_error = error * error
    sums.norms[error_map][x] += error
    sums.norms[ERROR_MAP_COUNT + error_map][x] += squared_error * squared_error


cdef inline void accumulate_ssim_errors(const Moments* moments, Py_ssize_t count, ColumnSums* sums) noexcept nogil:
    """Accumulate 1 - SSIM. The moments of the difference avoid cancellation for similar images."""
    cdef float zero = 0  # Literals would promote the arithmetic to double.
    cdef float half = 0.5
    cdef float one = 1
    cdef float contrast_offset = 0.0009  # SSIM's C2.
    cdef float luminance_error, difference_variance, sum_variance, structure_error
    cdef Py_ssize_t x
    for x in range(count):
        luminance_error = moments.difference[x] * moments.difference[x]
        difference_variance = max(moments.squared_difference[x] - luminance_error, zero)
        sum_variance = moments.squared_sum[x] - moments.sum[x] * moments.sum[x]
        structure_error = difference_variance / (half * (sum_variance + difference_variance) + contrast_offset)
        accumulate_error(sums, 0, x, structure_error + luminance_error * (one - structure_error))


cdef inline void accumulate_edge_errors(
    const float* row, const Moments* moments, Py_ssize_t count, ColumnSums* sums
) noexcept nogil:
    """Accumulate artifacts, where the result has more local contrast, and detail loss, where it has less."""
    cdef float zero = 0  # Literals would promote the arithmetic to double.
    cdef float two = 2
    cdef float sum_detail, difference_detail, original_detail, result_detail, relative_change
    cdef Py_ssize_t x
    for x in range(count):
        sum_detail = row[x] - moments.sum[x]
        difference_detail = row[PLANE_SIZE + x] - moments.difference[x]
        original_detail = fabsf(sum_detail + difference_detail)  # Both details are doubled.
        result_detail = fabsf(sum_detail - difference_detail)
        relative_change = (result_detail - original_detail) / (two + original_detail)
        accumulate_error(sums, 1, x, max(relative_change, zero))
        accumulate_error(sums, 2, x, max(-relative_change, zero))


cdef vectorized sum_channel_errors(
    const float* planes, Py_ssize_t height, Py_ssize_t width, double* totals
) noexcept nogil:
    """Sum the three error maps of one channel of a tile, and their fourth powers."""
    cdef Moments column_moments, moments
    cdef ColumnSums sums
    cdef Py_ssize_t padded_width = width + 2 * BLUR_RADIUS
    cdef Py_ssize_t x, y, norm
    cdef const float* row
    memset(&sums, 0, sizeof(sums))
    for y in range(height):
        row = planes + (y + BLUR_RADIUS) * STRIDE
        blur_vertically(row, padded_width, column_moments.sum, column_moments.squared_sum)
        blur_vertically(row + PLANE_SIZE, padded_width, column_moments.difference, column_moments.squared_difference)
        blur_horizontally(column_moments.sum, width, moments.sum)
        blur_horizontally(column_moments.squared_sum, width, moments.squared_sum)
        blur_horizontally(column_moments.difference, width, moments.difference)
        blur_horizontally(column_moments.squared_difference, width, moments.squared_difference)
        accumulate_ssim_errors(&moments, width, &sums)
        accumulate_edge_errors(row + BLUR_RADIUS, &moments, width, &sums)
    for x in range(width):
        for norm in range(NORM_COUNT):
            totals[norm] += sums.norms[norm][x]


cdef bint has_difference(const Scale* scale, Box box) noexcept nogil:
    """Return whether the two images differ anywhere in `box`."""
    cdef size_t row_bytes = (box.right - box.left) * sizeof(float)  # A packed pixel has the size of a float.
    cdef const float* original = <const float*>scale.pixels[0] if scale.pixels[0] else scale.linear_rgb[0]
    cdef const float* result = <const float*>scale.pixels[1] if scale.pixels[1] else scale.linear_rgb[1]
    cdef Py_ssize_t y, plane, start
    for plane in range(1 if scale.pixels[0] else CHANNEL_COUNT):
        for y in range(box.top, box.bottom):
            start = (plane * scale.height + y) * scale.width + box.left
            if memcmp(original + start, result + start, row_bytes):
                return True
    return False


@cython.final
@cython.auto_pickle(False)
cdef class TiledComparison:
    """The comparison of two images over one background, at all scales."""

    cdef const uint32_t[:, ::1] original, result
    cdef const double[:, :, ::1] weights
    cdef float[::1] pyramid  # Owns `Scale.linear_rgb`.
    cdef const double[::1] tile_weights
    cdef double[:, :, ::1] tile_sums  # (tiles, channels, norms)
    cdef Scale[MAX_SCALES] scales
    cdef Conversion conversion
    cdef Py_ssize_t scale_count, tile_height
    cdef bint mirrored
    cdef readonly Py_ssize_t tile_count

    def __init__(
        self,
        const uint32_t[:, ::1] original,  # (h, w)
        const uint32_t[:, ::1] result,  # (h, w)
        const float[::1] srgb_to_linear,  # (256,)
        const float[::1] transforms,  # (24,) 3x4 affine matrices, applied before and after the cube root
        const double[:, :, ::1] weights,  # (scales, channels, norms)
        uint32_t background_level,
        bint mirrored,  # Whether values outside the image are its mirror image, or 0.
        Py_ssize_t tile_height,
        const double[::1] tile_weights,  # Factors on the sums of the leading tiles. The other tiles have 1.
    ):
        check_min_size("original.size", original.shape[0] * original.shape[1], 1)
        check_size("result.shape[0]", result.shape[0], original.shape[0])
        check_size("result.shape[1]", result.shape[1], original.shape[1])
        check_size("srgb_to_linear.shape[0]", srgb_to_linear.shape[0], 256)
        check_size("transforms.shape[0]", transforms.shape[0], 24)
        check_range("weights.shape[0]", weights.shape[0], 1, MAX_SCALES)
        check_size("weights.shape[1]", weights.shape[1], CHANNEL_COUNT)
        check_size("weights.shape[2]", weights.shape[2], NORM_COUNT)
        check_range("background_level", background_level, 0, 255)
        check_range("tile_height", tile_height, 2, MAX_TILE_HEIGHT)
        check_size("tile_height % 2", tile_height % 2, 0)
        self.original = original
        self.result = result
        self.weights = weights
        self.tile_weights = tile_weights
        self.scale_count = weights.shape[0]
        self.mirrored = mirrored
        self.tile_height = tile_height
        self.conversion.background_level = background_level
        memcpy(self.conversion.srgb_to_linear, &srgb_to_linear[0], sizeof(self.conversion.srgb_to_linear))
        memcpy(self.conversion.opsin_from_rgb, &transforms[0], sizeof(self.conversion.opsin_from_rgb))
        memcpy(self.conversion.xyb_from_opsin, &transforms[12], sizeof(self.conversion.xyb_from_opsin))
        self.initialize_scales()
        self.allocate_pyramid()
        self.tile_sums = np.zeros((self.tile_count, CHANNEL_COUNT, NORM_COUNT))

    cdef void initialize_scales(self) noexcept:
        cdef Py_ssize_t index, channel, norm
        cdef Scale* scale
        memset(self.scales, 0, sizeof(self.scales))
        self.tile_count = 0
        for index in range(self.scale_count):
            scale = &self.scales[index]
            scale.height = ((self.original.shape[0] - 1) >> index) + 1
            scale.width = ((self.original.shape[1] - 1) >> index) + 1
            scale.tiles_per_row = (scale.width - 1) // TILE_WIDTH + 1
            scale.tile_count = ((scale.height - 1) // self.tile_height + 1) * scale.tiles_per_row
            scale.first_tile = self.tile_count
            self.tile_count += scale.tile_count
            for channel in range(CHANNEL_COUNT):
                for norm in range(NORM_COUNT):
                    scale.has_weight[channel] |= self.weights[index, channel, norm] != 0
        self.scales[0].pixels[0] = &self.original[0, 0]
        self.scales[0].pixels[1] = &self.result[0, 0]

    cdef void allocate_pyramid(self) except *:
        cdef Py_ssize_t index, image
        cdef Py_ssize_t offset = 0
        cdef Py_ssize_t pixel_count = 0
        for index in range(1, self.scale_count):
            pixel_count += self.scales[index].height * self.scales[index].width
        self.pyramid = np.empty(IMAGE_COUNT * CHANNEL_COUNT * pixel_count, np.float32)
        for index in range(1, self.scale_count):
            for image in range(IMAGE_COUNT):
                self.scales[index].linear_rgb[image] = &self.pyramid[offset]
                offset += CHANNEL_COUNT * self.scales[index].height * self.scales[index].width

    @property
    def tile_ranges(self):
        """The range of tile indices of each scale."""
        return [
            range(self.scales[index].first_tile, self.scales[index].first_tile + self.scales[index].tile_count)
            for index in range(self.scale_count)
        ]

    cdef double get_tile_weight(self, Py_ssize_t tile_index) noexcept nogil:
        return self.tile_weights[tile_index] if tile_index < self.tile_weights.shape[0] else 1

    cdef Box get_tile_box(self, const Scale* scale, Py_ssize_t tile_index) noexcept nogil:
        cdef Box tile
        tile.top = (tile_index - scale.first_tile) // scale.tiles_per_row * self.tile_height
        tile.left = (tile_index - scale.first_tile) % scale.tiles_per_row * TILE_WIDTH
        tile.bottom = min(tile.top + self.tile_height, scale.height)
        tile.right = min(tile.left + TILE_WIDTH, scale.width)
        return tile

    cdef void process_tile(self, Py_ssize_t scale_index, Py_ssize_t tile_index, float* workspace) noexcept nogil:
        cdef const Scale* scale = &self.scales[scale_index]
        cdef const Scale* next_scale = scale + 1 if scale_index + 1 < self.scale_count else NULL
        cdef Box tile = self.get_tile_box(scale, tile_index)
        cdef Py_ssize_t channel
        cdef float* planes
        if self.get_tile_weight(tile_index) == 0 or not has_difference(scale, add_halo(scale, tile)):
            load_tile(scale, next_scale, tile, &self.conversion, NULL)
            return
        load_tile(scale, next_scale, tile, &self.conversion, workspace)
        for channel in range(CHANNEL_COUNT):
            if scale.has_weight[channel]:
                planes = workspace + 2 * channel * PLANE_SIZE
                pad_plane(scale, tile, self.mirrored, planes)
                pad_plane(scale, tile, self.mirrored, planes + PLANE_SIZE)
                sum_channel_errors(
                    planes, tile.bottom - tile.top, tile.right - tile.left, &self.tile_sums[tile_index, channel, 0]
                )

    def process_tiles(self, tiles):
        """Downsample a range of tiles and sum their errors. Threads may process disjoint ranges of one scale."""
        cdef Py_ssize_t start = tiles.start
        cdef Py_ssize_t stop = tiles.stop
        cdef Py_ssize_t scale_index = 0
        cdef Py_ssize_t tile_index
        cdef float[::1] workspace = np.empty(WORKSPACE_SIZE + CACHE_LINE_FLOATS, np.float32)
        cdef Py_ssize_t alignment_offset = -(<size_t>&workspace[0] // sizeof(float)) % CACHE_LINE_FLOATS
        check_min_size("tiles.start", start, 0)
        check_range("tiles.stop", stop, 0, self.tile_count)
        with nogil:
            for tile_index in range(start, stop):
                while tile_index >= self.scales[scale_index].first_tile + self.scales[scale_index].tile_count:
                    scale_index += 1
                self.process_tile(scale_index, tile_index, &workspace[alignment_offset])

    cdef double compute_norm(self, const Scale* scale, Py_ssize_t channel, Py_ssize_t norm) noexcept:
        cdef double mean = 0
        cdef Py_ssize_t tile_index
        for tile_index in range(scale.first_tile, scale.first_tile + scale.tile_count):
            mean += self.get_tile_weight(tile_index) * self.tile_sums[tile_index, channel, norm]
        mean /= scale.height * scale.width
        return mean if norm < ERROR_MAP_COUNT else sqrt(sqrt(mean))

    def compute_weighted_error(self):
        """Return the weighted sum of all error norms, once every tile has been processed."""
        cdef double error = 0
        cdef double weight
        cdef Py_ssize_t index, channel, norm
        for index in range(self.scale_count):
            for channel in range(CHANNEL_COUNT):
                for norm in range(NORM_COUNT):
                    weight = self.weights[index, channel, norm]
                    if weight:
                        error += weight * self.compute_norm(&self.scales[index], channel, norm)
        return error
