// What can be done with a fit's answer: the report, the request as code, and the link.

import { lean } from "../../model/requests.js";
import { currentLink } from "../../page/address.js";
import { h } from "../../parts/dom.js";
import { row, segments } from "../../parts/fields.js";
import { reportButtons, takeAway } from "../../parts/take-away.js";
import { copyButton, download } from "../../parts/transfer.js";
import { readValues } from "../../parts/values.js";
import { serviceUrl } from "../../service/client.js";
import { needsKey } from "../../service/key.js";
import { Problem, refuse } from "../../service/problem.js";
import { SNIPPETS } from "../prior/snippets.js";
import { reportForm } from "../prior/tools.js";
import { withNumbers } from "./data.js";
import { chosenFigure } from "./results.js";

/** @typedef {import("./screen.js").Work} Work */
/** @typedef {(root: Place, work: Work, request: Fields | undefined) => Child} Tool */

const LOOK = { quiet: true, sent: false };
const DRAWS_FILE = "jmprior-draws.csv";
// Stand-ins for what a snippet cannot write as a value. No text of the user's is like them, since all of it is trimmed.
const [DRAWS, HELD] = [" draws ", " held "];
/** @type {Record<string, { draws: string, held: string, start: string }>} */
const LANGUAGES = {
  R: { draws: `read.csv("${DRAWS_FILE}")`, held: "NA", start: "" },
  Python: { draws: `pandas.read_csv("${DRAWS_FILE}")`, held: "None", start: "import pandas\n" },
};

/** @type {Tool} */
function reportView(root, work, request) {
  const fields = reportForm(root);
  // The report of a fit alone has no place for the reasons for a prior.
  if (!work.priors.used) fields.querySelector('[data-path="rationale"]')?.closest(".row")?.remove();
  const make = () => {
    const { levels, ...own } = request ?? {};
    let figure;
    try {
      figure = chosenFigure(root, work).stated();
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      refuse("", "It includes the figure on screen, so complete that figure’s settings first.");
    }
    const stated = { ...own, ...work.priors.request(), ...figure, ...readValues(fields) };
    return withNumbers({ ...stated, level: levels[0] });
  };
  return [
    h("p.hint", {}, "One document: the model, its hazard ratios, any curve on screen, and what they owe to the prior."),
    fields,
    reportButtons("fit-report", request && make),
  ];
}

/** The draws as they were read, which code can then read in one way, however they were saved. @param {Fields} request */
function downloadDraws(request) {
  /** @type {Record<string, number[]>} */
  const draws = withNumbers(request).fitted.draws;
  /** @type {string[]} */
  const used = request.fitted.columns.filter(Boolean);
  const chain = draws.chain ? ["chain"] : [];
  const columns = [...used, ...chain].map((name) => draws[name]);
  const lines = columns[0].map((_, at) => columns.map((column) => column[at]).join());
  // Plain names read alike in every locale, and no spreadsheet takes one for a formula.
  const names = [...used.map((_, at) => `coefficient${at + 1}`), ...chain];
  download(new Blob([`${[names.join(), ...lines].join("\n")}\n`], { type: "text/csv" }), DRAWS_FILE);
}

/** @type {Tool} */
function codeView(root, work, request) {
  const language = root.at("language").or("R");
  const { draws, held, start } = LANGUAGES[language.value];
  const drawn = work.fit.kind === "draws";
  const write = (/** @type {Fields} */ own) => {
    /** @type {(string | null)[]} */
    const columns = own.fitted.columns;
    const used = columns.filter(Boolean);
    const renamed = columns.map((name) => (name ? (drawn ? `coefficient${used.indexOf(name) + 1}` : name) : HELD));
    const fitted = { ...(drawn ? { draws: DRAWS } : withNumbers(own).fitted), columns: renamed };
    const operation = work.priors.updated ? "update" : "hazard-ratios";
    const printed = [...(work.priors.updated ? ["specification"] : []), "label", "lower", "upper"];
    const call = { operation, table: "hazard_ratios", columns: printed };
    const code = SNIPPETS[language.value](lean({ ...own, fitted }), serviceUrl, needsKey(), call);
    return (drawn ? start : "") + code.replace(`"${DRAWS}"`, draws).replaceAll(`"${HELD}"`, held);
  };
  const code = request && write(request);
  const click = () => request && downloadDraws(request);
  return [
    row(
      segments(language, "Language", Object.keys(LANGUAGES), LOOK),
      drawn && h("button", { type: "button", disabled: !request, click }, "Download the draws it reads"),
      copyButton("Copy code", code),
    ),
    h("pre", { id: "fit-code", tabindex: "0", role: "region", "aria-label": "Code for this request" }, code),
  ];
}

/** @param {Work} work */
function shareView({ fit }) {
  const hint =
    fit.kind === "draws"
      ? "The link holds all that you typed, but not the draws. To share those too, use Save and send its file."
      : "The link holds all that you typed and pasted. The service stores nothing.";
  return row(h("p.hint", {}, hint), copyButton("Copy link", currentLink()));
}

/** Without a current answer, nothing is left that could be copied. @param {Place} root @param {Work} work */
export function toolsView(root, work) {
  const { value, request } = work.priors.updated ? work.update : work.ratios;
  return takeAway(root, [
    ["report", "Report", () => reportView(root, work, value && request)],
    ["code", "R, Python", () => codeView(root, work, value && request)],
    ["share", "Share", () => shareView(work)],
  ]);
}
