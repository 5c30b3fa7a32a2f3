// The columns of the table of studies, and how one of its rows becomes a study of a request.

import { featureOf, onOwnScale, timedTerm } from "../../model/quantities.js";
import { refuse } from "../../service/problem.js";
import { requireMove } from "./contrast.js";
import { decimal, estimateCells, level, move, share } from "./printed.js";

const Z_95 = 1.959963984540054;
// Beyond it, a log's ratio is outside the range that the service takes.
const LARGEST_LOG = 100;

/**
 * Every cell is text to the grid, since printed.js reads more than plain numbers.
 * @type {(import("../../parts/grid.js").GridColumn & { rare?: boolean })[]}
 */
export const COLUMNS = [
  { key: "name", label: "Study" },
  { key: "hazard_ratio", label: "Hazard ratio" },
  { key: "lower", label: "Lower" },
  { key: "upper", label: "Upper" },
  { key: "per", label: "Per" },
  { key: "unit", label: "Unit", list: "units" },
  { key: "discount", label: "Share to keep", blank: "1" },
  { key: "level", label: "Level", blank: "95%", rare: true },
  { key: "estimate", label: "Log HR", rare: true },
  { key: "se", label: "SE", rare: true },
  { key: "time_unit", label: "Time unit", rare: true },
  { key: "time", label: "At time", rare: true },
];

/** @param {Fields} row */
const isCoefficient = ({ per }) => /^coef/i.test(per);

/** @param {string} key */
export const labelOf = (key) => COLUMNS.find((column) => column.key === key)?.label;

/** A column that holds anything is always shown. @param {Fields} slice */
export function columnsShown({ terms, studies, all_columns }) {
  const [term] = terms;
  const timed = Boolean(timedTerm(terms));
  /** @type {Fields} */
  const applies = { time_unit: Boolean(featureOf(term).time_power) || timed, time: timed };
  /** @type {Fields} */
  const blanks = { unit: term.unit, time_unit: term.time_unit };
  const isUsed = (/** @type {string} */ key) => studies.some((/** @type {Fields} */ row) => row[key]);
  return COLUMNS.filter(({ key, rare }) => !rare || isUsed(key) || (applies[key] ?? all_columns)).map((column) => ({
    ...column,
    blank: column.blank ?? blanks[column.key] ?? "",
  }));
}

/** A row's cells, with an interval that was typed behind its estimate taken apart. @param {Fields} row @param {string} path */
function takenApart(row, path) {
  if (row.hazard_ratio && row.estimate) refuse(`${path}.estimate`, "Give the hazard ratio or its log, and not both.");
  const key = row.estimate ? "estimate" : "hazard_ratio";
  if (!row[key]) refuse(`${path}.${key}`, "Enter the hazard ratio, alone or with its interval, as in 1.2 (1.1-1.4).");
  const cells = estimateCells(row[key], key, `${path}.${key}`);
  for (const [other, text] of Object.entries(cells)) {
    const read = other === "level" ? level : decimal;
    if (other !== key && row[other] && read(row[other], `${path}.${other}`) !== read(text, `${path}.${key}`)) {
      refuse(`${path}.${other}`, `“${labelOf(key)}” gives this too, as "${text}". Empty one of the two.`);
    }
  }
  return { ...row, ...cells };
}

