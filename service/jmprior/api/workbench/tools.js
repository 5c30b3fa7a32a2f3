// What can be done with an answer: fitter code, the request as code, rescaling, the report and the link.

import { byId, fill, h } from "./dom.js";
import { Place, readValues } from "./draft.js";
import { row, segments, select, text } from "./fields.js";
import { figureKind } from "./figure.js";
import { figureSettings, packageName } from "./figure-settings.js";
import { lean, reportRequest } from "./requests.js";
import { updateRescale } from "./rescale.js";
import { findingItems } from "./results.js";
import { catalog, needsKey, post, serviceUrl, turns } from "./service.js";
import { SNIPPETS } from "./snippets.js";
import { copy, download } from "./transfer.js";

const TOOLS = [
  ["fitter", "Fitter code"],
  ["request", "R, Python, curl"],
  ["rescale", "Rescale"],
  ["report", "Report"],
  ["share", "Share"],
];

const nextTurn = turns();
const chosen = (id) => byId(id).querySelector(":checked").value;
const say = (message) => (byId("tool-status").textContent = message);

let current = null;
let page;

export const reportForm = (root) => [
  row(text(root.at("title"), "Title", { blank: "optional", size: "wide" })),
  row(text(root.at("rationale"), "Why this prior", { blank: "optional", size: "wide", tag: "textarea" })),
];

function showCode(id, code) {
  byId(id).textContent = code;
  document.querySelector(`[data-copies="${id}"]`).disabled = !code;
}

async function updateFitter(signal) {
  try {
    const answer = await post("export", { ...current.specification, target: chosen("target") }, signal);
    if (signal.aborted) return;
    showCode("fitter-code", answer.code);
    fill(byId("fitter-notes"), h("ul.findings", {}, findingItems(answer.findings)));
  } catch (problem) {
    if (!signal.aborted) {
      const refusal = { severity: "warning", message: problem.message };
      fill(byId("fitter-notes"), h("ul.findings.refusal", {}, findingItems([refusal])));
    }
  }
}

async function downloadReport() {
  const { values } = current;
  say("Writing the report…");
  try {
    const settings = { ...readValues(byId("report-fields")).values, ...figureSettings(figureKind(), values.terms) };
    download(await post("report", { ...reportRequest(current), ...settings }), "prior-report.html");
    say("The report is in your downloads.");
  } catch (problem) {
    say(
      `There is no report. ${problem.errors.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join(" ")}`,
    );
  }
}

/** Shows the open tool for the `outcome` of an edit. With null, nothing is left that could be copied. */
export function updateTools(outcome = current) {
  current = outcome;
  const signal = nextTurn();
  const tool = chosen("tool");
  for (const [id] of TOOLS) byId(id).hidden = id !== tool;
  for (const id of ["fitter-code", "request-code"]) showCode(id, "");
  for (const id of ["fitter-notes", "rescale-answer"]) fill(byId(id));
  byId("download-report").disabled = !current;
  say("");
  if (tool === "share") showCode("link", page.link());
  if (!current) return;
  if (tool === "fitter") updateFitter(signal);
  if (tool === "rescale") updateRescale(current, signal, page.rewrite);
  if (tool === "request") {
    const request = lean({ ...current.specification, contrasts: current.contrasts, levels: [current.values.level] });
    showCode("request-code", SNIPPETS[chosen("language")](request, serviceUrl, needsKey()));
  }
}

/** `link()` gives the address of the work on screen, and `rewrite(message, change)` replaces that work. */
export function startTools(link, rewrite) {
  page = { link, rewrite };
  const choice = (control, id, label, options) =>
    fill(byId(id), control(new Place(undefined, id), label, options, { stored: false }));
  choice(segments, "tool", "Tool", TOOLS);
  choice(segments, "language", "Language", Object.keys(SNIPPETS));
  choice(
    select,
    "target",
    "Fitting package",
    catalog.export_targets.map((name) => [name, packageName(name)]),
  );
  for (const button of document.querySelectorAll("[data-copies]")) {
    button.addEventListener("click", () => say(copy(byId(button.dataset.copies))));
  }
  byId("download-report").addEventListener("click", downloadReport);
}
