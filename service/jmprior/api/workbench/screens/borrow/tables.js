// What the studies' and the experts' tables have in common.

import { h } from "../../parts/dom.js";
import { csvButton, resultsTable } from "../../parts/results-table.js";

/**
 * A titled table with its download.
 * @param {string} title @param {string} name That of the file.
 * @param {import("../../parts/results-table.js").Column[]} columns
 * @param {Fields[]} rows @param {boolean} current @param {string} [hint]
 */
export const titledTable = (title, name, columns, rows, current, hint) =>
  h(
    "section.table",
    { id: name },
    h("div.heading", {}, h("h3", {}, title), csvButton(name, current ? rows : undefined)),
    h("div.scrolls", { tabindex: "0", role: "region", "aria-label": title }, resultsTable(columns, rows)),
    hint && h("p.hint", {}, hint),
  );

/** @param {number | null} ratio */
export const logOf = (ratio) => (ratio === null ? null : Math.log(ratio));

/** A row of ratios, with the logs from which they are written. @param {Fields} row */
export const withLogs = ({ lower, median = null, upper }) => ({
  log_lower: logOf(lower),
  log_median: logOf(median),
  log_upper: logOf(upper),
});
