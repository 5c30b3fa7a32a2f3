// An editable table that takes a paste from a spreadsheet.

import { change } from "../draft/store.js";
import { readTable } from "../text/csv.js";
import { capitalized } from "../text/wording.js";
import { h } from "./dom.js";
import { addButton, group, input, removeButton } from "./fields.js";
import { notify } from "./notice.js";

export const MOST_ROWS = 500;

/**
 * @typedef {import("./fields.js").TextOptions & { key: string, label: string, aliases?: string[] }} GridColumn
 * `aliases` are other headings that it is known by.
 *
 * @typedef {(text: string, top: number, left: number) => boolean} Paste
 * Takes what is pasted in a cell. It returns false to leave it to that cell, as plain text.
 */

const bare = (/** @type {string} */ name) => name.toLowerCase().replace(/[\s_.-]/g, "");

/**
 * The column under each pasted cell: by its heading if the first line has headings, or else by position.
 * @param {string[]} first @param {GridColumn[]} columns @param {number} start
 */
function layout(first, columns, start) {
  const named = first.map((cell) =>
    columns.find(({ key, label, aliases = [] }) => [key, label, ...aliases].map(bare).includes(bare(cell))),
  );
  // One match could be a name that happens to be a heading, unless it is all that the line holds.
  const headed = named.filter(Boolean).length >= Math.min(2, first.length);
  return { headed, targets: headed ? named : columns.slice(start) };
}

/**
 * @param {string[][]} lines
 * @param {Place} list @param {GridColumn[]} columns @param {number} top @param {number} left
 */
function paste(lines, list, columns, top, left) {
  const { headed, targets } = layout(lines[0], columns, left);
  const rows = lines.slice(headed ? 1 : 0);
  const stray = rows.flatMap((cells) => [...cells.keys()].filter((at) => cells[at].trim() && !targets[at]));
  if (!headed && stray.length) return notify("Nothing was pasted: it has more columns than the table has from there.");
  if (targets.some((column, at) => column && targets.indexOf(column) < at)) {
    return notify("Nothing was pasted: two of its headings mean the same column.");
  }
  if (top + rows.length > MOST_ROWS) return notify(`Nothing was pasted: the table holds ${MOST_ROWS} rows at most.`);
  const passedOver = [...new Set(stray)].map((at) => `“${lines[0][at] ?? ""}”`).join(", ");
  const pasted = `${rows.length === 1 ? "1 row was" : `${rows.length} rows were`} pasted.`;
  change(
    (draft) => {
      for (const [down, cells] of rows.entries()) {
        targets.forEach(
          (column, at) =>
            column &&
            list
              .at(top + down)
              .at(column.key)
              .set(draft, cells[at] ?? ""),
        );
      }
    },
    { notice: passedOver ? `${pasted} The table has no column for ${passedOver}, which was left out.` : pasted },
  );
}

/**
 * A row that is all blank is no error, and has no entry among the form's values.
 * @param {Place} list
 * @param {GridColumn[]} columns
 * @param {string} what One row, such as "study".
 * @param {string} title
 * @param {Paste} [ownPaste] For a table whose pasted cells are not its own, one for one.
 */
export function grid(list, columns, what, title, ownPaste) {
  /** @type {Paste} */
  const plainPaste = (text, top, left) => {
    const lines = readTable(text, "\t");
    if (lines.flat().length < 2) return false;
    paste(lines, list, columns, top, left);
    return true;
  };
  const line = (/** @type {Place} */ item, /** @type {number} */ top) => {
    const unused = columns.every(({ key }) => !String(item.value?.[key] ?? "").trim());
    const cell = (/** @type {GridColumn} */ column, /** @type {number} */ left) => {
      const blank = column.blank ?? (unused ? "" : undefined);
      const take = (/** @type {ClipboardEvent} */ event) => {
        if ((ownPaste ?? plainPaste)(event.clipboardData?.getData("text/plain") ?? "", top, left))
          event.preventDefault();
      };
      const label = `${capitalized(what)} ${top + 1}, ${column.label}`;
      return h(
        "td",
        { "data-type": column.type },
        input(item.at(column.key), label, { ...column, blank, paste: take }),
      );
    };
    const remove = list.items.length > 1 && removeButton(list, top, `${what} ${top + 1}`);
    const attributes = { "data-group": item.path, "aria-label": `${capitalized(what)} ${top + 1}` };
    return h("tr", attributes, columns.map(cell), h("td.end", {}, remove));
  };
  const headings = h(
    "tr",
    {},
    columns.map(({ label }) => h("th", { scope: "col" }, label)),
    h("td.end"),
  );
  const table = h("table", {}, h("thead", {}, headings), h("tbody", {}, list.items.map(line)));
  return group(
    list,
    title,
    "div.grid",
    h("div.scrolls", {}, table),
    addButton(list, `Add a ${what}`, () => ({})),
  );
}

/** The rows in use among a grid's values, and the place in the grid of each. @param {Fields[] | undefined} values */
export function gridRows(values = []) {
  const places = [...values.keys()].filter((place) => values[place]);
  return { rows: places.map((place) => values[place]), places };
}
