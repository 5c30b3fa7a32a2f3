// The resulting prior, its findings, its figure and its source's tables.

import { priorText, showUnderstood } from "../../model/terms.js";
import { h } from "../../parts/dom.js";
import { trouble } from "../../parts/errors.js";
import { segments } from "../../parts/fields.js";
import { figurePanel } from "../../parts/figure-panel.js";
import { findingList } from "../../parts/findings.js";
import { csvButton, resultsTable } from "../../parts/results-table.js";
import { intervalText, medianText, probabilityText } from "../../text/numbers.js";
import { plain, words } from "../../text/wording.js";
import { usePriorButton } from "../prior/exchange.js";
import { levelField } from "../prior/form.js";

/** @typedef {import("../../service/live.js").Live<Borrowed>} LiveOutcome */

const FIGURES = [
  ["forest", "Forest"],
  ["density", "Density"],
];

/** One for each source, so that the studies' figure never stands in for the experts'. @type {Fields} */
const figures = {};

/** A rounded prior is for quoting, so it keeps every digit that was asked for. @param {Borrowed} outcome */
function statement({ request, coefficients }) {
  const whole = (/** @type {Fields} */ { unit, prior }) => `α ${unit} ~ ${prior.replace(/\w+\(/g, words)}`;
  return coefficients.map((each) => h("p", {}, request.digits ? whole(each) : priorText(each)));
}

/** The prior's components as rows with the same keys. @param {Borrowed} outcome */
function componentRows({ answer }) {
  const { prior } = answer.terms[0];
  /** @type {Fields[]} */
  const parts = prior?.components ?? (prior ? [{ ...prior, weight: 1 }] : []);
  const keys = new Set(parts.flatMap((part) => Object.keys(part).filter((key) => typeof part[key] !== "object")));
  return parts.map((part) => Object.fromEntries([...keys].map((key) => [key, part[key]])));
}

/** @param {BorrowSource} source @param {Borrowed} outcome @param {boolean} current */
function summaryView(source, outcome, current) {
  const { label, level } = outcome.row;
  const rows = source.summary(outcome);
  const ratios = rows.map(({ name, log_lower, log_median, log_upper }) => {
    const [lower, median, upper] = [log_lower, log_median, log_upper].map((log) =>
      log === null ? log : Math.exp(log),
    );
    return { name, contrast: label, level, lower, median, upper };
  });
  /** @type {import("../../parts/results-table.js").Column[]} */
  const columns = [
    { label: `Hazard ratio for ${label}`, text: ({ name }) => name },
    { label: `${probabilityText(level)} interval`, text: intervalText, kind: "interval" },
    { label: "Median", text: medianText },
  ];
  return {
    table: resultsTable(columns, rows),
    download: csvButton("pooled-hazard-ratios", current ? ratios : undefined),
  };
}

/** @param {LiveOutcome} live */
function glance({ shown, problem }) {
  if (shown)
    return `${shown.row.label}: ${intervalText(shown.row)}${shown.findings.length ? ". See the findings." : ""}`;
  const [first] = problem?.errors ?? [];
  return `No answer yet. ${first?.missing ? "Fill in the marked fields." : plain(first?.message ?? "")}`;
}

/**
 * It also writes into the newly drawn `form`: its errors, and how it was understood.
 * @param {Place} root @param {BorrowSource} source @param {Element} form @param {LiveOutcome} live
 */
export function resultsView(root, source, form, live) {
  const { state, shown, value, problem } = live;
  if (shown) showUnderstood(form, shown.coefficients);
  const summary = shown && summaryView(source, shown, Boolean(value));
  const rounded = Boolean(shown?.request.digits);
  const kind = root.at("figure").or("forest");
  const figure = (figures[source.call.operation] ??= figurePanel());
  return h(
    "section.card.answers",
    { "aria-label": source.title, "data-state": state, "aria-busy": String(state === "waiting") },
    h(
      "div.heading",
      {},
      h("h2", {}, source.title),
      h("div.downloads", {}, source.call.operation === "synthesize" && levelField(root), summary?.download),
    ),
    trouble(problem, form),
    summary?.table,
    shown &&
      h(
        "details",
        { id: "borrowed-prior", open: rounded, "data-reason": rounded && "rounded" },
        h("summary", {}, "The prior on the coefficient"),
        h(
          "div.heading",
          {},
          h("div", {}, statement(shown)),
          csvButton("prior-components", value && componentRows(value)),
        ),
      ),
    shown && findingList(shown.findings, form),
    h(
      "div.take",
      {},
      usePriorButton(value?.answer, [{ moves: [root.value.contrast] }]),
      h("p.hint", {}, "It becomes the prior on the Prior screen."),
    ),
    figure({
      state,
      request: () => value && source.figure(value, kind.value),
      choice: segments(kind, "Figure", FIGURES, { quiet: true }),
      alt: `${source.title}, as a ${kind.value} figure`,
    }),
    shown && source.details(shown, Boolean(value), form),
    h("p.glance", { role: "status" }, glance(live)),
  );
}
