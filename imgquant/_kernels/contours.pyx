"""Trace the boundaries of connected components along pixel edges (crack following)."""

from libc.stdint cimport int32_t, uint8_t

from imgquant._kernels.common cimport check_size

cdef enum:
    EAST = 0
    DIRECTION_COUNT = 4

# By direction: east, south, west and north, with y pointing down.
cdef int[4] STEP_X = [1, 0, -1, 0]
cdef int[4] STEP_Y = [0, 1, 0, -1]
# The pixel that lies ahead of a vertex and to the right. The one to the left is that of the previous direction.
cdef int[4] RIGHT_COLUMN = [0, -1, -1, 0]
cdef int[4] RIGHT_ROW = [0, 0, -1, -1]


cdef inline int32_t get_component(const int32_t[:, ::1] components, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    if 0 <= row < components.shape[0] and 0 <= column < components.shape[1]:
        return components[row, column]
    return 0


cdef Py_ssize_t trace_ring(
    const int32_t[:, ::1] components,
    Py_ssize_t row,
    Py_ssize_t column,
    Py_ssize_t vertex_count,
    uint8_t[:, ::1] is_visited,
    int32_t[:, ::1] vertices,
) noexcept nogil:
    """Follow the ring through the top edge of a pixel, with the component on the right. Return the new count."""
    cdef int32_t component = components[row, column]
    cdef Py_ssize_t x = column
    cdef Py_ssize_t y = row
    cdef int direction = EAST
    cdef int left, next_direction
    while True:
        if direction == EAST:
            is_visited[y, x] = True
        x += STEP_X[direction]
        y += STEP_Y[direction]
        left = (direction + DIRECTION_COUNT - 1) % DIRECTION_COUNT
        # Turning left at a diagonal contact separates the two outside pixels, so that no ring touches itself.
        if get_component(components, y + RIGHT_ROW[left], x + RIGHT_COLUMN[left]) == component:
            next_direction = left
        elif get_component(components, y + RIGHT_ROW[direction], x + RIGHT_COLUMN[direction]) == component:
            next_direction = direction
        else:
            next_direction = (direction + 1) % DIRECTION_COUNT
        if next_direction != direction:
            if vertex_count < vertices.shape[0]:
                vertices[vertex_count, 0] = <int32_t>x
                vertices[vertex_count, 1] = <int32_t>y
            vertex_count += 1
        direction = next_direction
        if x == column and y == row and direction == EAST:
            return vertex_count


def trace_rings(
    const int32_t[:, ::1] components, uint8_t[:, ::1] is_visited, int32_t[:, ::1] vertices, Py_ssize_t[:, ::1] rings
):
    """Trace every ring of the nonzero, 4-connected `components`, and return the numbers of vertices and rings.

    `is_visited` must be zero. `vertices` receives each corner as (x, y), and `rings` the component of each ring and
    the end of its vertices. What does not fit is only counted. A component's first ring is its exterior.
    """
    check_size("is_visited.shape[0]", is_visited.shape[0], components.shape[0])
    check_size("is_visited.shape[1]", is_visited.shape[1], components.shape[1])
    check_size("vertices.shape[1]", vertices.shape[1], 2)
    check_size("rings.shape[1]", rings.shape[1], 2)
    cdef Py_ssize_t row, column
    cdef Py_ssize_t vertex_count = 0
    cdef Py_ssize_t ring_count = 0
    cdef int32_t component
    with nogil:
        for row in range(components.shape[0]):
            for column in range(components.shape[1]):
                component = components[row, column]
                if component == 0 or is_visited[row, column] or get_component(components, row - 1, column) == component:
                    continue
                vertex_count = trace_ring(components, row, column, vertex_count, is_visited, vertices)
                if ring_count < rings.shape[0]:
                    rings[ring_count, 0] = component
                    rings[ring_count, 1] = vertex_count
                ring_count += 1
    return vertex_count, ring_count
