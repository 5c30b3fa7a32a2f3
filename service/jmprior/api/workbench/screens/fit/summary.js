// A pasted table of coefficients: a whole summary() as R prints it, a part of one, or cells from a spreadsheet.

import { refuse } from "../../service/problem.js";
import { readTable } from "../../text/csv.js";
import {
  counted,
  decimalMark,
  isFigure,
  notANumber,
  numberIn,
  quoted,
  repeatedIn,
  roundingOf,
} from "../../text/cells.js";
import { readCovariance } from "./covariance.js";
import { printedLines, printedRow, wordsOf } from "./printed.js";
import { showsLogs, TELLING } from "./scale.js";

const PATH = "summary";
// Headings without case or punctuation, the most wanted first, each with the kind of fit that it speaks for.
/** @type {Record<string, string>} */
const CENTERS = {
  ...{ mean: "posterior", postmean: "posterior", posteriormean: "posterior" },
  ...{ coef: "estimate", value: "estimate", estimate: "estimate", est: "estimate", coefficient: "estimate" },
  ...{ beta: "estimate", loghr: "estimate", parameterestimate: "estimate", median: "posterior" },
};
/** @type {Record<string, string>} */
const SPREADS = {
  ...{ sd: "posterior", stdev: "posterior", stddev: "posterior", posteriorsd: "posterior", madsd: "posterior" },
  ...{ robustse: "estimate", secoef: "estimate", stderr: "estimate", stderror: "estimate", se: "estimate" },
  ...{ standarderror: "estimate", esterror: "posterior" },
};
// These say that the numbers are logs. "StDev" is the heading of JMbayes2’s own table.
const OF_LOGS = ["coef", "coefficient", "beta", "loghr", "secoef", "stdev"];
const NAMES = ["term", "variable", "parameter", "name"];
const STATISTICS = ["z", "zvalue", "statistic"];
const EVENT_PART = /^\s*"?(Survival outcome:|Event Process|Event submodel:)[\s",;]*$/i;
const OTHER_PART = /^\s*"?(Longitudinal (outcome|submodel)\b.*|Longitudinal Process[\s",;]*)$/i;
// Such as lp__. Stan’s stansummary lets these rows’ figures run into each other.
const OF_THE_SAMPLER = /^\s*"?\w+__\b/;
const AFTER_TABLE =
  /^\s*"?(---|>|Signif\. codes|Likelihood ratio|Concordance|Samples were drawn|Scale:|n ?=|Longitudinal )|:[\s",;]*$/;
const TWO_WORDS =
  /\b(robust|Std\.?|standard|lower|upper|[zt]|Naive|Time-series|posterior|[lu]-95%) (?=se\b|err|dev|value|mean|sd|CI|\.\d)/gi;

/** @typedef {{ headings: string[], rows: { name: string, cells: string[] }[] }} Table */

/** @param {string} heading */
const bare = (heading) => heading.toLowerCase().replace(/[^a-z\d]/g, "");
/** The place of the most wanted heading, or -1. @param {string[]} headings @param {string[]} wanted */
const placeOf = (headings, wanted) =>
  wanted.map((each) => headings.map(bare).indexOf(each)).find((at) => at >= 0) ?? -1;
/** @param {string[]} headings */
const hasCenter = (headings) => placeOf(headings, Object.keys(CENTERS)) >= 0 && !headings.some(isFigure);
/** @param {string} line */
const printedHeadings = (line) => wordsOf(line.replace(TWO_WORDS, "$1."));

