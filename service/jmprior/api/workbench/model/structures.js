// The fields for splines, coefficients that change over time, and competing events.

import { h } from "../parts/dom.js";
import { addButton, group, more, number, numbers, removeButton, row, select, text } from "../parts/fields.js";
import { catalog } from "../service/catalog.js";
import { words } from "../text/wording.js";
import { causesOf, onOwnScale } from "./quantities.js";

/** @type {Record<string, string>} */
const NAMES = {
  b_spline: "B-spline",
  restricted_cubic: "restricted cubic spline",
  linear: "linear in time",
  log: "log of time",
};
const WITH_BOUNDARY = ["natural_spline", "b_spline"];

/**
 * @param {Place} basis
 * @param {string} label @param {string} none @param {string[]} kinds @param {string} unit What the knots are in.
 */
function basisFields(basis, label, none, kinds, unit) {
  const kind = basis.value?.kind;
  const bounded = WITH_BOUNDARY.includes(kind);
  const hasKnots = catalog.bases.includes(kind);
  const choices = [["", none], ...kinds.map((each) => [each, NAMES[each] ?? words(each)])];
  const fields = row(
    select(basis.at("kind"), label, choices, { size: "wide" }),
    hasKnots &&
      numbers(basis.at("knots"), bounded ? "Inner knots" : "Knots", {
        blank: bounded ? "none" : undefined,
        size: "wide",
      }),
    bounded && numbers(basis.at("boundary"), "Boundary knots", { size: "snug" }),
    kind === "b_spline" && number(basis.at("degree"), "Degree", { blank: "3" }),
  );
  return group(
    basis,
    label,
    "div",
    fields,
    hasKnots && h("p.hint", {}, `Knots are ${unit}, with spaces between them.`),
  );
}

/** @param {Place} term @param {Fields} model */
export function structureFields(term, model) {
  const { basis, over_time, cause, transform, time_unit } = term.value;
  const plain = onOwnScale(term.value) && !transform?.length;
  const scale = plain ? "in the feature’s unit" : "on the modeled and transformed scale";
  return more(
    term.at("basis"),
    "Spline, time and cause",
    basis?.kind || over_time?.kind || cause,
    basisFields(term.at("basis"), "Shape", "straight line", catalog.bases, scale),
    basisFields(
      term.at("over_time"),
      "Change over time",
      "none",
      catalog.time_functions,
      `in ${time_unit ? `${time_unit}s` : "the time unit"}`,
    ),
    over_time?.kind &&
      h("p.hint", {}, "This term is only the part that changes. The constant part is a term of its own."),
    row(text(term.at("cause"), "Cause, among competing events", { blank: "every cause", suggest: causesOf(model) })),
  );
}

/** Causes that no term names have a hazard too, from the terms that are in every cause's. @param {Place} root */
export function causesForm(root) {
  const list = root.at("causes");
  if (!list.items.length && !causesOf(root.value).length) return null;
  const fields = list.items.map((cause, index) =>
    row(text(cause, `Cause ${index + 1}`, { size: "wide" }), removeButton(list, index, `cause ${index + 1}`)),
  );
  const hint = h("p.hint", {}, "Each contrast has a hazard ratio for each cause. Add any cause that no term names.");
  return group(
    list,
    "Causes",
    "div.card.joint",
    h("h3", {}, "Causes"),
    hint,
    fields,
    addButton(list, "Add a cause", () => ""),
  );
}

/** A basis among the form's values, as a request states it. @param {Fields | undefined} basis */
export const statedBasis = (basis) => basis && { ...(WITH_BOUNDARY.includes(basis.kind) && { knots: [] }), ...basis };
