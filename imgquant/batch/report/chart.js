// The class chart: one stacked bar of class fractions for each listed file.

const BAR_HEIGHT_FRACTION = 0.94; // The rest of the canvas holds the marker of the selected file.
// These are in device pixels.
const CHART_GAP = 2;
const MIN_SPACED_COLUMN_WIDTH = 6;
const MIN_MARKER_WIDTH = 3;

const chart = getElement("chart");

/**
 * Return the rows that have a bar.
 * @param {Row[]} rows
 * @returns {Row[]}
 */
function getChartRows(rows) {
  return rows.filter(row => row.colors.length > 0);
}

/**
 * Draw one bar, with class 1 at the bottom.
 * @param {CanvasRenderingContext2D} context
 * @param {Color[]} colors
 * @param {{left: number, width: number, height: number}} bar In device pixels.
 */
function drawBar(context, colors, bar) {
  const totalShare = colors.reduce((sum, color) => sum + color.share, 0); // Each page of a stack sums to 1.
  let top = bar.height;
  for (const color of colors.toSorted((a, b) => a.label - b.label)) {
    const height = (bar.height * color.share) / totalShare;
    top -= height;
    context.fillStyle = color.hex;
    context.fillRect(bar.left, top, bar.width, height);
  }
}

/**
 * Draw the chart, and mark the selected file.
 * @param {Row[]} rows
 * @param {Row|undefined} selectedRow
 */
function drawChart(rows, selectedRow) {
  chart.width = chart.clientWidth * devicePixelRatio;
  chart.height = chart.clientHeight * devicePixelRatio;
  const context = chart.getContext("2d");
  const chartRows = getChartRows(rows);
  const columnWidth = chart.width / chartRows.length;
  const width = columnWidth > MIN_SPACED_COLUMN_WIDTH ? columnWidth - CHART_GAP : Math.ceil(columnWidth);
  const height = chart.height * BAR_HEIGHT_FRACTION;
  for (const [column, row] of chartRows.entries()) {
    const left = Math.floor(column * columnWidth);
    drawBar(context, row.colors, { left, width, height });
    if (row === selectedRow) {
      context.fillStyle = getComputedStyle(document.body).color;
      context.fillRect(left, height + CHART_GAP, Math.max(width, MIN_MARKER_WIDTH), chart.height);
    }
  }
}

/**
 * Return the row whose bar is at a horizontal position.
 * @param {Row[]} rows
 * @param {number} offsetX In CSS pixels from the left edge of the chart.
 * @returns {Row|undefined}
 */
function findChartRow(rows, offsetX) {
  const chartRows = getChartRows(rows);
  return chartRows[Math.floor((chartRows.length * offsetX) / chart.clientWidth)];
}
