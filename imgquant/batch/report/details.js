// The details panel: the measurements, the outputs and the colors of the selected file.

const PIXEL_ESTIMATE_NAMES = ["diameter", "background", "smooth", "min_area"];
const OUTPUT_COLUMN_TITLES = ["Output", "Pixels", "Size", "Score"];

/**
 * Format the figures of one output.
 * @param {Row} row
 * @param {number} index In the row's `outputs`.
 * @returns {string[]}
 */
function formatOutputFigures(row, index) {
  const output = row.outputs[index];
  const bytes = hasVariants(row) ? output.bytes : row.outputBytes;
  const parts = [`${formatSize(row.inputBytes)} → ${formatSize(bytes)}, ${formatSizeChange(row.inputBytes, bytes)}`];
  if (output) parts.push(`score ${output.quality.toFixed(1)}`);
  if (index === 0 && row.psnr !== null) parts.push(`PSNR ${row.psnr.toFixed(1)} dB`);
  return parts;
}

/**
 * Format the dimensions of the input, and those of an output if they differ.
 * @param {{width: number, height: number}} input
 * @param {Output|undefined} output
 * @returns {string}
 */
function formatDimensionChange(input, output) {
  const isResized = output?.height && (output.width !== input.width || output.height !== input.height);
  return isResized ? `${formatDimensions(input)} → ${formatDimensions(output)}` : formatDimensions(input);
}

/**
 * Format the status and every measurement that the row has.
 * @param {Row} row
 * @param {number} viewIndex
 * @returns {string}
 */
function formatMeasurements(row, viewIndex) {
  const parts = [row.status];
  const input = row.width ? row : row.views[0]?.images.before;
  if (input) parts.push(formatDimensionChange(input, row.outputs[viewIndex]));
  if (row.outputBytes) parts.push(...formatOutputFigures(row, viewIndex));
  if (row.objectCount !== null) {
    parts.push(formatCount(row.objectCount, "object") + (row.viewCount > 1 ? ` in ${row.viewCount} pages` : ""));
  }
  if (row.filteredCount) parts.push(`${row.filteredCount.toLocaleString("en")} filtered out`);
  return parts.join(" · ");
}

/**
 * Format the values that were used for the options that can be estimated, or return "" if there are none.
 * @param {Row} row
 * @returns {string}
 */
function formatEstimates(row) {
  const parts = Object.entries(row.estimates).map(([name, value]) => {
    const option = name.replaceAll("_", "-");
    if (value === true) return option;
    const unit = typeof value === "number" && PIXEL_ESTIMATE_NAMES.includes(name) ? " px" : "";
    return `${option} ${value}${unit}`;
  });
  return parts.length > 0 ? `Parameters used: ${parts.join(" · ")}` : "";
}

/**
 * Create the table row of one variant. Its name is a button that shows it, if the report has its images.
 * @param {Row} row
 * @param {number} index In the row's `outputs`.
 * @param {boolean} isShown
 * @returns {HTMLElement}
 */
function createOutputRow(row, index, isShown) {
  const output = row.outputs[index];
  const position = row.outputBytes ? row.views.findIndex(view => view.index === index) : -1;
  const name = createElement(position < 0 ? "span" : "button", "", output.path.split(/[\\/]/).at(-1));
  if (position >= 0) {
    name.addEventListener("click", () => {
      selectView(position);
      document.querySelector(".outputs [aria-current] button").focus();
    });
  }
  const figures = output.bytes ? [formatDimensions(output), formatSize(output.bytes), output.quality.toFixed(1)] : [];
  const cells = [name, ...figures].map(content => createElement("td", "", content));
  const element = createElement("tr", output.bytes > row.inputBytes ? "error" : "", ...cells);
  if (isShown && position >= 0) element.ariaCurrent = true;
  return element;
}

/**
 * Create the table of a row's variants.
 * @param {Row} row
 * @param {number} viewIndex
 * @returns {HTMLElement}
 */
function createOutputTable(row, viewIndex) {
  const header = createElement("tr", "muted", ...OUTPUT_COLUMN_TITLES.map(title => createElement("th", "", title)));
  const rows = row.outputs.map((_, index) => createOutputRow(row, index, index === viewIndex));
  return createElement("table", "outputs", header, ...rows);
}

/**
 * Fill the details panel.
 * @param {Row|undefined} row Undefined if no file matches the filter.
 * @param {View|undefined} view Undefined if the row has no image.
 */
function showDetails(row, view) {
  const panel = getElement("details");
  if (!row) {
    panel.replaceChildren("No file matches the filter.");
    return;
  }
  const viewIndex = view?.index ?? 0;
  const output = row.output && (row.outputs[viewIndex]?.path ?? row.output);
  panel.replaceChildren(
    createElement("h2", "", output && output !== row.input ? `${row.input} → ${output}` : row.input),
    createElement("p", isLarger(row) && !hasVariants(row) ? "error" : "", formatMeasurements(row, viewIndex)),
    createElement("p", "", formatEstimates(row)),
    createElement("p", getStatusClass(row), row.message),
    createElement("p", "error", row.previewError && `The images could not be rendered: ${row.previewError}`),
    hasVariants(row) ? createOutputTable(row, viewIndex) : "",
    createColorList(row, view),
  );
}
