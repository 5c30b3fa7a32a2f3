// The first step: the files of draws or the pasted summary, and the fit that they hold.

import { change } from "../../draft/store.js";
import { h } from "../../parts/dom.js";
import { group, heading, more, once, row, segments, select, text } from "../../parts/fields.js";
import { notify } from "../../parts/notice.js";
import { Problem, refuse } from "../../service/problem.js";
import { counted, quoted } from "../../text/cells.js";
import { readDraws } from "./draws.js";
import { exampleButton } from "./example.js";
import { readSummary } from "./summary.js";

/**
 * @typedef {object} Fit
 * @property {string} kind "draws", "posterior" or "estimate".
 * @property {string[]} names The fitter's names of its parameters.
 * @property {string} description How it was read.
 * @property {Fields} [printed] What it says of itself, in the fields of `import`.
 * @property {{ heading: string, cells: string }} [doubted] A column that could hold hazard ratios, and not their logs.
 * @property {(names: string[]) => Finding[]} check Throws a Problem unless these parameters can be used.
 * @property {(names: string[]) => Fields} fitted Their numbers, as a request states them.
 *
 * @typedef {{ fit?: Fit, problem?: Problem, id: number }} Reading Each reading has another `id`.
 */

// With this much, a saved file can still be opened.
const MOST_MEGABYTES = 80;
const MOST_PASTED = 100_000;
const KINDS = [
  ["draws", "File of draws"],
  ["summary", "Summary table"],
];
const READINGS = [
  ["", "as the headings say"],
  ["estimate", "estimates, with standard errors"],
  ["posterior", "a posterior’s means, with SDs"],
];

/** @type {Reading} */
let last = { id: 0 };
/** @type {string[]} */
let lastTexts = [];

/** @param {Fields} slice */
const isSummary = (slice) => slice.kind === "summary";

/** @param {Fields} slice @returns {Fit | undefined} */
function read(slice) {
  const { draws, files, summary = "", covariance = "", reading = "" } = slice;
  if (isSummary(slice)) return summary.trim() ? readSummary(summary, covariance, reading) : undefined;
  if (draws) return readDraws(draws, files);
  if (!files) return undefined;
  const message = `The draws are missing, since a link does not hold them. Choose ${files.map(quoted).join(", ")} again.`;
  throw new Problem([{ path: "draws", message: `${message} The rest of the work is here.`, missing: true }]);
}

/** A large file takes seconds, so it is read again only when it changes. @param {Fields} slice @returns {Reading} */
function lastReading(slice) {
  const texts = isSummary(slice)
    ? ["summary", slice.summary, slice.covariance, slice.reading]
    : ["draws", ...(slice.files ?? []), ...(slice.draws ?? [])];
  if (texts.length === lastTexts.length && texts.every((each, index) => each === lastTexts[index])) return last;
  const id = last.id + 1;
  try {
    last = { id, fit: read(slice) };
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    last = { id, problem };
  }
  lastTexts = texts;
  return last;
}

/** The user's word that a column holds logs is kept as its cells, so it does not pass to another table. @param {Fields} slice */
function inDoubt(slice) {
  const doubted = lastReading(slice).fit?.doubted;
  return doubted?.cells === slice.known_logs ? undefined : doubted;
}

/** @param {Fields} slice @returns {Reading} */
export function readingOf(slice) {
  const [reading, doubted] = [lastReading(slice), inDoubt(slice)];
  if (!doubted) return reading;
  const found = `The numbers under ${quoted(doubted.heading)} could be hazard ratios or their logs.`;
  const message = `${found} Press “They are log hazard ratios”, or paste the logs with their own SEs or SDs.`;
  return { id: reading.id, problem: new Problem([{ path: "summary", message }]) };
}

/**
 * A request with its numbers. Until it is sent it names only its reading and its columns, as each drawing compares it.
 * @param {Fields} request @returns {Fields}
 */
export function withNumbers({ fitted: { reading, columns }, ...request }) {
  if (reading !== last.id || !last.fit) refuse("", "The fit has changed.");
  return { ...request, fitted: { ...last.fit.fitted(columns.filter(Boolean)), columns } };
}

/** Unlike File.text(), a FileReader follows the byte order mark of Excel's Unicode text. @param {File} file */
const textOf = (file) =>
  /** @type {Promise<string | null>} */ (
    new Promise((done) => {
      const reader = new FileReader();
      reader.onloadend = () => done(/** @type {string | null} */ (reader.result));
      reader.readAsText(file);
    })
  );

