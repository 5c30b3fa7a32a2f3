// Files of draws as one table: a row for each draw, and a column for each parameter.

import { limit } from "../../service/catalog.js";
import { refuse } from "../../service/problem.js";
import { readTable } from "../../text/csv.js";
import { counted, decimalMark, isFigure, notANumber, numberIn, quoted, repeatedIn } from "../../text/cells.js";
import { firstAdapting, lostPoint, movedPoint } from "./damage.js";

const PATH = "draws";
const MOST_COLUMNS = 20_000;
// The lines from which the decimal mark is told. Every later number must agree with them.
const SAMPLE = 50;
const CHAIN = /^[._]*chain[._]*$/i;
const COUNTER = /^[._]*(x(\.\d+)?|v?\d+|unnamed: \d+|iter(ation)?s?|draws?|samples?|index|row|id)_*$/i;
const WARMUP = /^[._]*(is[._]?)?(warm[._-]?up|burn[._-]?in)_*$/i;
// Not "HR", which is also the heart rate.
const RATIO = /hazard[._ ]?ratio/i;
const RESAVED =
  "A spreadsheet with decimal commas does that to a file with decimal points. Choose the fitter’s own file.";
const LONG_FORMAT = /^\.?(parameter|variable|term|name|key)$/i;

/**
 * @typedef {{ text: string, number: number }} Line
 * @typedef {{ values: Float64Array, fault?: string }} Column `fault` says why it cannot be used.
 * @typedef {{ columns: Map<string, Column>, chains: string[], warmup: number }} Part `chains` labels each draw.
 */

/**
 * The lines that hold cells, and what the others say.
 * @param {string} text @param {(message: string) => never} fail
 */
