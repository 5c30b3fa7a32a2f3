// What a contrast, a curve or a trajectory moves. The draft names it by a term's position, so it follows a renaming.

import { number, select, text } from "../parts/fields.js";
import { catalog } from "../service/catalog.js";
import { refuse } from "../service/problem.js";
import { words } from "../text/wording.js";

/** Stands for the position of a term that was removed. */
export const REMOVED = -1;

/** @param {Fields} term */
export const featureOf = (term) => catalog.features.find(({ name }) => name === term.feature) ?? catalog.features[0];
/** @param {Fields} term */
export const onOwnScale = (term) => (term.modeled_as ?? "identity") === "identity";
/** @param {Fields} term */
export const inMarkerUnit = (term) => !featureOf(term).kinetic && (featureOf(term).natural || onOwnScale(term));
export const timeUnits = () => catalog.time_units.map(({ name }) => name);

/**
 * The term that a move or a figure's settings refer to.
 * @param {Fields | undefined} referrer @param {Fields[]} terms @returns {Fields}
 */
export const termOf = (referrer, terms) => terms[referrer?.term ?? 0] ?? {};

/** The first term whose coefficient changes over time. @param {Fields[]} terms */
export const timedTerm = (terms) => terms.find((term) => term.over_time?.kind);

/**
 * The competing events: those listed, and then those that only a term names.
 * @param {Fields} model @returns {string[]}
 */
export function causesOf({ causes = [], terms }) {
  const named = [...causes, ...terms.map((/** @type {Fields} */ term) => term.cause)];
  return [...new Set(named.map((cause) => cause?.trim()))].filter(Boolean);
}

/** @param {Fields} term */
export function quantityName(term) {
  const { name, takes_lag, takes_window } = featureOf(term);
  const timing = [takes_window && term.window && `over ${term.window}`, takes_lag && term.lag && `lag ${term.lag}`];
  return [term.marker || "marker", name !== "covariate" && words(name), ...timing].filter(Boolean).join(" ");
}

/** @param {Place} place @param {Fields[]} terms */
export function quantityField(place, terms, label = "Quantity") {
  const names = terms.map(quantityName);
  const current = Number(place.value ?? 0);
  const standsFor = (/** @type {string} */ name) => (name === names[current] ? current : names.indexOf(name));
  const choices = names.flatMap((name, index) => (standsFor(name) === index ? [[index, name]] : []));
  const unknown = "Its term was removed. Choose another quantity, or remove this too.";
  return select(place, label, choices, { type: "number", size: "wide", unknown });
}

/**
 * Whether other terms read the same feature of the same marker at another lag or window.
 * @param {Fields} term @param {Fields[]} terms
 */
function hasSiblings(term, terms) {
  const timing = (/** @type {Fields} */ each) =>
    [each.lag || 0, each.window, (each.lag || each.window) && each.time_unit].join();
  return terms.some(
    (other) => other.marker === term.marker && featureOf(other) === featureOf(term) && timing(other) !== timing(term),
  );
}

/**
 * It suggests only units that the service takes for this quantity.
 * @param {Place} place @param {Fields} term @param {Fields[]} terms
 */
export function unitField(place, term, terms) {
  const hasSd = terms.some((other) => other.reference_sd && quantityName(other) === quantityName(term));
  const natural = inMarkerUnit(term);
  const suggest = [natural && term.unit, !onOwnScale(term) && "modeled", hasSd && "sd"];
  const otherwise = featureOf(term).kinetic ? "time only" : hasSd ? "modeled or sd" : "modeled";
  return text(place, "Unit", { blank: natural ? term.unit || "none" : otherwise, suggest });
}

/**
 * When the subjects are compared, and the unit of that time and of a slope.
 * @param {Place} referrer @param {Fields} term @param {Fields[]} terms
 */
export function timeFields(referrer, term, terms) {
  const [time, unit] = [referrer.at("time"), referrer.at("time_unit")];
  const timed = timedTerm(terms);
  // A lag or a window that picks the quantity is read in the row's time unit, which must then be the term's.
  const hasUnit = (featureOf(term).time_power || timed) && (unit.value || !hasSiblings(term, terms));
  return [
    timed && number(time, "At time", { blank: "any" }),
    hasUnit && select(unit, "Time unit", [["", term.time_unit || timed?.time_unit || "term’s"], ...timeUnits()]),
  ];
}

/**
 * What is stated at `path`, with its term's position replaced by the fields by which the service knows a quantity.
 * @param {Fields} referrer @param {Fields[]} terms @param {string} path @returns {Fields}
 */
export function addressed({ term: position, ...stated }, terms, path) {
  const term = terms[position];
  const named = { marker: term.marker, feature: term.feature, ...stated };
  if (!hasSiblings(term, terms)) return named;
  if (stated.time_unit && stated.time_unit !== term.time_unit) {
    refuse(
      `${path}.time_unit`,
      "Several terms read this at different lags or windows, so state it in its own term’s time unit.",
    );
  }
  return { ...named, lag: term.lag ?? 0, window: term.window, time_unit: term.time_unit };
}

/** @param {Fields} model @returns {Fields[]} */
export const movesOf = ({ contrasts = [] }) => contrasts.flatMap((/** @type {Fields} */ { moves }) => moves);

/** Everything in a slice that names a term by position. @param {Fields} model @returns {Fields[]} */
export const referrers = (model) => [...movesOf(model), model.curve, model.trajectory].filter(Boolean);

/**
 * Keeps each move and figure with its quantity when the terms become `terms`. A move whose quantity is gone stays, and
 * asks for another. Returns a sentence for the notice if there is such a move.
 * @param {Fields} model @param {Fields[]} terms
 */
export function followTerms(model, terms) {
  const names = terms.map(quantityName);
  for (const each of referrers(model)) {
    const old = model.terms[each.term ?? 0];
    each.term = terms.includes(old) ? terms.indexOf(old) : old ? names.indexOf(quantityName(old)) : REMOVED;
  }
  const orphans = movesOf(model).some(({ term }) => term === REMOVED);
  return orphans ? "The contrasts that moved it are kept: give them another quantity, or remove them." : "";
}