/**
 * @param {string} label @param {boolean} multiple @param {number} most In bytes.
 * @param {(texts: string[], names: string[]) => unknown} take
 */
function textFileButton(label, multiple, most, take) {
  const chosen = async (/** @type {{ target: HTMLInputElement }} */ { target }) => {
    const files = [...(target.files ?? [])];
    target.value = "";
    if (!files.length) return;
    const stop = (/** @type {string} */ reason) => notify(`${reason} Your work is as it was.`);
    if (files.reduce((sum, { size }) => sum + size, 0) > most)
      return stop(`The limit is ${most / 1e6} MB. Save only the hazard’s coefficients, or thin the draws.`);
    notify(`Reading ${counted(files.length, "file")}…`);
    const texts = await Promise.all(files.map(textOf));
    const unread = texts.findIndex((each) => each === null || each.includes("\0") || each.includes("\ufffd"));
    if (unread >= 0) return stop(`${quoted(files[unread].name)} cannot be read as text. Save it as CSV in UTF-8.`);
    take(
      texts.map(String),
      files.map(({ name }) => name),
    );
  };
  const input = h("input", { type: "file", accept: ".csv,.tsv,.txt", multiple, change: chosen });
  return h("label.file", {}, input, h("span", {}, label));
}

/** @param {Place} root @param {Fit | undefined} fit */
function drawsFields(root, fit) {
  const { files, draws } = root.value;
  /** @param {string[] | undefined} texts @param {string[] | undefined} names @param {string} [notice] */
  const put = (texts, names, notice) =>
    change((draft) => Object.assign(root.in(draft), { draws: texts, files: names }), { notice });
  const choose = textFileButton("Choose files", true, MOST_MEGABYTES * 1e6, (texts, names) =>
    put(texts, names, draws && "These draws have replaced the ones that were here."),
  );
  const remove = once(() => put(undefined, undefined, "The draws were removed."));
  return group(
    root.at("draws"),
    "Draws",
    "div",
    row(
      choose,
      h("p.files", {}, files?.join(", ")),
      files && h("button.remove", { type: "button", "aria-label": "Remove the draws", click: remove }, "×"),
    ),
    h("p.understood", {}, fit?.description),
    h(
      "p.hint",
      {},
      "A CSV file with a row for each draw, or one file for each chain. ",
      "Draws stay out of the link, and a reload drops them. Save keeps them in its file.",
    ),
  );
}

/** @param {Place} root @param {Fit | undefined} fit */
function summaryFields(root, fit) {
  // The text is in the link, which cannot hold draws that were pasted by mistake.
  const paste = (/** @type {ClipboardEvent} */ event) => {
    if ((event.clipboardData?.getData("text/plain").length ?? 0) <= MOST_PASTED) return;
    event.preventDefault();
    notify(`Nothing was pasted: the limit is ${counted(MOST_PASTED, "character")}. For draws, choose “File of draws”.`);
  };
  /** @param {string} key @param {string} label @param {string} blank */
  const box = (key, label, blank) => {
    const field = text(root.at(key), label, { tag: "textarea", size: "wide", blank, paste });
    field.querySelector("textarea")?.setAttribute("spellcheck", "false");
    return row(field);
  };
  const doubted = inDoubt(root.value);
  const confirm = () =>
    root.at("known_logs").write(doubted?.cells, { focus: "summary", notice: "They are read as log hazard ratios." });
  return [
    box(
      "summary",
      "Summary",
      "Paste what summary() prints for JMbayes2, rstanarm, JM or coxph, or a spreadsheet’s cells",
    ),
    doubted && row(h("button", { type: "button", click: confirm }, "They are log hazard ratios")),
    h("p.understood", {}, fit?.description),
    more(
      root.at("covariance"),
      "Covariance, and what the numbers are",
      root.value.covariance || root.value.reading,
      box("covariance", "Covariance", "Optional: what vcov() prints. A contrast that combines coefficients needs it."),
      row(select(root.at("reading"), "The numbers are", READINGS, { size: "wide" })),
    ),
  ];
}

/** @param {Place} root @param {Fit | undefined} fit */
export const dataForm = (root, fit) =>
  h(
    "section",
    { id: "fit-data" },
    heading("The fit", exampleButton(root)),
    h(
      "div.card",
      {},
      segments(root.at("kind"), "How the fit is given", KINDS, { sent: false }),
      (isSummary(root.value) ? summaryFields : drawsFields)(root, fit),
    ),
  );
