// The answer of `synthesize`, in hazard ratios for the screen's contrast.

import { fill } from "../../parts/dom.js";
import { titledTable } from "../../parts/titled-table.js";
import { intervalText, numberText, probabilityText } from "../../text/numbers.js";
import { withLogs } from "./tables.js";

/** @typedef {import("../../parts/results-table.js").Column} Column */

/**
 * Quantiles of the coefficient, as those of the log hazard ratio. A contrast that lowers the marker swaps the ends.
 * @param {number} difference @param {number[]} band
 */
function inLogs(difference, band) {
  const [log_lower, log_median, log_upper] = band.map((value) => difference * value).sort((a, b) => a - b);
  return { log_lower, log_median, log_upper };
}

/** @param {Fields} logs @param {string} prefix */
const asRatios = (logs, prefix) =>
  Object.fromEntries(["lower", "median", "upper"].map((end) => [`${prefix}${end}`, Math.exp(logs[`log_${end}`])]));

/** @param {Borrowed} outcome */
export function studySummary({ request, answer, row, difference }) {
  const pooled = (/** @type {number} */ index, /** @type {string} */ name) => {
    const { lower, median, upper } = answer.pooled[index];
    return { name, ...inLogs(difference, [lower, median, upper]) };
  };
  return [
    { ...row, name: "Prior for a new study" },
    ...(request.robust_weight ? [pooled(0, "Without the vague part")] : []),
    pooled(1, "Mean of the studies"),
  ];
}

/** @param {Borrowed} outcome @param {boolean} current */
function eachStudy({ request, answer, difference }, current) {
  const own = (/** @type {Fields} */ study) => inLogs(difference, [study.lower, study.estimate, study.upper]);
  const shrunk = (/** @type {Fields} */ study) =>
    inLogs(difference, [study.shrunk_lower, study.shrunk_median, study.shrunk_upper]);
  const rows = answer.studies.map((/** @type {Fields} */ study, /** @type {number} */ index) => ({
    ...study,
    reported_for: request.studies[index].label ?? `coefficient per ${request.studies[index].unit ?? "unit"}`,
    contrast: request.contrasts[0].label,
    level: request.level,
    ...asRatios(own(study), "hazard_ratio_"),
    ...asRatios(shrunk(study), "shrunk_hazard_ratio_"),
  }));
  /** @type {Column[]} */
  const columns = [
    { label: "Study", text: ({ name }) => name },
    { label: "Read as", text: ({ reported_for }) => reported_for, kind: "words" },
    { label: "Converted", text: (study) => intervalText(own(study)) },
    { label: "Shrunk", text: (study) => intervalText(shrunk(study)) },
    { label: "Weight", text: ({ weight }) => probabilityText(weight, rows.length === 1) },
  ];
  const note =
    "“Converted” is a study’s own interval for the contrast, before any discount. “Shrunk” is its interval given all " +
    "the studies, and “Weight” its share in their mean.";
  return titledTable({ name: "studies", title: "Each study", note }, columns, rows, current);
}

/** @type {Column[]} */
const SPREAD_COLUMNS = [
  {
    label: "τ",
    text: ({ source, p_below }) =>
      `${source === "prior" ? "Prior" : "Posterior"}, ${probabilityText(p_below)} quantile`,
  },
  { label: "SD of log HR", text: ({ sd }) => numberText(sd) },
  { label: "Studies’ HRs over the typical one", text: (row) => intervalText(withLogs(row)) },
];

/** @param {Borrowed} outcome */
function meaning({ request, answer }) {
  const row = answer.heterogeneity.find(
    (/** @type {Fields} */ each) => each.source === "prior" && each.p_below === 0.5,
  );
  if (row.sd === 0) return "With τ at 0, all studies have the same true hazard ratio.";
  return (
    `At this prior’s median, τ = ${numberText(row.sd)}, ${probabilityText(request.level)} of studies have a hazard ` +
    `ratio for ${row.label} of ${intervalText(withLogs(row))} times the typical one.`
  );
}

/** @param {Borrowed} outcome @param {boolean} current @param {Element} form */
export function studyDetails(outcome, current, form) {
  fill(form.querySelector("#heterogeneity-meaning"), meaning(outcome));
  const note = `The range holds ${probabilityText(outcome.request.level)} of studies, if τ is at that quantile.`;
  return [
    eachStudy(outcome, current),
    titledTable(
      { name: "heterogeneity", title: "How much the studies differ", note },
      SPREAD_COLUMNS,
      outcome.answer.heterogeneity,
      current,
    ),
  ];
}
