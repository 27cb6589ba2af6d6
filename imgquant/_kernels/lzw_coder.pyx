"""GIF's LZW encoder, which may substitute similar colors to reach longer dictionary strings.

A greedy encoder emits the longest string that matches the input. This one searches the dictionary, which is a trie,
depth first. Each pixel offers several indices, and the cost of a string, in bits, is the distortion that it adds to
that of the initial indices, minus a reward for each pixel that it covers. The reward is the recent cost of a code
divided by the recent length of a string. The cheapest string is emitted.

A locked pixel offers only its own index, and also the skip index if the canvas already displays it. Without a
distortion model every pixel is locked, so the encoder is lossless.

A full dictionary is kept, as GIF allows, until it covers fewer pixels for each code than a new one is expected to.
"""

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memset

from imgquant._kernels.common cimport check_min_size, check_range, check_size
from imgquant._kernels.distortion cimport (
    LOCKED,
    MAX_COLORS,
    NEIGHBOR_COUNT,
    VECTOR_SIZE,
    DistortionWeights,
    add_outlier_penalty,
)

cdef enum:
    MAX_CODE_WIDTH = 12  # Defined by GIF.
    MAX_CODES = 1 << MAX_CODE_WIDTH
    NO_CODE = -1
    NO_SKIP_INDEX = -1
    MAX_EXTENSIONS = NEIGHBOR_COUNT + 1  # The neighbors and the skip index.
    STACK_SIZE = 256
    MIN_CODES_AFTER_CLEAR = 500  # Nearer to the end of a strip, a new dictionary cannot recover its cost.

cpdef enum:
    CODE_TABLE_SIZE = MAX_CODES * MAX_COLORS

cdef extern from *:  # Cython has no compile-time float constants, so each C name is the literal.
    const float INFINITE_COST "1e38f"
    const float INITIAL_STRING_LENGTH "3.0f"
    const float MAX_STRING_DISTORTION "24.0f"  # Limits the effect of one string on the moving average.
    const double AVERAGING_PERIOD "8.0"  # Strings, for the exponential moving averages.
    const double SHORT_CODE_GAIN "1.1"  # The codes of a growing dictionary are shorter than those of a full one.

cdef struct SearchLimits:
    int neighbor_count  # Palette entries that an unlocked pixel offers.
    int max_backtracks  # For each first index.
    float pruning_margin  # A string is not extended once it costs this much more than the best.

cdef struct Candidate:  # A dictionary string, applied at the current position.
    int code
    int length
    float cost
    float[3] residual  # At its last pixel.

cdef struct PixelContext:
    float[3] inherited_residual  # From the row above.
    float initial_cost  # The distortion of the initial index.

cdef struct Strip:
    Py_ssize_t pixel_count
    Py_ssize_t width
    const uint8_t* indices
    int skip_index
    const uint8_t* canvas  # The index that a skipped pixel displays; `skip_index` where it must not be skipped.
    bint is_lossy  # The remaining fields are set only if this is true.
    const uint8_t* constraints
    const float* planes
    Py_ssize_t plane_stride
    const float* residual_masks
    const float* pixel_masks
    const float* palette_vectors  # (256, VECTOR_SIZE)
    const int* neighbors  # (256, NEIGHBOR_COUNT)
    DistortionWeights weights
    PixelContext* contexts  # (n,) computed on demand
    Py_ssize_t context_count  # The contexts before this position are up to date.
    float* residuals  # (n, VECTOR_SIZE) of the chosen indices, preceded by width + 1 zero vectors
    uint8_t* coded_indices

# A key is prefix_code << 8 | index. It identifies the string that extends a prefix by one index.
cdef struct Dictionary:
    uint16_t* table  # (CODE_TABLE_SIZE,) the code of each key plus 1, or 0 if it has none
    int* keys  # (MAX_CODES,) the key of each code
    const uint16_t* roots  # (MAX_COLORS,) the row of `table` for the empty prefix
    int min_code_size
    int clear_code
    int next_code
    int code_width
    int previous_code  # The last code emitted, or NO_CODE after a clear code.

