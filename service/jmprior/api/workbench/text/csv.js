// Tables as delimited text.

/**
 * Text is quoted, and gets an apostrophe where a spreadsheet would take it for a formula. A gap is an empty cell.
 * @param {unknown} value
 */
function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const formula = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/.test(value);
  return `"${formula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** The byte order mark makes Excel read UTF-8. @param {Fields[]} rows */
export function csvText(rows) {
  const names = Object.keys(rows[0] ?? {});
  const lines = [names, ...rows.map((row) => names.map((name) => row[name]))];
  return `\ufeff${lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("")}`;
}

/**
 * The cells of each line that is not blank. A quoted cell may hold delimiters, line ends and doubled quotes.
 * @param {string} text @param {string} delimiter One of tab, comma and semicolon.
 */
export function readTable(text, delimiter) {
  const cells = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "gy");
  /** @type {string[][]} */
  const lines = [[]];
  for (const [, quoted, bare, end] of text.replace(/^\ufeff/, "").matchAll(cells)) {
    lines[lines.length - 1].push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== delimiter) lines.push([]);
  }
  return lines.filter((line) => line.some((each) => each.trim()));
}
