// From the values of the terms' and contrasts' forms to a request, and from an answer's terms back to a draft.

import { readValues } from "../parts/values.js";
import { refuse } from "../service/problem.js";
import { numbered } from "./coefficients.js";
import { contrastName } from "./contrasts.js";
import { JOINT, jointCoefficients, keyedJoint, listedJoint } from "./joint.js";
import { addressed, causesOf } from "./quantities.js";
import { statedBasis } from "./structures.js";

/**
 * The values of a form that holds `termsForm(root)`, for the functions below.
 * @param {Element} form @param {Place} root @returns {Fields}
 */
export const readModel = (form, root) => ({
  ...readValues(form),
  joint_keys: jointCoefficients(root.value.terms).map(({ key }) => key),
});

/** A request's `terms`, `joint_prior` and `causes`. @param {Fields} values */
export function specification(values) {
  const terms = values.terms.map((/** @type {Fields} */ term) => ({
    ...term,
    basis: statedBasis(term.basis),
    over_time: statedBasis(term.over_time),
    prior: term.prior?.family === JOINT ? undefined : term.prior,
  }));
  return {
    terms,
    joint_prior: listedJoint(values.joint_prior, values.joint_keys),
    causes: values.causes && causesOf(values),
  };
}

/**
 * A request's `contrasts`. Unless `allNamed`, the service labels a lone move that has no label.
 * @param {Fields} values @returns {Fields[]}
 */
export function contrastRows({ contrasts, terms }, allNamed = false) {
  const names = /** @type {Fields[]} */ (contrasts).map(({ label }, index) => contrastName(label, index));
  return names.flatMap((name, index) => {
    const { label, moves } = contrasts[index];
    // The service would join the two into one contrast.
    if (names.indexOf(name) < index) refuse(`contrasts[${index}].label`, "Another contrast has this label.");
    return /** @type {Fields[]} */ (moves).map((move, place) => ({
      label: allNamed || moves.length > 1 ? name : label,
      ...addressed(move, terms, `contrasts[${index}].moves[${place}]`),
    }));
  });
}

/**
 * The path of the control for a path in the terms, the joint prior or the contrasts of a request.
 * @param {string} path @param {Fields} values
 */
export function modelPath(path, values) {
  if (path.startsWith("joint_prior")) return path.replace(/\[(\d+)\]/g, (_, index) => `.${values.joint_keys[index]}`);
  const [, index, field] = path.match(/^contrasts\[(\d+)\](.*)/) ?? [];
  if (!index) return path;
  const places = /** @type {Fields[]} */ (values.contrasts).flatMap(({ moves }, i) =>
    [...moves.keys()].map((j) => [i, j]),
  );
  const [contrast, move] = places[Number(index)];
  if (field === ".label") return `contrasts[${contrast}].label`;
  return `contrasts[${contrast}].moves[${move}]${field.replace(/^\.(marker|feature|lag|window)$/, ".term")}`;
}

/** @type {Fields} */
const DEFAULTS = { modeled_as: "identity", modeled_shift: 0, direction: "positive" };

/**
 * Without the nulls, empty lists and defaults that answers spell out. No inner knots is not a default.
 * @param {Fields} value @returns {Fields}
 */
export function lean(value) {
  const said = (/** @type {string} */ key, /** @type {any} */ item) =>
    item === null || (item?.length === 0 && key !== "knots") || item === DEFAULTS[key] ? undefined : item;
  return JSON.parse(JSON.stringify(value, said));
}

/**
 * The `terms` and `joint_prior` of an answer, as a draft holds them.
 * @param {Fields} answer @param {Fields[]} [old] The draft's terms that they stand for, one by one.
 */
export function draftTerms(answer, old) {
  const stated = lean({ terms: answer.terms, joint_prior: answer.joint_prior });
  const prior = stated.joint_prior && { family: JOINT };
  const terms = numbered(stated.terms).map((term, index) => ({ prior, ...term, id: old?.[index].id ?? term.id }));
  return { terms, joint_prior: keyedJoint(stated.joint_prior, terms) };
}