cdef struct ClearPolicy:
    Py_ssize_t check_interval
    Py_ssize_t clear_position  # Where the dictionary was last cleared.
    Py_ssize_t check_position  # Where it became full, or was last checked.
    Py_ssize_t code_count  # The codes emitted since then.
    double expected_string_length  # For a new dictionary, measured while this one grew.

cdef struct RecentStrings:  # Exponential moving averages.
    float length
    float cost

cdef struct BitWriter:
    uint8_t* output
    Py_ssize_t byte_count
    uint64_t buffer  # The first bit is the least significant.
    int bit_count


cdef inline float compute_distortion(
    Strip* strip, Py_ssize_t position, int index, const float* left_residual, float* residual
) noexcept nogil:
    """Return the distortion of `index` at a pixel whose context is up to date, and store its `residual`."""
    cdef const float* entry = strip.palette_vectors + VECTOR_SIZE * index
    cdef float squared_residual = 0
    cdef float squared_error = 0
    cdef float error, value
    cdef int channel
    for channel in range(3):
        error = entry[channel] - strip.planes[channel * strip.plane_stride + position]
        value = strip.residual_masks[position] * error + strip.contexts[position].inherited_residual[channel]
        value += strip.weights.left_feedback * left_residual[channel]
        residual[channel] = value
        squared_residual += value * value
        squared_error += error * error
    return squared_residual + add_outlier_penalty(strip.weights, strip.pixel_masks[position] * squared_error)


cdef inline void update_context(Strip* strip, Py_ssize_t position) noexcept nogil:
    """Compute the context of a pixel, unless it is up to date."""
    cdef PixelContext* context = strip.contexts + position
    cdef const float* above = strip.residuals + VECTOR_SIZE * (position - strip.width)
    cdef float[3] zero_residual = [0, 0, 0]
    cdef float[3] unused_residual
    cdef int channel
    if position < strip.context_count:
        return
    for channel in range(3):
        context.inherited_residual[channel] = strip.weights.above_feedback * above[channel]
    context.initial_cost = compute_distortion(strip, position, strip.indices[position], zero_residual, unused_residual)
    strip.context_count = position + 1


cdef inline int list_exact_extensions(
    Strip* strip, Py_ssize_t position, const uint16_t* children, float reward, Candidate* prefix, Candidate* extensions
) noexcept nogil:
    """List the extensions by a locked pixel: its index, then the skip index if that displays the same."""
    cdef int index = strip.indices[position]
    cdef int length = prefix.length + 1
    cdef float cost = prefix.cost - reward
    cdef int count = 0
    # Each extension is written unconditionally and counted only if it exists, which avoids an unpredictable branch.
    extensions[count] = Candidate(children[index] - 1, length, cost, [0, 0, 0])
    count += children[index] != 0
    if strip.skip_index != NO_SKIP_INDEX and strip.canvas[position] == index and index != strip.skip_index:
        extensions[count] = Candidate(children[strip.skip_index] - 1, length, cost, [0, 0, 0])
        count += children[strip.skip_index] != 0
    return count


cdef inline int append_extension(
    Strip* strip,
    Py_ssize_t position,
    int code,
    int displayed_index,
    float reward,
    Candidate* prefix,
    Candidate* extensions,
    int count,
) noexcept nogil:
    """Append the string `code` to `count` extensions, keeping the cheapest last, and return the new count."""
    cdef Candidate* extension = extensions + count
    cdef float base_cost = prefix.cost - reward - strip.contexts[position].initial_cost
    extension.code = code
    extension.length = prefix.length + 1
    extension.cost = base_cost + compute_distortion(
        strip, position, displayed_index, prefix.residual, extension.residual
    )
    if count > 0 and extension.cost > extensions[count - 1].cost:
        extensions[count], extensions[count - 1] = extensions[count - 1], extensions[count]
    return count + 1


