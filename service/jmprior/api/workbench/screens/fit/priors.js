// The priors to set against a fit, and the conclusion whose tipping point is sought.

import { checkValue } from "../../draft/saved.js";
import { priorEditor } from "../../model/priors.js";
import { h } from "../../parts/dom.js";
import { addButton, checkbox, group, heading, number, removeButton, row, select, text } from "../../parts/fields.js";
import { readValues } from "../../parts/values.js";
import { catalog } from "../../service/catalog.js";
import { refuse } from "../../service/problem.js";
import { withTermsCalled } from "../../text/wording.js";
import { packageName } from "../prior/figure-settings.js";

/** @typedef {import("./screen.js").Model} Model */

const STATED = "stated";
const WEAKENINGS = [
  ["discount", "discounting it"],
  ["robust_weight", "a robust weight"],
];
const VAGUE_PARTS = [
  ["prior", "a prior given here"],
  ["widest", "its widest component"],
];

/** @param {string[]} names */
const verbatim = (names) => names.map((name) => [name, name]);
/** @param {string[]} names */
const termChoices = (names) => names.map((name) => [name, withTermsCalled(name)]);
/** @param {Fields} alternative @param {number} index @returns {string} */
const nameOf = (alternative, index) => alternative.name?.trim() || `other prior ${index + 1}`;
/** @param {string} name */
const defaultName = (name) => `${packageName(name)} default`;

/** Priors, each for a term that is known by its name. @param {Place} list @param {Model} model @param {string} add */
function priorList(list, { names, specification }, add, fewest = 0) {
  const unknown = "This fit does not have that term. Choose another, or remove this.";
  const fields = (/** @type {Place} */ each, /** @type {number} */ index) =>
    group(
      each,
      `Prior ${index + 1}`,
      "div",
      row(
        select(each.at("term"), "Term", termChoices(names), { unknown, size: "wide" }),
        list.items.length > fewest && removeButton(list, index, `prior ${index + 1}`),
      ),
      priorEditor(each.at("prior"), { term: specification.terms[names.indexOf(each.value.term)] }),
    );
  const free = names.filter((name) => !list.items.some(({ value }) => value.term === name));
  return [
    list.items.map(fields),
    free.length > 0 && addButton(list, add, () => ({ term: firstMarker(free, { names, specification }) })),
  ];
}

/** @param {string[]} among @param {Pick<Model, "names" | "specification">} model */
const firstMarker = (among, { names, specification }) =>
  among.find((name) => specification.terms[names.indexOf(name)].feature !== "covariate") ?? among[0];

/** @param {Place} root @param {Model} model */
function alternativeFields(root, model) {
  const list = root.at("alternatives");
  const card = (/** @type {Place} */ each, /** @type {number} */ index) =>
    group(
      each,
      `Other prior ${index + 1}`,
      "div.part",
      row(
        text(each.at("name"), "Name", { blank: nameOf({}, index), size: "title" }),
        removeButton(list, index, `other prior ${index + 1}`),
      ),
      priorList(each.at("changes"), model, "Change another term’s too", 1),
    );
  const defaults = catalog.package_defaults.map((name) => checkbox(root.at("defaults").at(name), packageName(name)));
  const term = root.value.priors?.[0]?.term ?? firstMarker(model.names, model);
  return [
    list.items.map(card),
    h(
      "div.part",
      {},
      addButton(list, "Compare with another prior", () => ({ changes: [{ term }] })),
      group(root.at("defaults"), "Defaults", "div.row.checks", h("span.hint", {}, "Or with the default of"), defaults),
    ),
  ];
}

/** @param {Place} root @param {Model} model @param {Fields[]} rows The fit's hazard ratios. */
function tippingFields(root, model, rows) {
  const own = root.at("tipping");
  const wanted = checkbox(own.at("wanted"), "Find the tipping point of a conclusion");
  if (own.value?.wanted !== "yes") return group(own, "Tipping point", "div.part", wanted);
  const [labels, causes] = ["label", "cause"].map((key) => [...new Set(rows.map((each) => each[key]))].filter(Boolean));
  const starts = [
    STATED,
    ...root.at("alternatives").items.map(({ value }, index) => nameOf(value, index)),
    ...catalog.package_defaults.filter((name) => root.value.defaults?.[name]).map(defaultName),
  ];
  const robust = own.value.vary === "robust_weight";
  const unknown = "That is no longer here, or has another name. Choose again.";
  const choice = (/** @type {string} */ key, /** @type {string} */ label, /** @type {string[]} */ names) =>
    names.length > 0 &&
    (names.length > 1 || own.value[key]) &&
    select(own.at(key), label, verbatim(names), { unknown, size: "wide" });
  return group(
    own,
    "Tipping point",
    "div.part",
    wanted,
    row(
      choice("label", "Contrast", labels),
      choice("cause", "Cause", causes),
      select(own.at("direction"), "Hazard ratio is", ["above", "below"], { size: "snug" }),
      number(own.at("hazard_ratio"), "Value", { blank: "1" }),
      number(own.at("probability"), "Probability", { blank: "0.975" }),
    ),
    row(
      choice("specification", "Start from", starts),
      select(own.at("vary"), "Weaken the prior by", WEAKENINGS, { size: "wide" }),
      model.names.length > 1 &&
        select(own.at("term"), "Of the term", [["", "that is moved"], ...termChoices(model.names)], { unknown }),
      robust && select(own.at("vague_part"), "Give the weight to", VAGUE_PARTS, { sent: false, size: "wide" }),
    ),
    robust && own.value.vague_part !== "widest" && priorEditor(own.at("vague"), { label: "Vague prior" }),
  );
}

