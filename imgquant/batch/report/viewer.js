// The images of the viewer, and the labels that state what each is and where its pixels come from.

/** @type {{row?: Row, view?: View}} What the viewer shows. */
let shown = {};

/**
 * Describe the embedded version of an image.
 * @param {ReportImage} image
 * @returns {string}
 */
function describeEmbeddedImage(image) {
  if (image.isExact) return "exact embedded copy";
  return `embedded preview${image.frameCount > 1 ? " of the first frame" : ""}, not the real pixels`;
}

/**
 * Display a blob. It gets a new URL each time, so an animation starts at its first frame.
 * @param {HTMLImageElement} element
 * @param {Blob} blob
 * @returns {Promise<boolean>} Whether the browser could decode it.
 */
async function displayBlob(element, blob) {
  const objectUrl = URL.createObjectURL(blob);
  const hasLoaded = await new Promise(resolve => {
    element.onload = () => resolve(true);
    element.onerror = () => resolve(false);
    element.src = objectUrl;
  });
  URL.revokeObjectURL(objectUrl);
  return hasLoaded;
}

/**
 * Replace the embedded image in an element by the verified file, if there is one.
 * @param {HTMLImageElement} element
 * @param {ReportImage} image
 * @returns {Promise<{origin: string, isExact: boolean}>} The pixels that the element then shows.
 */
async function loadBestImage(element, image) {
  const file = image.file && (await loadVerifiedFile(image));
  if (file && (await displayBlob(element, file))) return { origin: "verified file", isExact: true };

  const dataUrl = report.dataUrls[image.dataIndex];
  if (!(await displayBlob(element, await fetchBlob(dataUrl)))) {
    return { origin: "this browser cannot display its format", isExact: false };
  }
  const wasSearched = image.file && !file && ((CAN_FETCH_FILES && image.file.url) || pickedFiles.size > 0);
  const problem = wasSearched ? "; the file has changed or was not found" : "";
  return { origin: describeEmbeddedImage(image) + problem, isExact: image.isExact };
}

/**
 * Show an image on one side: at once its embedded version, and then its file if that can be verified.
 * @param {"left"|"right"} side
 * @param {ReportImage|undefined} image
 * @param {string} title
 */
async function showSide(side, image, title) {
  const container = getElement(side);
  const label = getElement(`${side}-label`);
  label.hidden = !image;
  container.replaceChildren();
  container.ariaBusy = Boolean(image);
  if (!image) return;

  const showLabel = ({ origin, isExact }) => {
    label.replaceChildren(title, " ", createElement("small", isExact ? "" : "warning", `(${origin})`));
  };
  const element = new Image();
  element.alt = title;
  element.src = report.dataUrls[image.dataIndex];
  container.append(element);
  showLabel({ origin: describeEmbeddedImage(image), isExact: image.isExact });

  const result = await loadBestImage(element, image);
  if (!element.isConnected) return; // Another image was selected while this one loaded.
  showLabel(result);
  container.ariaBusy = false;
  if (image.file && !result.isExact) getElement("preview-notice").hidden = false;
}

/**
 * Format the title of the input. If options transformed it, the title states both the file and the displayed image.
 * @param {Row} row
 * @param {ReportImage} image
 * @returns {string}
 */
function formatBeforeTitle(row, image) {
  const title = `Before, ${formatSize(row.inputBytes)}`;
  if (image.bytes !== null) return title;
  if (image.width === row.width && image.height === row.height) return `${title}, shown with its transparency changed`;
  return `${title} at ${formatDimensions(row)}, shown resized to ${formatDimensions(image)}`;
}

/** Show the input of the current view on the left, and its output or overlay on the right. */
function showImages() {
  const { row, view } = shown;
  const { before, after, overlay } = view?.images ?? {};
  const showsOverlay = overlay && (getElement("result").value === "overlay" || !after);
  const result = showsOverlay ? overlay : after;
  getElement("preview-notice").hidden = true;
  getElement("replay").hidden = ![before, result].some(image => image?.frameCount > 1 && (image.isExact || image.file));
  if (report.comparesSizes) {
    showSide("left", before, before && formatBeforeTitle(row, before));
    showSide("right", result, result && `After, ${formatSize(result.bytes)}`);
  } else {
    showSide("left", before, "Input");
    showSide("right", result, showsOverlay ? "Overlay" : "Classes");
  }
  dividerHandle.hidden = !result;
  getElement("divider-control").hidden = !result;
  getElement("result").hidden = !(overlay && after);
  getElement("no-image").hidden = Boolean(before || result);
  document.body.classList.toggle("without-image", !(before || result));
  setImageSize(result ?? before);
  layOutViewer();
}

/**
 * Format the name of a view, for the control that selects it.
 * @param {Row} row
 * @param {View} view
 * @returns {string}
 */
function formatViewName(row, view) {
  const output = row.outputs[view.index];
  if (!output?.bytes) return `Page ${view.index + 1} of ${row.viewCount}`;
  return `${output.format.toUpperCase()}, ${formatDimensions(output)}`;
}

/**
 * Show one page or output of the current row, in the viewer and in the details panel.
 * @param {number} position In the row's `views`. It is clamped to them.
 */
function selectView(position) {
  const views = shown.row?.views ?? [];
  const clampedPosition = clamp(position, 0, Math.max(views.length - 1, 0));
  getElement("view").selectedIndex = clampedPosition;
  shown.view = views[clampedPosition];
  showImages();
  showDetails(shown.row, shown.view);
}

/**
 * Select the next or the previous view.
 * @param {number} step
 */
function stepView(step) {
  selectView(getElement("view").selectedIndex + step);
}

/**
 * Show the first view of a row.
 * @param {Row|undefined} row Undefined if no file matches the filter.
 */
function showRow(row) {
  const views = row?.views ?? [];
  shown = { row };
  getElement("view").replaceChildren(...views.map(view => new Option(formatViewName(row, view))));
  getElement("view-control").hidden = views.length < 2;
  selectView(0);
}

getElement("result").addEventListener("change", showImages);
getElement("replay").addEventListener("click", showImages);
getElement("view").addEventListener("change", event => selectView(event.target.selectedIndex));
getElement("previous-view").addEventListener("click", () => stepView(-1));
getElement("next-view").addEventListener("click", () => stepView(1));
getElement("pick-directory").addEventListener("click", () => getElement("directory").click());
getElement("directory").addEventListener("change", event => {
  addPickedFiles(event.target.files);
  event.target.value = ""; // Otherwise picking the same directory again would raise no event.
  showImages();
});
bindKeys(viewer, { PageUp: () => stepView(-1), PageDown: () => stepView(1) });