cdef inline int list_extensions(
    Strip* strip,
    Py_ssize_t position,
    const uint16_t* children,
    int neighbor_count,
    float reward,
    Candidate* prefix,
    Candidate* extensions,
) noexcept nogil:
    """List the strings that extend `prefix` by the pixel at `position`, with the cheapest last, and count them.

    `children` is the row of the code table for `prefix`.
    """
    if not strip.is_lossy or strip.constraints[position] == LOCKED:
        return list_exact_extensions(strip, position, children, reward, prefix, extensions)
    cdef int initial_index = strip.indices[position]
    cdef const int* neighbors = strip.neighbors + NEIGHBOR_COUNT * initial_index
    cdef int count = 0
    cdef int rank, index
    update_context(strip, position)
    for rank in range(neighbor_count):
        index = neighbors[rank]
        # A short list of neighbors is padded with the initial index.
        if children[index] and (rank == 0 or index != initial_index):
            count = append_extension(strip, position, children[index] - 1, index, reward, prefix, extensions, count)
    index = strip.skip_index
    if index != NO_SKIP_INDEX and strip.canvas[position] != index and children[index] and index != initial_index:
        count = append_extension(
            strip, position, children[index] - 1, strip.canvas[position], reward, prefix, extensions, count
        )
    return count


cdef inline void search_subtree(
    Strip* strip,
    Py_ssize_t position,
    const uint16_t* table,
    SearchLimits limits,
    float reward,
    Candidate string,
    Candidate* best,
) noexcept nogil:
    """Search the extensions of `string`, which starts at `position`, depth first, and update `best`."""
    cdef Candidate[STACK_SIZE] stack
    cdef int stack_size = 0
    cdef int remaining_backtracks = limits.max_backtracks
    cdef int extension_count
    cdef Py_ssize_t end
    while True:
        if string.cost < best.cost:
            best[0] = string
        end = position + string.length
        extension_count = 0
        if (
            end < strip.pixel_count
            and string.cost < best.cost + limits.pruning_margin
            and stack_size < STACK_SIZE - MAX_EXTENSIONS
        ):
            extension_count = list_extensions(
                strip, end, table + (string.code << 8), limits.neighbor_count, reward, &string, stack + stack_size
            )
        stack_size += extension_count
        if extension_count == 0:
            while stack_size > 0 and stack[stack_size - 1].cost >= best.cost + limits.pruning_margin:
                stack_size -= 1
            if stack_size == 0 or remaining_backtracks <= 0:
                return
            remaining_backtracks -= 1
        stack_size -= 1
        string = stack[stack_size]


cdef inline bint can_add_entry(Dictionary* dictionary) noexcept nogil:
    return dictionary.previous_code != NO_CODE and dictionary.next_code < MAX_CODES


cdef inline int find_best_string(
    Strip* strip, Py_ssize_t position, Dictionary* dictionary, SearchLimits limits, float reward, Candidate* best
) noexcept nogil:
    """Set `best` to the cheapest string that starts at `position`, and return its first index."""
    cdef Candidate empty = Candidate(0, 0, 0, [0, 0, 0])
    cdef Candidate[MAX_EXTENSIONS] roots
    cdef int first_index = 0
    cdef int root_count, i, key, channel
    cdef float previous_cost
    cdef bint has_pending_entry
    if strip.is_lossy:
        for channel in range(3):
            empty.residual[channel] = strip.residuals[VECTOR_SIZE * (position - 1) + channel]
    best.cost = INFINITE_COST
    root_count = list_extensions(strip, position, dictionary.roots, limits.neighbor_count, reward, &empty, roots)
    for i in range(root_count - 1, -1, -1):
        # The first index completes the next entry, and the string may already use it (the KwKwK case of LZW).
        key = dictionary.previous_code << 8 | roots[i].code
        has_pending_entry = can_add_entry(dictionary) and not dictionary.table[key]
        if has_pending_entry:
            dictionary.table[key] = dictionary.next_code + 1
        previous_cost = best.cost
        search_subtree(strip, position, dictionary.table, limits, reward, roots[i], best)
        if has_pending_entry:
            dictionary.table[key] = 0
        if best.cost < previous_cost:
            first_index = roots[i].code
    return first_index


