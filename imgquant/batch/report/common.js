// The report's data, and helpers for the other scripts. page.py concatenates all scripts, with this one first.

"use strict";

/**
 * @typedef {object} ReportImage
 * @property {number} width In pixels of the full image.
 * @property {number} height
 * @property {number} frameCount
 * @property {?number} bytes The size of its file. Null for an image that was computed, such as a resized input.
 * @property {number} dataIndex The index of the embedded image in `report.dataUrls`.
 * @property {boolean} isExact Whether the embedded image has all frames and pixels of the full one.
 * @property {?{url: ?string, integrity: string}} file The relative URL of a local file that browsers display, and the
 *   digest of its content at the time of the run, in the syntax of Subresource Integrity.
 */

/**
 * @typedef {object} View The images of one page of a stack, or of one output.
 * @property {number} index The page or the output, from 0.
 * @property {{before?: ReportImage, after?: ReportImage, overlay?: ReportImage}} images
 * @property {string} [palette] The colors of an indexed output, as eight hex digits each.
 */

/**
 * @typedef {object} Output A file that `compress` wrote. A dry run knows only the path.
 * @property {string} path
 * @property {?string} format
 * @property {?number} width
 * @property {?number} height
 * @property {?number} bytes
 * @property {?number} quality The perceptual score.
 */

/**
 * @typedef {object} Color A palette color, or a class of a segmentation.
 * @property {string} hex
 * @property {number} [alpha] From 0 to 255.
 * @property {Object<string, string>} [ramp] The hex code of each step of its tonal ramp.
 * @property {Object<string, string>} [ramp_text] The hex code of a legible text color for each step.
 * @property {?number} [share] The fraction of the pixels, from 0 to 1.
 * @property {string} [name]
 * @property {number} [label] The class number.
 * @property {number} [page] The page of a stack, from 1.
 * @property {number} [area] In square units.
 * @property {string} [unit]
 */

/**
 * @typedef {object} Row The result for one file.
 * @property {string} input
 * @property {string} output
 * @property {string} status
 * @property {string} message The error, or the notes.
 * @property {?number} width Of the input, in pixels.
 * @property {?number} height
 * @property {?number} inputBytes
 * @property {?number} outputBytes Of the first output. Null unless the report compares sizes.
 * @property {?number} psnr In decibels.
 * @property {?number} score The lowest perceptual score of the outputs.
 * @property {Output[]} outputs
 * @property {?number} objectCount
 * @property {?number} filteredCount The number of objects that the filters removed.
 * @property {Object<string, string|number|boolean|null>} estimates The values used for options that can be estimated.
 * @property {Color[]} colors
 * @property {?string} thumbnail A data URL.
 * @property {View[]} views
 * @property {number} viewCount The number of pages or outputs, of which `views` may be a subset.
 * @property {string} previewError Why the images could not be rendered, or "".
 */

/**
 * @type {{job: string, summary: string, command: string, created: string, comparesSizes: boolean,
 *   hasClassChart: boolean, rows: Row[], dataUrls: string[]}}
 */
const report = JSON.parse(getElement("report-data").textContent);

const SIZE_UNITS = [
  { bytes: 1e9, symbol: "GB" },
  { bytes: 1e6, symbol: "MB" },
  { bytes: 1e3, symbol: "KB" },
];

/**
 * Return the element with this ID.
 * @param {string} id
 * @returns {HTMLElement}
 */
function getElement(id) {
  return document.getElementById(id);
}

/**
 * Create an element. Strings among the children become text nodes, so a file name is never parsed as markup.
 * @param {string} tagName
 * @param {string} className
 * @param {...(Node|string)} children
 * @returns {HTMLElement}
 */
function createElement(tagName, className, ...children) {
  const element = document.createElement(tagName);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * Create an empty span that is filled with a color.
 * @param {string} className
 * @param {string} hex
 * @returns {HTMLElement}
 */
function createSwatch(className, hex) {
  const swatch = createElement("span", className);
  swatch.style.backgroundColor = hex;
  return swatch;
}

/**
 * Run an action when its key is pressed without Ctrl, Alt or Meta.
 * @param {HTMLElement} target
 * @param {Object<string, function(): void>} actions By the value of `KeyboardEvent.key`.
 */
function bindKeys(target, actions) {
  target.addEventListener("keydown", event => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/**
 * Limit a value to a closed interval.
 * @param {number} value
 * @param {number} min
 * @param {number} max
 * @returns {number}
 */
function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/**
 * Return whether the input has several outputs, in different widths or formats.
 * @param {Row} row
 * @returns {boolean}
 */
function hasVariants(row) {
  return row.outputs.length > 1;
}

/**
 * Return the size of the largest output, or 0 if there is none. A browser loads one variant, so they are not summed.
 * @param {Row} row
 * @returns {number}
 */
function getMaxOutputBytes(row) {
  return hasVariants(row) ? Math.max(...row.outputs.map(output => output.bytes ?? 0)) : (row.outputBytes ?? 0);
}

/**
 * Return whether an output is larger than the input.
 * @param {Row} row
 * @returns {boolean}
 */
function isLarger(row) {
  return getMaxOutputBytes(row) > row.inputBytes;
}

/**
 * Format a fraction as a percentage.
 * @param {number} fraction
 * @param {number} decimalCount
 * @returns {string}
 */
function formatPercent(fraction, decimalCount) {
  return `${(100 * fraction).toFixed(decimalCount)}%`;
}

/**
 * Format a number of things, such as "1 object" or "1,200 objects".
 * @param {number} count
 * @param {string} noun In the singular.
 * @returns {string}
 */
function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Format a width and a height in pixels.
 * @param {{width: number, height: number}} size
 * @returns {string}
 */
function formatDimensions({ width, height }) {
  return `${width} × ${height}`;
}

/**
 * Format a size in decimal units, as the command does.
 * @param {number} bytes
 * @returns {string}
 */
function formatSize(bytes) {
  const unit = SIZE_UNITS.find(candidate => bytes >= candidate.bytes);
  return unit ? `${(bytes / unit.bytes).toFixed(1)} ${unit.symbol}` : `${bytes} B`;
}

/**
 * Format the size of the input, and that of the output or the number of outputs.
 * @param {Row} row
 * @returns {string}
 */
function formatSizes(row) {
  const result = hasVariants(row) ? formatCount(row.outputs.length, "output") : formatSize(row.outputBytes);
  return `${formatSize(row.inputBytes)} → ${result}`;
}

/**
 * Format the relative change in size, such as "62% saved".
 * @param {number} inputBytes
 * @param {number} outputBytes
 * @returns {string}
 */
function formatSizeChange(inputBytes, outputBytes) {
  if (outputBytes === inputBytes) return "same size";
  const change = Math.abs(1 - outputBytes / inputBytes);
  return `${formatPercent(change, 0)} ${outputBytes > inputBytes ? "larger" : "saved"}`;
}

/**
 * Return the CSS class for a row's status or message.
 * @param {Row} row
 * @returns {string}
 */
function getStatusClass(row) {
  return row.status === "failed" ? "error" : "muted";
}
