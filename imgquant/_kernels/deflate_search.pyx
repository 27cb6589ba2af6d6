"""Choose the indices of each row by a shortest-path search over deflate's tokens.

A token is a literal, which stores one index, or a match, which copies at least three pixels from an earlier position.
The cost of a path, in bits, is the estimated size of its tokens plus the distortion of the colors that they produce.
The search is a Viterbi beam search from left to right, with two kinds of state at each pixel:

* 16 literal states, one for each candidate entry of the pixel. Each extends the best path to the previous pixel.
* 16 or 64 lanes. A lane is an open match with its own distance, start, cost and residual. It restarts from the best
  path whenever that is cheaper than continuing.

The best state is the cheapest one that can end a token, and is recorded for backtracking. Costs are relative to the
best state at the previous pixel. At every fourth pixel, each lane that would restart takes a new candidate distance:
a fixed offset into the rows just above, or an earlier position whose next six source pixels have the same hash.

The loops over states have no branches, so that each state is one element of a SIMD vector. A condition is therefore
a mask, with all bits set or none. Each step depends on the one before, so the two halves of a wide row are searched
as separate paths in alternation, which hides the latency of either.
"""

from libc.stdint cimport INT32_MAX, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized
from imgquant._kernels.distortion cimport (
    DENORMAL_GUARD,
    LOCKED,
    MAX_COLORS,
    NEIGHBOR_COUNT,
    OPAQUE_ONLY,
    VECTOR_SIZE,
    DistortionWeights,
    add_outlier_penalty,
)

cdef enum:
    MIN_MATCH_LENGTH = 3  # Defined by deflate, as is the next.
    WINDOW_SIZE = 32768

    MIN_LANES = 16
    MAX_LANES = 64
    FIRST_LANE = NEIGHBOR_COUNT  # The literal states come first.
    STATE_COUNT = NEIGHBOR_COUNT + MAX_LANES
    GROUP_SIZE = 4  # Pixels between two assignments of candidate distances.
    MIN_SPLIT_WIDTH = 200  # A narrower row is one path, because the split costs a token.
    MIN_SKIPPED_RUN = 5  # After this many repetitions of a locked index, the rest of the run is not searched.

    HASH_SPAN = 6  # The pixels that a hash describes.
    HASH_FEATURES = VECTOR_SIZE + 1  # The sum of each coordinate, and the slope of the lightness.
    HASH_BITS = 12
    BUCKET_SIZE = 4  # Positions that are stored for each hash.

    ROW_PADDING = 8  # Elements after a row of scratch, for reads and writes beyond its ends.
    UNKNOWN_COLOR = 0x7FFFFFFF  # The fixed-point color of a filter byte, or of a pixel that is not chosen yet.

    # Fields of a sort key; see make_sort_key.
    KEY_COST_MASK = 0x7FFFFF80
    KEY_STATE_MASK = 0x7F
    FLOAT_EXPONENT_MASK = 0x7F800000
    FLOAT_ONE_BITS = 0x3F800000

cdef extern from *:  # Cython has no compile-time float constants, so each C name is the literal.
    const float FORBIDDEN_COST "1e30f"
    const float KEY_COST_OFFSET "1024.0f"  # Makes every relative cost positive.
    const float CELL_OFFSET "4096.5f"  # Makes a cell number positive, so that truncation rounds to nearest.
    const uint32_t HASH_MULTIPLIER "0x9E3779B1u"  # About 2**32 divided by the golden ratio.

cdef struct BitCosts:
    float match  # Added to log2 of the distance.
    float match_pixel  # For each pixel that a match covers.
    float row_distance_discount  # For a distance of about one row.

cdef struct SearchModel:
    DistortionWeights weights
    BitCosts bit_costs
    float alpha_unit  # The fourth coordinate of one level of alpha.

# The candidate entries of a pixel. The first is its initial entry.
cdef struct NeighborCodes:
    int[NEIGHBOR_COUNT] index
    int[NEIGHBOR_COUNT] color  # Fixed point; see decode_coordinate.
    int[NEIGHBOR_COUNT] alpha

cdef struct NeighborVectors:
    float[VECTOR_SIZE][NEIGHBOR_COUNT] coordinates
    float[NEIGHBOR_COUNT] literal_bits

cdef struct Token:
    int start  # The column of its first pixel.
    int code  # The distance of a match, or ~index, which is negative, for a literal.

