// A request as R, Python and shell code. Users' text appears only inside string literals.

const WIDTH = 76;

/** @param {string} character @param {number} digits */
const codePoint = (character, digits) => Number(character.codePointAt(0)).toString(16).padStart(digits, "0");

/**
 * A literal in plain ASCII, so that it means the same in every locale and editor. R and Python both read it.
 * @param {string} text
 */
const literal = (text) =>
  JSON.stringify(text).replace(/[^ -~]/gu, (c) => (c.length > 1 ? `\\U${codePoint(c, 8)}` : `\\u${codePoint(c, 4)}`));

/** @param {string | boolean} text */
const jsonLiteral = (text) => JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${codePoint(unit, 4)}`);
/** @param {string} text */
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @param {string} open @param {string[]} items @param {string} close */
function wrapped(open, items, close) {
  const line = open + items.join(", ") + close;
  if (line.length <= WIDTH && !line.includes("\n")) return line;
  return `${open}\n${items.join(",\n").replace(/^/gm, "  ")}\n${close}`;
}

/** @param {string | boolean} value */
const python = (value) => (typeof value === "string" ? literal(value) : value ? "True" : "False");

/** @param {any} value @param {(value: string | boolean) => string} quote @returns {string} */
function json(value, quote) {
  if (typeof value === "string" || typeof value === "boolean") return quote(value);
  if (Array.isArray(value))
    return wrapped(
      "[",
      value.map((item) => json(item, quote)),
      "]",
    );
  if (typeof value !== "object") return String(value);
  return wrapped(
    "{",
    Object.entries(value).map(([key, item]) => `"${key}": ${json(item, quote)}`),
    "}",
  );
}

/** @param {any} value @returns {string} */
function r(value) {
  if (typeof value === "string") return literal(value);
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (typeof value !== "object") return String(value ?? "NA");
  if (Array.isArray(value))
    return wrapped(typeof value[0] === "object" || !value.length ? "list(" : "c(", value.map(r), ")");
  return wrapped(
    "list(",
    Object.entries(value).map(([key, item]) => `${key} = ${r(item)}`),
    ")",
  );
}

/** @param {Fields[]} rows */
function dataFrame(rows) {
  const names = [...new Set(rows.flatMap(Object.keys))];
  return wrapped(
    "data.frame(",
    names.map((name) => `${name} = ${r(rows.map((row) => row[name]))}`),
    ")",
  );
}

/** @param {boolean} keyed */
const keyNote = (keyed) => (keyed ? "# Set JMPRIOR_API_KEY to your key first.\n" : "");

/** @typedef {{ operation: string, table: string, columns: string[] }} Call What is asked, and what of it is printed. */

/** @type {Call} */
const HAZARD_RATIOS = { operation: "hazard-ratios", table: "hazard_ratios", columns: ["label", "lower", "upper"] };

/** @param {string} operation */
const functionName = (operation) => operation.replaceAll("-", "_");

/** @type {Record<string, (request: Fields, url: string, keyed: boolean, call?: Call) => string>} */
export const SNIPPETS = {
  R(request, url, keyed, { operation, table } = HAZARD_RATIOS) {
    const stated = Object.entries(request).map(
      ([key, value]) => `${key} = ${(key === "contrasts" ? dataFrame : r)(value)}`,
    );
    const call = wrapped(`jm_${functionName(operation)}(`, [...stated, `service = jm_service(${literal(url)})`], ")");
    return `${keyNote(keyed)}library(jmprior)\n\nanswer <- ${call}\nanswer$${table}\n`;
  },

  Python(request, url, keyed, { operation, table, columns } = HAZARD_RATIOS) {
    const stated = Object.entries(request).map(([key, value]) => `${key}=${json(value, python)}`);
    const call = wrapped(`Client(${literal(url)}).${functionName(operation)}(`, stated, ")");
    const shown = `for row in answer["${table}"]:\n    print(${columns.map((name) => `row["${name}"]`).join(", ")})`;
    return `${keyNote(keyed)}from jmprior.client import Client\n\nanswer = ${call}\n${shown}\n`;
  },

  curl(request, url, keyed, { operation } = HAZARD_RATIOS) {
    const lines = [
      `curl -sS ${shellWord(`${url}/v1/${operation}`)}`,
      "-H 'Content-Type: application/json'",
      keyed && '-H "X-API-Key: $JMPRIOR_API_KEY"',
      `-d ${shellWord(json(request, jsonLiteral))}`,
    ];
    return `${lines.filter(Boolean).join(" \\\n  ")}\n`;
  },
};
