// A pasted covariance matrix, which is matched to a summary's rows and checked against their standard errors.

import { refuse } from "../../service/problem.js";
import { readTable } from "../../text/csv.js";
import { numberText } from "../../text/numbers.js";
import { counted, decimalMark, isFigure, notANumber, numberIn, quoted, roundingOf } from "../../text/cells.js";
import { printedLines, printedRow } from "./printed.js";

const PATH = "covariance";

/** A row's name and figures, or no figures for a line of headings. @param {string} line @param {string[]} names */
function rowOf(line, names) {
  const delimited = ["\t", ";", ","]
    .map((separator) => (readTable(line.trim(), separator)[0] ?? []).filter((cell) => cell.trim()))
    .find((cells) => cells.length > 1 && cells.slice(1).every(isFigure));
  const printed = printedRow(line);
  // With decimal commas, a printed line of one number would pass for two cells.
  if (delimited && (/[\t;"]/.test(line) || !printed.name || !printed.figures.length))
    return isFigure(delimited[0])
      ? { name: "", figures: delimited }
      : { name: delimited[0].trim(), figures: delimited.slice(1) };
  // A name may end in a number.
  const cuts = [...printed.figures.keys()].map((at) => printedRow(line, at));
  const known = cuts.find(({ name }) => names.includes(name));
  return known ?? (/^\s{3}/.test(line) && names.some((name) => line.endsWith(name)) ? (cuts[0] ?? printed) : printed);
}

/** JM's vcov() has other names than its summary. @param {string} name */
const asInSummary = (name) => name.replace(/^T\.alpha$/, "Assoct").replace(/^T\./, "");

/**
 * A function that gives the matrix of some of the summary's rows. Both throw a Problem.
 * @param {string} text @param {string[]} names Those of the summary's rows.
 * @param {(name: string) => { value: number, rounding: number }} spreadOf
 */
export function readCovariance(text, names, spreadOf) {
  /** R prints a wide matrix in blocks, which repeat the rows' names. @type {Map<string, string[]>} */
  const rows = new Map();
  for (const line of printedLines(text)) {
    const { name, figures } = rowOf(line, names);
    const key = name || `[${rows.size + 1},]`;
    if (figures.length) rows.set(key, [...(rows.get(key) ?? []), ...figures]);
  }
  const cells = [...rows.values()];
  const odd = cells.findIndex((row) => row.length !== cells.length);
  if (!cells.length) refuse(PATH, "No matrix of numbers was found.");
  if (odd >= 0) {
    const found = `It has ${counted(cells.length, "row")}, and row ${odd + 1} has ${counted(cells[odd].length, "number")}`;
    refuse(PATH, `${found}. Paste the whole square matrix.`);
  }
  const unnamed = [...rows.keys()].every((name) => /^\[\d+,\]$/.test(name));
  if (unnamed && cells.length !== names.length)
    refuse(PATH, `Without names it needs a row for each of the table’s ${names.length}, and it has ${cells.length}.`);
  const own = unnamed ? names : [...rows.keys()].map((name) => (names.includes(name) ? name : asInSummary(name)));
  const mark = decimalMark(cells.flat(), PATH);

  /** @param {string} first @param {string} second */
  const entry = (first, second) => {
    const [cell, mirrored] = [
      [first, second],
      [second, first],
    ].map(([row, column]) => cells[own.indexOf(row)][own.indexOf(column)]);
    const [value, other] = [numberIn(cell, mark), numberIn(mirrored, mark)];
    const pair = `${quoted(first)} and ${quoted(second)}`;
    if (Number.isNaN(value)) refuse(PATH, `The entry for ${pair} ${notANumber(cell, mark)}`);
    if (Math.abs(value - other) > roundingOf(cell) + roundingOf(mirrored) + 1e-9 * Math.abs(value))
      refuse(PATH, `Its two entries for ${pair} differ. Its columns must be in the order of its rows.`);
    if (first === second) {
      const spread = spreadOf(first);
      const slack = roundingOf(cell) + (2 * spread.value + spread.rounding) * spread.rounding + 0.01 * Math.abs(value);
      if (Math.abs(value - spread.value ** 2) > slack || !(value > 0)) {
        const found = `It gives ${quoted(first)} a variance of ${numberText(value)}`;
        refuse(PATH, `${found}, and the table ${numberText(spread.value ** 2)}. It must be this fit’s covariance.`);
      }
    }
    // R rounds each column by itself.
    return roundingOf(cell) === roundingOf(mirrored)
      ? (value + other) / 2
      : roundingOf(cell) < roundingOf(mirrored)
        ? value
        : other;
  };
  return (/** @type {string[]} */ wanted) => {
    const absent = wanted.find((name) => !own.includes(name));
    if (absent) refuse(PATH, `It has no row named ${quoted(absent)}. Give its rows the names that the table has.`);
    return wanted.map((first) => wanted.map((second) => entry(first, second)));
  };
}
