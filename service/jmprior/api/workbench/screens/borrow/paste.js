// Pasting studies. It goes beyond the grid's own paste, since one cell can fill three columns, and a heading can hold
// a level or a contrast.

import { change } from "../../draft/store.js";
import { MOST_ROWS } from "../../parts/grid.js";
import { notify } from "../../parts/notice.js";
import { Problem, refuse } from "../../service/problem.js";
import { readTable } from "../../text/csv.js";
import { isExampleStudy } from "./example.js";
import { estimateCells, intervalCells } from "./printed.js";
import { labelOf } from "./study-table.js";

/** @typedef {{ key?: string, heading?: string, implies?: Fields }} Target Where a pasted column goes. */

/** The headings of each column, as their letters alone. "interval" stands for both ends in one cell. */
const HEADINGS = Object.entries({
  name: /^(study|trial|name|author|firstauthor|source|reference|cohort|studlab|slab)(name|id|year)?$/,
  hazard_ratio: /^(adjusted|a)?(hr|hazardratio|expcoef)(and|with)?(ci|cri|confidenceinterval)?$/,
  estimate: /^((log|ln)(hr|hazardratio)|coef|coefficient|beta|yi)(ci|cri)?$/,
  lower: /^(hr|ci|conf)?(lower|low|lo|lcl|lci|ll|lb)(ci|cl|limit|bound)*$/,
  upper: /^(hr|ci|conf)?(upper|high|hi|ucl|uci|ul|ub)(ci|cl|limit|bound)*$/,
  interval: /^(ci|cri|(confidence|credible)?interval)$/,
  se: /^(se|sei|stderr|stderror|standarderror)(coef|beta|loghr|lnhr)?$/,
  per: /^(per|by|contrast|increment|difference)$/,
  unit: /^units?$/,
  discount: /^(sharetokeep|discount)$/,
  level: /^(ci|conf|confidence)?level$/,
  time_unit: /^timeunit$/,
  time: /^attime$/,
});