cdef struct Row:
    int width
    int position  # Of its first pixel in the stream, in which a filter byte precedes each row.
    Py_ssize_t plane_stride
    const float* planes
    const float* residual_masks
    const float* pixel_masks
    const uint8_t* constraints
    uint8_t* indices  # The initial indices, until apply_best_path replaces them.
    const NeighborCodes* neighbor_codes  # (256,)
    const NeighborVectors* neighbor_vectors  # (256,)
    # Pointers into the three streams of chosen values, so a negative offset reaches the rows above.
    int* stream_indices
    int* stream_colors
    int* stream_alphas
    float* inherited_residuals  # (4, width + ROW_PADDING) from the row above
    float* residuals  # (4, width + ROW_PADDING) with a zero before and after each row
    float* hash_features  # (HASH_FEATURES, width + ROW_PADDING)
    int hash_count  # The number of hash tables, each with a different cell size.
    uint32_t* hashes  # (hash_count, width)
    int* hash_tables  # (hash_count, 1 << HASH_BITS, BUCKET_SIZE) recent positions
    int* candidate_distances  # (groups, lane_count)
    Token* tokens  # (width,) the best token that ends at each pixel

# The states of one path, as a structure of arrays.
cdef struct Beam:
    float[STATE_COUNT] cost
    float[VECTOR_SIZE][STATE_COUNT] residual
    int[STATE_COUNT] start
    int[STATE_COUNT] code
    # The last two pixels. A match at distance 1 or 2 copies these, because the stream does not contain them yet.
    int[STATE_COUNT] last_color
    int[STATE_COUNT] second_last_color
    int[STATE_COUNT] last_alpha
    int[STATE_COUNT] second_last_alpha
    float[MAX_LANES] match_bits  # The cost of starting a match at each lane's distance.
    int[GROUP_SIZE * MAX_LANES] source_colors  # (GROUP_SIZE, lane_count) what the lanes copy in this group
    int[GROUP_SIZE * MAX_LANES] source_alphas
    int best_state
    int group  # The group that is loaded.
    int locked_run_length
    int[13] padding  # To whole cache lines, so that both beams of a row have the same alignment.

# What all states need at one pixel, copied out so that the loops over states read nothing that they write.
cdef struct Step:
    int x
    int locked_mask
    int initial_color
    int initial_alpha
    int min_alpha
    float residual_mask
    float pixel_mask
    float[VECTOR_SIZE] target
    float[VECTOR_SIZE] inherited_residual
    # The best state at the previous pixel.
    float best_cost
    float[VECTOR_SIZE] best_residual
    int last_color
    int second_last_color
    int last_alpha
    int second_last_alpha


cdef inline int to_mask(bint condition) noexcept nogil:
    """Negating 1 sets all bits."""
    return -<int>condition


cdef inline int select_int(int mask, int if_set, int if_clear) noexcept nogil:
    """Select without a branch: XOR with the masked difference replaces `if_clear` by `if_set`."""
    return if_clear ^ ((if_clear ^ if_set) & mask)


cdef inline float select_float(int mask, float if_set, float if_clear) noexcept nogil:
    """Select between two evaluated arguments, which compiles to a blend."""
    return if_set if mask else if_clear


cdef inline int get_float_bits(float value) noexcept nogil:
    cdef int bits
    memcpy(&bits, &value, sizeof(float))
    return bits


cdef inline float approximate_log2(float value) noexcept nogil:
    """Read the exponent field as the integer part of log2, and the 23 mantissa bits as a linear fraction."""
    return (get_float_bits(value) - FLOAT_ONE_BITS) * <float>(1.0 / (1 << 23))


cdef inline int make_sort_key(float positive_cost, int state, bint is_excluded) noexcept nogil:
    """Return a key whose integer minimum identifies the cheapest state.

    Positive floats order as their bits do. The state replaces the lowest 7 bits, and an excluded state has all its
    exponent bits set, so it sorts after every finite cost.
    """
    return (get_float_bits(positive_cost) & KEY_COST_MASK) | (state | (FLOAT_EXPONENT_MASK & to_mask(is_excluded)))


cdef inline float decode_coordinate(int color, int channel) noexcept nogil:
    """Extract a signed fraction from fields of 11, 11 and 10 bits. The right shift extends its sign."""
    if channel == 0:
        return (color >> 21) * <float>(1.0 / (1 << 11))
    if channel == 1:
        return (color << 11 >> 21) * <float>(1.0 / (1 << 11))
    return (color << 22 >> 22) * <float>(1.0 / (1 << 10))


# In the search of a row, `dimensions` and `lane_count` are compile-time constants after inlining into search_row.


cdef inline float estimate_match_bits(BitCosts bit_costs, int distance, int width) noexcept nogil:
    # One unsigned comparison tests that the distance is within 2 of the row length, width + 1.
    cdef bint is_about_one_row = <uint32_t>(distance - width + 1) < 5
    cdef float bits = bit_costs.match + approximate_log2(distance + 1)
    return bits - select_float(is_about_one_row, bit_costs.row_distance_discount, 0)