function linesOf(text, fail) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {string[]} */
  const comments = [];
  let [separator, adapted] = ["", 0];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const stated = !lines.length && line.match(/^"?sep=([\t,;|])/i);
    if (stated) separator = stated[1];
    else if (/^"?#(?!N\/A)|^```/.test(line)) comments.push(line);
    else if (/[^\s,;"]/.test(line)) lines.push({ text: line, number: index + 1 });
    if (/^"?# Adaptation terminated/.test(line)) adapted ||= index + 1;
  }
  const settings = comments.join("\n");
  const method = settings.match(/^"?#\s*method\s*=\s*(optimize|variational|pathfinder|laplace)/m)?.[1];
  if (method) fail(`comes from the Stan method ${quoted(method)}, and not from its sampler.`);
  if (!adapted && /save_warmup\s*=\s*(1|true)/.test(settings))
    fail("holds warm-up draws, and does not mark where they end. Save it without them.");
  return { lines, separator, adapted, fromStan: /stan_version/.test(settings) };
}

/** Told from a line of numbers, since names may hold any of them. @param {string} line */
function separatorOf(line) {
  const bare = line.replace(/"[^"]*"/g, "0").trim();
  return ["\t", ";", "|"].find((each) => bare.includes(each)) ?? (/^[^ ]*[^ ,]( [^ ]*[^ ,])+$/.test(bare) ? " " : ",");
}

/**
 * The columns' names, the lines of draws, and how to split them.
 * @param {Line[]} lines @param {string} stated @param {(message: string) => never} fail
 */
function layoutOf(lines, stated, fail) {
  if (lines.length < 2) fail("holds no draws. It needs a line of names, and then a line for each draw.");
  let separator = stated || separatorOf(lines[lines.length >> 1].text);
  const split = (/** @type {Line} */ { text }) => readTable(text, separator)[0] ?? [];
  const filled = (/** @type {Line} */ line) => split(line).filter((cell) => cell.trim());
  const start = lines.findIndex((line) => 2 * filled(line).filter(isFigure).length >= Math.max(filled(line).length, 1));
  if (start < 0) fail("has no line of numbers with commas, semicolons or tabs between them.");
  if (start === 0) fail("has no line of names above its numbers.");
  const header = lines[start - 1];
  // In a file of one column, a comma can only mark decimals.
  if (separator === "," && split(header).length === 1 && !lines[start].text.startsWith('"')) separator = ";";
  if (lines.slice(0, start - 1).some((line) => filled(line).length >= Math.max(filled(header).length, 2)))
    fail(`has more than one line of names, up to line ${header.number}. Keep only one.`);
  const names = split(header).map((name) => name.trim());
  // write.table() gives the row names no heading.
  const first = split(lines[start]);
  if (first.length === names.length + 1 && first.at(-1)?.trim() && /^("|1[^\d.])/.test(lines[start].text))
    names.unshift("");
  return { names, rows: lines.slice(start), split };
}

/** @param {string} text @param {string} file @returns {Part} */
function readFile(text, file) {
  const fail = (/** @type {string} */ message) => refuse(PATH, `${quoted(file)} ${message}`);
  const { lines, separator, adapted, fromStan } = linesOf(text, fail);
  const layout = layoutOf(lines, separator, fail);
  // CmdStan writes beta[1,2] as beta.1.2.
  const indexed = (/** @type {string} */ name) =>
    name.replace(/(\.\d+)+$/, (indexes) => `[${indexes.slice(1).replaceAll(".", ",")}]`);
  const names = fromStan ? layout.names.map(indexed) : layout.names;
  if (names.length > MOST_COLUMNS) fail(`has more than ${counted(MOST_COLUMNS, "column")}. Save only the hazard’s.`);
  const repeated = repeatedIn(names.filter(Boolean));
  if (repeated) fail(`has two columns named ${quoted(repeated)}. Keep only the one that belongs to the hazard.`);
  if (names.includes(".log_weight")) fail("holds weighted draws. Resample them first.");

  const flag = names.findIndex((name) => WARMUP.test(name));
  const isFlagged = (/** @type {Line} */ line) => {
    const cell = layout.split(line)[flag]?.trim() ?? "";
    if (!/^(true|false|[tf01])$/i.test(cell))
      fail(`has ${quoted(cell)} under ${quoted(names[flag])} in line ${line.number}. Mark warm-up by TRUE and FALSE.`);
    return /^[t1]/i.test(cell);
  };
  const rows = layout.rows.filter((line) => line.number > adapted && !(flag >= 0 && isFlagged(line)));
  if (!rows.length) fail("holds only warm-up draws.");
  const sample = rows.slice(0, SAMPLE).map(layout.split);
  const mark = decimalMark(sample.flat(), PATH);
  // Such a spreadsheet parts its cells with semicolons or tabs.
  const moved = /[;\t]/.test(rows[0].text) ? movedPoint(sample) : -1;
  if (moved >= 0) fail(`has points under ${quoted(names[moved])} that seem to mark thousands. ${RESAVED}`);
  /** @type {Column[]} */
  const columns = names.map(() => ({ values: new Float64Array(rows.length) }));
  const chain = names.findIndex((name) => CHAIN.test(name));
  const chains = rows.map((line, row) => {
    const cells = layout.split(line);
    if (cells.length < names.length || cells.slice(names.length).some((cell) => cell.trim())) {
      const hint = cells.length > names.length ? "A name or a number with a comma needs quotes." : "";
      fail(
        `has ${counted(cells.length, "cell")} in line ${line.number}, and ${counted(names.length, "name")}. ${hint}`,
      );
    }
    columns.forEach((column, at) => {
      if (Number.isNaN((column.values[row] = numberIn(cells[at], mark))))
        column.fault ??= `In line ${line.number} of ${quoted(file)}, ${quoted(names[at] || "the row’s number")} ${notANumber(cells[at], mark)}`;
    });
    if (chain >= 0 && !cells[chain].trim()) fail(`has no chain in line ${line.number}.`);
    return chain < 0 ? "" : cells[chain].trim();
  });
  for (const [at, column] of columns.entries()) {
    const lost = lostPoint(column.values);
    if (lost >= 0)
      column.fault ??= `In line ${rows[lost].number} of ${quoted(file)}, ${quoted(names[at])} seems to have lost its decimal point. ${RESAVED}`;
    if (RATIO.test(names[at]) && column.values.every((value) => value > 0))
      column.fault ??= `${quoted(names[at])} seems to hold hazard ratios. Give the draws of their log.`;
  }
  const adapting = firstAdapting(columns[names.indexOf("stepsize__")]?.values ?? new Float64Array());
  if (adapting >= 0)
    fail(
      `holds warm-up draws: Stan’s step size is still changing in line ${rows[adapting].number}. Save it without them.`,
    );
  return {
    columns: parameters(names, columns, layout.split(rows[0]), fail),
    chains,
    warmup: layout.rows.length - rows.length,
  };
}

/**
 * Without the columns that hold text, or only count rows and chains.
 * @param {string[]} names @param {Column[]} columns @param {string[]} first The first draw's cells.
 * @param {(message: string) => never} fail
 */
function parameters(names, columns, first, fail) {
  /** @type {Map<string, Column>} */
  const kept = new Map();
  for (const [at, name] of names.entries()) {
    const { values, fault } = columns[at];
    const isText = values.every(Number.isNaN);
    if (isText && LONG_FORMAT.test(name))
      fail(`names parameters down its column ${quoted(name)}. Give each its own column, or choose “Summary table”.`);
    const counts =
      !name || CHAIN.test(name) || WARMUP.test(name) || (COUNTER.test(name) && !values.some((value) => value % 1));
    // A column that is all gaps may be a coefficient, so it stays, and is refused if it is used.
    const remarks = isText && first[at].trim() && !isFigure(first[at]);
    // A line of means or totals under the draws has a word in the place of its number.
    if (counts && fault && !Number.isNaN(values[0])) refuse(PATH, fault);
    if (!name && at > 0 && !isText) fail(`has no name for column ${at + 1}.`);
    if (!counts && !remarks && !name.endsWith("__")) kept.set(name, columns[at]);
  }
  if (!kept.size) fail("has no column of draws.");
  return kept;
}

/**
 * Each file is one or more chains of the same fit. Throws a Problem.
 * @param {string[]} texts @param {string[]} files Their names. @returns {import("./data.js").Fit}
 */
export function readDraws(texts, files) {
  const parts = texts.map((text, index) => readFile(text, files[index]));
  const names = [...parts[0].columns.keys()];
  for (const [index, { columns }] of parts.entries()) {
    const pair = (/** @type {number} */ other) => `${quoted(files[other])} and ${quoted(files[index])}`;
    const twin = texts.indexOf(texts[index]);
    if (twin < index) refuse(PATH, `${pair(twin)} hold the same draws. Choose each chain once.`);
    const odd = [...names, ...columns.keys()].find((name) => !columns.has(name) || !parts[0].columns.has(name));
    if (odd) refuse(PATH, `Only one of ${pair(0)} has ${quoted(odd)}. Several files must be chains of one fit.`);
  }
  /** @type {Map<string, number>} */
  const numbers = new Map();
  const chain = parts.flatMap(({ chains }, index) =>
    chains.map((label) => {
      const key = `${index} ${label}`;
      return numbers.get(key) ?? numbers.set(key, numbers.size + 1).size;
    }),
  );
  const fewest = limit("fewest_draws");
  if (chain.length < fewest) {
    const found = `This is ${counted(chain.length, "draw")}, and at least ${fewest} are needed.`;
    refuse(PATH, `${found} If it is a table of estimates, choose “Summary table”.`);
  }
  const warmup = parts.reduce((sum, part) => sum + part.warmup, 0);
  const inChains = numbers.size > 1 ? ` in ${numbers.size} chains` : "";
  const dropped = warmup ? ` The ${counted(warmup, "warm-up draw")} are left out.` : "";
  const own = (/** @type {string} */ name) => parts.flatMap(({ columns }) => columns.get(name) ?? []);
  /** Made once, since every edit sends them again. @type {Map<string, number[]>} */
  const lists = new Map();
  const joined = (/** @type {string} */ name) => {
    if (!lists.has(name)) lists.set(name, Array.prototype.concat(...own(name).map(({ values }) => Array.from(values))));
    return lists.get(name);
  };
  return {
    kind: "draws",
    names,
    description: `${counted(chain.length, "draw")} of ${counted(names.length, "parameter")}${inChains}.${dropped}`,
    check(used) {
      const fault = used.flatMap(own).find((column) => column.fault)?.fault;
      if (fault) refuse(PATH, fault);
      // The rest of a request needs some room too, and a number may take 25 bytes.
      const most = Math.floor(Math.min(limit("json_values"), limit("body_bytes") / 25) / 1e5) * 1e5;
      if (chain.length * (used.length + 1) > most) {
        const found = `${counted(chain.length, "draw")} of ${counted(used.length, "coefficient")} are too many`;
        refuse(PATH, `${found}: the limit is ${counted(most, "number")}. Thin the draws, or leave columns out.`);
      }
      return [];
    },
    fitted(used) {
      const columns = used.map((name) => [name, joined(name)]);
      return { draws: { ...Object.fromEntries(columns), ...(numbers.size > 1 && { chain }) } };
    },
  };
}
