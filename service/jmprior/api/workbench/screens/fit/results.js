// The fit's hazard ratios, how they stand against the priors, and the figure.

import { Place } from "../../draft/place.js";
import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { select } from "../../parts/fields.js";
import { figurePanel } from "../../parts/figure-panel.js";
import { besideHazardRatios, findingList } from "../../parts/findings.js";
import { contrastText, csvButton, hazardRatioColumns, resultsTable } from "../../parts/results-table.js";
import { titledTable } from "../../parts/titled-table.js";
import { downloadAnswer } from "../../parts/transfer.js";
import { post } from "../../service/client.js";
import { csvText } from "../../text/csv.js";
import { intervalText, medianText, numberText, probabilityText, ratioText } from "../../text/numbers.js";
import { plain, withTermsCalled } from "../../text/wording.js";
import { figurePath, FIGURES, figureSettings, settingsForm } from "../prior/figure-settings.js";
import { levelField } from "../prior/form.js";
import { withoutGone } from "./contrasts.js";
import { withNumbers } from "./data.js";

/** @typedef {import("./screen.js").Work} Work */
/** @typedef {import("../../parts/results-table.js").Column} Column */

const OF_UPDATE = [
  ["posterior_forest", "Forest by prior"],
  ["posterior_density", "Density by prior"],
];
/** @type {Column} */
const UNDER = { label: "Contrast and prior", text: (row) => `${contrastText(row)}: ${row.specification}` };
/** @type {Column[]} */
const ESTIMATES = [
  { label: "Contrast", text: contrastText },
  { label: "Confidence interval", text: intervalText, kind: "interval" },
  { label: "Estimate", text: medianText },
];
/** @param {number | null} p */
const pValueText = (p) => (p !== null && p < 0.001 ? "<0.001" : numberText(p, 2));

/** The tables of `update`: each one's key, title, file and columns. @type {[string, string, string, Column[]][]} */
const TABLES = [
  [
    "hazard_ratios",
    "Posterior under each prior",
    "posteriors",
    [
      UNDER,
      {
        label: "Credible interval",
        text: (row) => (row.log_median === null ? "needs a refit" : intervalText(row)),
        kind: "posterior",
      },
      ...hazardRatioColumns("").slice(2),
    ],
  ],
  [
    "conflict",
    "Conflict between prior and data",
    "conflict",
    [
      UNDER,
      { label: "Data alone", text: (row) => ratioText(row.log_estimate, 4 * row.standard_error) },
      { label: "p-value", text: (row) => pValueText(row.p_value), kind: "p-value" },
    ],
  ],
  [
    "components",
    "Weights of a mixture",
    "mixture-weights",
    [
      {
        label: "Component",
        text: (row) => `${withTermsCalled(row.name)}, component ${row.component}: ${row.specification}`,
      },
      { label: "Before", text: (row) => probabilityText(row.prior_weight) },
      { label: "After", text: (row) => probabilityText(row.posterior_weight) },
    ],
  ],
  [
    "reweighting",
    "Reweighting of the draws",
    "reweighting",
    [
      { label: "Prior", text: (row) => row.specification },
      { label: "Pareto k", text: (row) => numberText(row.pareto_k, 2) },
      { label: "Effective draws", text: (row) => numberText(row.effective_draws) },
    ],
  ],
];

// What follows is about columns of the answer that are not shown.
const COLUMNS_EXPLAINED = / Each median is the estimate.*/;
// The table has these figures, which a finding need not repeat with other digits.
const CONFLICT_FIGURES = /: the estimated hazard ratio of \S+ has p = \S+ under it/;

/** The operation that gives a figure's numbers, and their table in its answer. @type {Record<string, string[]>} */
const CURVES = { curve: ["curves", "curve"], trajectory: ["trajectories", "hazard_ratios"] };

const figure = figurePanel("figures", withNumbers);

/** The figure that is shown, with its settings. @param {Place} root @param {Work} work */
export function chosenFigure(root, { placed, priors }) {
  const tipping = root.value.tipping?.wanted ? [["tipping", "Tipping point"]] : [];
  const choices = [FIGURES[1], FIGURES[0], ...FIGURES.slice(2), ...(priors.updated ? [...OF_UPDATE, ...tipping] : [])];
  const [kind] = choices.find(([name]) => name === root.value.figure) ?? choices[0];
  const swept = kind in CURVES;
  const settings = swept ? settingsForm(placed.with({ [kind]: { term: placed.first } }), kind) : undefined;
  if (settings) withoutGone(settings, placed.terms);
  return { kind, choices, settings, stated: () => settings && figureSettings(settings, placed.terms) };
}

