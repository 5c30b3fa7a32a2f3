// The names that the service gives to terms that have none, and what the screens call those terms instead.

import { words } from "../text/wording.js";
import { featureOf } from "./quantities.js";

/** As `Term.default_name` in the service. @param {Fields} term */
function automaticName(term) {
  const feature = featureOf(term);
  const span = (/** @type {string} */ key) => Number(term[key]) && `${key}${Number(Number(term[key]).toPrecision(6))}`;
  const steps = /** @type {Fields[]} */ (term.transform ?? []).map(({ kind }) => kind !== "standardize" && kind);
  const parts = [
    term.marker?.trim(),
    !["value", "covariate"].includes(feature.name) && feature.name,
    feature.takes_lag && span("lag"),
    feature.takes_window && span("window"),
    ...steps,
    term.times?.trim() && `x_${term.times.trim()}`,
    term.over_time?.kind && (term.over_time.kind === "log" ? "log_time" : "time"),
    term.cause?.trim(),
  ];
  return parts.filter(Boolean).join("_");
}

/**
 * Each term's name: its own, or the one that the service will give it. It is needed before there is an answer, and for
 * errors. A term that has no marker yet has the name "".
 * @param {Fields[]} terms
 */
export function termNames(terms) {
  /** @type {string[]} */
  const names = terms.map(({ name }) => name?.trim() ?? "");
  for (const [index, term] of terms.entries()) {
    if (names[index] || !term.marker?.trim()) continue;
    const stem = automaticName(term);
    let name = stem;
    for (let repeat = 2; names.includes(name); repeat++) name = `${stem}_${repeat}`;
    names[index] = name;
  }
  return names;
}

/**
 * For `callTerms`: each name that the user did not type, with what `call` makes of it.
 * @param {Fields[]} terms @param {(name: string, index: number) => string} call @returns {[string, string][]}
 */
function untyped(terms, call, names = termNames(terms)) {
  const typed = terms.flatMap(({ marker, name }) => [marker?.trim(), name?.trim()]);
  return names.flatMap((name, index) => (name && !typed.includes(name) ? [[name, call(name, index)]] : []));
}

/** For a screen that has a numbered card for each term. @param {Fields[]} terms */
export const byPosition = (terms, what = "term") => untyped(terms, (_, index) => `${what} ${index + 1}`);

/** For any other screen: bili_slope is "bili slope". @param {Fields[]} terms @param {string[]} [names] */
export const inWords = (terms, names) =>
  untyped(
    terms,
    (name, index) => {
      const { marker } = terms[index];
      return name.startsWith(marker) ? marker + words(name.slice(marker.length)) : words(name);
    },
    names,
  );
