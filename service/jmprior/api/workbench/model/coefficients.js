// The coefficients that terms expand into. A joint prior has a row for each, before the service has been asked anything.

import { limit } from "../service/catalog.js";
import { listed } from "../text/numbers.js";
import { termNames } from "./names.js";

/**
 * Terms with an `id` each, by which the joint prior's numbers stay with their term.
 * @param {Fields[]} terms @returns {Fields[]}
 */
export const numbered = (terms) => terms.map((term, index) => ({ ...term, id: index + 1 }));

/** How many columns a basis or a function of time has. @param {Fields | undefined} basis */
function width(basis) {
  const knots = listed([basis?.knots ?? []].flat().join(" ")).length;
  /** @type {Record<string, number>} */
  const widths = {
    natural_spline: knots + 1,
    b_spline: knots + (Math.trunc(basis?.degree) || 3),
    restricted_cubic: knots - 1,
    steps: knots,
  };
  return Math.max(widths[basis?.kind] ?? 1, 1);
}

/** The term that `term` is multiplied by. @param {Fields} term @param {Fields[]} terms */
const partnerOf = (term, terms) => term.times?.trim() && terms[termNames(terms).indexOf(term.times.trim())];

/**
 * For each coefficient of a term, its key in the draft's joint prior and its name on screen.
 * @param {Fields} term @param {Fields[]} terms
 */
export function coefficientsOf(term, terms) {
  const count = width(term.basis) * width(term.over_time) * width(partnerOf(term, terms)?.basis);
  return Array.from({ length: Math.min(count, limit("coefficients") + 1) }, (_, index) => ({
    key: `t${Number(term.id)}_${index + 1}`,
    name: `${terms.indexOf(term) + 1}${count > 1 ? ` [${index + 1}]` : ""}`,
  }));
}

/** An answer's `coefficients`, as a list for each term. @param {Fields[]} coefficients */
export function byTerm(coefficients) {
  /** @type {Fields[][]} */
  const terms = [];
  for (const each of coefficients) {
    if (terms.length && Number(each.name.match(/\[(\d+)\]$/)?.[1]) > 1) terms[terms.length - 1].push(each);
    else terms.push([each]);
  }
  return terms;
}
