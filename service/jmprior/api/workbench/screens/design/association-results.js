// What the trial can show about one coefficient.

import { titledTable } from "../../parts/titled-table.js";
import { probabilityText } from "../../text/numbers.js";
import { eventsText, sizeText, targetText, sizingHint } from "./sizing.js";
import { chanceColumn, headlines, numberColumn, ratioColumn, subjectsColumn, textColumn } from "./tables.js";

const EVENTS = numberColumn("events", "Events");
const SCHEDULE = textColumn("label", "Schedule");
const TEST = [
  numberColumn("standard_error", "Standard error"),
  chanceColumn("power", "Power"),
  chanceColumn("assurance", "Assurance"),
];
const RULE = [
  EVENTS,
  numberColumn("critical_estimate", "Critical estimate"),
  ratioColumn("critical_hazard_ratio", "Critical HR"),
  chanceColumn("type_one_error", "Type I error"),
  chanceColumn("bayes_power", "Power"),
  chanceColumn("bayes_assurance", "Assurance"),
  chanceColumn("p_claim_given_success", "Successes that are true"),
  chanceColumn("calibrated_success_probability", "Calibrated threshold"),
];
const SCHEDULES = [
  SCHEDULE,
  numberColumn("visits_per_subject", "Visits per subject"),
  numberColumn("relative_information", "Relative information"),
  numberColumn("events_needed", "Events needed"),
  subjectsColumn("subjects_needed", "Subjects needed"),
  numberColumn("bayes_events_needed", "Events, by the rule"),
  subjectsColumn("bayes_subjects_needed", "Subjects, by the rule"),
];
const BY_SCHEDULE = [
  SCHEDULE,
  EVENTS,
  ...TEST,
  chanceColumn("type_one_error", "Rule’s type I error"),
  chanceColumn("bayes_power", "Rule’s power"),
  chanceColumn("bayes_assurance", "Rule’s assurance"),
];
const BY_EFFECT = [
  EVENTS,
  numberColumn("true_coefficient", "True coefficient"),
  ratioColumn("true_hazard_ratio", "True HR"),
  chanceColumn("power", "Test succeeds"),
  chanceColumn("bayes_power", "Rule succeeds"),
  numberColumn("bias", "Rule’s bias"),
];

/** The two measures agree for a normal prior, and are then given once. @param {Fields} worth */
function worthText({ elir, moment }) {
  const [byInformation, byVariance] = [elir, moment].map(eventsText);
  if (byInformation === byVariance) return byVariance;
  const measures = [elir !== null && `${byInformation} by ELIR`, moment !== null && `${byVariance} by its variance`];
  return measures.filter(Boolean).join("; ");
}

/** @param {Fields} answer @param {Fields} request @returns {string} */
export function associationGlance(answer, request) {
  if (request.power) return `${targetText(request)}: ${sizeText(answer.events_needed, answer.subjects_needed)}`;
  const [first] = answer.design;
  if (!first) return `The prior is worth ${worthText(answer.prior_events)}`;
  return `Assurance with ${eventsText(first.events)}: ${probabilityText(first.assurance)}`;
}

/** @param {Fields} answer @param {Fields} request */
export const associationHeadlines = (answer, request) =>
  headlines([
    request.power && [`The test has ${targetText(request)} at`, sizeText(answer.events_needed, answer.subjects_needed)],
    request.power &&
      request.success_probability && [
        "The Bayesian rule has it at",
        sizeText(answer.bayes_events_needed, answer.bayes_subjects_needed),
      ],
    ["The prior is worth", worthText(answer.prior_events)],
    [`Prior probability that it is ${answer.direction}`, probabilityText(answer.p_claim)],
  ]);

/** @param {Fields} answer @param {Fields} request @param {boolean} current */
export function associationTables(answer, request, current) {
  const [first] = answer.design;
  const over = `Assurance averages it over the ${answer.design_prior ? "design prior" : "prior"}.`;
  const seen =
    request.trial &&
    first &&
    ` The trial sees the event of ${probabilityText(answer.events_per_subject)} of its subjects. Standard errors are ` +
      `computed to about ${probabilityText(first.error_estimate / first.standard_error)}.`;
  return [
    sizingHint(request),
    titledTable(
      {
        name: "operating-characteristics",
        title: "The test, which does not use the prior",
        note: `Power is the chance of significance at the effect to detect. ${over}${seen || ""}`,
      },
      [EVENTS, subjectsColumn("subjects", "Subjects"), ...TEST],
      answer.design,
      current,
    ),
    titledTable(
      {
        name: "bayesian-rule",
        title: "The Bayesian rule, which uses the prior",
        note:
          "The rule succeeds at the critical estimate or beyond. With the calibrated threshold as its posterior " +
          "probability, it would keep the one-sided level and decide as the test does.",
      },
      RULE,
      request.success_probability ? answer.design : [],
      current,
    ),
    titledTable(
      { name: "schedules", title: "Schedules of visits" },
      SCHEDULES,
      request.schedules ? answer.schedules : [],
      current,
    ),
    titledTable(
      { name: "power-by-schedule", title: "Each schedule at each number of events", folded: true },
      BY_SCHEDULE,
      answer.by_schedule,
      current,
    ),
    titledTable(
      {
        name: "success-by-true-effect",
        title: "Success against the true effect",
        note: "The standard error is taken to be the same at every true effect.",
        folded: true,
      },
      BY_EFFECT,
      answer.by_effect,
      current,
    ),
  ];
}
