// A table of results under its title, with its download.

import { h } from "./dom.js";
import { csvButton, resultsTable } from "./results-table.js";

/** @typedef {import("./results-table.js").Column & { key?: string }} Column `key` is the field that it shows. */

/**
 * @typedef {object} TableOptions
 * @property {string} name That of its CSV file.
 * @property {string} title
 * @property {string} [id] If it is not the name.
 * @property {string} [note] What its columns mean.
 * @property {boolean} [folded]
 */

/**
 * It leaves out the columns that have no figure in any row. Only `current` rows can be downloaded.
 * @param {TableOptions} options @param {Column[]} columns @param {Fields[]} rows @param {boolean} current
 */
export function titledTable({ name, title, id = name, note, folded }, columns, rows, current) {
  if (!rows.length) return null;
  const filled = columns.filter(({ key }) => !key || rows.some((row) => row[key] !== null));
  const download = csvButton(name, current ? rows : undefined);
  const table = h("div.scrolls", { tabindex: "0", role: "region", "aria-label": title }, resultsTable(filled, rows));
  const hint = note && h("p.hint", {}, note);
  return folded
    ? h("details.table", { id }, h("summary", {}, title), table, h("div.heading", {}, hint, download))
    : h("div.table", { id }, h("div.heading", {}, h("h3", {}, title), download), table, hint);
}