/** @param {string} kind @param {Work["ratios"]} ratios @param {() => Fields | undefined} stated The figure's settings. */
function curveButton(kind, { request, value }, stated) {
  const [operation, table] = CURVES[kind];
  const make = async () => {
    const { contrasts, ...own } = request;
    const answer = await post(operation, withNumbers({ ...own, ...stated()?.[kind] }));
    return new Blob([csvText(answer[table])], { type: "text/csv" });
  };
  const click = () => downloadAnswer(`${kind}.csv`, make);
  return h("button", { type: "button", "aria-label": "Download the curve as CSV", disabled: !value, click }, "CSV ↓");
}

/** @param {Place} root @param {Work} work */
function figureView(root, work) {
  const { kind, choices, settings, stated } = chosenFigure(root, work);
  const ofUpdate = !FIGURES.some(([name]) => name === kind);
  const { state, request: asked } = ofUpdate ? work.update : work.ratios;
  const request = () => {
    const { levels, contrasts, tipping, ...own } = asked;
    // A posterior's summary cannot be updated, but it can stand beside its prior.
    const beside = !settings && !work.priors.updated && work.priors.request();
    return {
      ...own,
      ...beside,
      ...(settings ? stated() : { contrasts }),
      ...(kind === "tipping" && { tipping }),
      figure: kind,
      level: levels[0],
    };
  };
  const choice = [
    select(new Place(kind, root.at("figure").keys), "Figure", choices, { quiet: true, size: "inline" }),
    settings && curveButton(kind, work.ratios, stated),
  ];
  const alt = `The fit’s hazard ratios: ${choices.find(([name]) => name === kind)?.[1]}`;
  return figure({ state, request, choice, settings, pathOf: figurePath, alt });
}

/** @param {Work} work @param {Element} form @param {Set<string>} said */
function updateView({ update: { state, shown, value, problem }, pathOf }, form, said) {
  const table = (/** @type {(typeof TABLES)[number]} */ [key, title, file, columns]) =>
    shown[key].length > Number(key === "reweighting") &&
    titledTable({ name: file, title, id: `fit-${file}` }, columns, shown[key], Boolean(value));
  /** @type {Finding[]} */
  const findings = (shown?.findings ?? []).filter(
    (/** @type {Finding} */ { code, message }) => !said.has(message) && code !== "undefined_figure",
  );
  const tipped = findings.filter(({ code }) => code === "tipping_point");
  const others = findings
    .filter((each) => !tipped.includes(each))
    .map((each) => ({ ...each, message: each.message.replace(CONFLICT_FIGURES, "") }));
  return h(
    "div",
    { id: "fit-update", "data-state": state },
    trouble(problem?.moved(pathOf), form),
    shown && TABLES.map(table),
    findingList(besideHazardRatios(others), form, pathOf),
    tipped.length > 0 &&
      h(
        "div",
        { id: "fit-tipping" },
        h("div.heading", {}, h("h3", {}, "Tipping point"), csvButton("tipping-curve", value?.tipping_curve)),
        tipped.map(({ message }) => h("p", {}, plain(message))),
      ),
  );
}

/**
 * It also marks errors in the newly drawn `form`.
 * @param {Place} root @param {Element} form
 * @param {import("../../service/problem.js").Problem | undefined} earlier What stops an earlier step.
 * @param {string} state @param {Work} [work]
 */
export function resultsView(root, form, earlier, state, work) {
  const [shown, value] = state === "invalid" ? [] : [work?.ratios.shown, work?.ratios.value];
  const fault = earlier ?? work?.ratios.problem?.moved(work.pathOf);
  /** @type {Finding[]} */
  const findings = shown ? [...(work?.notes ?? []), ...shown.findings] : [];
  const estimated = shown?.hazard_ratios[0].source === "estimate";
  const start = "Choose a file of draws, or paste a summary table, and its hazard ratios appear here.";
  const glance = shown
    ? `${contrastText(shown.hazard_ratios[0])}: ${intervalText(shown.hazard_ratios[0])}`
    : `No answer yet. ${plain(fault?.errors[0].message ?? "")}`;
  const busy = state === "current" && work?.priors.updated && work.update.state === "waiting";
  return h(
    "section.card.answers",
    {
      "aria-label": "The fit’s hazard ratios",
      "data-state": state,
      "aria-busy": String(state === "waiting" || Boolean(busy)),
    },
    h(
      "div.heading",
      {},
      h("h2", {}, "The fit’s hazard ratios"),
      h("div.downloads", {}, levelField(root), csvButton("hazard-ratios", value?.hazard_ratios)),
    ),
    trouble(fault, form),
    !shown && !fault && h("p.hint", {}, state === "waiting" ? "Working…" : start),
    work &&
      shown && [
        resultsTable(estimated ? ESTIMATES : hazardRatioColumns("Credible interval"), shown.hazard_ratios),
        findingList(besideHazardRatios(findings), form, work.pathOf),
        work.priors.updated && updateView(work, form, new Set(findings.map(({ message }) => message))),
        figureView(root, work),
        h("p.hint", {}, shown.interpretation.replace(COLUMNS_EXPLAINED, "")),
      ],
    h("p.glance", { role: "status" }, glance),
  );
}
