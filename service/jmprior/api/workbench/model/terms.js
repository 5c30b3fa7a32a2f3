// The terms' fields.

import { fill, h } from "../parts/dom.js";
import {
  addButton,
  bound,
  group,
  more,
  number,
  removeButton,
  row,
  select,
  suggestionList,
  text,
} from "../parts/fields.js";
import { catalog } from "../service/catalog.js";
import { shortened } from "../text/numbers.js";
import { capitalized, words } from "../text/wording.js";
import { byTerm } from "./coefficients.js";
import { jointForm } from "./joint.js";
import { termNames } from "./names.js";
import { hasExtras, priorExtras, priorFields } from "./priors.js";
import { featureOf, followTerms, timeUnits } from "./quantities.js";
import { causesForm, structureFields } from "./structures.js";

/**
 * @typedef {object} TermsOptions
 * @property {boolean} [priors] False for terms without priors, such as a fit's.
 * @property {boolean} [solving] Whether a prior's empty parameters are left to be solved.
 * @property {boolean} [single] True where no term can be added.
 * @property {(index: number, family: string) => boolean} [intercept] See PriorOptions.
 */

/** @type {Record<string, string>} */
const STEP_DEFAULTS = { reference: "1", base: "e" };

/** @param {Place} place @param {Fields} term */
export const unitField = (place, term) =>
  text(place, "Unit", { list: "units", blank: term.feature === "covariate" ? "none" : undefined });
/** @param {Place} place */
export const scaleField = (place) => select(place, "Modeled as", catalog.scales, { size: "snug" });
/** @param {Place} place */
export const shiftField = (place) => number(place, "Shift, as in log(x + 1)", { blank: "0" });
/** @param {Place} place @param {Fields} term */
export const timeUnitField = (place, term) =>
  select(place, "Time unit", [["", isTimed(term) ? "choose" : "none"], ...timeUnits()]);
/** @param {Place} place @param {Fields} term */
export const lagField = (place, term) => featureOf(term).takes_lag && number(place, "Lag", { blank: "0" });
/** @param {Place} place @param {Fields} term */
export const windowField = (place, term) =>
  featureOf(term).takes_window && number(place, "Window", { blank: "to time 0" });
/** @param {Place} analyte @param {Place} mass */
export const analyteFields = (analyte, mass) => [
  text(analyte, "Analyte", { blank: "the marker", list: "analytes" }),
  number(mass, "Molar mass, g/mol", { blank: "the analyte’s" }),
];

/** @param {Fields} term */
const isTimed = (term) => Boolean(featureOf(term).time_power || featureOf(term).takes_window || term.over_time?.kind);

/** @param {Place} steps */
export function transformFields(steps) {
  const kinds = catalog.transforms.map(({ kind }) => kind);
  const rows = steps.items.map((step, index) => {
    const known = catalog.transforms.find(({ kind }) => kind === step.value.kind);
    const blank = (/** @type {string} */ name) =>
      known?.required.includes(name) ? undefined : (STEP_DEFAULTS[name] ?? "default");
    const fields = row(
      select(step.at("kind"), index ? "Then" : "Transform", kinds, { size: "wide" }),
      known?.parameters.map((name) => number(step.at(name), capitalized(name), { blank: blank(name) })),
      removeButton(steps, index, `transform ${index + 1}`),
    );
    return group(step, `Transform ${index + 1}`, "div", fields);
  });
  return rows.length > 0 && group(steps, "Transforms", "div.nested", rows);
}

/** @param {Place} steps */
export const addTransform = (steps) => addButton(steps, "Transform", () => ({ kind: "standardize" }));