cdef inline void assign_distances(int lane_count, Row* row, BitCosts bit_costs, Beam* beam) noexcept nogil:
    """Give its candidate distance to each lane for which a new match is cheaper than the current one."""
    cdef const int* candidates = row.candidate_distances + beam.group * lane_count
    cdef int max_distance = min(row.position, <int>WINDOW_SIZE)
    cdef float best_cost = beam.cost[beam.best_state]
    cdef int lane, state, distance, replace_mask
    cdef float bits
    for lane in range(lane_count):
        state = FIRST_LANE + lane
        distance = candidates[lane]
        distance &= to_mask(distance <= max_distance)  # Distance 0 copies UNKNOWN_COLOR, which is never accepted.
        bits = estimate_match_bits(bit_costs, distance, row.width)
        replace_mask = to_mask((bits < beam.cost[state] - best_cost) & (distance != beam.code[state]))
        beam.code[state] = select_int(replace_mask, distance, beam.code[state])
        beam.match_bits[lane] = select_float(replace_mask, bits, beam.match_bits[lane])
        beam.cost[state] = select_float(replace_mask, FORBIDDEN_COST, beam.cost[state])  # Forces a restart.


cdef inline void gather_sources(int lane_count, const int* stream, const int* distances, int* sources) noexcept nogil:
    """Copy one group from each distance and transpose, which is much faster than gathering single pixels."""
    cdef int[GROUP_SIZE * MAX_LANES] groups
    cdef Py_ssize_t lane, offset
    for lane in range(lane_count):
        memcpy(groups + GROUP_SIZE * lane, stream - distances[lane], GROUP_SIZE * sizeof(int))
    for lane in range(lane_count):
        for offset in range(GROUP_SIZE):
            sources[offset * lane_count + lane] = groups[GROUP_SIZE * lane + offset]


cdef inline void load_group(int dimensions, int lane_count, Row* row, BitCosts bit_costs, Beam* beam) noexcept nogil:
    """Update the distances of the lanes, and load the pixels that they copy in `beam.group`."""
    cdef int first_column = beam.group * GROUP_SIZE
    assign_distances(lane_count, row, bit_costs, beam)
    gather_sources(lane_count, row.stream_colors + first_column, beam.code + FIRST_LANE, beam.source_colors)
    if dimensions == 4:
        gather_sources(lane_count, row.stream_alphas + first_column, beam.code + FIRST_LANE, beam.source_alphas)


cdef inline bint is_locked_to(Row* row, int x, int index) noexcept nogil:
    return row.constraints[x] == LOCKED and row.indices[x] == index


cdef inline bint track_locked_run(Row* row, Beam* beam, int x) noexcept nogil:
    """Count the locked pixel `x` in its run, and tell whether it is far enough from both ends to be skipped."""
    cdef int index = row.indices[x]
    if x > 0 and is_locked_to(row, x - 1, index):
        beam.locked_run_length += 1
    else:
        beam.locked_run_length = 0
    if beam.locked_run_length < MIN_SKIPPED_RUN or x + MIN_MATCH_LENGTH >= row.width:
        return False
    return is_locked_to(row, x + MIN_MATCH_LENGTH, index)


cdef inline void load_step(int dimensions, Row* row, Beam* beam, int x, Step* step) noexcept nogil:
    cdef const NeighborCodes* codes = row.neighbor_codes + row.indices[x]
    cdef int best = beam.best_state
    cdef int channel
    step.x = x
    step.locked_mask = to_mask(row.constraints[x] == LOCKED)
    step.initial_color = codes.color[0]
    step.initial_alpha = codes.alpha[0]
    step.min_alpha = 255 & to_mask(row.constraints[x] == OPAQUE_ONLY)
    step.residual_mask = row.residual_masks[x]
    step.pixel_mask = row.pixel_masks[x]
    for channel in range(dimensions):
        step.target[channel] = row.planes[channel * row.plane_stride + x]
        step.inherited_residual[channel] = row.inherited_residuals[channel * (row.width + ROW_PADDING) + x]
        step.best_residual[channel] = beam.residual[channel][best]
    step.best_cost = beam.cost[best]
    step.last_color = beam.last_color[best]
    step.second_last_color = beam.second_last_color[best]
    step.last_alpha = beam.last_alpha[best]
    step.second_last_alpha = beam.second_last_alpha[best]


cdef inline int select_copied_value(int distance, int last, int second_last, int stream_value) noexcept nogil:
    """Return the color or the alpha that a match at `distance` produces."""
    cdef int value = select_int(to_mask(distance == 2), second_last, stream_value)
    return select_int(to_mask(distance == 1), last, value)


