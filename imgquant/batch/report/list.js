// The file list and its selection. The list is virtualized: only the rows in the viewport are in the document.

const ROW_HEIGHT = 54; // In CSS pixels; it must equal the height of .row in page.css.
const OVERSCAN_ROW_COUNT = 5; // Rendered beyond each end of the viewport.
const PAGE_ROW_COUNT = 10; // The step of Page Up and Page Down.
const MAX_STRIP_COLORS = 256;
const STRIP_FLEX_SCALE = 1000; // Flex factors that sum to less than 1 would not fill the strip.

const fileList = getElement("list");
/** @type {Row[]} The rows that match the filter, in the selected order. */
let listedRows = [];
let selectedIndex = 0;

/**
 * Create a strip in which each color's width is proportional to its share.
 * @param {Color[]} colors
 * @returns {HTMLElement}
 */
function createColorStrip(colors) {
  const swatches = colors.slice(0, MAX_STRIP_COLORS).map(color => {
    const swatch = createSwatch("", formatHex(color));
    swatch.style.flexGrow = STRIP_FLEX_SCALE * (color.share ?? 1);
    return swatch;
  });
  return createElement("span", "strip", ...swatches);
}

/**
 * Create the thumbnail of the output, or else of the input, or else a placeholder.
 * @param {Row} row
 * @returns {HTMLElement}
 */
function createThumbnail(row) {
  if (!row.thumbnail) return createElement("span", "thumbnail");
  const thumbnail = createElement("img", "thumbnail");
  thumbnail.src = row.thumbnail;
  thumbnail.alt = "";
  return thumbnail;
}

/**
 * Format the score, or else the number of objects.
 * @param {Row} row
 * @returns {string}
 */
function formatMainMeasurement(row) {
  if (row.score !== null) return `score ${row.score.toFixed(1)}`;
  if (row.objectCount !== null) return `${row.objectCount} obj.`;
  return "";
}

/**
 * Create the cell under the file name: the error, or else the colors, or else the sizes, or else the notes.
 * @param {Row} row
 * @returns {HTMLElement}
 */
function createDescriptionCell(row) {
  if (row.colors.length > 0 && row.status !== "failed") return createColorStrip(row.colors);
  return createElement("span", "muted", row.outputBytes ? formatSizes(row) : row.message);
}

/**
 * Create the cell with the change in size to the largest output, or else the status.
 * @param {Row} row
 * @returns {HTMLElement}
 */
function createStatusCell(row) {
  const outputBytes = getMaxOutputBytes(row);
  if (outputBytes && outputBytes !== row.inputBytes) {
    return createElement("span", isLarger(row) ? "error" : "success", formatSizeChange(row.inputBytes, outputBytes));
  }
  return createElement("span", getStatusClass(row), row.status);
}

/**
 * Create the element of one row.
 * @param {Row} row
 * @param {number} index In `listedRows`.
 * @returns {HTMLElement}
 */
function createRowElement(row, index) {
  const element = createElement(
    "div",
    "row",
    createThumbnail(row),
    createElement("span", "path", createElement("bdi", "", row.input)),
    createDescriptionCell(row),
    createElement("span", "measurement", formatMainMeasurement(row)),
    createStatusCell(row),
  );
  element.id = `row-${index}`;
  element.title = row.input;
  element.role = "option";
  element.ariaSelected = index === selectedIndex;
  element.ariaPosInSet = index + 1;
  element.ariaSetSize = listedRows.length;
  element.style.top = `${index * ROW_HEIGHT}px`;
  element.addEventListener("click", () => selectRow(index));
  return element;
}

/** Render the rows in and near the viewport. */
function renderList() {
  const container = getElement("rows");
  container.style.height = `${listedRows.length * ROW_HEIGHT}px`;
  const start = Math.max(Math.floor(fileList.scrollTop / ROW_HEIGHT) - OVERSCAN_ROW_COUNT, 0);
  const rowCount = Math.ceil(fileList.clientHeight / ROW_HEIGHT) + 2 * OVERSCAN_ROW_COUNT;
  const rows = listedRows.slice(start, start + rowCount);
  container.replaceChildren(...rows.map((row, offset) => createRowElement(row, start + offset)));
}

/**
 * Select a row, scroll it into view, and show it in the chart, the viewer and the details panel.
 * @param {number} index In `listedRows`. It is clamped to the list.
 */
function selectRow(index) {
  selectedIndex = clamp(index, 0, Math.max(listedRows.length - 1, 0));
  const rowTop = selectedIndex * ROW_HEIGHT;
  fileList.scrollTop = clamp(fileList.scrollTop, rowTop + ROW_HEIGHT - fileList.clientHeight, rowTop);
  fileList.setAttribute("aria-activedescendant", `row-${selectedIndex}`);
  renderList();

  const row = listedRows[selectedIndex];
  if (!getElement("class-chart").hidden) drawChart(listedRows, row);
  showRow(row);
}

/**
 * Replace the listed rows, and select the first.
 * @param {Row[]} rows
 */
function setListedRows(rows) {
  listedRows = rows;
  selectRow(0);
}

fileList.addEventListener("scroll", renderList);
new ResizeObserver(renderList).observe(fileList);
chart.addEventListener("click", event => selectRow(listedRows.indexOf(findChartRow(listedRows, event.offsetX))));
bindKeys(fileList, {
  ArrowDown: () => selectRow(selectedIndex + 1),
  ArrowUp: () => selectRow(selectedIndex - 1),
  PageDown: () => selectRow(selectedIndex + PAGE_ROW_COUNT),
  PageUp: () => selectRow(selectedIndex - PAGE_ROW_COUNT),
  Home: () => selectRow(0),
  End: () => selectRow(listedRows.length - 1),
});