/** The lines about the hazard. The markers' submodels have coefficients of the same names. @param {string[]} lines */
function eventLines(lines) {
  const starts = [...lines.keys()].filter((at) => EVENT_PART.test(lines[at]));
  if (starts.length > 1) refuse(PATH, "This holds more than one fit. Paste one.");
  if (lines.some((line) => /accelerated failure time|-AFT-|\bsurvreg\(|^"?Log\(scale\)/i.test(line)))
    refuse(PATH, "This is an accelerated failure time model, whose coefficients are not log hazard ratios.");
  const own = lines.slice(starts[0] ?? 0);
  const end = own.findIndex((line) => OTHER_PART.test(line));
  if (end >= 0 && !starts.length) refuse(PATH, "This has a longitudinal submodel’s table. Paste the event’s part too.");
  return (end < 0 ? own : own.slice(0, end)).filter((line) => /[^\s,;]/.test(line) && !OF_THE_SAMPLER.test(line));
}

/** @param {string[]} lines From the headings on. @param {string} separator @returns {Table} */
function delimitedTable(lines, separator) {
  const end = lines.findIndex((line) => AFTER_TABLE.test(line));
  const [headings, ...rows] = readTable(lines.slice(0, end < 0 ? undefined : end).join("\n"), separator);
  // The names' column may have no heading at all.
  if (hasCenter(headings.slice(0, 1)) && rows.every((cells) => cells.length > headings.length)) headings.unshift("");
  const names = Math.max(placeOf(headings, NAMES), 0);
  const row = (/** @type {string[]} */ cells) => {
    if (cells.slice(headings.length).some((cell) => cell.trim()))
      refuse(PATH, `The row of ${quoted(cells[names])} has more cells than there are headings.`);
    if (!cells[names]?.trim() || isFigure(cells[names]))
      refuse(PATH, "Every row needs its coefficient’s name, in the first column.");
    return { name: cells[names].trim(), cells: headings.map((_, at) => cells[at] ?? "") };
  };
  return { headings: headings.map((heading, at) => (at === names ? "" : heading.trim())), rows: rows.map(row) };
}

/** The table under the first line, up to the next headings or text. @param {string[]} lines @returns {Table} */
function printedBlock([first, ...lines]) {
  const all = printedHeadings(first);
  const headings = NAMES.includes(bare(all[0])) ? all.slice(1) : all;
  const rows = [];
  for (const line of lines.filter((each) => !/^\s*<chr>/.test(each))) {
    if (AFTER_TABLE.test(line) || !printedHeadings(line).some(isFigure)) break;
    const { name, figures } = printedRow(line, headings.length);
    // JM gives a baseline hazard no p-value.
    const fewest = headings.length - Number(headings.at(-1) === "p-value");
    // A name and a figure are one space apart only where the name is the longest, so a wider gap is between figures.
    if (!name || figures.length < fewest || (/\s\s\S+$/.test(name) && printedRow(name).figures.length))
      refuse(PATH, `The line ${quoted(line.trim())} is not a name and then one number under each heading.`);
    rows.push({ name: headings === all ? name : name.replace(/^\d+:?\s+/, ""), cells: figures });
  }
  if (rows.length && rows.every(({ name }) => printedRow(name).figures.length))
    refuse(PATH, "The rows have more numbers than there are headings. Paste the whole line of headings.");
  return { headings, rows };
}

/** R prints a wide table in blocks, one under the other. @param {string[]} lines @returns {Table} */
function printedTable(lines) {
  const table = printedBlock(lines);
  const rest = lines.slice(table.rows.length + 1);
  const continues = table.rows.length && rest[1]?.trim().startsWith(table.rows[0].name) && !AFTER_TABLE.test(rest[0]);
  if (!continues) return table;
  const next = printedTable(rest);
  const same = next.rows.map(({ name }) => name).join() === table.rows.map(({ name }) => name).join();
  if (!same || hasCenter(next.headings.filter((each) => table.headings.includes(each))))
    refuse(PATH, "This holds more than one table of coefficients. Paste only the hazard’s.");
  const rows = table.rows.map(({ name, cells }, at) => ({ name, cells: [...cells, ...next.rows[at].cells] }));
  return { headings: [...table.headings, ...next.headings], rows };
}

/** @param {string[]} lines @returns {Table} */
function tableIn(lines) {
  /** @param {string} line */
  const separatorOf = (line) =>
    ["\t", ";", ","].find((each) => line.includes(each) && hasCenter(readTable(line, each)[0] ?? []));
  /** @param {string} line */
  const heads = (line) => separatorOf(line) || (!/[~=:]/.test(line) && hasCenter(printedHeadings(line)));
  const starts = [...lines.keys()].filter((at) => heads(lines[at]) && /\d/.test(lines.slice(at + 1, at + 3).join()));
  if (!starts.length) {
    const wanted = "a column of log hazard ratios, headed coef, Value, Estimate or Mean";
    refuse(PATH, `No table was found. It needs a line of headings with ${wanted}, and one of their SEs or SDs.`);
  }
  const own = lines.slice(starts[0]);
  if (starts.slice(1).some((at) => printedHeadings(lines[at]).join() === printedHeadings(own[0]).join()))
    refuse(PATH, "This holds more than one table of coefficients. Paste only the hazard’s.");
  const separator = separatorOf(own[0]);
  return separator ? delimitedTable(own, separator) : printedTable(own);
}

/** What a whole summary says around its table, as `import` takes it. @param {string} text @returns {Fields} */
function printedFacts(text) {
  const outcomes = [
    ...text.matchAll(/Longitudinal outcome: (.+) \(family = .*link = (\w+)\)/gi),
    ...text.matchAll(/formula \(Long\d\):\s+(.+?) ~[^]*?family\s+\(Long\d\):.*\[(\w+)\]/g),
  ];
  const baselines = { weibull: /Weibull relative/, piecewise: /with piecewise-/, spline: /with spline-/ };
  const [baseline] = Object.entries(baselines).find(([, words]) => words.test(text)) ?? [];
  return {
    responses: outcomes.length ? outcomes.map(([, response, link]) => ({ response, link })) : undefined,
    method: baseline && `${baseline}-PH-aGH`,
    source: /se\(coef\)/.test(text) ? "coxph" : undefined,
  };
}

/**
 * Throws a Problem.
 * @param {string} text @param {string} covariance As pasted, or empty.
 * @param {string} stated "estimate" or "posterior", or empty to go by the headings. @returns {import("./data.js").Fit}
 */
export function readSummary(text, covariance, stated) {
  const lines = eventLines(printedLines(text));
  const { headings, rows } = tableIn(lines);
  const [center, spread, statistic] = [Object.keys(CENTERS), Object.keys(SPREADS), STATISTICS].map((wanted) =>
    placeOf(headings, wanted),
  );
  if (!rows.length || center < 0) refuse(PATH, "The table needs a row for each coefficient, with its name first.");
  if (spread < 0) refuse(PATH, "The table has no column of standard errors or SDs, headed SE, Std.Err, StDev or SD.");
  const twice = repeatedIn(headings.map(bare).filter((each) => each in CENTERS || each in SPREADS));
  if (twice) refuse(PATH, `Two columns are headed ${quoted(twice)}. Paste one fit’s.`);
  const used = `${quoted(headings[center])} and ${quoted(headings[spread])}`;
  const [byCenter, bySpread] = [CENTERS[bare(headings[center])], SPREADS[bare(headings[spread])]];
  const kind = stated || (byCenter === bySpread ? byCenter : "");
  if (!kind) refuse("reading", `The headings ${used} do not show whether this is a posterior. Say which it is.`);

  // rstanarm's print() leaves off the start of the names that its summary() and its draws have.
  const shortened = /Event submodel/.test(lines[0]);
  const names = rows.map(({ name }) => (shortened ? `${/^Long\d\|/.test(name) ? "Assoc" : "Event"}|${name}` : name));
  const repeated = repeatedIn(names);
  if (repeated) refuse(PATH, `Two rows are named ${quoted(repeated)}. Paste only the hazard’s coefficients.`);
  const mark = decimalMark(
    rows.flatMap(({ cells }) => cells),
    PATH,
  );
  const cellOf = (/** @type {string} */ name, /** @type {number} */ at) => rows[names.indexOf(name)].cells[at] ?? "";
  const read = (/** @type {string} */ name, /** @type {number} */ at) => {
    const cell = cellOf(name, at);
    const value = numberIn(cell, mark);
    if (Number.isNaN(value)) refuse(PATH, `${quoted(headings[at])} of ${quoted(name)} ${notANumber(cell, mark)}`);
    return { value, rounding: roundingOf(cell) };
  };
  const matrixOf = covariance.trim() && readCovariance(covariance, names, (name) => read(name, spread));

  /** @param {string} name @returns {Finding[]} */
  const check = (name) => {
    const [estimate, error] = [read(name, center), read(name, spread)];
    if (!(error.value > 0))
      refuse(PATH, `${quoted(headings[spread])} of ${quoted(name)} must be above 0. Print the table with more digits.`);
    if (!Number.isNaN(numberIn(cellOf(name, statistic), mark))) {
      const z = read(name, statistic);
      const slack = estimate.rounding + Math.abs(z.value) * error.rounding + z.rounding * error.value;
      if (Math.abs(estimate.value - z.value * error.value) > 2 * slack + 1e-3 * error.value) {
        const found = `For ${quoted(name)}, ${quoted(headings[statistic])} is not the ratio of ${used}.`;
        refuse(PATH, `${found} The table must hold log hazard ratios, and not hazard ratios.`);
      }
    }
    const message = `The row of ${quoted(name)} has few digits, which may move its interval. Print more of them.`;
    return error.rounding > error.value / 20 ? [{ severity: "warning", path: PATH, message }] : [];
  };
  const figuresOf = (/** @type {string} */ name) => {
    const figure = (/** @type {number} */ at) => ({
      value: numberIn(cellOf(name, at), mark),
      rounding: roundingOf(cellOf(name, at)),
    });
    const [lower, upper, ratio] = [TELLING.lower, TELLING.upper, TELLING.ratio].map((pattern) =>
      figure(headings.findIndex((heading) => pattern.test(bare(heading)))),
    );
    return { center: figure(center), lower, upper, ratio };
  };
  const areLogs =
    EVENT_PART.test(lines[0]) ||
    [center, spread].some((at) => OF_LOGS.includes(bare(headings[at]))) ||
    names.every((name) => !Number.isNaN(numberIn(cellOf(name, statistic), mark))) ||
    showsLogs(names.map(figuresOf));
  const what = kind === "estimate" ? "estimates and standard errors" : "a posterior that is taken to be normal";
  return {
    kind,
    names,
    printed: printedFacts(text),
    doubted: areLogs
      ? undefined
      : { heading: headings[center], cells: rows.map(({ cells }) => cells[center]).join(" ") },
    description: `${counted(names.length, "row")}, with ${used} read as ${what}.`,
    check(wanted) {
      const findings = wanted.flatMap(check);
      if (matrixOf) matrixOf(wanted);
      return findings.slice(0, 1);
    },
    fitted(wanted) {
      const [centers, spreads] = [center, spread].map((at) => wanted.map((name) => read(name, at).value));
      const [centerField, spreadField] = kind === "estimate" ? ["estimate", "se"] : ["mean", "sd"];
      return { [centerField]: centers, ...(matrixOf ? { covariance: matrixOf(wanted) } : { [spreadField]: spreads }) };
    },
  };
}
