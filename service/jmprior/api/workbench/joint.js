// The fields of the prior that several terms share. A matrix is typed as its lower triangle.

import { h } from "./dom.js";
import { bound, capitalized, group, number, row, select } from "./fields.js";
import { catalog } from "./service.js";

export const JOINT = "joint";
export const MATRICES = ["correlation", "covariance", "scale_matrix"];
export const VECTORS = { mean: "Mean", sd: "SD", location: "Location" };
const SPREADS = [
  ["sd", "SDs and correlations"],
  ["covariance", "covariances"],
];

const members = (draft) => draft.terms.filter((term) => term.prior.family === JOINT);

/** Runs `change`, and keeps each of the joint prior's numbers with the term that it was typed for. */
export function keepJointRows(draft, change) {
  const before = members(draft);
  change();
  const from = members(draft).map((term) => before.indexOf(term));
  const joint = draft.joint_prior ?? {};
  for (const name of Object.keys(VECTORS)) joint[name] &&= from.map((index) => joint[name][index]);
  for (const name of MATRICES) joint[name] &&= from.map((i) => from.map((j) => joint[name][i]?.[j]));
}

export function jointForm(root) {
  const numbers = members(root.value).map((term) => root.value.terms.indexOf(term) + 1);
  if (!numbers.length) return null;
  const joint = root.at("joint_prior");
  const normal = !joint.value?.family || joint.value.family === "multivariate_normal";
  const matrix = !normal ? "scale_matrix" : joint.value?.covariance ? "covariance" : "correlation";
  const vectors = !normal ? ["location"] : matrix === "covariance" ? ["mean"] : ["mean", "sd"];
  const blank = root.value.beliefs ? "solve" : undefined;

  const vectorRow = (name) => {
    const fields = numbers.map((term, i) => number(joint.at(name).at(i), `${VECTORS[name]}, term ${term}`, { blank }));
    return group(joint.at(name), VECTORS[name], "div", row(fields));
  };
  const cell = (i, j) => {
    const place = joint.at(matrix).at(i).at(j);
    const label = `${capitalized(matrix)}, ${i === j ? "term" : `terms ${numbers[j]} and`} ${numbers[i]}`;
    if (matrix !== "correlation") return number(place, label, { blank });
    return number(place, label, i === j ? { fixed: 1, size: "unseen" } : {});
  };
  const families = catalog.joint_families.map(({ name }) => [name, capitalized(name)]);
  const restate = (draft, spread) => (draft.joint_prior.covariance = spread === "covariance" ? [] : undefined);
  const spread = { value: matrix === "covariance" ? matrix : "sd", stored: false, change: restate, size: "wide" };
  return group(
    joint,
    "Joint prior",
    "div.card.joint",
    h("h3", {}, "Joint prior"),
    row(
      select(joint.at("family"), "Family", families, { change: () => {}, size: "wide" }),
      normal ? select(joint.at("spread"), "Stated by", SPREADS, spread) : bound(joint.at("df"), "df", { blank }),
    ),
    vectors.map(vectorRow),
    group(
      joint.at(matrix),
      capitalized(matrix),
      "div",
      numbers.map((_, i) => row(numbers.slice(0, i + 1).map((_, j) => cell(i, j)))),
    ),
  );
}
