// The editor of one prior.

import { addButton, bound, group, more, number, removeButton, row, select } from "../parts/fields.js";
import { catalog } from "../service/catalog.js";
import { capitalized } from "../text/wording.js";
import { moveFields } from "./contrasts.js";
import { JOINT } from "./joint.js";

/**
 * @typedef {object} PriorOptions
 * @property {Fields} [term] The term whose coefficient it is. With one, the prior can describe a hazard ratio.
 * @property {boolean} [solving] Whether an empty parameter is left to be solved.
 * @property {string} [label] That of the choice of family.
 * @property {string[]} [families] The families on offer, if not all are.
 * @property {boolean} [joint] Whether it can be part of a joint prior.
 * @property {(family: string) => boolean} [intercept] Returns true if it has dealt with a choice of family itself.
 */

/** @type {Record<string, string>} */
const FAMILY_NAMES = {
  student_t: "Student t",
  half_student_t: "Half Student t",
  fixed: "Fixed value",
  [JOINT]: "Joint, with other terms",
};
/** @type {Record<string, string>} */
const LABELS = { sd: "SD", df: "df", meanlog: "Mean of log", sdlog: "SD of log" };
/** @type {Record<string, string>} */
const ALIKE = { mean: "location", location: "mean", sd: "scale", scale: "sd" };
const SUBJECTS = [
  ["coefficient", "the coefficient"],
  ["ratio", "a hazard ratio"],
];

/** @param {Fields} prior */
export const familyOf = (prior) =>
  catalog.families.find(({ name }) => name === prior.family) ?? { parameters: [], one_sided: false };
/** @param {Fields} prior */
const ownsBounds = (prior) => ["uniform", "fixed", JOINT].includes(prior.family);
/** @param {Fields} prior @returns {string} */
export const subjectOf = (prior) => prior.describes ?? (prior.hazard_ratio_for ? "ratio" : "coefficient");

/**
 * A start in a family that was not chosen before: the numbers that have a counterpart there.
 * @param {Fields} old @param {string} family @param {boolean} solving @returns {Fields}
 */
function startIn(old, family, solving) {
  const { weight, describes, hazard_ratio_for, lower, upper, ...own } = old;
  if (family === "mixture") {
    const first = ownsBounds(old) ? { family: "normal" } : own;
    return {
      components: [
        { ...first, weight: 0.8 },
        { family: "normal", weight: 0.2 },
      ],
    };
  }
  const source = old.components?.[0] ?? own;
  /** @type {Fields} */
  const prior = { direction: own.direction };
  for (const name of familyOf({ family }).parameters) prior[name] = source[name] ?? source[ALIKE[name]];
  if (!solving && "df" in prior) prior.df ??= 3;
  return prior;
}

/**
 * The prior in another family. What was typed for each family is `kept`, for when it is chosen again.
 * @param {Fields} prior @param {string} family @param {boolean} solving
 */
function inFamily({ kept = {}, ...old }, family, solving) {
  const { [family]: before, ...others } = kept;
  const { weight, describes, hazard_ratio_for, lower, upper } = old;
  const truncation = !ownsBounds(old) && !ownsBounds({ family }) && { lower, upper };
  const own = before ?? startIn(old, family, solving);
  return { ...own, ...truncation, family, weight, describes, hazard_ratio_for, kept: { ...others, [old.family]: old } };
}

/** Truncation, and what the prior describes. @param {Place} prior @param {PriorOptions} options */
export function priorExtras(prior, { term }) {
  if (prior.value.family === JOINT) return null;
  const ratio = prior.at("hazard_ratio_for").or({});
  const subject = prior.at("describes").or(subjectOf(prior.value));
  return [
    row(
      term && select(subject, "Prior describes", SUBJECTS, { sent: false, size: "wide" }),
      !ownsBounds(prior.value) && [
        bound(prior.at("lower"), "Truncate below", { blank: "no" }),
        bound(prior.at("upper"), "Truncate above", { blank: "no" }),
      ],
    ),
    term &&
      subject.value === "ratio" &&
      group(ratio, "The hazard ratio’s contrast", "div.nested", row(moveFields(ratio, term, [term]))),
  ];
}

/** @param {Place} prior */
export const hasExtras = ({ value }) =>
  subjectOf(value) === "ratio" || (!ownsBounds(value) && [value.lower, value.upper].some((end) => end || end === 0));

/** @param {Place} list @param {PriorOptions} options */
function componentFields(list, { term, solving }) {
  const inner = { term, solving, label: "Family" };
  const components = list.items.map((part, index) => {
    const remove = list.items.length > 1 && removeButton(list, index, `component ${index + 1}`);
    const fields = priorFields(part, inner, number(part.at("weight"), "Weight"), remove);
    const extras = more(part, "Truncation and more", hasExtras(part), priorExtras(part, inner));
    return group(part, `Component ${index + 1}`, "div", fields, extras);
  });
  return group(
    list,
    "Components",
    "div.nested",
    components,
    addButton(list, "Add a component", () => ({ family: "normal" })),
  );
}

/**
 * The family and its parameters.
 * @param {Place} prior @param {PriorOptions} options @param {Child} [first] @param {Child} [last] @returns {Child}
 */
export function priorFields(prior, options, first, last) {
  const { solving = false, label = "Prior", joint, intercept } = options;
  const names = options.families ?? [...catalog.families.map(({ name }) => name), ...(joint ? [JOINT] : [])];
  const families = names.map((name) => [name, FAMILY_NAMES[name] ?? capitalized(name)]);
  const choose = (/** @type {string} */ family) =>
    intercept?.(family) || prior.write(inFamily(prior.value, family, solving));
  const { parameters, one_sided } = familyOf(prior.value);
  const parameter = (/** @type {string} */ name) =>
    (name === "df" ? bound : number)(prior.at(name), LABELS[name] ?? capitalized(name), {
      blank: solving ? "solve" : undefined,
    });
  return [
    row(
      first,
      select(prior.at("family"), label, families, { choose, size: "wide" }),
      parameters.filter((name) => name !== "components").map(parameter),
      one_sided && select(prior.at("direction"), "Direction", ["positive", "negative"]),
      last,
    ),
    prior.value.family === "mixture" && componentFields(prior.at("components"), options),
  ];
}

/**
 * A whole editor for a prior that stands alone. Its values are the prior as a request states it.
 * @param {Place} place @param {PriorOptions} [options]
 */
export function priorEditor(place, options = {}) {
  const prior = place.or({ family: options.families?.[0] ?? "normal" });
  const extras = more(prior, "Truncation and more", hasExtras(prior), priorExtras(prior, options));
  return group(prior, options.label ?? "Prior", "div.prior", priorFields(prior, options), extras);
}
