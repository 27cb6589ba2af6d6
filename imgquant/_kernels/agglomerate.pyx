"""Greedy agglomerative merging on a region adjacency graph."""

from libc.math cimport INFINITY, fabs, log, sqrt

from imgquant._kernels.common cimport check_min_size, check_size

cdef enum:
    COLOR_BINS = 64
    TEXTURE_BINS = 32
    REGION_FIELDS = 5 + COLOR_BINS + TEXTURE_BINS
    REGION_CUES = 8  # The cues that come from the two regions. Each edge map adds one more.

COLOR_BIN_COUNT = COLOR_BINS
TEXTURE_BIN_COUNT = TEXTURE_BINS


cdef struct Region:  # One row of `regions`. Every field is a sum over the region's pixels.
    float area
    float perimeter
    float lightness_sum
    float a_sum
    float b_sum
    float color_histogram[COLOR_BINS]
    float texture_histogram[TEXTURE_BINS]


cdef struct Edge:  # One row of `edges`.
    int first
    int second


cdef struct Graph:
    Region* regions
    Edge* edges
    float* boundaries  # For each edge: the length, then each edge map's sum along the boundary.
    double* edge_costs
    int* neighbor_edges  # For each region: its edge to the region that is being merged, or -1.
    Py_ssize_t edge_count
    Py_ssize_t boundary_width


cdef inline double compute_hellinger_distance(
    const float* first, const float* second, int bin_count, double normalization
) noexcept nogil:
    cdef double overlap = 0
    cdef int index
    for index in range(bin_count):
        overlap += sqrt(first[index] * second[index])
    return sqrt(max(1 - overlap / normalization, 0.0))


cdef inline void compute_region_cues(
    Region* first, Region* second, float boundary_length, double image_area, double* cues
) noexcept nogil:
    """Fill `cues` in the order of merging.CUE_WEIGHTS. The divisors scale each to about the range 0 to 1."""
    cdef double normalization = sqrt(first.area * second.area)
    cdef double a_difference = first.a_sum / first.area - second.a_sum / second.area
    cdef double b_difference = first.b_sum / first.area - second.b_sum / second.area
    cues[0] = log(first.area * second.area / (first.area + second.area) / image_area * 100) / 4
    cues[1] = log((first.area + second.area) / image_area) / 4
    cues[2] = sqrt(boundary_length / min(first.perimeter, second.perimeter))
    cues[3] = log(boundary_length / sqrt(min(first.area, second.area))) / 3
    cues[4] = compute_hellinger_distance(first.color_histogram, second.color_histogram, COLOR_BINS, normalization)
    cues[5] = compute_hellinger_distance(first.texture_histogram, second.texture_histogram, TEXTURE_BINS, normalization)
    cues[6] = log(1 + fabs(first.lightness_sum / first.area - second.lightness_sum / second.area) / 4) / 3
    cues[7] = log(1 + sqrt(a_difference * a_difference + b_difference * b_difference) / 2) / 3


cdef double compute_edge_cost(
    Graph* graph, Py_ssize_t edge_index, const double* cue_weights, double image_area
) noexcept nogil:
    """Return the weighted sum of an edge's cues. Each weight is linear in the first cue, the log region size."""
    cdef Edge edge = graph.edges[edge_index]
    cdef float* boundary = graph.boundaries + edge_index * graph.boundary_width
    cdef double[REGION_CUES] region_cues
    cdef double cue
    cdef double cost = 0
    cdef Py_ssize_t index
    compute_region_cues(&graph.regions[edge.first], &graph.regions[edge.second], boundary[0], image_area, region_cues)
    for index in range(REGION_CUES + graph.boundary_width - 1):
        if index < REGION_CUES:
            cue = region_cues[index]
        else:
            cue = boundary[1 + index - REGION_CUES] / boundary[0]
        cost += (cue_weights[2 * index] + cue_weights[2 * index + 1] * region_cues[0]) * cue
    return cost


cdef Py_ssize_t find_cheapest_edge(
    Graph* graph, int changed_region, const double* cue_weights, double image_area, double* min_cost
) noexcept nogil:
    """Update the costs of the edges of `changed_region`, or all if it is -1, and return the cheapest edge."""
    cdef Py_ssize_t index
    cdef Py_ssize_t best_index = 0
    cdef double best_cost = INFINITY
    for index in range(graph.edge_count):
        if changed_region < 0 or graph.edges[index].first == changed_region:
            graph.neighbor_edges[graph.edges[index].second] = -1
            graph.edge_costs[index] = compute_edge_cost(graph, index, cue_weights, image_area)
        if graph.edge_costs[index] < best_cost:
            best_index = index
            best_cost = graph.edge_costs[index]
    min_cost[0] = best_cost
    return best_index


