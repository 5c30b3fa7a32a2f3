// The pieces that both questions' answers are laid out with.

import { h } from "../../parts/dom.js";
import { csvButton, resultsTable } from "../../parts/results-table.js";
import { numberText, probabilityText, ratioText } from "../../text/numbers.js";
import { subjectsText } from "./sizing.js";

/** @typedef {import("../../parts/results-table.js").Column & { key?: string }} Column */

/** @param {(value: any) => string} write @returns {(key: string, label: string) => Column} */
const columnOf = (write) => (key, label) => ({ key, label, text: (row) => write(row[key]) });

export const textColumn = columnOf(String);
export const numberColumn = columnOf(numberText);
export const chanceColumn = columnOf(probabilityText);
export const ratioColumn = columnOf((ratio) => ratioText(ratio === null ? null : Math.log(ratio)));
export const subjectsColumn = columnOf(subjectsText);

/**
 * @typedef {object} TableOptions
 * @property {string} name That of its CSV file.
 * @property {string} title
 * @property {string} [note] What its columns mean.
 * @property {boolean} [folded]
 */

/**
 * A table with its download. It leaves out the columns that have no figure in any row.
 * @param {TableOptions} options @param {Column[]} columns @param {Fields[]} rows @param {boolean} current
 */
export function titledTable({ name, title, note, folded }, columns, rows, current) {
  if (!rows.length) return null;
  const filled = columns.filter(({ key }) => !key || rows.some((row) => row[key] !== null));
  const download = csvButton(name, current ? rows : undefined);
  const table = h("div.scrolls", { tabindex: "0", role: "region", "aria-label": title }, resultsTable(filled, rows));
  const hint = note && h("p.hint", {}, note);
  return folded
    ? h("details.table", { id: name }, h("summary", {}, title), table, h("div.heading", {}, hint, download))
    : h("div.table", { id: name }, h("div.heading", {}, h("h3", {}, title), download), table, hint);
}

/** The few figures that are read first, each a label and a value. @param {(string[] | false)[]} figures */
export const headlines = (figures) =>
  h(
    "dl.headlines",
    {},
    figures.map((each) => each && h("div", {}, h("dt", {}, each[0]), h("dd", {}, each[1]))),
  );