cdef inline void widen_codes_if_needed(Dictionary* dictionary) noexcept nogil:
    if dictionary.next_code == 1 << dictionary.code_width and dictionary.code_width < MAX_CODE_WIDTH:
        dictionary.code_width += 1


cdef inline void add_entry(Dictionary* dictionary, int first_index) noexcept nogil:
    """Add the previous string extended by `first_index`, as the decoder will."""
    cdef int key = dictionary.previous_code << 8 | first_index
    dictionary.keys[dictionary.next_code] = key
    if not dictionary.table[key]:  # A duplicate uses up a code, but the older one keeps its extensions.
        dictionary.table[key] = dictionary.next_code + 1
    widen_codes_if_needed(dictionary)
    dictionary.next_code += 1


cdef inline void clear_dictionary(Dictionary* dictionary) noexcept nogil:
    """Remove all entries, which leaves the table zeroed."""
    cdef int first_entry = dictionary.clear_code + 2  # After the clear code and the end code.
    cdef int code
    for code in range(first_entry, dictionary.next_code):
        dictionary.table[dictionary.keys[code]] = 0
    dictionary.next_code = first_entry
    dictionary.code_width = dictionary.min_code_size + 1
    dictionary.previous_code = NO_CODE


cdef inline void commit_string(
    Strip* strip, Py_ssize_t position, Dictionary* dictionary, Candidate* string, int first_index
) noexcept nogil:
    """Store the indices of the emitted `string`, and their residuals for the pixels to the right and below."""
    cdef int code = string.code
    cdef int index
    cdef float* residual
    cdef Py_ssize_t i
    for i in range(position + string.length - 1, position, -1):
        strip.coded_indices[i] = dictionary.keys[code] & 0xFF
        code = dictionary.keys[code] >> 8
    strip.coded_indices[position] = first_index

    # Contexts that the search computed for the row below did not include these residuals.
    strip.context_count = min(strip.context_count, position + strip.width - 1)
    for i in range(position, position + string.length):
        if strip.constraints[i] == LOCKED:
            continue
        index = strip.coded_indices[i]
        if index == strip.skip_index:
            index = strip.canvas[i]
        residual = strip.residuals + VECTOR_SIZE * i
        update_context(strip, i)
        compute_distortion(strip, i, index, residual - VECTOR_SIZE, residual)


cdef inline float get_pixel_reward(RecentStrings* recent) noexcept nogil:
    """Return the bits that covering one more pixel is expected to save."""
    return max(recent.cost, <float>1) / recent.length


cdef inline void update_recent_strings(RecentStrings* recent, Candidate* string, float reward) noexcept nogil:
    cdef float distortion = min(string.cost + string.length * reward, <float>MAX_STRING_DISTORTION)
    recent.length += (string.length - recent.length) / AVERAGING_PERIOD
    recent.cost += (<double>MAX_CODE_WIDTH + distortion - recent.cost) / AVERAGING_PERIOD


cdef inline void record_growth(ClearPolicy* policy, Dictionary* dictionary, Py_ssize_t position) noexcept nogil:
    """Update the policy after an entry is added. Only the values from the last entry are used."""
    cdef double entry_count = MAX_CODES - dictionary.clear_code
    policy.expected_string_length = (position - policy.clear_position) / entry_count * SHORT_CODE_GAIN
    policy.check_position = position


cdef inline bint should_clear(ClearPolicy* policy, Py_ssize_t position, Py_ssize_t pixel_count) noexcept nogil:
    """Count a code of the full dictionary, and at each check tell whether a new dictionary would be better."""
    policy.code_count += 1
    if policy.code_count <= policy.check_interval:
        return False
    cdef bint is_stale = position - policy.check_position < policy.expected_string_length * policy.code_count
    cdef bint has_enough_input = pixel_count - position > MIN_CODES_AFTER_CLEAR * policy.expected_string_length
    policy.check_position = position
    policy.code_count = 0
    return (policy.check_interval == 0 or is_stale) and has_enough_input