const PER = /[\s,(]+per\s+(.+?)\s*(?=[()[\]]|,\s|\d+\s*%\s*C|$)/i;
const DIRECTION = /\b(in|de)crease\b/i;
const PER_WITH_UNIT = /^(?:per|by|contrast|increment|difference)\s*[([,]\s*(?:in\s)?(.+?)[)\]]?$/i;
// A square, a reciprocal or a log to another base, such as SE², 1/HR and log10 HR, is not the column of those letters.
const ALTERED = /[*^]\s*\d|[\p{No}√]|\d\s*\/|(?:log|^SE)[\s_(]?\d|^[-−]/iu;

/** The level that a heading states, unless it is the usual one. @param {string} heading @param {string} key */
function levelIn(heading, key) {
  const [written] = heading.match(/\d+(?:[.,]\d+)?/) ?? [];
  if (!written || !["hazard_ratio", "estimate", "lower", "upper", "interval"].includes(key)) return undefined;
  const stated = Number(written.replace(",", "."));
  const percent = stated < 1 && !heading.includes("%") ? Number(`${stated}e2`) : stated;
  // An end may be named by its quantile.
  return percent === 95 || percent === { lower: 2.5, upper: 97.5 }[key] ? undefined : `${percent}%`;
}

/** Such as "HR (90% CI) per 10 mm". @param {string} heading @returns {Target} */
function targetOf(heading) {
  const text = heading.replace(/\s+/g, " ").trim();
  const [, unit] = text.match(PER_WITH_UNIT) ?? [];
  if (unit) return { key: "per", heading, implies: { unit } };
  const [stated = "", amount] = text.match(PER) ?? [];
  const [direction = ""] = (amount && text.replace(stated, " ").match(DIRECTION)) || [];
  const name = text.replace(stated, " ").replace(direction, "").trim();
  const letters = name.toLowerCase().replace(/[^\p{L}]/gu, "");
  const [key] = HEADINGS.find(([, pattern]) => pattern.test(letters)) ?? [];
  if (!key || (key !== "name" && ALTERED.test(name))) return { heading };
  const level = levelIn(name, key);
  return {
    key,
    heading,
    implies: { ...(amount && { per: `${amount} ${direction}`.trim() }), ...(level && { level }) },
  };
}

/** A column that is left out must not be one that the others' numbers depend on. @param {Target[]} targets */
function requireNoneMissed(targets) {
  /** @type {[RegExp, string[], string][]} */
  const needs = [
    [
      /^(estimate|effect)/i,
      ["hazard_ratio", "estimate"],
      "could be a hazard ratio or its log. Head it “HR” or “Log HR”",
    ],
    [
      /(?<![a-z])a?HR\b|hazard/i,
      ["hazard_ratio", "estimate"],
      "is not understood. Give “HR” or the natural “Log HR”, as in “HR per 10 mm”",
    ],
    [/^SE(?![a-z])/i, ["se", "lower", "interval"], "is not understood. Give the standard error itself, headed “SE”"],
    [/\bunits?\b/i, ["unit"], "may hold the studies’ units. Head it “Unit” or “Time unit”, or leave it out"],
  ];
  for (const [looks, keys, advice] of needs) {
    const missed = targets.find(({ key, heading = "" }) => !key && looks.test(heading.trim()));
    if (missed && !targets.some(({ key = "" }) => keys.includes(key))) refuse("", `“${missed.heading}” ${advice}.`);
  }
}

/** A line of data has a number somewhere, even if its study is called "Study 1". @param {string[]} line */
const isHeader = (line) =>
  line.some((cell) => targetOf(cell).key) &&
  !line.some((cell) => /^\s*(a?HR[ :=]*)?[-−+]?\d(?![\d.,]*\s*%|\/\D)/i.test(cell)) &&
  !(line.length === 1 && /\d$/.test(line[0]));

/** R leaves the column of row names without a heading. @param {string[]} headings */
function byHeading(headings) {
  const targets = headings.map(targetOf);
  if (!headings[0].trim() && !targets.some(({ key }) => key === "name")) targets[0] = { key: "name" };
  return targets;
}

/** @param {string} text */
function linesOf(text) {
  const tabbed = readTable(text, "\t");
  if (text.includes("\t") || tabbed.length < 2) return tabbed;
  const headed = [";", ","].map((each) => readTable(text, each)).find(([first]) => first?.[1] && isHeader(first));
  if (headed?.some((line) => line.length > headed[0].length)) {
    refuse("", "a row has more cells than there are headings. A decimal comma may have split a number.");
  }
  if (!headed && tabbed.every(([cell]) => /([,;].*){3}/.test(cell.replace(/[([].*?[)\]]/g, "")))) {
    refuse("", "its commas or semicolons could part cells or digits. Add headings, or copy it from a spreadsheet.");
  }
  return headed ?? tabbed;
}

/** The cells that one pasted cell fills. What cannot be read stays whole, and gets its message in the table. @param {string} key @param {string} text */
function cellsOf(key, text) {
  try {
    if (key === "interval") return text ? intervalCells(text, "") : {};
    return key === "hazard_ratio" || key === "estimate" ? estimateCells(text, key, "") : { [key]: text };
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    return { [key === "interval" ? "lower" : key]: text };
  }
}

/** Without headings the order is the table's, and an interval in one cell stands for both ends. @param {string[][]} lines @param {string[]} keys */
function byPosition(lines, keys) {
  /** @type {Target[]} */
  const targets = [];
  const left = [...keys];
  for (let at = 0; lines.some((line) => line.slice(at).some((cell) => cell.trim())); at++) {
    let key = left.shift() ?? refuse("", "it has more columns than the table has from there. Add a row of headings.");
    const column = lines.map((line) => line[at] ?? "");
    if (key === "hazard_ratio" && column.some((cell) => /[([%]/.test(cell))) left.splice(0, 2);
    if (key === "lower" && column.some((cell) => cellsOf("interval", cell).upper)) {
      key = "interval";
      left.shift();
    }
    targets.push({ key });
  }
  return targets;
}

/** @param {string[]} line @param {Target[]} targets */
function rowOf(line, targets) {
  /** @type {Fields} */
  const row = {};
  for (const [at, { key }] of targets.entries()) {
    // "NA" is how R writes an empty cell.
    const cells = key ? cellsOf(key, (line[at] ?? "").trim().replace(/^NA$/, "")) : {};
    for (const [column, text] of Object.entries(cells)) {
      if (row[column] && text && row[column] !== text) refuse("", `two of its columns give “${labelOf(column)}”.`);
      row[column] ||= text;
    }
  }
  for (const { implies = {} } of targets) for (const key in implies) row[key] ||= implies[key];
  return row;
}

/** @param {number} count */
const studies = (count) => (count === 1 ? "1 study" : `${count} studies`);

/** @param {string[][]} lines @param {Place} list @param {string[]} keys @param {number} top */
function paste(lines, list, keys, top) {
  const headed = isHeader(lines[0]);
  const body = lines.slice(Number(headed));
  if (!body.length) refuse("", "it has headings, and no study.");
  if (top + body.length > MOST_ROWS) refuse("", `the table holds ${MOST_ROWS} rows at most.`);
  const targets = headed ? byHeading(lines[0]) : byPosition(body, keys);
  const has = (/** @type {string} */ key) => targets.some((target) => target.key === key);
  requireNoneMissed(targets);
  const rows = body.map((line) => rowOf(line, targets));

  // A study with its result is another study, and must not inherit the unit or the discount of the row that it lands on.
  const whole = (has("hazard_ratio") || has("estimate")) && (headed || has("name"));
  /** @type {Fields[]} */
  const old = list.value;
  const next = old.toSpliced(
    top,
    rows.length,
    ...rows.map((row, down) => ({ ...(!whole && old[top + down]), ...row })),
  );
  const kept = next.filter((row) => !(whole && old.includes(row) && isExampleStudy(row)));
  const others = kept.filter((row) => Object.values(row).some(Boolean)).length - rows.length;
  const width = Math.max(...lines.map((line) => line.length));
  const stray = [...Array(width).keys()].filter((at) => !targets[at]?.key && body.some((line) => line[at]?.trim()));
  const notice = [
    `Pasted ${studies(rows.length)}${headed ? "" : ", in the order of the table’s columns"}.`,
    kept.length < next.length && "The example’s studies were removed.",
    whole && others > 0 && `The table also holds ${studies(others)} from before.`,
    stray.length > 0 && `Left out: ${stray.map((at) => `“${lines[0][at]?.trim() || `column ${at + 1}`}”`).join(", ")}.`,
    targets.some(({ heading }) => /discount/i.test(heading ?? "")) && "A discount is read as the share to keep.",
  ];
  change((draft) => list.set(draft, kept), { notice: notice.filter(Boolean).join(" ") });
}

/**
 * Returns false for a single cell, which is pasted as any text is.
 * @param {string} text @param {Place} list @param {string[]} keys The columns from the cursor on. @param {number} top
 */
export function pasteStudies(text, list, keys, top) {
  try {
    const lines = linesOf(text);
    if (lines.flat().length < 2) return false;
    paste(lines, list, keys, top);
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    notify(`Nothing was pasted: ${problem.message}`);
  }
  return true;
}
