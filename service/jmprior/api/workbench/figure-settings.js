// The fields that say which figure to draw, and the part of a request that they make.

import { byId, h } from "./dom.js";
import { readValues } from "./draft.js";
import { checkbox, group, number, row, segments, select } from "./fields.js";
import { addressed, onOwnScale, quantityField, timeUnitField, timeUnits, unitField } from "./quantities.js";
import { catalog, Problem } from "./service.js";

const KINDS = [
  ["density", "Density"],
  ["forest", "Forest"],
  ["curve", "Curve"],
  ["trajectory", "Over time"],
];
const PACKAGES = {
  jmbayes2: "JMbayes2",
  inlajoint: "INLAjoint",
  stan: "Stan",
  jags: "JAGS",
  nimble: "NIMBLE",
  pymc: "PyMC",
};

export const packageName = (name) => PACKAGES[name] ?? name;

export const kindForm = (root) => segments(root.at("figure"), "Figure", KINDS, { change: () => {} });

function curveFields(curve, terms) {
  const term = terms[curve.value?.term ?? 0];
  const end = (side, label) =>
    number(curve.at("range").at(side), label, { blank: term.range?.[side] ? "as in term" : undefined });
  return row(
    quantityField(curve.at("term"), terms),
    number(curve.at("reference"), "Reference"),
    end("lower", "Lowest"),
    end("upper", "Highest"),
    unitField(curve.at("unit"), term),
    timeUnitField(curve.at("time_unit"), term, terms),
  );
}

function trajectoryFields(course, terms) {
  const term = terms[course.value?.term ?? 0];
  const line = (subject) => {
    const place = course.at(subject.toLowerCase());
    return [number(place.at(0), `${subject}’s intercept`), number(place.at(1), `${subject}’s slope`)];
  };
  const timeUnit = course.value?.time_unit ?? (terms.find((each) => each.time_unit)?.time_unit || "year");
  return [
    row(
      quantityField(course.at("term"), terms, "Marker"),
      unitField(course.at("unit"), term, onOwnScale(term)),
      number(course.at("follow_up"), "Follow-up"),
      select(course.at("time_unit"), "Time unit", timeUnits(), { value: timeUnit }),
    ),
    row(line("A"), line("B")),
  ];
}

export function settingsForm(root) {
  const { terms, figure } = root.value;
  const defaults = catalog.package_defaults.map((name) => checkbox(root.at("defaults").at(name), packageName(name)));
  const panels = {
    forest: h("div.row.checks", {}, h("span.hint", {}, "Beside the default of"), defaults),
    curve: curveFields(root.at("curve"), terms),
    trajectory: trajectoryFields(root.at("trajectory"), terms),
  };
  // All are drawn, so that what was typed for one figure is still there after a look at another.
  return Object.entries(panels).map(([kind, fields]) =>
    h(
      "div",
      { id: `${kind}-settings`, hidden: kind !== figure },
      group(root.at(kind), `Settings of the ${kind}`, "div", fields),
    ),
  );
}

/** What the figure of this kind adds to a request. */
export function figureSettings(kind, terms) {
  if (kind === "density") return {};
  const { values, errors } = readValues(byId(`${kind}-settings`));
  if (errors.length) throw new Problem(errors);
  if (kind === "forest") {
    return values.defaults ? { alternatives: Object.keys(values.defaults).map((name) => ({ default_of: name })) } : {};
  }
  const { term, ...stated } = values[kind];
  if (kind === "curve") {
    // The term's range is in the term's units, so it fills an end only where the curve is in those too.
    const range = stated.range && { ...(!stated.unit && !stated.time_unit && terms[term].range), ...stated.range };
    return { curve: { ...addressed(values.curve, terms, "curve"), range } };
  }
  const { a, b, unit, ...times } = stated;
  const course = (subject, coefficients) => ({ subject, marker: terms[term].marker, unit, coefficients });
  return { trajectory: { trajectories: [course("A", a), course("B", b)], ...times } };
}