cdef inline void write_code(BitWriter* writer, int code, int code_width) noexcept nogil:
    writer.buffer |= <uint64_t>code << writer.bit_count
    writer.bit_count += code_width
    while writer.bit_count >= 8:
        writer.output[writer.byte_count] = writer.buffer & 0xFF
        writer.byte_count += 1
        writer.buffer >>= 8
        writer.bit_count -= 8


cdef Py_ssize_t encode_strings(
    Strip strip, Dictionary dictionary, SearchLimits limits, Py_ssize_t check_interval, int final_code, uint8_t* output
) noexcept nogil:
    """Encode the whole strip, starting from an empty dictionary, and return the number of bits."""
    cdef BitWriter writer = BitWriter(output, 0, 0, 0)
    cdef ClearPolicy policy = ClearPolicy(check_interval, 0, 0, 0, 0)
    cdef RecentStrings recent = RecentStrings(INITIAL_STRING_LENGTH, MAX_CODE_WIDTH)
    cdef Candidate string = Candidate(0, 0, 0, [0, 0, 0])
    cdef Py_ssize_t position = 0
    cdef float reward
    cdef int first_index
    while True:
        reward = get_pixel_reward(&recent)
        first_index = find_best_string(&strip, position, &dictionary, limits, reward, &string)
        if can_add_entry(&dictionary):
            add_entry(&dictionary, first_index)
            record_growth(&policy, &dictionary, position)
        if strip.is_lossy:
            commit_string(&strip, position, &dictionary, &string, first_index)
        update_recent_strings(&recent, &string, reward)
        write_code(&writer, string.code, dictionary.code_width)
        dictionary.previous_code = string.code
        position += string.length
        if position == strip.pixel_count:
            break
        if dictionary.next_code == MAX_CODES and should_clear(&policy, position, strip.pixel_count):
            write_code(&writer, dictionary.clear_code, dictionary.code_width)
            clear_dictionary(&dictionary)
            policy.clear_position = position

    widen_codes_if_needed(&dictionary)  # The decoder expects the final code to complete another entry.
    write_code(&writer, final_code, dictionary.code_width)
    output[writer.byte_count] = writer.buffer & 0xFF
    clear_dictionary(&dictionary)
    return 8 * writer.byte_count + writer.bit_count


def get_output_size(Py_ssize_t pixel_count):
    """Return the length of `output` for `encode_strip`: an upper bound, since a code has at most 12 bits."""
    return 2 * pixel_count + 16


def get_cost_scratch_shape(Py_ssize_t height, Py_ssize_t width):
    """Return the shape of `cost_scratch`: a context and a residual for each pixel, and the residuals' borders."""
    return 2 * height * width + width + 2, <int>VECTOR_SIZE


cdef void attach_costs(Strip* strip, costs, float[:, ::1] cost_scratch, uint8_t[::1] coded_indices) except *:
    """Make `strip` lossy, with pointers into the arrays of `costs`, which the caller keeps alive."""
    cdef const float[:, ::1] planes = costs.planes
    cdef const float[:, :, ::1] masks = costs.masks
    cdef const uint8_t[:, ::1] constraints = costs.constraints
    cdef const float[:, ::1] palette_vectors = costs.palette_vectors
    cdef const int[:, ::1] neighbors = costs.neighbors
    cdef Py_ssize_t height = strip.pixel_count // strip.width
    if cost_scratch is None:
        raise ValueError("cost_scratch=None must be an array if costs is not None")
    check_min_size("costs.planes.shape[0]", planes.shape[0], 3)
    check_min_size("costs.planes.shape[1]", planes.shape[1], strip.pixel_count)
    check_size("costs.masks.shape[0]", masks.shape[0], 2)
    check_size("costs.masks.shape[1]", masks.shape[1], height)
    check_size("costs.masks.shape[2]", masks.shape[2], strip.width)
    check_size("costs.constraints.shape[0]", constraints.shape[0], height)
    check_size("costs.constraints.shape[1]", constraints.shape[1], strip.width)
    check_size("costs.palette_vectors.shape[0]", palette_vectors.shape[0], MAX_COLORS)
    check_size("costs.palette_vectors.shape[1]", palette_vectors.shape[1], VECTOR_SIZE)
    check_size("costs.neighbors.shape[0]", neighbors.shape[0], MAX_COLORS)
    check_size("costs.neighbors.shape[1]", neighbors.shape[1], NEIGHBOR_COUNT)
    check_size("cost_scratch.shape[0]", cost_scratch.shape[0], get_cost_scratch_shape(height, strip.width)[0])
    check_size("cost_scratch.shape[1]", cost_scratch.shape[1], VECTOR_SIZE)
    check_size("coded_indices.shape[0]", coded_indices.shape[0], strip.pixel_count)

    strip.is_lossy = True
    strip.constraints = &constraints[0, 0]
    strip.planes = &planes[0, 0]
    strip.plane_stride = planes.shape[1]
    strip.residual_masks = &masks[0, 0, 0]
    strip.pixel_masks = &masks[1, 0, 0]
    strip.palette_vectors = &palette_vectors[0, 0]
    strip.neighbors = &neighbors[0, 0]
    strip.weights = costs.weights
    strip.contexts = <PixelContext*>&cost_scratch[0, 0]
    strip.residuals = &cost_scratch[strip.pixel_count + strip.width + 1, 0]
    strip.coded_indices = &coded_indices[0]


