// The numbers, the findings and the figure.

import { showUnderstood } from "../../model/terms.js";
import { fill, h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { segments } from "../../parts/fields.js";
import { figurePanel } from "../../parts/figure-panel.js";
import { besideHazardRatios, findingList } from "../../parts/findings.js";
import { contrastText, csvButton, hazardRatioColumns, resultsTable } from "../../parts/results-table.js";
import { intervalText, probabilityText, ratioText } from "../../text/numbers.js";
import { plain } from "../../text/wording.js";
import { figureKind, figurePath, FIGURES, figureSettings, settingsForm } from "./figure-settings.js";
import { levelField } from "./form.js";

/** @typedef {typeof import("./answer.js").liveAnswer} LiveAnswer */

/** @type {import("../../parts/results-table.js").Column[]} */
const FIT_COLUMNS = [
  { label: "Contrast", text: contrastText },
  { label: "At most", text: (row) => ratioText(row.hazard_ratio && Math.log(row.hazard_ratio)) },
  { label: "Asked", text: (row) => probabilityText(row.p_below) },
  { label: "Achieved", text: (row) => probabilityText(row.achieved_p_below) },
];

const figure = figurePanel();

/** @param {Place} root @param {LiveAnswer} live */
function figureView(root, { state, value }) {
  const kind = figureKind(root);
  const settings = settingsForm(root, kind);
  const request = () => ({
    ...value?.specification,
    ...(["density", "forest"].includes(kind) && { contrasts: value?.contrasts }),
    ...figureSettings(settings, value?.values.terms),
    figure: kind,
    level: value?.values.level,
  });
  const choice = segments(root.at("figure"), "Figure", FIGURES, { quiet: true });
  return figure({
    state,
    request,
    choice,
    settings,
    pathOf: figurePath,
    alt: `The prior hazard ratios as a ${kind} figure`,
  });
}

/**
 * One line that is read aloud on any screen, and shown where the results are out of sight.
 * @param {LiveAnswer} live @param {boolean} hasFindings
 */
function glance({ shown, problem }, hasFindings) {
  if (!shown)
    return `No answer yet. ${problem?.errors[0].missing ? "Fill in the marked fields." : plain(problem?.errors[0].message ?? "")}`;
  const [first] = shown.answer.hazard_ratios;
  return `${contrastText(first)}: ${intervalText(first)}${hasFindings ? ". See the findings." : ""}`;
}

/**
 * It also writes into `form`: its errors, and how it was understood.
 * @param {Place} root @param {Element} form @param {LiveAnswer} live
 */
export function resultsView(root, form, live) {
  const { state, shown, last, value, problem } = live;
  const { answer, elicited, pathOf } = shown ?? {};
  if (answer) showUnderstood(form, answer.coefficients, elicited ? "Solved: " : "");
  if (elicited) fill(form.querySelector("#fit"), resultsTable(FIT_COLUMNS, elicited.fit));
  const findings = findingList(
    besideHazardRatios([...(elicited?.findings ?? []), ...(answer?.findings ?? [])]),
    form,
    pathOf,
  );
  // While one number is retyped the rows keep their places. The labels of other work would only mislead.
  const stillApt = shown || last?.values.terms[0].marker === root.value.terms[0].marker?.trim();
  const rows = (stillApt && last?.answer.hazard_ratios) || [];
  return h(
    "section.card.answers",
    {
      id: "results",
      "aria-label": "Implied hazard ratios",
      "data-state": state,
      "aria-busy": String(state === "waiting"),
    },
    h(
      "div.heading",
      {},
      h("h2", {}, "Implied hazard ratios"),
      h("div.downloads", {}, levelField(root), csvButton("hazard-ratios", value?.answer.hazard_ratios)),
    ),
    trouble(problem, form),
    resultsTable(hazardRatioColumns("Prior interval"), rows, !shown),
    findings,
    figureView(root, live),
    h("p.hint", {}, last?.answer.interpretation),
    h("p.glance", { role: "status" }, glance(live, findings.hasChildNodes())),
  );
}
