// The messages of design and arms in the words of this screen.

import { inWords } from "../../model/names.js";
import { shortened } from "../../text/numbers.js";
import { callTerms } from "../../text/wording.js";

const CHOOSE_PILOT = "choose “A pilot fit”";

export const LABELS = {
  one_sided_level: "“One-sided level”",
  success_probability: "the posterior probability for success",
  calibrated_success_probability: "the calibrated threshold",
  "calibrated_success_probability is null": "The calibrated threshold is not shown",
  critical_estimate: "the critical estimate",
  p_claim_given_success: "“Successes that are true”",
  bayes_events_needed: "The number given",
  "elir is null": "The prior’s worth by ELIR, the expected local information ratio, is not shown",
  "moment is null": "The prior’s worth by its variance is not shown",
  effect_coefficient: "“Effect to detect”",
  effect_hazard_ratio: "“Effect to detect”",
  true_coefficients: "“True coefficients”",
  true_hazard_ratios: "“True hazard ratios”",
  design_prior: "design prior",
  term_sd: "(SD of the term)",
  r_squared: "R²",
  residual_sd: "“Residual SD”",
  median_time: "the median time",
  "one median_time": "one median time",
  dropout_rate: "dropout",
  cause_shares: "the shares of events",
  "in the trial's time_unit": "in the trial’s time unit",
  "Each row has its assurance_error": "The CSV file has the error of each row",
  "Set include_bias to false": "Untick “Show the rule’s bias”",
  "use arms": "choose “Two arms”",
  "Use design for more": "The CSV file holds them all",
  "Use arms for more": "The CSV file holds them all",
  "which design does": "which “An association” does",
  "give pilot in place of trial": CHOOSE_PILOT,
  "give pilot": CHOOSE_PILOT,
  "Give a trial with its populations, or pilot, the se and the events of an earlier fit of this coefficient":
    "Choose “Visits and a mixed model” or “A pilot fit”",
  "se² × the pilot's events": "(the pilot’s standard error)² × its events",
  "the populations": "the mixed models",
  "these populations": "these subjects",
  "check the signs of treatment": "check the signs of what the treatment adds",
  "Keep the terms of one cause": "Keep the terms of one cause on the Prior screen",
  "takes no modeled_as or modeled_shift": "takes no “Modeled as” or “Shift”",
  follow_up: "follow-up",
  "Read the log-scale columns": "Read its log in the CSV file",
  "Send units": "Use units",
  "Send one unit": "Use one unit",
  "Give both in one unit": "Give the mixed model in the terms’ unit",
  "Leave unit out": "Leave the unit empty",
};

/**
 * The service names a coefficient as a request would, such as bilirubin_slope. The screen shows its formula.
 * @param {import("../prior/answer.js").Outcome} outcome
 */
export function callByFormulas({ answer, values }) {
  const typed = values.terms.flatMap((/** @type {Fields} */ { marker, name }) => [marker, name]);
  const untyped = /** @type {Fields[]} */ (answer.coefficients).filter(({ name }) => !typed.includes(name));
  callTerms(untyped.map(({ name, formula }) => [name, shortened(formula)]));
  // A term of several coefficients has no one formula.
  callTerms(inWords(values.terms));
}
