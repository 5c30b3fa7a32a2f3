// Tables as R prints them: a name, which may hold spaces, and then figures.

import { isFigure } from "../../text/cells.js";

// A tibble lines up its exponents, as in "1.23e- 7".
const PADDED_EXPONENT = /(\de[+-]) +(?=\d)/g;

/** Without the marks that knitr and reprex put before R's output. @param {string} text */
export const printedLines = (text) =>
  text
    .replace(PADDED_EXPONENT, "$1")
    .split(/\r\n?|\n/)
    .map((line) => line.replace(/^\s*(#[#>]? ?|```.*)/, ""));

/** @param {string} line */
export const wordsOf = (line) => line.split(/\s+/).filter(Boolean);

/**
 * A line's name, and the figures after it, of which there are `most` at most: a name may end in a number too.
 * @param {string} line
 */
export function printedRow(line, most = Infinity) {
  const parts = line
    .trim()
    .replace(/\s(\*{1,3}|\.)$/, "")
    .replace(/(\s[<>]) (?=[\d.,e-]+\s*$)/, "$1")
    .trim()
    .split(/(\s+)/);
  /** @type {string[]} */
  const figures = [];
  while (parts.length && figures.length < most && isFigure(parts[parts.length - 1]))
    figures.unshift(parts.splice(-2).pop() ?? "");
  return { name: parts.join(""), figures };
}
