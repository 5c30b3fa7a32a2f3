// How each marker and covariate varies among the subjects, typed as a mixed model's summary gives it.

import { h } from "../../parts/dom.js";
import { group, heading, more, number, row, select, text } from "../../parts/fields.js";
import { refuse } from "../../service/problem.js";
import { entryFor, keyOf, setAside } from "./kept.js";
import { timeUnitChoice } from "./trial.js";

/** @typedef {{ title: string, marker: string, unit?: string, scale?: string, covariate: boolean }} Marker */

const LARGEST_SD = 1e50;

const KINDS = [
  ["normal", "a normal covariate"],
  ["binary", "0 or 1"],
  ["arm", "the treatment: 1 if treated, else 0"],
];

/** Each marker that the terms read, on the scale of its mixed model. @param {Fields[]} terms @returns {Marker[]} */
export function markersOf(terms) {
  return [...new Set(terms.map(({ marker }) => marker))].map((marker) => {
    const own = terms.filter((term) => term.marker === marker);
    const { unit, modeled_as = "identity", modeled_shift } = own[0];
    const shifted = (/** @type {string} */ name) => (modeled_shift ? `${name} + ${modeled_shift}` : name);
    const modeled = (/** @type {string} */ name) =>
      modeled_as === "identity" ? shifted(name) : `${modeled_as}(${shifted(name)})`;
    const covariate = own.every(({ feature }) => feature === "covariate");
    const scale = modeled("") ? modeled("x") : undefined;
    return { title: modeled(unit ? `${marker} in ${unit}` : marker), marker, unit, scale, covariate };
  });
}

/**
 * Numbers carry over to a new name as they are. They carry over to a new unit with their own, which the service converts.
 * @param {Marker} marker @returns {(old: Fields) => Fields | false}
 */
const carriedTo = (marker) => (old) => {
  if (old.about.scale !== marker.scale || old.about.covariate !== marker.covariate) return false;
  if (old.about.unit === marker.unit) return old;
  return old.about.marker === marker.marker && old.about.unit && { ...old, unit: old.unit || old.about.unit };
};

/** @param {Place} entry @param {Marker} marker */
const ownUnit = (entry, { unit }) =>
  unit &&
  more(
    entry.at("unit"),
    "If these numbers are in another unit",
    entry.value.unit,
    row(text(entry.at("unit"), "Unit of these numbers", { blank: unit, list: "units" })),
  );

/** @param {Place} entry @param {Marker} marker @param {boolean} measured */
const mixedModelFields = (entry, marker, measured) => [
  row(
    number(entry.at("intercept"), "Mean intercept"),
    number(entry.at("slope"), "Mean slope"),
    timeUnitChoice(entry.at("time_unit"), "Slope per"),
  ),
  row(
    number(entry.at("intercept_sd"), "Intercept SD"),
    number(entry.at("slope_sd"), "Slope SD"),
    number(entry.at("correlation"), "Correlation", { blank: Number(entry.value.slope_sd) === 0 ? "none" : undefined }),
    measured && number(entry.at("residual_sd"), "Residual SD"),
  ),
  ownUnit(entry, marker),
];

/** @param {Place} entry @param {Marker} marker */
function covariateFields(entry, marker) {
  const { kind = "normal" } = entry.value;
  return [
    row(
      select(entry.at("kind"), "It is", KINDS, { size: "wide" }),
      kind === "normal" && [number(entry.at("mean"), "Mean"), number(entry.at("sd"), "SD")],
      kind === "binary" && number(entry.at("share"), "Share of 1s"),
    ),
    kind === "normal" && ownUnit(entry, marker),
    kind === "arm" && h("p.hint", {}, "Half the subjects are treated."),
  ];
}

/** @param {Place} root @param {Marker} marker */
export const markerEntry = (root, marker) => entryFor(root.at("markers"), marker);

/**
 * @param {Place} root @param {Marker[]} markers @param {string} title
 * @param {boolean} measured Whether the measurement error matters.
 */
export function markersForm(root, markers, title, measured) {
  const holder = root.at("markers");
  const card = (/** @type {Marker} */ marker) => {
    const entry = markerEntry(root, marker);
    return group(
      entry,
      marker.title,
      "div.part",
      h("h3", {}, marker.title),
      setAside(entry, holder, markers, carriedTo(marker)),
      marker.covariate ? covariateFields(entry, marker) : mixedModelFields(entry, marker, measured),
    );
  };
  const hint =
    markers.some(({ covariate }) => !covariate) && h("p.hint", {}, "From lme(): fixed effects, StdDev and Corr");
  return h("section", {}, heading(title, hint), group(holder, title, "div.card", markers.map(card)));
}

/** What the form's values hold for a marker. @param {Fields} values @param {Marker} marker @returns {Fields} */
export const typedFor = (values, marker) => values.markers[keyOf(marker)];

/** One of a request's `populations`. @param {Fields} values @param {Marker} about */
export function population(values, about) {
  const [typed, path, { marker }] = [typedFor(values, about), `markers.${keyOf(about)}`, about];
  // The service sees only their squares, which hide a sign and can leave its range.
  for (const name of ["sd", "intercept_sd", "slope_sd"]) {
    if (typed[name] < 0) refuse(`${path}.${name}`, "An SD cannot be negative.");
    if (typed[name] > LARGEST_SD) refuse(`${path}.${name}`, `This must be at most ${LARGEST_SD}.`);
    if (typed[name] && typed[name] < 1 / LARGEST_SD) refuse(`${path}.${name}`, "This number is too close to 0.");
  }
  const { kind, unit, intercept_sd, slope_sd, correlation = 0, residual_sd, time_unit } = typed;
  if (kind === "normal") return { marker, mean: [typed.mean], covariance: [[product(typed.sd, typed.sd)]], unit };
  if (kind) return { marker, share: kind === "arm" ? 0.5 : typed.share };
  if (Math.abs(correlation) > 1) refuse(`${path}.correlation`, "A correlation lies between −1 and 1.");
  const between = product(correlation, intercept_sd, slope_sd);
  const covariance = [
    [product(intercept_sd, intercept_sd), between],
    [between, product(slope_sd, slope_sd)],
  ];
  return { marker, mean: [typed.intercept, typed.slope], covariance, residual_sd, time_unit, unit };
}

/** Without the last digits' noise, which would show in the code. @param {number[]} factors */
const product = (...factors) => Number(factors.reduce((a, b) => a * b).toPrecision(15));

/** The path of the control for a path in `populations`. @param {string} path @param {Marker[]} sent Theirs, in order. */
export function populationPath(path, sent) {
  const [, index, field] = path.match(/^populations\[(\d+)\]\.?(.*)/) ?? [];
  if (!index) return path.replace(/^populations/, "markers");
  const marker = sent[Number(index)];
  /** @type {Record<string, string>} */
  const controls = { "mean[0]": marker.covariate ? "mean" : "intercept", "mean[1]": "slope" };
  return [`markers.${keyOf(marker)}`, controls[field] ?? field].filter(Boolean).join(".");
}
