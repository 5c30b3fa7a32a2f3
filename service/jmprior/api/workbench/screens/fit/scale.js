// Whether a pasted table holds log hazard ratios. A heading such as "Estimate" also stands over hazard ratios.

/** @typedef {{ value: number, rounding: number }} Figure Its value is NaN if the table has no such number. */
/** @typedef {Record<"center" | "lower" | "upper" | "ratio", Figure>} Row */

/** The headings, without case or punctuation, of the columns that can tell. "25" is 2.5% or 25%. */
export const TELLING = {
  lower: /^(ci|conf)?(low|lcl|l95)|^q?(25|5|10)$/,
  upper: /^(ci|conf)?(up|high|ucl|u95)|^q?(975|75|95|90)$/,
  ratio: /^(hr|hazardratio|exp(coef|median|mean|estimate))$/,
};

/** A log's interval is even about it. A ratio's has it at the geometric mean, and a narrow one does both. @param {Row} row */
function hasEvenInterval({ center, lower, upper }) {
  const slack = center.rounding + Math.max(lower.rounding, upper.rounding) + 1e-9;
  const [arithmetic, geometric] = [(lower.value + upper.value) / 2, Math.sqrt(lower.value * upper.value)];
  return Math.abs(arithmetic - center.value) <= slack && Math.abs(geometric - center.value) > 2 * slack;
}

/** @param {Row} row */
const hasItsRatio = ({ center, ratio }) =>
  Math.abs(Math.log(ratio.value) - center.value) <= center.rounding + ratio.rounding / ratio.value + 1e-9;

/** Whether the figures show that they are logs. No hazard ratio is negative, nor is an end of its interval. @param {Row[]} rows */
export const showsLogs = (rows) =>
  rows.some(({ center, lower }) => center.value < 0 || lower.value < 0) ||
  rows.every((row) => hasItsRatio(row) || hasEvenInterval(row));
