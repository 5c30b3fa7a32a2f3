// The fields that say what a figure shows, and the part of a request that they make.

import {
  addressed,
  onOwnScale,
  quantityField,
  termOf,
  timeFields,
  timeUnits,
  unitField,
} from "../../model/quantities.js";
import { h } from "../../parts/dom.js";
import { checkbox, group, number, row, select, text } from "../../parts/fields.js";
import { readValues } from "../../parts/values.js";
import { catalog } from "../../service/catalog.js";

export const FIGURES = [
  ["density", "Density"],
  ["forest", "Forest"],
  ["curve", "Curve"],
  ["trajectory", "Over time"],
];
/** @type {Record<string, string>} */
const PACKAGES = {
  jmbayes2: "JMbayes2",
  inlajoint: "INLAjoint",
  stan: "Stan",
  jags: "JAGS",
  nimble: "NIMBLE",
  pymc: "PyMC",
};

/** @param {string} name */
export const packageName = (name) => PACKAGES[name] ?? name;
/** @param {Place} root @returns {string} */
export const figureKind = (root) => root.value.figure ?? "density";

/** @param {unknown} value */
export const isFilled = (value) => String(value ?? "").trim() !== "";

/** Whether a curve is in the units in which its term's range is stated. @param {Fields} curve @param {Fields} term */
export const inTermUnits = (curve, term) =>
  ["unit", "time_unit"].every((key) => !isFilled(curve[key]) || curve[key].trim() === term[key]?.trim());

/**
 * Whether a trajectory is stated in the marker's own unit, while the model has it on another scale.
 * @param {Fields} course @param {Fields} term
 */
const isBent = (course, term) => !onOwnScale(term) && course.unit?.trim().toLowerCase() !== "modeled";

/** @param {Place} curve @param {Fields[]} terms */
function curveFields(curve, terms) {
  const term = termOf(curve.value, terms);
  // The service converts a term's whole range to other units, but not one end of it.
  const inherits = inTermUnits(curve.value, term) || !Object.values(curve.value.range ?? {}).some(isFilled);
  const end = (/** @type {string} */ side, /** @type {string} */ label) =>
    number(curve.at("range").at(side), label, {
      blank: inherits && isFilled(term.range?.[side]) ? "as in term" : undefined,
    });
  return row(
    quantityField(curve.at("term"), terms),
    number(curve.at("reference"), "Reference"),
    end("lower", "Lowest"),
    end("upper", "Highest"),
    unitField(curve.at("unit"), term, terms),
    timeFields(curve, term, terms),
  );
}

/** The time unit of a trajectory for which none was chosen. @param {Fields[]} terms @returns {string} */
export const usualTimeUnit = (terms) => terms.find((term) => term.time_unit)?.time_unit ?? "year";

/** @param {Place} course @param {Fields[]} terms */
function trajectoryFields(course, terms) {
  const term = termOf(course.value, terms);
  const bent = isBent(course.value, term);
  const line = (/** @type {string} */ subject) => {
    const place = course.at(subject.toLowerCase());
    return [
      number(place.at(0), `${subject}’s start`),
      number(place.at(1), `${subject}’s ${bent ? "mean slope" : "slope"}`),
    ];
  };
  return [
    row(
      quantityField(course.at("term"), terms, "Marker"),
      text(course.at("unit"), "Unit", {
        blank: term.unit || "none",
        suggest: [term.unit, !onOwnScale(term) && "modeled"],
      }),
      number(course.at("follow_up"), "Follow-up"),
      select(course.at("time_unit").or(usualTimeUnit(terms)), "Time unit", timeUnits()),
    ),
    row(line("A"), line("B")),
    bent &&
      h(
        "p.hint",
        {},
        `Each subject goes from its start to its end along a straight line on the ${term.modeled_as} scale.`,
      ),
  ];
}

/** @param {Place} root @param {string} kind */
export function settingsForm(root, kind) {
  const { terms } = root.value;
  const own = root.at(kind).or({});
  const defaults = () =>
    catalog.package_defaults.map((name) => checkbox(root.at("defaults").at(name), packageName(name)));
  /** @type {Record<string, () => Child>} */
  const fields = {
    density: () => null,
    forest: () => h("div.row.checks", {}, h("span.hint", {}, "Beside the default of"), defaults()),
    curve: () => curveFields(own, terms),
    trajectory: () => trajectoryFields(own, terms),
  };
  return h("div", { id: "figure-settings" }, group(own, "The figure’s settings", "div", fields[kind]()));
}

/** What the settings add to a request. @param {Element} form @param {Fields[]} terms @returns {Fields} */
export function figureSettings(form, terms) {
  const { defaults, curve, trajectory } = readValues(form);
  if (defaults) return { alternatives: Object.keys(defaults).map((name) => ({ default_of: name })) };
  if (curve) {
    const range = curve.range && { ...terms[curve.term].range, ...curve.range };
    return { curve: { ...addressed(curve, terms, "curve"), range } };
  }
  if (!trajectory) return {};
  const { term: position, a, b, unit, ...times } = trajectory;
  const term = terms[position];
  const course = (/** @type {string} */ subject, /** @type {number[]} */ [start, slope]) => {
    const points = {
      unit: unit ?? term.unit,
      times: [0, times.follow_up],
      values: [start, start + slope * times.follow_up],
    };
    return {
      subject,
      marker: term.marker,
      ...(isBent(trajectory, term) ? points : { unit, coefficients: [start, slope] }),
    };
  };
  return { trajectory: { trajectories: [course("A", a), course("B", b)], ...times } };
}

/** The path of the control for a path in a figure's request. @param {string} path */
export function figurePath(path) {
  const [, subject, field] = path.match(/^trajectory\.trajectories\[(\d)\](.*)/) ?? [];
  if (!subject) return path.replace(/^curve\.(marker|feature|lag|window)$/, "curve.term");
  const [, index] = field.match(/^\.(?:values|coefficients)\[(\d)\]/) ?? [];
  if (index) return `trajectory.${"ab"[Number(subject)]}[${index}]`;
  return `trajectory${field.replace(".marker", ".term").replace(/^\.times.*/, ".follow_up")}`;
}
