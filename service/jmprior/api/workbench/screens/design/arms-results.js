// What the priors imply for the comparison of the two arms.

import { h } from "../../parts/dom.js";
import { titledTable } from "../../parts/titled-table.js";
import { intervalText, medianText, probabilityText } from "../../text/numbers.js";
import { eventsText, sizeText, targetText, sizingHint } from "./sizing.js";
import { chanceColumn, headlines, numberColumn, ratioColumn, subjectsColumn } from "./tables.js";

const LOG_RANK = [
  numberColumn("events", "Events"),
  subjectsColumn("subjects", "Subjects"),
  chanceColumn("power", "Power"),
  chanceColumn("assurance", "Assurance"),
];

/** @param {Fields} answer @param {Fields} request @returns {string} */
export function armsGlance(answer, request) {
  if (request.power) return `${targetText(request)}: ${sizeText(answer.events_needed, answer.subjects_needed)}`;
  const [first] = answer.design;
  if (!first) return "The two arms’ survival is below.";
  return `Power with ${eventsText(first.events)}: ${probabilityText(first.power)}`;
}

/** @param {Fields} answer @param {Fields} request */
export const armsHeadlines = (answer, request) => [
  request.power &&
    headlines([
      [`The log-rank test has ${targetText(request)} at`, sizeText(answer.events_needed, answer.subjects_needed)],
    ]),
  answer.marginal.every((/** @type {Fields} */ row) => Math.abs(row.survival_control - row.survival_treated) < 1e-12) &&
    h(
      "p.set-aside",
      {},
      "At the prior medians the arms do not differ at these times, as when a prior is centered on no association. " +
        "Power is taken at those medians, and assurance over the whole prior.",
    ),
];

/** @param {Fields} answer @param {Fields} request @param {boolean} current */
export function armsTables(answer, request, current) {
  // There is one level, so both tables have one row for each time.
  const byTime = /** @type {Fields[]} */ (answer.marginal).map(({ hazard_ratio, ...survival }, index) => ({
    ...survival,
    marginal_hazard_ratio: hazard_ratio,
    ...answer.hazard_ratios[index],
  }));
  const columns = [
    numberColumn("time", `Time, ${request.trial.time_unit}s`),
    // Survival is exactly 1 at entry.
    ...[
      ["survival_control", "Control survival"],
      ["survival_treated", "Treated survival"],
    ].map(([key, label]) => ({ label, text: (/** @type {Fields} */ row) => probabilityText(row[key], !row.time) })),
    ratioColumn("marginal_hazard_ratio", "Marginal HR"),
    { label: "Conditional HR", text: medianText },
    { label: `Its ${probabilityText(request.levels[0])} prior interval`, text: intervalText, kind: "unbroken" },
  ];
  return [
    sizingHint(request),
    titledTable(
      {
        name: "log-rank-test",
        title: "The log-rank test",
        note: "Counts are for both arms together. Power is at the prior medians, and assurance averages it over the priors.",
      },
      LOG_RANK,
      answer.design,
      current,
    ),
    titledTable(
      { name: "two-arms", title: "Survival and hazard ratios, treated against control", note: answer.interpretation },
      columns,
      byTime,
      current,
    ),
  ];
}
