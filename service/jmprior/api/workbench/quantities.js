// What a contrast, a curve or a trajectory moves. The draft names it by a term's position, so it follows a renaming.

import { select, text, words } from "./fields.js";
import { catalog, Problem } from "./service.js";

export const featureOf = (term) => catalog.features.find(({ name }) => name === (term.feature ?? "value"));
export const onOwnScale = (term) => (term.modeled_as ?? "identity") === "identity";
export const inMarkerUnit = (term) =>
  !featureOf(term).kinetic && (featureOf(term).natural || onOwnScale(term));
export const timeUnits = () => catalog.time_units.map(({ name }) => name);

export function quantityName(term) {
  const { name } = featureOf(term);
  const parts = [term.marker || "marker", name !== "covariate" && words(name)];
  return [...parts, term.window && `over ${term.window}`, term.lag && `lag ${term.lag}`].filter(Boolean).join(" ");
}

export function quantityField(place, terms, label = "Quantity") {
  const names = terms.map(quantityName);
  const current = Number(place.value ?? 0);
  const standsFor = (name) => (name === names[current] ? current : names.indexOf(name));
  const options = names.map((name, index) => [index, name]).filter(([index, name]) => standsFor(name) === index);
  return select(place, label, options, { type: "number", size: "wide", change: () => {} });
}

/** Whether other terms read the same feature of the same marker at another lag or window. */
function hasSiblings(term, terms) {
  const sameFeature = (other) => other.marker === term.marker && featureOf(other) === featureOf(term);
  const timing = (each) => [each.lag || 0, each.window, (each.lag || each.window) && each.time_unit].join();
  return terms.some((other) => sameFeature(other) && timing(other) !== timing(term));
}

export function unitField(place, term, natural = inMarkerUnit(term)) {
  const otherwise = featureOf(term).kinetic ? "time only" : "modeled or sd";
  return text(place, "Unit", { blank: natural ? term.unit || "none" : otherwise, list: "contrast-units" });
}

export function timeUnitField(place, term, terms) {
  // A lag or a window that picks the quantity is read in the row's time unit, which must then be the term's.
  if (!featureOf(term).time_power || (hasSiblings(term, terms) && !place.value)) return null;
  return select(place, "Time unit", [["", term.time_unit || "term’s"], ...timeUnits()]);
}

/** What is stated at `path`, with its term's position replaced by the fields by which the service knows a quantity. */
export function addressed({ term: position, ...stated }, terms, path) {
  const term = terms[position];
  const named = { marker: term.marker, feature: term.feature, ...stated };
  if (!hasSiblings(term, terms)) return named;
  if (stated.time_unit && stated.time_unit !== term.time_unit) {
    const message = "Several terms read this at different lags or windows, so state it in its own term’s time unit.";
    throw new Problem([{ path: `${path}.time_unit`, message }]);
  }
  return { ...named, lag: term.lag ?? 0, window: term.window, time_unit: term.time_unit };
}

/** Everything in a draft that names a term by position. */
export const referrers = (draft) => [...draft.contrasts.flatMap(({ moves }) => moves), draft.curve, draft.trajectory];