/** @param {Place} root @param {number} index @param {TermsOptions} options */
function termCard(root, index, { priors = true, solving, intercept }) {
  const list = root.at("terms");
  const term = list.at(index);
  const { value } = term;
  const prior = term.at("prior").or({ family: "normal" });
  /** @type {import("./priors.js").PriorOptions} */
  const context = { term: value, solving, joint: true, intercept: (family) => Boolean(intercept?.(index, family)) };
  const features = catalog.features.map(({ name, description }) => [name, words(name), description]);
  const timeUnit = timeUnitField(term.at("time_unit"), value);
  const forget = (/** @type {Draft} */ draft) => followTerms(root.in(draft), list.in(draft).toSpliced(index, 1));
  return group(
    term,
    `Term ${index + 1}`,
    "div.part",
    h(
      "div.heading",
      {},
      h("h3", {}, `Term ${index + 1}`),
      h("p.formula", { "data-formula": index }),
      addTransform(term.at("transform")),
      list.items.length > 1 && removeButton(list, index, `term ${index + 1}`, forget),
    ),
    row(
      text(term.at("marker"), "Marker", { size: "wide" }),
      unitField(term.at("unit"), value),
      scaleField(term.at("modeled_as")),
      select(term.at("feature"), "Feature", features, { size: "snug" }),
      isTimed(value) && timeUnit,
      windowField(term.at("window"), value),
    ),
    transformFields(term.at("transform")),
    priors &&
      group(prior, "Prior", "div.prior", priorFields(prior, context), h("p.understood", { "data-prior": index })),
    h(
      "div.folds",
      {},
      more(
        term,
        priors ? "Truncation, range, lag and more" : "Range, lag and more",
        hasExtras(prior) || value.lag || value.times || value.modeled_shift,
        priors && priorExtras(prior, context),
        row(
          bound(term.at("range").at("lower"), "Lowest plausible", { blank: "not stated" }),
          bound(term.at("range").at("upper"), "Highest plausible", { blank: "not stated" }),
          number(term.at("reference_sd"), "SD of the feature", { blank: "not stated" }),
        ),
        row(shiftField(term.at("modeled_shift")), lagField(term.at("lag"), value), !isTimed(value) && timeUnit),
        row(
          text(term.at("name"), "Name", { blank: termNames(list.value)[index] || "automatic" }),
          text(term.at("times"), "Multiplied by", { blank: "no term", list: "term-names" }),
          analyteFields(term.at("analyte"), term.at("molar_mass")),
        ),
      ),
      structureFields(term, root.value),
    ),
  );
}

/** The `id` for a new term. @param {Fields} model */
export function freeId({ terms, joint_prior, other_joint_prior }) {
  // A joint prior may still hold the numbers of a removed term, which must not pass to this one.
  const used = [...JSON.stringify([joint_prior, other_joint_prior]).matchAll(/"t(\d+)_/g)].map(([, id]) => Number(id));
  return Math.max(...used, ...terms.map((/** @type {Fields} */ term) => term.id)) + 1;
}

/** A new term is about the last one's marker, with all that describes that marker. @param {Fields} model */
function another(model) {
  const { marker, unit, modeled_as, modeled_shift, analyte, molar_mass } = model.terms.at(-1);
  const id = freeId(model);
  return { id, marker, unit, modeled_as, modeled_shift, analyte, molar_mass, prior: { family: "normal" } };
}

/**
 * The terms, their joint prior and the causes.
 * @param {Place} root A slice whose `terms` are `numbered`. @param {TermsOptions} [options]
 */
export function termsForm(root, options = {}) {
  const list = root.at("terms");
  return [
    group(
      list,
      "Terms",
      "div.card",
      list.items.map((_, index) => termCard(root, index, options)),
    ),
    !options.single && addButton(list, "Add a term", () => another(root.value)),
    options.priors !== false && jointForm(root, options.solving),
    causesForm(root),
    suggestionList("term-names", termNames(list.value).filter(Boolean)),
  ];
}

/** @param {Fields} coefficient */
export const priorText = ({ prior, unit }) => `α ${unit} ~ ${shortened(prior).replace(/\w+\(/g, words)}`;

/**
 * Writes into a form how the service understood each term.
 * @param {Element} form @param {Fields[]} coefficients
 */
export function showUnderstood(form, coefficients, prefix = "") {
  for (const [index, own] of byTerm(coefficients).entries()) {
    const count = own.length > 1 ? ` and ${own.length - 1} more` : "";
    fill(form.querySelector(`[data-formula="${index}"]`), `α × ${shortened(own[0].formula)}${count}`);
    const lines = own.filter(({ prior }) => prior).map((each) => h("span", {}, prefix + priorText(each)));
    fill(form.querySelector(`[data-prior="${index}"]`), lines);
  }
}