cdef inline int copy_color(Step* step, Beam* beam, int state, int restart_mask, int stream_color) noexcept nogil:
    """Return the color that a lane copies, and append it to the lane's last two."""
    cdef int last = select_int(restart_mask, step.last_color, beam.last_color[state])
    cdef int second_last = select_int(restart_mask, step.second_last_color, beam.second_last_color[state])
    cdef int color = select_copied_value(beam.code[state], last, second_last, stream_color)
    beam.last_color[state] = color
    beam.second_last_color[state] = last
    return color


cdef inline int copy_alpha(Step* step, Beam* beam, int state, int restart_mask, int stream_alpha) noexcept nogil:
    """Return the alpha that a lane copies, and append it to the lane's last two."""
    cdef int last = select_int(restart_mask, step.last_alpha, beam.last_alpha[state])
    cdef int second_last = select_int(restart_mask, step.second_last_alpha, beam.second_last_alpha[state])
    cdef int alpha = select_copied_value(beam.code[state], last, second_last, stream_alpha)
    beam.last_alpha[state] = alpha
    beam.second_last_alpha[state] = last
    return alpha


cdef inline void extend_matches(
    int dimensions, int lane_count, SearchModel model, Step* step, Beam* beam, int* keys
) noexcept nogil:
    """Extend each lane by one pixel, and write its sort key to `keys[lane]`."""
    cdef int source_offset = (step.x & (GROUP_SIZE - 1)) * lane_count
    cdef float[VECTOR_SIZE] error
    cdef float cost, squared_error, pixel_cost, residual
    cdef int lane, state, channel, restart_mask, color, alpha, violation
    for lane in range(lane_count):
        state = FIRST_LANE + lane
        cost = beam.cost[state] - step.best_cost
        restart_mask = to_mask(beam.match_bits[lane] < cost)
        cost = min(beam.match_bits[lane], cost) + model.bit_costs.match_pixel
        beam.start[state] = select_int(restart_mask, step.x, beam.start[state])

        # `violation` is nonzero if the copied pixel is unknown or breaks the constraint. XOR tests inequality.
        color = copy_color(step, beam, state, restart_mask, beam.source_colors[source_offset + lane])
        violation = (step.locked_mask & (color ^ step.initial_color)) | (color == UNKNOWN_COLOR)
        if dimensions == 4:
            alpha = copy_alpha(step, beam, state, restart_mask, beam.source_alphas[source_offset + lane])
            violation |= (step.locked_mask & (alpha ^ step.initial_alpha)) | (alpha < step.min_alpha)
            error[3] = alpha * model.alpha_unit - step.target[3]
        for channel in range(3):
            error[channel] = decode_coordinate(color, channel) - step.target[channel]
        cost += select_float(violation, FORBIDDEN_COST, 0)

        squared_error = 0
        for channel in range(dimensions):
            squared_error += error[channel] * error[channel]
            residual = select_float(restart_mask, step.best_residual[channel], beam.residual[channel][state])
            residual = step.inherited_residual[channel] + model.weights.left_feedback * residual
            residual = step.residual_mask * error[channel] + residual
            beam.residual[channel][state] = residual
            cost += residual * residual
        pixel_cost = add_outlier_penalty(model.weights, step.pixel_mask * squared_error)
        beam.cost[state] = cost + pixel_cost
        keys[lane] = make_sort_key(
            cost + (pixel_cost + KEY_COST_OFFSET), state, step.x - beam.start[state] < MIN_MATCH_LENGTH - 1
        )


cdef inline void evaluate_literals(
    int dimensions, Row* row, DistortionWeights weights, Step* step, Beam* beam, int* keys
) noexcept nogil:
    """Set each literal state, and lower `keys[state]` to its sort key, which merges them with the lanes' keys."""
    cdef const NeighborCodes* codes = row.neighbor_codes + row.indices[step.x]
    cdef const NeighborVectors* vectors = row.neighbor_vectors + row.indices[step.x]
    cdef float[VECTOR_SIZE] error
    cdef float cost, squared_error, residual
    cdef int state, channel, violation
    for state in range(<int>NEIGHBOR_COUNT):
        squared_error = 0
        for channel in range(dimensions):
            error[channel] = vectors.coordinates[channel][state] - step.target[channel]
            squared_error += error[channel] * error[channel]
        cost = vectors.literal_bits[state] + add_outlier_penalty(weights, step.pixel_mask * squared_error)
        for channel in range(dimensions):
            residual = step.residual_mask * error[channel] + step.inherited_residual[channel]
            residual += weights.left_feedback * step.best_residual[channel]
            beam.residual[channel][state] = residual
            cost += residual * residual

        beam.cost[state] = cost
        beam.start[state] = step.x
        beam.code[state] = ~codes.index[state]
        beam.last_color[state] = codes.color[state]
        beam.second_last_color[state] = step.last_color
        violation = step.locked_mask & state  # State 0 is the initial entry, which is always allowed.
        if dimensions == 4:
            beam.last_alpha[state] = codes.alpha[state]
            beam.second_last_alpha[state] = step.last_alpha
            violation |= (codes.alpha[state] < step.min_alpha) & (state > 0)
        keys[state] = min(keys[state], make_sort_key(cost + KEY_COST_OFFSET, state, violation != 0))


