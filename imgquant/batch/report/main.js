// The heading, the sort order and the filter of the file list, and start-up.

const SORT_LAST = Number.MAX_VALUE; // Finite, because the comparison subtracts two keys.

/**
 * Return the sort keys that apply to this report, by their label. The first is the default.
 * The sort is ascending and stable, so rows with equal keys stay in the order of the run.
 * @returns {Map<string, function(Row): number>}
 */
function createSortKeys() {
  const keys = new Map();
  if (report.comparesSizes) {
    keys.set("Lowest score", row => row.score ?? SORT_LAST);
    keys.set("Least saved", row => (row.outputBytes ? -getMaxOutputBytes(row) / row.inputBytes : SORT_LAST));
    keys.set("Largest", row => -getMaxOutputBytes(row));
  }
  keys.set("Name", () => 0);
  if (report.rows.some(row => row.objectCount !== null)) {
    keys.set("Most objects", row => (row.objectCount === null ? SORT_LAST : -row.objectCount));
  }
  return keys;
}

const sortKeys = createSortKeys();

/**
 * Return whether the row's name or status contains the query. A file that grew also matches "larger".
 * @param {Row} row
 * @param {string} query In lower case.
 * @returns {boolean}
 */
function matchesFilter(row, query) {
  const text = `${row.input} ${row.status} ${isLarger(row) ? "larger" : ""}`;
  return text.toLowerCase().includes(query);
}

/** Filter and sort the file list as the controls specify. Failed files come first in every order. */
function updateList() {
  const getSortKey = sortKeys.get(getElement("order").value);
  const query = getElement("filter").value.toLowerCase();
  const rows = report.rows.filter(row => matchesFilter(row, query));
  const getRank = row => (row.status === "failed" ? 0 : 1);
  setListedRows(rows.toSorted((a, b) => getRank(a) - getRank(b) || getSortKey(a) - getSortKey(b)));
}

document.body.dataset.job = report.job;
getElement("summary").textContent = report.summary;
getElement("command").textContent = report.command;
getElement("created").textContent = report.created;
getElement("class-chart").hidden = !report.hasClassChart || getChartRows(report.rows).length === 0;
for (const label of sortKeys.keys()) getElement("order").append(new Option(label));
getElement("order").addEventListener("change", updateList);
getElement("filter").addEventListener("input", updateList);
updateList();
