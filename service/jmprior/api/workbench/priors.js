// The fields of one term's prior.

import { moveFields } from "./contrasts.js";
import { addButton, bound, capitalized, group, more, number, removeButton, row, select } from "./fields.js";
import { JOINT, keepJointRows } from "./joint.js";
import { catalog } from "./service.js";

const FAMILY_NAMES = { student_t: "Student t", half_student_t: "Half Student t", fixed: "Fixed value" };
const LABELS = { sd: "SD", df: "df", meanlog: "Mean of log", sdlog: "SD of log" };
const ALIKE = { mean: "location", location: "mean", sd: "scale", scale: "sd" };
const SUBJECTS = [
  ["coefficient", "the coefficient"],
  ["ratio", "a hazard ratio"],
];

export const familyOf = (prior) => catalog.families.find(({ name }) => name === prior.family);
const ownsBounds = (prior) => ["uniform", "fixed", JOINT].includes(prior.family);

/** A starting point in another family: the numbers that have a counterpart there stay on screen. */
function inFamily(old, family, solving) {
  const { weight, hazard_ratio_for, lower, upper, direction, ...rest } = old;
  if (family === JOINT) return { family };
  const prior = { family, weight, hazard_ratio_for, direction };
  if (!ownsBounds(old) && !ownsBounds(prior)) Object.assign(prior, { lower, upper });
  if (family === "mixture") {
    const first = ownsBounds(old) ? { family: "normal" } : { ...rest, direction };
    return {
      ...prior,
      components: [
        { ...first, weight: 0.8 },
        { family: "normal", weight: 0.2 },
      ],
    };
  }
  const source = old.components?.[0] ?? rest;
  for (const name of familyOf(prior).parameters) prior[name] ??= source[name] ?? source[ALIKE[name]];
  if (!solving && "df" in prior) prior.df ??= 3;
  return prior;
}

function parameterFields(prior, solving) {
  const { parameters, one_sided } = familyOf(prior.value);
  const field = (name) =>
    (name === "df" ? bound : number)(prior.at(name), LABELS[name] ?? capitalized(name), {
      blank: solving ? "solve" : undefined,
    });
  return [
    parameters.filter((name) => name !== "components").map(field),
    one_sided && select(prior.at("direction"), "Direction", ["positive", "negative"]),
  ];
}

/** Truncation, and what the prior describes. */
export function priorExtras(prior, { term }) {
  if (prior.value.family === JOINT) return null;
  // These fields are not redrawn while the term's units are edited, so they must not quote them.
  const anyUnits = { ...term, unit: "term’s", time_unit: "term’s" };
  const ratio = prior.at("hazard_ratio_for");
  const change = (draft, subject) => ratio.set(draft, subject === "ratio" ? { by: "" } : undefined);
  const settings = { value: ratio.value ? "ratio" : "coefficient", stored: false, change, size: "wide" };
  return [
    row(
      select(prior.at("describes"), "Prior describes", SUBJECTS, settings),
      !ownsBounds(prior.value) && [
        bound(prior.at("lower"), "Truncate below", { blank: "no" }),
        bound(prior.at("upper"), "Truncate above", { blank: "no" }),
      ],
    ),
    ratio.value && group(ratio, "The hazard ratio’s contrast", "div.nested", row(moveFields(ratio, anyUnits, []))),
  ];
}

export const hasExtras = ({ value }) => value.hazard_ratio_for || (!ownsBounds(value) && (value.lower || value.upper));

function componentFields(list, context) {
  const inner = { ...context, depth: context.depth + 1 };
  const component = (part, index) => {
    const remove = list.items.length > 1 && removeButton(list, index, `component ${index + 1}`);
    const extras = more(part, "Truncation and more", hasExtras(part), priorExtras(part, inner));
    return group(part, `Component ${index + 1}`, "div", priorFields(part, inner, remove), extras);
  };
  const add = addButton(list, "Add a component", () => ({ family: "normal" }));
  return group(list, "Components", "div.nested", list.items.map(component), add);
}

/** `context` has the term, whether blanks are being solved, and how deep in a mixture this is. */
export function priorFields(prior, context, remove) {
  const { depth, solving } = context;
  const families = catalog.families.map(({ name }) => [name, FAMILY_NAMES[name] ?? capitalized(name)]);
  if (!depth) families.push([JOINT, "Joint, with other terms"]);
  const before = prior.value.family;
  const change = (draft, family) => {
    prior.at("family").set(draft, before);
    keepJointRows(draft, () => prior.set(draft, inFamily(prior.in(draft), family, solving)));
  };
  return [
    row(
      depth > 0 && number(prior.at("weight"), "Weight"),
      select(prior.at("family"), depth ? "Family" : "Prior", families, { change, size: "wide" }),
      before !== JOINT && parameterFields(prior, solving),
      remove,
    ),
    before === "mixture" && componentFields(prior.at("components"), context),
  ];
}
