// The first question's form and request: can the trial show the sign of one coefficient?

import { byTerm } from "../../model/coefficients.js";
import { priorEditor } from "../../model/priors.js";
import { causesOf } from "../../model/quantities.js";
import { priorText } from "../../model/terms.js";
import { h } from "../../parts/dom.js";
import { checkbox, group, heading, more, number, numbers, row, segments, select } from "../../parts/fields.js";
import { shortened } from "../../text/numbers.js";
import { entryFor, keyOf, setAside } from "./kept.js";
import { markersForm, markersOf, population, populationPath } from "./markers.js";
import { sizingFields } from "./sizing.js";
import { statedSchedules, statedShares, statedTrial, trialForm, trialPath } from "./trial.js";

/** @typedef {import("../prior/answer.js").Outcome} Outcome */

const SOURCES = [
  ["trial", "Visits and a mixed model"],
  ["pilot", "A pilot fit"],
  ["exact", "A marker known exactly"],
];
const DIRECTIONS = [["", "as the effect or prior"], "positive", "negative"];
const OF_A_CLAIM =
  /^(effect_coefficient|effect_hazard_ratio|true_coefficients|true_hazard_ratios|direction|design_prior|pilot|term_sd|r_squared)\b/;
const OF_THE_TEST = /^(events|power|one_sided_level|success_probability|include_bias)\b/;

/** What a coefficient's numbers are filed under: all that gives it its meaning. @param {Fields} coefficient @param {Fields} term */
export const aboutCoefficient = ({ formula, unit, cause }, { basis, over_time } = {}) => ({
  title: `${shortened(formula)}, ${unit}${cause ? ` (${cause})` : ""}`,
  formula,
  unit,
  basis,
  over_time,
});

/** @param {Outcome} outcome */
const coefficientsOf = ({ answer, values }) =>
  byTerm(answer.coefficients).flatMap((own, index) =>
    own.map((each) => {
      const about = aboutCoefficient(each, values.terms[index]);
      return { name: each.name, prior: priorText(each), about, key: keyOf(about) };
    }),
  );

/** The opening screen's contrasts, each known by what it moves, and not by its label. @param {Outcome} outcome */
export function contrastsOf({ contrasts, values, answer }) {
  const left = [...contrasts];
  const rowsEach = answer.hazard_ratios.length / values.contrasts.length;
  return /** @type {Fields[]} */ (values.contrasts).map(({ moves }, index) => {
    const rows = left.splice(0, moves.length);
    const key = keyOf(rows.map(({ label, ...move }) => move));
    return { key, rows, label: answer.hazard_ratios[index * rowsEach].label };
  });
}

/** @param {Place} claim @param {Outcome} outcome */
function effectFields(claim, outcome) {
  const ratios = contrastsOf(outcome).map(({ key, label }) => [key, `a hazard ratio: ${label}`]);
  const unknown = "That contrast was changed or removed on the Prior screen. Choose again, and check the effect.";
  const name = claim.value.contrast ? "effect_hazard_ratio" : "effect_coefficient";
  return row(
    select(claim.at("contrast"), "Effect given as", [["", "the coefficient"], ...ratios], { size: "wide", unknown }),
    number(claim.at(name), "Effect to detect", { blank: "none" }),
  );
}

/** @param {Place} test @param {Place} claim */
function ruleFields(test, claim) {
  const { contrast, separate, direction, true_coefficients, true_hazard_ratios } = claim.value;
  const effects = contrast
    ? numbers(claim.at("true_hazard_ratios"), "True hazard ratios", { blank: "automatic", size: "wide" })
    : numbers(claim.at("true_coefficients"), "True coefficients", { blank: "automatic", size: "wide" });
  return [
    row(
      number(test.at("success_probability"), "Bayesian rule: posterior probability for success", { blank: "no rule" }),
    ),
    more(
      claim.at("separate"),
      "Design prior, true effects and sign",
      separate || direction || (contrast ? true_hazard_ratios : true_coefficients),
      row(checkbox(claim.at("separate"), "Average assurance over another prior than the analysis will use")),
      separate && priorEditor(claim.at("design_prior"), { label: "Design prior" }),
      row(effects, select(claim.at("direction"), "Sign to show", DIRECTIONS, { size: "wide" })),
      row(checkbox(test.at("include_bias"), "Show the rule’s bias at each true effect, which is slower")),
    ),
  ];
}