/**
 * Draws are reweighted from the priors that they were fitted under, which the opening screen's need not be. So the user
 * says that they are, and says it again when those change.
 * @param {Place} root @param {Model} model
 */
function fittedUnder(root, model) {
  const place = root.at("fitted_under");
  const priors = checkValue(JSON.stringify([model.specification, root.value.files]));
  const checked = place.value === priors;
  const input = h("input", { type: "checkbox", checked, input: () => place.write(checked ? "" : priors) });
  const field = [
    h("label.check", {}, input, "The model was fitted under the Prior screen’s priors"),
    place.value && !checked && h("p.hint", {}, "The priors or the draws have changed since this was ticked."),
  ];
  return { checked, field };
}

/** @param {Fields} specification */
export const withoutPriors = ({ terms, causes }) => ({
  terms: terms.map((/** @type {Fields} */ term) => ({ ...term, prior: undefined })),
  causes,
});

/** @param {Fields} values @param {Model} model @param {boolean} borrowed @returns {Fields} */
function priorRequest({ priors = [], alternatives = [], defaults = {}, tipping }, model, borrowed) {
  /** @type {string[]} */
  const named = priors.map((/** @type {Fields} */ { term }) => term);
  const twice = named.findIndex((name, index) => named.indexOf(name) < index);
  if (twice >= 0) refuse(`priors[${twice}].term`, "This term has a prior already.");
  const terms = model.names.map((name, index) => ({
    ...model.specification.terms[index],
    ...(!borrowed && { prior: priors[named.indexOf(name)]?.prior }),
  }));
  const others = [
    ...alternatives.map((/** @type {Fields} */ each, /** @type {number} */ at) => ({
      ...each,
      name: nameOf(each, at),
    })),
    ...Object.keys(defaults).map((name) => ({ name: defaultName(name), default_of: name })),
  ];
  const { wanted, ...conclusion } = tipping ?? {};
  return {
    ...model.specification,
    terms,
    alternatives: others.length ? others : undefined,
    tipping: wanted && conclusion,
  };
}

/**
 * @typedef {object} Priors
 * @property {HTMLElement} form
 * @property {boolean} used Whether the request has priors.
 * @property {boolean} updated Whether there are priors, and a fit that they can be set against.
 * @property {() => Fields} request The terms with their priors, and any alternatives and conclusion.
 * @property {PathOf} pathOf
 */

/** @param {Place} root @param {Model} model @param {string} kind The fit's. @param {Fields[]} rows @returns {Priors} */
export function priorsForm(root, model, kind, rows) {
  const borrowed = Boolean(model.contrasts);
  const list = root.at("priors");
  const under = borrowed && kind === "draws" ? fittedUnder(root, model) : undefined;
  const stated = borrowed ? (under?.checked ?? true) : list.items.length > 0;
  const updated = stated && kind !== "posterior";
  const used = updated || (stated && borrowed);
  const hints = {
    draws: "State the prior that the model was fitted under. Its draws are then reweighted to any other.",
    estimate: `${borrowed ? "The Prior screen’s priors are" : "A prior is"} combined with the estimate.`,
    posterior: "A posterior’s means and SDs hold a prior already. For conflict and sensitivity, choose its draws.",
  };
  const own = !borrowed && kind !== "posterior" && priorList(list, model, "Add a prior");
  const form = h(
    "section",
    { id: "fit-priors" },
    heading("Priors", h("p.hint", {}, "For conflict, sensitivity and the tipping point")),
    h(
      "div.card",
      {},
      group(list, "Priors", "div.part", h("p.hint", {}, hints[/** @type {keyof hints} */ (kind)]), under?.field, own),
      updated && [alternativeFields(root, model), tippingFields(root, model, rows)],
    ),
  );
  /** @type {PathOf} */
  const pathOf = (path) => {
    const [, term, field] = path.match(/^terms\[(\d+)\](.*)/) ?? [];
    if (term && !borrowed) {
      const at = list.items.findIndex(({ value }) => value.term === model.names[Number(term)]);
      return at < 0 ? "priors" : `priors[${at}]${field}`;
    }
    const [, other] = path.match(/^alternatives\[(\d+)\]/) ?? [];
    return Number(other) >= root.at("alternatives").items.length ? "defaults" : path;
  };
  const request = () => (used ? priorRequest(readValues(form), model, borrowed) : withoutPriors(model.specification));
  return { form, used, updated, request, pathOf };
}
