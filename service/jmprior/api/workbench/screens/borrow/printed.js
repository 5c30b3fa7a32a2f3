// Reading a study's figures as papers and spreadsheets print them. Each reader refuses at `path` what has two readings.

import { refuse } from "../../service/problem.js";
import { isNumber, mayBeThousands, tidy } from "../../text/cells.js";
import { readNumber } from "../../text/numbers.js";

const BETWEEN_ENDS = /\s*(?:to|[-,;])\s*/gi;
const INTERVAL_WORDS = /^(?:(\d+(?:[.,]\d+)?)\s*%)?\s*(?:CI|CrI|KI|IC|confidence interval)?[\s:,=]*(?=[-+\d.])/i;
const AMOUNT = String.raw`[+-]?(?:\d[\d.,]*|\.\d+)`;
/** @type {Record<string, number>} */
const FOLDS = { doubling: 2, twofold: 2, halving: 0.5, tripling: 3, tenfold: 10 };

/** A comma is a decimal comma: no hazard ratio, log or share runs into thousands. @param {string} text @param {string} path */
export function decimal(text, path) {
  const typed = tidy(text);
  if (!isNumber(typed)) refuse(path, `"${text}" is not one number, such as 1.25 or 1,25.`);
  const { value, message } = readNumber(typed.replace(",", "."));
  return message ? refuse(path, message) : Number(value);
}

/** A share, from 0.25 or 25%. @param {string} text @param {string} path */
export const share = (text, path) =>
  text.endsWith("%") ? Number(`${decimal(text.slice(0, -1), path)}e-2`) || 0 : decimal(text, path);

/** An interval's level, from 0.9, 90 or 90%. @param {string} text @param {string} path */
export function level(text, path) {
  const stated = share(text, path);
  const value = stated > 1 && !text.endsWith("%") ? share(`${text}%`, path) : stated;
  // A lower one is far more likely to be a significance level.
  if (!(value >= 0.5 && value < 1)) refuse(path, "Give the interval’s level, from 50% to under 100%, such as 95%.");
  return value;
}

/**
 * The cells in an interval such as "1.1-1.4", "(1,1; 1,4)" or "90% CI 1.1 to 1.4", with their digits as printed.
 * @param {string} text @param {string} path @returns {Record<string, string>}
 */
export function intervalCells(text, path) {
  const inner = tidy(text.replace(/^\s*[([]|[)\]]\s*$/g, ""));
  const [words = "", percent] = inner.match(INTERVAL_WORDS) ?? [];
  const ends = inner.slice(words.length);
  if (isNumber(ends)) {
    const reading = ends.includes(",") ? "could be one number or two" : "is one number, and an interval has two";
    refuse(path, `"${ends}" ${reading}. Write the ends with "to" between them. A standard error goes under “SE”.`);
  }
  const cuts = [...ends.matchAll(BETWEEN_ENDS), ...ends.matchAll(/ /g)];
  const pairs = cuts.map(({ index, 0: cut }) => [ends.slice(0, index), ends.slice(index + cut.length)]);
  const readings = pairs.filter((pair) => pair.every((end) => isNumber(end)));
  const rising = readings.filter(([lower, upper]) => decimal(lower, path) < decimal(upper, path));
  if (!readings.length) refuse(path, `"${text}" is not an interval, such as (1.1-1.4).`);
  if (rising.length > 1) {
    const both = rising.map((pair) => `"${pair.join(" to ")}"`).join(" or ");
    refuse(path, `"${ends}" could be ${both}. Write it with "to" between its ends.`);
  }
  const [lower, upper] = rising[0] ?? readings[0];
  return { lower, upper, ...(percent && { level: `${percent}%` }) };
}

/**
 * The cells in an estimate that may have its interval behind it, as "1.2 (1.1-1.4)" has. Its own is under `key`.
 * @param {string} text @param {string} key @param {string} path @returns {Record<string, string>}
 */
export function estimateCells(text, key, path) {
  const typed = tidy(text).replace(/^a?HR[ :=]*/i, "");
  const [, estimate, interval] = typed.match(/^([^\s([;]*?)[,;]? ?([([].*|(?<=[ ;])\d+ ?%.*)$/) ?? [];
  return estimate ? { [key]: estimate, ...intervalCells(interval, path) } : { [key]: typed };
}

/** A marker's level can run into thousands, so "1,500" has two readings here. @param {string} text @param {string} path */
function amount(text, path) {
  if (mayBeThousands(text)) {
    refuse(path, `"${text}" could be "${text.replace(",", "")}" or "${text.replace(",", ".")}". Write one of the two.`);
  }
  return decimal(text, path);
}

/**
 * The move that a study's hazard ratio is for: "10", "per 5 cm", "SD", "doubling", "3-fold" or "20 to 50 mm".
 * @param {string} text @param {string} path @returns {Fields}
 */
export function move(text, path) {
  const [, stated, word] = tidy(text).match(/^(?:per )?(?:from )?(.*?)(?: (increase|higher|decrease|lower))?$/i) ?? [];
  const sign = /decrease|lower/i.test(word ?? "") ? -1 : 1;
  const unitOf = (/** @type {string} */ unit) => (/^(units?)?$/i.test(unit) ? {} : { unit });

  const [, fold, times] = stated.match(`^(?:(${AMOUNT})[ -]?(?:[Ff]old|times|[x×])|[x×] ?(${AMOUNT}))$`) ?? [];
  const ratio = fold || times ? amount(fold ?? times, path) : FOLDS[stated.toLowerCase()];
  if (sign < 0 && ratio < 1) refuse(path, `"${text}" says twice that the marker is lower. Give the ratio alone.`);
  if (typeof ratio === "number") return { ratio: ratio ** sign };

  const [, first, link, second, unit] = stated.match(`^(${AMOUNT}) (to|vs\\.?|versus) (${AMOUNT}) ?(.*)$`) ?? [];
  if (link) {
    const [from, to] = (link === "to" ? [first, second] : [second, first]).map((each) => amount(each, path));
    return { from, to, ...unitOf(unit) };
  }
  if (new RegExp(`^${AMOUNT} ?- ?\\d`).test(stated)) {
    refuse(path, `"${text}" could be a range or a move. For a move from one level to another, write it as "20 to 50".`);
  }
  if (/\b(vs|versus|high|low|\w+tile|median|IQR)\b/i.test(stated)) {
    refuse(path, "A comparison of groups does not say by how much the marker differs. Give that, as in 20 to 50.");
  }
  // A unit can itself begin with a number, as 10^9/L and 10e9/L do.
  const [, by, per] = stated.match(`^(${AMOUNT})(?![\\d.,]|[eE^*]\\d|[⁰¹²³⁴-⁹])[ -]?(.*)$`) ?? ["", "1", stated];
  return { by: sign * amount(by, path), ...unitOf(per) };
}
