// The pan, the zoom and the divider, which the two images of the viewer share.

const MIN_ZOOM = 0.01;
const MAX_ZOOM = 64;
const MAX_FIT_ZOOM = 8; // Keeps a small icon recognizable.
const KEYBOARD_PAN_STEP = 40; // CSS pixels.

const viewer = getElement("viewer");
const divider = getElement("divider");
const dividerHandle = getElement("divider-handle");
const viewport = {
  zoom: 1, // CSS pixels for each image pixel.
  centerX: 0, // The image coordinates at the center of the viewer.
  centerY: 0,
  imageWidth: 1,
  imageHeight: 1,
  isFitted: true, // Until the user pans or zooms, the viewport follows the size of the viewer.
};

/** Center the image at the largest zoom that shows all of it. A magnification is a whole number. */
function fitViewport() {
  const zoom = Math.min(viewer.clientWidth / viewport.imageWidth, viewer.clientHeight / viewport.imageHeight);
  viewport.zoom = zoom > 1 ? Math.min(Math.floor(zoom), MAX_FIT_ZOOM) : zoom;
  viewport.centerX = viewport.imageWidth / 2;
  viewport.centerY = viewport.imageHeight / 2;
}

/** Position both images and the divider. */
function layOutViewer() {
  if (viewport.isFitted) fitViewport();
  viewport.centerX = clamp(viewport.centerX, 0, viewport.imageWidth);
  viewport.centerY = clamp(viewport.centerY, 0, viewport.imageHeight);
  const { zoom, centerX, centerY, imageWidth, imageHeight } = viewport;
  for (const { style } of viewer.querySelectorAll("img")) {
    style.left = `${Math.round(viewer.clientWidth / 2 - centerX * zoom)}px`;
    style.top = `${Math.round(viewer.clientHeight / 2 - centerY * zoom)}px`;
    style.width = `${imageWidth * zoom}px`;
    style.height = `${imageHeight * zoom}px`;
    style.imageRendering = zoom >= 1 ? "pixelated" : "auto";
  }
  viewer.style.setProperty("--divider", dividerHandle.hidden ? "100%" : `${divider.value}%`);
  getElement("zoom").value = formatPercent(zoom, 0);
}

/**
 * Zoom about a fixed point.
 * @param {number} requestedZoom
 * @param {number} [offsetX] The fixed point, in CSS pixels from the center of the viewer.
 * @param {number} [offsetY]
 */
function setZoom(requestedZoom, offsetX = 0, offsetY = 0) {
  const zoom = clamp(requestedZoom, MIN_ZOOM, MAX_ZOOM);
  const scaleChange = 1 / viewport.zoom - 1 / zoom;
  viewport.zoom = zoom;
  viewport.centerX += offsetX * scaleChange;
  viewport.centerY += offsetY * scaleChange;
  viewport.isFitted = false;
  layOutViewer();
}

/** Zoom in to the next power of two, at which all image pixels have the same size on the screen. */
function zoomIn() {
  setZoom(2 ** Math.floor(Math.log2(viewport.zoom) + 1));
}

/** Zoom out to the next power of two. */
function zoomOut() {
  setZoom(2 ** Math.ceil(Math.log2(viewport.zoom) - 1));
}

/** Show the whole image. */
function zoomToFit() {
  viewport.isFitted = true;
  layOutViewer();
}

/**
 * Move the viewport over the image.
 * @param {number} deltaX In CSS pixels.
 * @param {number} deltaY
 */
function panViewport(deltaX, deltaY) {
  viewport.centerX += deltaX / viewport.zoom;
  viewport.centerY += deltaY / viewport.zoom;
  viewport.isFitted = false;
  layOutViewer();
}

/**
 * Adopt the size of an image. The pan and zoom are kept between images of one size.
 * @param {ReportImage|undefined} image
 */
function setImageSize(image) {
  if (!image || (image.width === viewport.imageWidth && image.height === viewport.imageHeight)) return;
  viewport.imageWidth = image.width;
  viewport.imageHeight = image.height;
  viewport.isFitted = true;
}

getElement("zoom-in").addEventListener("click", zoomIn);
getElement("zoom-out").addEventListener("click", zoomOut);
getElement("zoom-actual").addEventListener("click", () => setZoom(1));
getElement("zoom-fit").addEventListener("click", zoomToFit);
getElement("background").addEventListener("change", event => {
  viewer.className = event.target.value;
});
divider.addEventListener("input", layOutViewer);
new ResizeObserver(layOutViewer).observe(viewer);
bindKeys(viewer, {
  ArrowLeft: () => panViewport(-KEYBOARD_PAN_STEP, 0),
  ArrowRight: () => panViewport(KEYBOARD_PAN_STEP, 0),
  ArrowUp: () => panViewport(0, -KEYBOARD_PAN_STEP),
  ArrowDown: () => panViewport(0, KEYBOARD_PAN_STEP),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  1: () => setZoom(1),
  0: zoomToFit,
});
