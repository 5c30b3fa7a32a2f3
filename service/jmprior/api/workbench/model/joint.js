// The prior that several terms share. The draft holds its numbers by coefficient, and a matrix as its lower triangle,
// so they are still there when a term leaves the joint prior and comes back.

import { h } from "../parts/dom.js";
import { bound, group, number, row, select } from "../parts/fields.js";
import { catalog, limit } from "../service/catalog.js";
import { refuse } from "../service/problem.js";
import { capitalized } from "../text/wording.js";
import { coefficientsOf } from "./coefficients.js";

/** The family, in the draft, of a term's prior that is part of the joint one. */
export const JOINT = "joint";
const MATRICES = ["correlation", "covariance", "scale_matrix"];
/** @type {Record<string, string>} */
const VECTORS = { mean: "Mean", sd: "SD", location: "Location" };
const SPREADS = [
  ["sd", "SDs and correlations"],
  ["covariance", "covariances"],
];

/** @param {Fields[]} terms */
export const jointCoefficients = (terms) =>
  terms
    .filter((term) => term.prior?.family === JOINT)
    .flatMap((term) => coefficientsOf(term, terms))
    .slice(0, limit("coefficients") + 1);

/** A joint prior of lists, as the draft holds it. @param {Fields | undefined} joint @param {Fields[]} terms */
export function keyedJoint(joint, terms) {
  if (!joint) return undefined;
  const keys = jointCoefficients(terms).map(({ key }) => key);
  const keyed = (/** @type {unknown[]} */ list) => Object.fromEntries(list.map((item, index) => [keys[index], item]));
  const result = { ...joint };
  for (const name of Object.keys(VECTORS)) result[name] &&= keyed(joint[name]);
  for (const name of MATRICES) {
    const triangle = (/** @type {unknown[] | null} */ line, /** @type {number} */ i) =>
      keyed((line ?? []).slice(0, name === "correlation" ? i : i + 1));
    result[name] &&= keyed(joint[name].map(triangle));
  }
  return result;
}

/**
 * The joint prior of a request, from the form's values.
 * @param {Fields | undefined} typed @param {string[]} keys @returns {Fields | undefined}
 */
export function listedJoint(typed, keys) {
  if (!typed) return undefined;
  /** @param {string} name @param {(index: number) => unknown} read */
  const each = (name, read) =>
    keys.map(
      (_, index) =>
        read(index) ?? refuse(`joint_prior.${name}`, "Fill in all of these, or leave them all to be solved."),
    );
  const joint = { ...typed };
  for (const name of Object.keys(VECTORS)) joint[name] &&= each(name, (i) => typed[name][keys[i]]);
  if (keys.length === 1 && joint.sd) joint.correlation = {};
  for (const name of MATRICES) {
    /** @param {number} i @param {number} j */
    const cell = (i, j) =>
      name === "correlation" && i === j ? 1 : typed[name][keys[Math.max(i, j)]]?.[keys[Math.min(i, j)]];
    joint[name] &&= each(name, (i) => each(name, (j) => cell(i, j)));
  }
  return joint;
}

/** The same joint prior with its centers and spreads left to be solved. @param {Fields} [joint] */
export const unsolvedJoint = ({ family, df, correlation } = {}) => ({ family, df, correlation });

/** @param {Place} root A slice with `terms` and `joint_prior`. */
export function jointForm(root, solving = false) {
  const coefficients = jointCoefficients(root.value.terms);
  if (!coefficients.length) return null;
  const joint = root.at("joint_prior");
  const normal = !joint.value?.family || joint.value.family === "multivariate_normal";
  const spread = joint.at("spread").or(joint.value?.covariance ? "covariance" : "sd");
  const matrix = !normal ? "scale_matrix" : spread.value === "covariance" ? "covariance" : "correlation";
  const vectors = !normal ? ["location"] : matrix === "covariance" ? ["mean"] : ["mean", "sd"];
  const blank = solving ? "solve" : undefined;

  const vectorRow = (/** @type {string} */ vector) => {
    const fields = coefficients.map(({ key, name }) =>
      number(joint.at(vector).at(key), `${VECTORS[vector]}, term ${name}`, { blank }),
    );
    return group(joint.at(vector), VECTORS[vector], "div", row(fields));
  };
  const matrixRows = coefficients.map((own, i) => {
    const cells = coefficients.slice(0, matrix === "correlation" ? i : i + 1).map((other) => {
      const label = `${capitalized(matrix)}, ${other === own ? "term" : `terms ${other.name} and`} ${own.name}`;
      return number(joint.at(matrix).at(own.key).at(other.key), label, { blank });
    });
    return cells.length > 0 && row(cells);
  });
  const families = catalog.joint_families.map(({ name }) => [name, capitalized(name).replace("student", "Student")]);
  return group(
    joint,
    "Joint prior",
    "div.card.joint",
    h("h3", {}, "Joint prior"),
    row(
      select(joint.at("family"), "Family", families, { size: "wide" }),
      normal ? select(spread, "Stated by", SPREADS, { sent: false, size: "wide" }) : bound(joint.at("df"), "df"),
    ),
    vectors.map(vectorRow),
    group(joint.at(matrix), capitalized(matrix), "div", matrixRows),
  );
}