cdef inline int find_best_state(int lane_count, const int* keys) noexcept nogil:
    cdef int best_key = INT32_MAX
    cdef int lane
    for lane in range(lane_count):
        best_key = min(best_key, keys[lane])
    return best_key & KEY_STATE_MASK


cdef inline void advance_beam(
    int dimensions, int lane_count, Row* row, SearchModel model, Beam* beam, int x
) noexcept nogil:
    """Extend every state to the pixel `x`, and record the best token that ends there."""
    cdef Step step
    cdef int[MAX_LANES] keys
    if row.constraints[x] == LOCKED and track_locked_run(row, beam, x):
        row.tokens[x] = Token(x, ~0)  # Any literal will do, because apply_best_path keeps a locked index.
        return
    if x // GROUP_SIZE != beam.group:
        beam.group = x // GROUP_SIZE
        load_group(dimensions, lane_count, row, model.bit_costs, beam)
    load_step(dimensions, row, beam, x, &step)
    extend_matches(dimensions, lane_count, model, &step, beam, keys)
    evaluate_literals(dimensions, row, model.weights, &step, beam, keys)
    beam.best_state = find_best_state(lane_count, keys)
    row.tokens[x] = Token(beam.start[beam.best_state], beam.code[beam.best_state])


cdef inline void reset_beam(Beam* beam) noexcept nogil:
    """Start a path from state 0, with no known pixel before it and no open match."""
    cdef int lane
    memset(beam, 0, sizeof(Beam))
    beam.group = -1
    beam.last_color[0] = UNKNOWN_COLOR
    beam.second_last_color[0] = UNKNOWN_COLOR
    for lane in range(MAX_LANES):
        beam.cost[FIRST_LANE + lane] = FORBIDDEN_COST
        beam.match_bits[lane] = FORBIDDEN_COST


