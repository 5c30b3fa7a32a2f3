// Contrasts and curves on terms that come from elsewhere, and can change under them.

import { Place } from "../../draft/place.js";
import { featureOf, onOwnScale, quantityName } from "../../model/quantities.js";
import { entries } from "./lists.js";

const MOST_SUGGESTED = 6;

/** Across the knots of a spline, a doubling of what is logged, and else one unit more. @param {Fields} term @returns {Fields} */
function firstMove(term) {
  if (term.basis && !term.transform) {
    const knots = [...(term.basis.boundary ?? []), ...term.basis.knots];
    const [from, to] = [Math.min(...knots), Math.max(...knots)];
    return { from: from < to ? from : to - 1, to, unit: onOwnScale(term) ? undefined : "modeled" };
  }
  const logged = /^log(2|10)?$/.test(term.modeled_as) || term.transform?.[0]?.kind === "log";
  if (logged && ["value", "covariate"].includes(featureOf(term).name) && !term.modeled_shift) return { ratio: "2" };
  return onOwnScale(term) ? { by: "1" } : { by: "1", unit: "modeled" };
}

/**
 * The slice as the shared forms need it, with `terms` and `contrasts`. A move names its term by a position, so the
 * draft lists every quantity that has had one, and the terms are put in that order.
 * @param {Place} root @param {Fields[]} terms
 */
export function modelPlace(root, terms) {
  const names = terms.map(quantityName);
  const { whole, places } = entries(
    root.at("quantities"),
    "name",
    names.map((name) => ({ name })),
  );
  /** @type {Fields[]} */
  const listed = whole.items.map(({ value }) => terms[names.indexOf(value.name)] ?? { marker: value.name, gone: true });
  const positions = [...new Set(places.map(({ keys }) => Number(keys.at(-1))))];
  const markers = positions.filter((position) => listed[position].feature !== "covariate");
  const suggested = (markers.length ? markers : positions)
    .slice(0, MOST_SUGGESTED)
    .map((term) => ({ moves: [{ term, ...firstMove(listed[term]) }] }));
  const ordered = [...listed, ...terms.filter((term) => !listed.includes(term))];
  return {
    /** @param {Fields} defaults What is shown until it is edited. */
    with(defaults) {
      /** @type {Place["defaults"]} */
      const own = Object.entries(defaults).map(([key, value]) => [[...root.keys, key], value]);
      return new Place({ ...defaults, ...root.value, terms: ordered }, root.keys, [...whole.defaults, ...own]);
    },
    terms: ordered,
    suggested,
    first: suggested[0].moves[0].term,
  };
}

/** Takes the quantities that this fit lacks out of a newly drawn form's choices. @param {Element} form @param {Fields[]} terms */
export function withoutGone(form, terms) {
  for (const control of form.querySelectorAll("select")) {
    for (const option of control.dataset.path?.endsWith(".term") ? [...control.options] : []) {
      if (!terms[Number(option.value)]?.gone) continue;
      if (!option.selected) option.remove();
      else control.dataset.unknown = "This fit does not have that quantity. Choose another, or remove this.";
    }
  }
}