cdef inline void add_fields(const float* source, Py_ssize_t field_count, float* target) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(field_count):
        target[index] += source[index]


cdef inline void remove_edge(Graph* graph, Py_ssize_t index) noexcept nogil:
    """Overwrite edge `index` with the last edge."""
    cdef Py_ssize_t last = graph.edge_count - 1
    cdef Py_ssize_t width = graph.boundary_width
    cdef Py_ssize_t column
    for column in range(width):
        graph.boundaries[index * width + column] = graph.boundaries[last * width + column]
    graph.edges[index] = graph.edges[last]
    graph.edge_costs[index] = graph.edge_costs[last]
    graph.edge_count = last


cdef void redirect_edges(Graph* graph, int target, int source) noexcept nogil:
    """Replace the edges of both regions by one edge for each neighbor, with `target` first."""
    cdef Py_ssize_t index = 0
    cdef Py_ssize_t width = graph.boundary_width
    cdef Edge* edge
    cdef int neighbor
    while index < graph.edge_count:
        edge = &graph.edges[index]
        if edge.first == target or edge.first == source:
            neighbor = edge.second
        elif edge.second == target or edge.second == source:
            neighbor = edge.first
        else:
            index += 1
            continue
        if neighbor == target or neighbor == source:
            remove_edge(graph, index)
        elif graph.neighbor_edges[neighbor] >= 0:
            add_fields(graph.boundaries + index * width, width, graph.boundaries + graph.neighbor_edges[neighbor] * width)
            remove_edge(graph, index)
        else:
            edge.first = target
            edge.second = neighbor
            graph.neighbor_edges[neighbor] = <int>index
            index += 1


cdef void contract_edge(Graph* graph, Py_ssize_t index) noexcept nogil:
    """Merge the second region of edge `index` into the first."""
    cdef Edge edge = graph.edges[index]
    cdef Region* target = &graph.regions[edge.first]
    cdef float boundary_length = graph.boundaries[index * graph.boundary_width]
    add_fields(<float*>&graph.regions[edge.second], REGION_FIELDS, <float*>target)
    target.perimeter = max(target.perimeter - 2 * boundary_length, 1)
    redirect_edges(graph, edge.first, edge.second)


def merge_regions(
    const double[:, ::1] cue_weights,  # (8 + maps, 2): intercept and slope
    double image_area,
    float[:, ::1] regions,  # (n, 101) rows of Region; overwritten
    int[:, ::1] edges,  # (m, 2) rows of Edge; overwritten
    float[:, ::1] boundaries,  # (m, 1 + maps); overwritten
    double[::1] edge_costs,  # (m,) scratch
    int[::1] neighbor_edges,  # (n,) scratch, filled with -1
    int[:, ::1] merges,  # (n, 2) output: the target and the source region of each merge
    double[::1] merge_costs,  # (n,) output
):
    """Contract the cheapest edge until none remains, and return the number of merges."""
    check_size("regions.shape[1]", regions.shape[1], REGION_FIELDS)
    check_size("edges.shape[1]", edges.shape[1], 2)
    check_size("boundaries.shape[0]", boundaries.shape[0], edges.shape[0])
    check_min_size("boundaries.shape[1]", boundaries.shape[1], 1)
    check_size("cue_weights.shape[0]", cue_weights.shape[0], REGION_CUES + boundaries.shape[1] - 1)
    check_size("cue_weights.shape[1]", cue_weights.shape[1], 2)
    check_size("edge_costs.shape[0]", edge_costs.shape[0], edges.shape[0])
    check_size("neighbor_edges.shape[0]", neighbor_edges.shape[0], regions.shape[0])
    check_size("merges.shape[0]", merges.shape[0], regions.shape[0])
    check_size("merges.shape[1]", merges.shape[1], 2)
    check_size("merge_costs.shape[0]", merge_costs.shape[0], regions.shape[0])
    if edges.shape[0] == 0:
        return 0
    cdef Graph graph = Graph(
        regions=<Region*>&regions[0, 0],
        edges=<Edge*>&edges[0, 0],
        boundaries=&boundaries[0, 0],
        edge_costs=&edge_costs[0],
        neighbor_edges=&neighbor_edges[0],
        edge_count=edges.shape[0],
        boundary_width=boundaries.shape[1],
    )
    cdef Py_ssize_t merge_count = 0
    cdef Py_ssize_t index
    cdef int target = -1
    with nogil:
        while graph.edge_count:
            index = find_cheapest_edge(&graph, target, &cue_weights[0, 0], image_area, &merge_costs[merge_count])
            target = graph.edges[index].first
            merges[merge_count, 0] = target
            merges[merge_count, 1] = graph.edges[index].second
            merge_count += 1
            contract_edge(&graph, index)
    return merge_count
