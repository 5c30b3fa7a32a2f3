// Signs that a file of draws holds numbers which are not the posterior's, though each of them can be read.

const GROUPED = /^-?([1-9]\d{0,2})\.\d{3}$/;

/**
 * A spreadsheet with decimal commas that opens a file with decimal points reads 1.132 as 1132, and saves that.
 * Returns the row of such a number, or -1.
 * @param {Float64Array} values
 */
export function lostPoint(values) {
  const largest = values.reduce((most, value) => (value % 1 ? Math.max(most, Math.abs(value)) : most), 0);
  return largest ? values.findIndex((value) => Math.abs(value) >= Math.max(1000, 100 * largest)) : -1;
}

/**
 * It may also read 2.5823 as 25823, and save that as 25.823. Then only numbers below 1 keep more than three decimals,
 * and a column's others differ tenfold in size. Returns such a column's place, or -1.
 * @param {string[][]} lines The cells of some draws.
 */
export function movedPoint(lines) {
  const fine = lines.flat().filter((cell) => /^-?\d+\.\d{4,}$/.test(cell));
  if (!fine.length || fine.some((cell) => Math.abs(Number(cell)) >= 1)) return -1;
  return lines[0].findIndex(
    (_, at) => new Set(lines.flatMap((cells) => cells[at]?.match(GROUPED)?.[1].length ?? [])).size > 1,
  );
}

/**
 * Stan changes its step size at each warm-up draw, and then holds it. Returns the first row of warm-up, or -1.
 * A step size that is never held was jittered, and tells nothing.
 * @param {Float64Array} steps
 */
export function firstAdapting(steps) {
  const isHeld = (/** @type {number} */ step, /** @type {number} */ row) =>
    step === steps[row - 1] || step === steps[row + 1];
  const held = steps.filter(isHeld).length;
  return held > steps.length / 20 ? steps.findIndex((step, row) => !isHeld(step, row)) : -1;
}