/** @param {Place} claim @param {string} source */
function sourceFields(claim, source) {
  const pilot = claim.at("pilot");
  if (source === "trial") return h("p.hint", {}, "It follows from the trial and the subjects below.");
  if (source === "pilot") {
    return [
      row(number(pilot.at("se"), "Pilot’s standard error"), number(pilot.at("events"), "Pilot’s events")),
      h("p.hint", {}, "An earlier fit of this coefficient, in its unit, with the same model and like visits."),
    ];
  }
  return [
    row(
      number(claim.at("term_sd"), "SD of the term", { blank: "from “SD of the feature”", size: "wide" }),
      number(claim.at("r_squared"), "R² on the other terms", { blank: "0" }),
    ),
    h("p.hint", {}, "Right for a covariate. For a marker that is measured with error, it overstates the power."),
  ];
}

/** @param {Place} root @param {Outcome} outcome */
export function associationForm(root, outcome) {
  const [test, holder] = [root.at("association"), root.at("claims")];
  const coefficients = coefficientsOf(outcome);
  const choice = test.at("coefficient").or(coefficients[0].key);
  const chosen = coefficients.find(({ key }) => key === choice.value);
  const claim = chosen && entryFor(holder, chosen.about);
  const source = test.value?.source ?? "trial";
  const markers = markersOf(outcome.values.terms);
  const unknown = "That coefficient was changed or removed on the Prior screen. Choose again.";
  const carried = (/** @type {Fields} */ old) => old.about.unit === chosen?.about.unit && old;
  const titles = coefficients.map(({ key, about }) => [key, about.title]);
  const current = coefficients.map(({ about }) => about);
  return [
    h(
      "section",
      {},
      heading("The test"),
      group(
        claim ?? test,
        "The test",
        "div.card",
        row(select(choice, "Coefficient to test", titles, { size: "wide", unknown })),
        chosen && h("p.understood", {}, chosen.prior),
        claim && [setAside(claim, holder, current, carried), effectFields(claim, outcome)],
        sizingFields(test),
        claim && ruleFields(test, claim),
      ),
    ),
    h(
      "section",
      {},
      heading("What an event tells"),
      group(
        test.at("information"),
        "What an event tells",
        "div.card",
        segments(test.at("source"), "What an event tells", SOURCES),
        claim && sourceFields(claim, source),
      ),
    ),
    source === "trial" && [
      trialForm(root, {
        median: "Median time to event",
        visits: markers.some(({ covariate }) => !covariate),
        causes: causesOf(outcome.specification),
      }),
      markersForm(root, markers, "The subjects", true),
    ],
  ];
}

/** @param {Fields} values @param {Outcome} outcome @returns {import("./screen.js").Asked} */
export function askAssociation(values, outcome) {
  const { coefficient, source, include_bias, ...test } = values.association;
  const { contrast, separate, ...claim } = values.claims?.[coefficient] ?? {};
  const markers = markersOf(outcome.values.terms);
  const chosen = contrastsOf(outcome).find(({ key }) => key === contrast);
  const schedules = source === "trial" ? statedSchedules(values) : [];
  const settings = {
    term: coefficientsOf(outcome).find(({ key }) => key === coefficient)?.name,
    ...claim,
    ...test,
    include_bias: Boolean(include_bias),
    ...(source === "exact" && { marker_known_exactly: true }),
    ...(source === "trial" && {
      trial: statedTrial(values),
      populations: markers.map((marker) => population(values, marker)),
      schedules: schedules.length ? schedules : undefined,
      cause_shares: statedShares(values, outcome.specification),
    }),
  };
  const pathOf = (/** @type {string} */ path) => {
    if (path === "term") return "association.coefficient";
    if (path.startsWith("contrasts")) return `claims.${coefficient}.contrast`;
    if (path === "pilot" && source !== "pilot") return "association.information";
    if (path === "effect_coefficient" && contrast) return `claims.${coefficient}.effect_hazard_ratio`;
    if (OF_A_CLAIM.test(path)) return `claims.${coefficient}.${path}`;
    if (OF_THE_TEST.test(path)) return `association.${path}`;
    return populationPath(trialPath(path, values, outcome.specification), markers);
  };
  return {
    request: { ...outcome.specification, contrasts: chosen?.rows, ...settings },
    inReport: { design: { ...settings, contrast: chosen?.label } },
    pathOf,
  };
}
