// What can be done with an answer: fitter code, the request as code, rescaling, the report and the link.

import { lean } from "../../model/requests.js";
import { currentLink } from "../../page/address.js";
import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { heading, row, segments, select, text } from "../../parts/fields.js";
import { findingList } from "../../parts/findings.js";
import { reportButtons } from "../../parts/take-away.js";
import { copyButton } from "../../parts/transfer.js";
import { readValues } from "../../parts/values.js";
import { catalog } from "../../service/catalog.js";
import { post, serviceUrl } from "../../service/client.js";
import { needsKey } from "../../service/key.js";
import { Live } from "../../service/live.js";
import { Problem } from "../../service/problem.js";
import { elicitRequest } from "./beliefs.js";
import { figureKind, figureSettings, packageName, settingsForm } from "./figure-settings.js";
import { rescaleView } from "./rescale.js";
import { SNIPPETS } from "./snippets.js";

/** @typedef {import("./answer.js").Outcome} Outcome */
/** @typedef {(root: Place, outcome: Outcome | undefined) => Child} Tool */

const LOOK = { quiet: true, sent: false };
// Those that a report has code for when it is not told any.
const USUAL_PACKAGES = ["jmbayes2", "rstanarm"];
// In milliseconds. The code's request waits a frame, so that it does not hold up the numbers that have just come.
const FRAME = 17;
const exported = new Live(async (request, signal) => {
  await new Promise((resume) => setTimeout(resume, FRAME));
  return post("export", request, signal);
});

/** @param {string} id @param {string} label @param {string | undefined} code */
const codeBox = (id, label, code) => h("pre", { id, tabindex: "0", role: "region", "aria-label": label }, code);

/** @type {Tool} */
function fitterView(root, outcome) {
  const target = root.at("target").or(catalog.export_targets[0]);
  const { value, problem } = exported.follow(() => outcome && { ...outcome.specification, target: target.value });
  // The code begins with a long comment. It is copied with the rest, but folded here so that the code is in view.
  const [, comment, code] = value?.code.match(/^((?:(?:#|\/\/).*\n|\n)*)([^]*)/) ?? [];
  const packages = catalog.export_targets.map((name) => [name, packageName(name)]);
  return [
    row(select(target, "Fitting package", packages, LOOK), copyButton("Copy code", value?.code)),
    h("div", { id: "fitter-notes" }, trouble(problem), value && findingList(value.findings)),
    !problem && [
      h(
        "details",
        {},
        h("summary", {}, "What to define first, and what each coefficient is"),
        h("pre.comment", {}, comment?.trim()),
      ),
      codeBox("fitter-code", "Fitter code", code),
    ],
  ];
}

/**
 * A request as code, in the language that `root` holds.
 * @param {Place} root @param {Fields | undefined} request @param {import("./snippets.js").Call} [call]
 */
export function requestCode(root, request, call) {
  const language = root.at("language").or("R");
  const code = request && SNIPPETS[language.value](request, serviceUrl, needsKey(), call);
  return [
    row(segments(language, "Language", Object.keys(SNIPPETS), LOOK), copyButton("Copy code", code)),
    codeBox("request-code", "Code for this request", code),
  ];
}

/** @type {Tool} */
const requestView = (root, outcome) =>
  requestCode(
    root,
    outcome && lean({ ...outcome.specification, contrasts: outcome.contrasts, levels: [outcome.values.level] }),
  );

/** @param {Place} root */
export const reportForm = (root) =>
  h(
    "div",
    { id: "report-fields" },
    row(text(root.at("title"), "Title", { blank: "optional", size: "wide" })),
    row(text(root.at("rationale"), "Why this prior", { blank: "optional", size: "wide", tag: "textarea" })),
  );

/**
 * With beliefs, the report solves them itself, so that it shows asked beside achieved and carries their findings.
 * @param {Outcome} outcome
 */
export function reportRequest({ values, specification, contrasts, answer }) {
  if (!values.beliefs) return { ...specification, contrasts, level: values.level };
  // A belief names its contrast. The labels on screen say more to a reader than "Contrast 2" would.
  const rowsEach = answer.hazard_ratios.length / values.contrasts.length;
  const labeled = /** @type {Fields[]} */ (values.contrasts).map((each, index) => ({
    ...each,
    label: answer.hazard_ratios[index * rowsEach].label,
  }));
  return { ...elicitRequest({ ...values, contrasts: labeled }), level: values.level };
}

/** What the figure on screen adds to the report. @param {Place} root @param {Fields[]} terms */
function figureInReport(root, terms) {
  try {
    return figureKind(root) === "forest" ? {} : figureSettings(settingsForm(root, figureKind(root)), terms);
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    throw new Problem([
      { path: "", message: "It includes the figure on screen, so complete that figure’s settings first." },
    ]);
  }
}

/**
 * The packages whose code and defaults the report holds, if the user has named any beyond its own. Sent as alternatives,
 * their defaults would take the place of the standard ones.
 * @param {Place} root
 */
function packagesInReport(root) {
  const ticked = Object.keys(readValues(settingsForm(root, "forest")).defaults ?? {});
  const chosen = root.value.target ?? USUAL_PACKAGES[0];
  return ticked.length || !USUAL_PACKAGES.includes(chosen)
    ? [...new Set([...USUAL_PACKAGES, ...ticked, chosen])]
    : undefined;
}

/** @type {Tool} */
function reportView(root, outcome) {
  const request =
    outcome &&
    (() => ({
      ...reportRequest(outcome),
      ...readValues(reportForm(root)),
      ...figureInReport(root, outcome.values.terms),
      targets: packagesInReport(root),
    }));
  return [
    h(
      "p.hint",
      {},
      "One printable document: the model, the prior, its hazard ratios, the figure on screen and a paragraph for the protocol. ",
      "Packages that are ticked under “Forest” or chosen under “Fitter code” add their code, and their defaults join its standard alternatives. ",
      "For the studies behind a prior, or for a trial, take the report on Borrow or Design.",
    ),
    reportForm(root),
    reportButtons("prior-report", request),
  ];
}

/** @type {Tool} */
function shareView() {
  const link = currentLink();
  return [
    row(
      h("p.hint", {}, "The link holds all that you typed, but no data files. The service stores nothing."),
      copyButton("Copy link", link),
    ),
    codeBox("link", "Link to this work", link),
  ];
}

/** @type {Record<string, [string, Tool]>} */
const TOOLS = {
  fitter: ["Fitter code", fitterView],
  request: ["R, Python, curl", requestView],
  rescale: ["Rescale", rescaleView],
  report: ["Report", reportView],
  share: ["Share", shareView],
};

/**
 * Without a current answer, nothing is left that could be copied.
 * @param {Place} root @param {{ value?: Outcome }} live
 */
export function toolsView(root, { value }) {
  const tool = root.at("tool").or("fitter");
  const choices = Object.entries(TOOLS).map(([id, [title]]) => [id, title]);
  const [, view] = TOOLS[tool.value];
  return h(
    "section.after",
    { id: "tools" },
    heading("Take it with you"),
    h("div.card", {}, segments(tool, "Tool", choices, LOOK), h("div.tool", { id: tool.value }, view(root, value))),
  );
}