cdef inline void find_best_tokens(int dimensions, int lane_count, Row row, SearchModel model) noexcept nogil:
    """Fill `row.tokens`, alternating between the two halves of a wide row."""
    cdef Beam[2] beams
    cdef int split = row.width
    cdef int x
    if row.width >= MIN_SPLIT_WIDTH:
        split = (row.width // 2 // GROUP_SIZE + 1) * GROUP_SIZE
    reset_beam(&beams[0])
    reset_beam(&beams[1])
    for x in range(split):
        advance_beam(dimensions, lane_count, &row, model, &beams[0], x)
        if split + x < row.width:
            advance_beam(dimensions, lane_count, &row, model, &beams[1], split + x)


cdef vectorized search_row(int dimensions, int lane_count, Row row, SearchModel model) noexcept nogil:
    """Dispatch with constant arguments, so that each combination is compiled with fixed loop bounds."""
    if dimensions == 3 and lane_count == MAX_LANES:
        find_best_tokens(3, MAX_LANES, row, model)
    elif dimensions == 3:
        find_best_tokens(3, MIN_LANES, row, model)
    elif lane_count == MAX_LANES:
        find_best_tokens(4, MAX_LANES, row, model)
    else:
        find_best_tokens(4, MIN_LANES, row, model)


cdef void backtrack(Row row) noexcept nogil:
    """Follow the best tokens from the end of the row, and store each pixel's token code in `row.stream_indices`."""
    cdef int start = row.width
    cdef int code = 0
    cdef int x, token_end_mask
    for x in range(row.width - 1, -1, -1):
        token_end_mask = to_mask(x < start)  # Token lengths are unpredictable, so a branch would be slower.
        code = select_int(token_end_mask, row.tokens[x].code, code)
        start = select_int(token_end_mask, row.tokens[x].start, start)
        row.stream_indices[x] = code


cdef void apply_best_path(Row row) noexcept nogil:
    """Decode the best path into `row.indices` and the three streams."""
    cdef int x, code, literal_mask, index
    backtrack(row)
    for x in range(row.width):
        code = row.stream_indices[x]
        literal_mask = code >> 31  # An arithmetic shift spreads the sign bit.
        index = select_int(literal_mask, ~code, row.stream_indices[x - (code & ~literal_mask)])
        index = select_int(to_mask(row.constraints[x] == LOCKED), row.indices[x], index) & (MAX_COLORS - 1)
        row.indices[x] = index
        row.stream_indices[x] = index
        row.stream_colors[x] = row.neighbor_codes[index].color[0]
        row.stream_alphas[x] = row.neighbor_codes[index].alpha[0]


cdef inline void compute_unfiltered_residuals(Row row, float alpha_unit, int channel) noexcept nogil:
    """Fill one channel of `row.residuals` with the masked error plus the residual inherited from above."""
    cdef Py_ssize_t offset = channel * (row.width + ROW_PADDING)
    cdef const float* targets = row.planes + channel * row.plane_stride
    cdef float coordinate, inherited
    cdef Py_ssize_t x
    for x in range(row.width):
        if channel == 3:
            coordinate = row.stream_alphas[x] * alpha_unit
        else:
            coordinate = decode_coordinate(row.stream_colors[x], channel)
        inherited = row.inherited_residuals[offset + x] + DENORMAL_GUARD
        row.residuals[offset + x + 1] = inherited + row.residual_masks[x] * (coordinate - targets[x])


cdef inline void add_left_feedback(int dimensions, Row row, float left_feedback) noexcept nogil:
    """Filter `row.residuals` recursively from left to right, with the channels interleaved to hide the latency."""
    cdef Py_ssize_t stride = row.width + ROW_PADDING
    cdef float[VECTOR_SIZE] left = [0, 0, 0, 0]
    cdef Py_ssize_t x, channel
    for x in range(1, row.width + 1):
        for channel in range(VECTOR_SIZE):
            if channel < 3 or dimensions == 4:
                left[channel] = row.residuals[channel * stride + x] + left_feedback * left[channel]
                row.residuals[channel * stride + x] = left[channel]


cdef vectorized propagate_residual(int dimensions, Row row, SearchModel model) noexcept nogil:
    """Replace `row.inherited_residuals` by what the next row inherits from the chosen colors."""
    cdef Py_ssize_t stride = row.width + ROW_PADDING
    cdef const float* residuals = row.residuals
    cdef Py_ssize_t channel, i
    for channel in range(3):
        compute_unfiltered_residuals(row, model.alpha_unit, channel)
    if dimensions == 4:
        compute_unfiltered_residuals(row, model.alpha_unit, 3)
    add_left_feedback(dimensions, row, model.weights.left_feedback)
    for channel in range(dimensions):
        for i in range(channel * stride, channel * stride + row.width):
            row.inherited_residuals[i] = model.weights.above_feedback * residuals[i + 1]


cdef inline void compute_hash_features(int dimensions, Row row) noexcept nogil:
    """Describe the HASH_SPAN source pixels that start at each column by their sums and their lightness slope."""
    cdef Py_ssize_t stride = row.width + ROW_PADDING
    cdef Py_ssize_t x, channel
    cdef const float* span
    for channel in range(dimensions):
        for x in range(row.width - HASH_SPAN + 1):
            span = row.planes + channel * row.plane_stride + x
            row.hash_features[channel * stride + x] = span[0] + span[1] + span[2] + span[3] + span[4] + span[5]
    for x in range(row.width - HASH_SPAN + 1):
        span = row.planes + x
        row.hash_features[VECTOR_SIZE * stride + x] = span[0] + span[1] + span[2] - span[3] - span[4] - span[5]


cdef vectorized compute_hashes(int dimensions, Row row, float cell_size) noexcept nogil:
    """Hash the quantized features of each column. Table t uses cells of (t + 1) * `cell_size` in the mean color."""
    cdef Py_ssize_t stride = row.width + ROW_PADDING
    cdef Py_ssize_t table, x, feature
    cdef float scale
    cdef uint32_t digest
    compute_hash_features(dimensions, row)
    for table in range(row.hash_count):
        scale = 1 / (<double>HASH_SPAN * cell_size * (1 + table))
        for x in range(row.width):
            digest = 0
            for feature in range(HASH_FEATURES):
                digest += <int>(row.hash_features[feature * stride + x] * scale + CELL_OFFSET)
                digest *= HASH_MULTIPLIER
            row.hashes[table * row.width + x] = digest >> (32 - HASH_BITS)  # The high bits are the best mixed.


cdef inline int* get_bucket(Row* row, int table, int x) noexcept nogil:
    return row.hash_tables + BUCKET_SIZE * ((table << HASH_BITS) + row.hashes[table * row.width + x])


cdef void look_up_candidates(int lane_count, Row row) noexcept nogil:
    """Give the last lanes of each group the distances to positions with the same hash. The others keep theirs."""
    cdef int* candidates = row.candidate_distances + lane_count - BUCKET_SIZE * row.hash_count
    cdef int[BUCKET_SIZE] bucket  # A local copy cannot alias the output, so the subtraction is vectorized.
    cdef int group, x, table, slot
    for group in range(count_groups(row.width)):
        x = group * GROUP_SIZE
        for table in range(row.hash_count):
            memcpy(bucket, get_bucket(&row, table, x), sizeof(bucket))
            for slot in range(BUCKET_SIZE):
                bucket[slot] = row.position + x - bucket[slot]
            memcpy(candidates + BUCKET_SIZE * table, bucket, sizeof(bucket))
        candidates += lane_count


cdef void insert_positions(Row row, int y) noexcept nogil:
    """Insert every second column into each hash table. The slot rotates with x and y, which needs no counter."""
    cdef int table, x
    for table in range(row.hash_count):
        for x in range((y + table) & 1, row.width - HASH_SPAN + 1, 2):
            get_bucket(&row, table, x)[(x // 2 + y) & (BUCKET_SIZE - 1)] = row.position + x


cdef inline int count_groups(int width) noexcept nogil:
    return (width + GROUP_SIZE - 1) // GROUP_SIZE


cdef inline Py_ssize_t get_stream_size(Py_ssize_t height, Py_ssize_t width) noexcept nogil:
    """Count the rows with their filter bytes, and a spare row before and after them."""
    return (height + 2) * (width + 1)


cdef inline void fill(int* values, Py_ssize_t count, int value) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = value


def get_scratch_sizes(Py_ssize_t height, Py_ssize_t width, int lane_count):
    """Return the lengths of `float_scratch` and `integer_scratch` for `search_indices`."""
    cdef Py_ssize_t max_hash_count = lane_count // BUCKET_SIZE
    float_count = (2 * VECTOR_SIZE + HASH_FEATURES) * (width + ROW_PADDING)
    stream_count = 3 * get_stream_size(height, width) + ROW_PADDING
    token_count = 2 * width
    hashing_count = max_hash_count * (width + (BUCKET_SIZE << HASH_BITS))
    candidate_count = count_groups(width) * lane_count
    return float_count, stream_count + token_count + hashing_count + candidate_count


cdef void partition_scratch(Row* row, int height, float* floats, int* integers) noexcept nogil:
    """Point the buffers of `row` into the scratch arrays, with the streams at position 0."""
    cdef Py_ssize_t stream_size = get_stream_size(height, row.width)
    row.inherited_residuals = floats
    row.residuals = row.inherited_residuals + VECTOR_SIZE * (row.width + ROW_PADDING)
    row.hash_features = row.residuals + VECTOR_SIZE * (row.width + ROW_PADDING)
    row.position = 0
    row.stream_indices = integers
    row.stream_colors = row.stream_indices + stream_size
    row.stream_alphas = row.stream_colors + stream_size
    row.tokens = <Token*>(row.stream_alphas + stream_size + ROW_PADDING)
    row.hashes = <uint32_t*>(row.tokens + row.width)
    row.hash_tables = <int*>(row.hashes + row.hash_count * row.width)
    row.candidate_distances = row.hash_tables + row.hash_count * (BUCKET_SIZE << HASH_BITS)


cdef void initialize_scratch(Row row, int lane_count, const int* local_distances, int local_count) noexcept nogil:
    """Mark the spare first row as unknown, empty the hash tables, and give the first lanes the local distances."""
    cdef int group
    fill(row.stream_colors, row.width + 1, UNKNOWN_COLOR)
    fill(row.hash_tables, row.hash_count * (BUCKET_SIZE << HASH_BITS), -<int>WINDOW_SIZE)  # Outside every window.
    for group in range(count_groups(row.width)):
        memcpy(row.candidate_distances + group * lane_count, local_distances, local_count * sizeof(int))


cdef inline void start_next_row(Row* row) noexcept nogil:
    """Advance the streams by one row, whose colors are not chosen yet."""
    cdef int row_length = row.width + 1
    row.position += row_length
    row.stream_indices += row_length
    row.stream_colors += row_length
    row.stream_alphas += row_length
    fill(row.stream_colors, row_length, UNKNOWN_COLOR)


cdef void check_lanes(int lane_count, const int[::1] local_distances) except *:
    cdef Py_ssize_t local_count = local_distances.shape[0]
    cdef Py_ssize_t i
    if lane_count != MIN_LANES and lane_count != MAX_LANES:
        raise ValueError(f"lane_count={lane_count} must be {<int>MIN_LANES} or {<int>MAX_LANES}")
    check_range("local_distances.shape[0]", local_count, 1, lane_count - 1)
    check_size("local_distances.shape[0] % 4", local_count % BUCKET_SIZE, 0)
    for i in range(local_count):
        check_min_size("min(local_distances)", local_distances[i], 1)


cdef void check_neighbor_tables(const int[:, :, ::1] neighbor_codes, const float[:, :, ::1] neighbor_vectors) except *:
    check_size("neighbor_codes.shape[0]", neighbor_codes.shape[0], MAX_COLORS)
    check_size("neighbor_codes.shape[1]", neighbor_codes.shape[1], 3)
    check_size("neighbor_codes.shape[2]", neighbor_codes.shape[2], NEIGHBOR_COUNT)
    check_size("neighbor_vectors.shape[0]", neighbor_vectors.shape[0], MAX_COLORS)
    check_size("neighbor_vectors.shape[1]", neighbor_vectors.shape[1], VECTOR_SIZE + 1)
    check_size("neighbor_vectors.shape[2]", neighbor_vectors.shape[2], NEIGHBOR_COUNT)


def search_indices(
    const float[:, ::1] planes,  # (3 or 4, at least h * w) source coordinates, lightness first, all within 0.5 of 0
    const float[:, :, ::1] masks,  # (2, h, w) residual masks, then pixel masks
    const uint8_t[:, ::1] constraints,  # (h, w)
    const int[:, :, ::1] neighbor_codes,  # (256, 3, 16) as NeighborCodes
    const float[:, :, ::1] neighbor_vectors,  # (256, 5, 16) as NeighborVectors
    const int[::1] local_distances,  # The distances that are candidates everywhere; their count is a multiple of 4.
    DistortionWeights weights,
    BitCosts bit_costs,
    float hash_cell_size,  # The smallest quantization step of the mean colors that are hashed.
    float alpha_unit,  # The fourth coordinate of one level of alpha.
    int lane_count,  # 16 or 64
    float[::1] float_scratch,  # Zeros; see get_scratch_sizes.
    int[::1] integer_scratch,
    uint8_t[:, ::1] indices,  # (h, w) the initial indices, replaced by the result
):
    """Replace `indices` by those that minimize distortion plus the estimated deflate bits, row by row."""
    cdef int dimensions = <int>planes.shape[0]
    cdef int height = <int>indices.shape[0]
    cdef int width = <int>indices.shape[1]
    check_min_size("indices.shape[0]", height, 1)
    check_min_size("indices.shape[1]", width, 1)
    check_range("planes.shape[0]", dimensions, 3, 4)
    check_min_size("planes.shape[1]", planes.shape[1], height * width)
    check_size("masks.shape[0]", masks.shape[0], 2)
    check_size("masks.shape[1]", masks.shape[1], height)
    check_size("masks.shape[2]", masks.shape[2], width)
    check_size("constraints.shape[0]", constraints.shape[0], height)
    check_size("constraints.shape[1]", constraints.shape[1], width)
    check_neighbor_tables(neighbor_codes, neighbor_vectors)
    check_lanes(lane_count, local_distances)
    float_count, integer_count = get_scratch_sizes(height, width, lane_count)
    check_size("float_scratch.shape[0]", float_scratch.shape[0], float_count)
    check_size("integer_scratch.shape[0]", integer_scratch.shape[0], integer_count)

    cdef SearchModel model = SearchModel(weights, bit_costs, alpha_unit)
    cdef int local_count = <int>local_distances.shape[0]
    cdef int y
    cdef Row row
    row.width = width
    row.plane_stride = planes.shape[1]
    row.neighbor_codes = <const NeighborCodes*>&neighbor_codes[0, 0, 0]
    row.neighbor_vectors = <const NeighborVectors*>&neighbor_vectors[0, 0, 0]
    row.hash_count = (lane_count - local_count) // BUCKET_SIZE
    with nogil:
        partition_scratch(&row, height, &float_scratch[0], &integer_scratch[0])
        initialize_scratch(row, lane_count, &local_distances[0], local_count)
        for y in range(height):
            row.planes = &planes[0, y * width]
            row.residual_masks = &masks[0, y, 0]
            row.pixel_masks = &masks[1, y, 0]
            row.constraints = &constraints[y, 0]
            row.indices = &indices[y, 0]
            start_next_row(&row)
            compute_hashes(dimensions, row, hash_cell_size)
            look_up_candidates(lane_count, row)
            search_row(dimensions, lane_count, row, model)
            apply_best_path(row)
            propagate_residual(dimensions, row, model)
            insert_positions(row, y)
