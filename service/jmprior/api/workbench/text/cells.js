// Numbers as statistical software and spreadsheets write them, with a decimal point or a decimal comma.

import { refuse } from "../service/problem.js";

const WRITTEN = { ".": /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, ",": /^[+-]?(\d+,?\d*|,\d+)(e[+-]?\d+)?$/i };
const NO_NUMBER = /^(NA|NaN|[+-]?Inf|#N\/A)$/i;

/** @typedef {"." | ","} Mark */

/** Journals print dashes for minus signs, and raised points. @param {string} text */
export const tidy = (text) =>
  text
    .replace(/[−‐‑‒–—]/g, "-")
    .replace(/(?<=\d)[·‧∙](?=\d)/g, ".")
    .replace(/\s+/g, " ")
    .trim();

/** With either decimal mark. @param {string} text */
export const isNumber = (text) => WRITTEN["."].test(text) || WRITTEN[","].test(text);

/** Such as 1,500. @param {string} text */
export const mayBeThousands = (text) => /^[+-]?[1-9]\d{0,2},\d{3}$/.test(text);

/** Whether a cell holds a figure, which may be a gap or a bound such as <0.001, and no name. @param {string} cell */
export function isFigure(cell) {
  const text = tidy(cell).replace(/^[<>]\s*/, "");
  return isNumber(text) || NO_NUMBER.test(text);
}

/**
 * The decimal mark of a table. It is a comma only if some cell cannot be read in another way.
 * @param {string[]} cells @param {string} path @returns {Mark}
 */
export function decimalMark(cells, path) {
  const numbers = cells.map(tidy);
  const commas = numbers.filter((cell) => cell.includes(",") && WRITTEN[","].test(cell));
  if (commas.some((cell) => !mayBeThousands(cell))) return ",";
  if (commas.length) refuse(path, `The comma in "${commas[0]}" may mark decimals or thousands. Use a decimal point.`);
  return ".";
}

/** NaN for anything else than a number with this mark. @param {string} cell @param {Mark} mark */
export function numberIn(cell, mark) {
  // A file may hold millions of cells, and nearly all are tidy.
  const text = WRITTEN[mark].test(cell) ? cell : tidy(cell);
  if (!WRITTEN[mark].test(text)) return NaN;
  const value = Number(mark === "." ? text : text.replace(",", "."));
  return Number.isFinite(value) ? value : NaN;
}

/** How far rounding can have moved a number: half a unit of its last digit. @param {string} cell */
export function roundingOf(cell) {
  const [, decimals = "", exponent = "0"] = tidy(cell).match(/(?:[.,](\d*))?(?:e([+-]?\d+))?$/i) ?? [];
  return 0.5 * 10 ** (Number(exponent) - decimals.length);
}

/** Text of the user's, for a message. @param {string} text */
export const quoted = (text) => `"${(text.length > 80 ? `${text.slice(0, 80)}…` : text).replaceAll('"', "”")}"`;

/** The end of a sentence about a cell that should hold a number. @param {string} cell @param {Mark} mark */
export function notANumber(cell, mark) {
  if (!cell.trim()) return "is empty.";
  const other = !Number.isNaN(numberIn(cell, mark === "." ? "," : "."));
  const reason = other ? `but other numbers have a decimal ${mark === "." ? "point" : "comma"}` : "which is no number";
  return `is ${quoted(cell.trim())}, ${reason}.`;
}

/** @param {string[]} names */
export function repeatedIn(names) {
  const seen = new Set();
  return names.find((name) => seen.size === seen.add(name).size);
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