def encode_strip(
    const uint8_t[:, ::1] indices,  # (h, w) below 1 << min_code_size
    const uint8_t[::1] canvas,  # (h * w,), or (0,) if no pixel can be skipped
    int skip_index,
    costs,  # A codecs.lzw.StripCosts, or None for lossless encoding.
    SearchLimits limits,
    int min_code_size,  # From 2 to 8.
    Py_ssize_t check_interval,  # Codes between checks of a full dictionary; 0 clears it immediately.
    int final_code,  # The clear code or the end code.
    uint16_t[::1] code_table,  # (CODE_TABLE_SIZE,) scratch, zeros before and after
    float[:, ::1] cost_scratch,  # Zeros; see get_cost_scratch_shape. Unused without `costs`.
    uint8_t[::1] coded_indices,  # (h * w,) output. Unused without `costs`.
    uint8_t[::1] output,  # See get_output_size.
):
    """Write the codes of one strip to `output`, without an initial clear code, and return the number of bits."""
    cdef Py_ssize_t pixel_count = indices.shape[0] * indices.shape[1]
    check_min_size("indices.size", pixel_count, 1)
    check_range("min_code_size", min_code_size, 2, 8)
    check_range("skip_index", skip_index, NO_SKIP_INDEX, (1 << min_code_size) - 1)
    check_range("limits.neighbor_count", limits.neighbor_count, 1, NEIGHBOR_COUNT)
    check_size("code_table.shape[0]", code_table.shape[0], CODE_TABLE_SIZE)
    check_size("output.shape[0]", output.shape[0], get_output_size(pixel_count))

    cdef Strip strip
    memset(&strip, 0, sizeof(Strip))
    strip.pixel_count = pixel_count
    strip.width = indices.shape[1]
    strip.indices = &indices[0, 0]
    strip.skip_index = NO_SKIP_INDEX
    if canvas.shape[0] > 0:
        check_size("canvas.shape[0]", canvas.shape[0], pixel_count)
        strip.skip_index = skip_index
        strip.canvas = &canvas[0]
    if costs is not None:
        attach_costs(&strip, costs, cost_scratch, coded_indices)

    cdef int[MAX_CODES] keys
    cdef uint16_t[MAX_COLORS] roots
    cdef Dictionary dictionary
    cdef Py_ssize_t index, bit_count
    for index in range(MAX_COLORS):
        roots[index] = index + 1
    dictionary.table = &code_table[0]
    dictionary.keys = keys
    dictionary.roots = roots
    dictionary.min_code_size = min_code_size
    dictionary.clear_code = 1 << min_code_size
    dictionary.next_code = 0
    with nogil:
        clear_dictionary(&dictionary)
        bit_count = encode_strings(strip, dictionary, limits, check_interval, final_code, &output[0])
    return bit_count