/** @param {Fields} row @param {string} path @returns {Fields} */
function figuresOf(row, path) {
  const cells = takenApart(row, path);
  const given = ["hazard_ratio", "estimate", "lower", "upper", "se"].filter((key) => cells[key]);
  const figures = Object.fromEntries(given.map((key) => [key, decimal(cells[key], `${path}.${key}`)]));
  if (figures.hazard_ratio <= 0) {
    refuse(
      `${path}.hazard_ratio`,
      "A hazard ratio is above 0. Its log goes under “Log HR”, among the further columns.",
    );
  }
  if (figures.se <= 0) refuse(`${path}.se`, "A standard error is above 0.");
  const huge = cells.estimate && given.find((key) => Math.abs(figures[key]) > LARGEST_LOG && !isCoefficient(row));
  if (huge) refuse(`${path}.${huge}`, "This is too large for the log of a hazard ratio. Check its scale.");
  const lacking = ["lower", "upper"].filter((key) => !cells[key]);
  if (lacking.length === 2 && cells.estimate && cells.se) {
    if (cells.level) refuse(`${path}.level`, "This study has no interval. Empty this, or give the interval’s ends.");
    return figures;
  }
  if (lacking.length) {
    const advice = cells.estimate ? ", or the standard error under “SE”" : "";
    refuse(`${path}.${lacking[0]}`, `Enter both ends of the interval${advice}.`);
  }
  return { ...figures, level: cells.level ? level(cells.level, `${path}.level`) : 0.95 };
}

/** The service takes a log only per unit, so one for another contrast is sent as a ratio. @param {Fields} figures */
function asRatio({ estimate, se, lower = estimate - Z_95 * se, upper = estimate + Z_95 * se, level = 0.95 }) {
  return { hazard_ratio: Math.exp(estimate), lower: Math.exp(lower), upper: Math.exp(upper), level, se };
}

/** @param {Fields} row @param {Fields} term @param {string} path @returns {Fields} */
function moveOf(row, term, path) {
  // Whoever writes decimal commas may write a thousand as 1.000.
  const [grouped] = row.per.match(/(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)/) ?? [];
  if (grouped && /^\D*\d+,\d/.test(row.hazard_ratio ?? row.estimate)) {
    refuse(`${path}.per`, `Beside decimal commas, "${grouped}" could mean thousands. Write it without the point.`);
  }
  const stated = move(row.per, `${path}.per`);
  requireMove(stated, `${path}.per`);
  if (stated.unit && row.unit && stated.unit !== row.unit) {
    refuse(`${path}.unit`, `“Per” gives the unit too, as "${stated.unit}". Give it once.`);
  }
  if (stated.unit === "%" && !row.unit && term.unit !== "%") {
    refuse(
      `${path}.per`,
      'A percentage could be a ratio or a unit. Write 10% higher as "1.1-fold", or put % under “Unit”.',
    );
  }
  const time = row.time ? decimal(row.time, `${path}.time`) : undefined;
  return { ...stated, unit: stated.unit ?? row.unit, time_unit: row.time_unit, time };
}

/**
 * A study of a request, and the move that its hazard ratio is for. A coefficient has none.
 * @param {Fields} row @param {Fields} term @param {string} path @returns {{ study: Fields, move?: Fields }}
 */
export function readStudy(row, term, path) {
  const figures = figuresOf(row, path);
  const discount = row.discount ? share(row.discount, `${path}.discount`) : undefined;
  if (discount !== undefined && !(discount > 0 && discount <= 1)) {
    refuse(`${path}.discount`, "Give a share above 0 and up to 1, such as 0.25 or 25%.");
  }
  const own = { name: row.name, discount };
  if (!row.per) {
    const advice = row.estimate ? ' For the model’s own coefficient, type "coefficient".' : "";
    refuse(`${path}.per`, `Say what this result is per, such as 1, 10 mm, doubling or 20 to 50.${advice}`);
  }
  if (row.time && (!term.over_time || isCoefficient(row)))
    refuse(`${path}.time`, "This result is the same at every time. Empty this.");
  if (isCoefficient(row)) {
    if (!row.estimate) refuse(`${path}.per`, "A coefficient goes under “Log HR”, among the further columns.");

    return { study: { ...own, ...figures, unit: row.unit, time_unit: row.time_unit } };
  }
  const stated = moveOf(row, term, path);
  if (!row.estimate) return { study: { ...own, ...figures }, move: stated };
  const linear = onOwnScale(term) && !term.transform && !term.basis && !term.over_time && !row.time;
  return linear && stated.by === 1
    ? { study: { ...own, ...figures, unit: stated.unit, time_unit: stated.time_unit } }
    : { study: { ...own, ...asRatio(figures) }, move: stated };
}
