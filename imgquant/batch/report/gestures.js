// Pointer input of the viewer: the wheel and a pinch zoom, and a drag pans or moves the divider.

const WHEEL_DELTA_PER_DOUBLING = 300;

/** @type {Map<number, {x: number, y: number}>} The position of each pressed pointer, by its ID. */
const pointers = new Map();
let isDraggingDivider = false;

/**
 * Return the position of a pointer, in CSS pixels from the center of the viewer.
 * @param {MouseEvent} event
 * @returns {{x: number, y: number}}
 */
function getPointerOffset(event) {
  const bounds = viewer.getBoundingClientRect();
  return { x: event.clientX - bounds.left - bounds.width / 2, y: event.clientY - bounds.top - bounds.height / 2 };
}

/**
 * Return the midpoint of the first two pointers and the distance between them, which is 0 for one pointer.
 * @returns {{x: number, y: number, distance: number}}
 */
function measurePointers() {
  const [first, second = first] = pointers.values();
  return {
    x: (first.x + second.x) / 2,
    y: (first.y + second.y) / 2,
    distance: Math.hypot(first.x - second.x, first.y - second.y),
  };
}

/**
 * Zoom about the pointer.
 * @param {WheelEvent} event
 */
function handleWheel(event) {
  event.preventDefault();
  const { x, y } = getPointerOffset(event);
  setZoom(viewport.zoom * 2 ** (-event.deltaY / WHEEL_DELTA_PER_DOUBLING), x, y);
}

/**
 * Start to follow a pointer. A second one turns a drag of the divider into a pinch.
 * @param {PointerEvent} event
 */
function handlePointerDown(event) {
  pointers.set(event.pointerId, getPointerOffset(event));
  isDraggingDivider = pointers.size === 1 && event.target === dividerHandle;
  viewer.setPointerCapture(event.pointerId);
}

/**
 * Move the divider, or else keep the image points that are under the pointers there.
 * @param {PointerEvent} event
 */
function handlePointerMove(event) {
  if (!pointers.has(event.pointerId)) return;
  const previous = measurePointers();
  pointers.set(event.pointerId, getPointerOffset(event));
  const current = measurePointers();
  if (isDraggingDivider) {
    divider.value = 100 * (0.5 + current.x / viewer.clientWidth);
    layOutViewer();
    return;
  }
  panViewport(previous.x - current.x, previous.y - current.y);
  if (previous.distance > 0) setZoom((viewport.zoom * current.distance) / previous.distance, current.x, current.y);
}

viewer.addEventListener("wheel", handleWheel, { passive: false });
viewer.addEventListener("pointerdown", handlePointerDown);
viewer.addEventListener("pointermove", handlePointerMove);
for (const type of ["pointerup", "pointercancel"]) {
  viewer.addEventListener(type, event => pointers.delete(event.pointerId));
}
