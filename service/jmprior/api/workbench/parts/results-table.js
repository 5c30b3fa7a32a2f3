// A table of results, and the same rows as a CSV file.

import { csvText } from "../text/csv.js";
import { intervalText, medianText, probabilityText } from "../text/numbers.js";
import { h } from "./dom.js";
import { download } from "./transfer.js";

/**
 * @typedef {{ label: string, text: (row: Fields) => string, kind?: string }} Column `kind` is the class of its cells.
 */

/**
 * The columns for rows of `hazard_ratios`.
 * @param {string} interval The heading, such as "Prior interval". @returns {Column[]}
 */
export const hazardRatioColumns = (interval) => [
  { label: "Contrast", text: contrastText },
  { label: interval, text: intervalText, kind: "interval" },
  { label: "Median", text: medianText },
  { label: "P(HR\u00a0>\u00a01)", text: (row) => probabilityText(row.p_above_one, row.log_sd === 0) },
];

/** @param {Fields} row */
export const contrastText = ({ label, cause }) => (cause ? `${label} (${cause})` : label);

/**
 * The first column names each row. `withdrawn` keeps the names, and shows no figures.
 * @param {Column[]} columns @param {Fields[]} rows
 */
export function resultsTable([name, ...columns], rows, withdrawn = false) {
  const line = (/** @type {Fields} */ row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name.text(row)),
      columns.map(({ text, kind }) => h("td", { class: kind }, withdrawn ? "–" : text(row))),
    );
  const headings = [name, ...columns].map(({ label }) => h("th", { scope: "col" }, label));
  return h("table.results", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows.map(line)));
}

/**
 * Downloads the service's rows with all their columns and digits.
 * @param {string} name @param {Fields[] | undefined} rows
 */
export function csvButton(name, rows) {
  const click = () => download(new Blob([csvText(rows ?? [])], { type: "text/csv" }), `${name}.csv`);
  const label = `Download the ${name.replaceAll("-", " ")} as CSV`;
  return h("button", { type: "button", "aria-label": label, disabled: !rows?.length, click }, "CSV ↓");
}
