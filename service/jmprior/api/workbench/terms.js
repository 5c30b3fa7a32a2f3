// The terms' fields.

import { forgetContrast } from "./contrasts.js";
import { h } from "./dom.js";
import {
  addButton,
  bound,
  capitalized,
  group,
  more,
  number,
  removeButton,
  row,
  select,
  text,
  words,
} from "./fields.js";
import { keepJointRows } from "./joint.js";
import { hasExtras, priorExtras, priorFields } from "./priors.js";
import { featureOf, quantityName, referrers, timeUnits } from "./quantities.js";
import { catalog } from "./service.js";

const STEP_DEFAULTS = { reference: "1", base: "e" };

export const unitField = (term) =>
  text(term.at("unit"), "Unit", { list: "units", blank: term.value.feature === "covariate" ? "none" : undefined });

export const scaleField = (term) =>
  select(term.at("modeled_as"), "Modeled as", catalog.scales, { change: () => {}, size: "snug" });

export const shiftField = (term) => number(term.at("modeled_shift"), "Shift, as in log(x + 1)", { blank: "0" });

export function timeUnitField(term) {
  const options = [["", featureOf(term.value).time_power ? "choose" : "none"], ...timeUnits()];
  return select(term.at("time_unit"), "Time unit", options);
}

export const lagField = (term) => featureOf(term.value).takes_lag && number(term.at("lag"), "Lag", { blank: "0" });

export const windowField = (term) =>
  featureOf(term.value).takes_window && number(term.at("window"), "Window", { blank: "to time 0" });

export const analyteFields = (term) => [
  text(term.at("analyte"), "Analyte", { blank: "the marker", list: "analytes" }),
  number(term.at("molar_mass"), "Molar mass, g/mol", { blank: "the analyte’s" }),
];

export function transformFields(term) {
  const steps = term.at("transform");
  const kinds = catalog.transforms.map(({ kind }) => kind);
  const stepRow = (step, index) => {
    const { parameters, required } = catalog.transforms.find(({ kind }) => kind === step.value.kind);
    const blank = (name) => (required.includes(name) ? undefined : (STEP_DEFAULTS[name] ?? "default"));
    const fields = row(
      select(step.at("kind"), index ? "Then" : "Transform", kinds, { change: () => {}, size: "wide" }),
      parameters.map((name) => number(step.at(name), capitalized(name), { blank: blank(name) })),
      removeButton(steps, index, `transform ${index + 1}`),
    );
    return group(step, `Transform ${index + 1}`, "div", fields);
  };
  return steps.items.length > 0 && group(steps, "Transforms", "div.nested", steps.items.map(stepRow));
}

export const addTransform = (term) => addButton(term.at("transform"), "Transform", () => ({ kind: "standardize" }));

/** Moves of a quantity that no term will read go with the term; the rest keep to their quantity. */
function forgetTerm(draft, index) {
  const names = draft.terms.map(quantityName);
  const heir = names.findIndex((name, other) => other !== index && name === names[index]);
  for (const each of referrers(draft)) if (Number(each.term) === index) each.term = heir;
  for (const [place, contrast] of [...draft.contrasts.entries()].reverse()) {
    contrast.moves = contrast.moves.filter(({ term }) => term >= 0);
    if (contrast.moves.length) continue;
    forgetContrast(draft, place);
    draft.contrasts.splice(place, 1);
  }
  for (const each of referrers(draft)) if (each.term > index) each.term -= 1;
  for (const name of ["curve", "trajectory"]) if (draft[name].term < 0) draft[name] = {};
  if (!draft.contrasts.length) draft.contrasts.push({ moves: [{}] });
  keepJointRows(draft, () => (draft.terms[index].prior = {}));
}

function termCard(list, index, solving) {
  const term = list.at(index);
  const prior = term.at("prior");
  const context = { term: term.value, solving, depth: 0 };
  const feature = featureOf(term.value);
  const timed = feature.time_power !== 0 || feature.takes_window;
  const features = catalog.features.map(({ name, description }) => [name, words(name), description]);
  const { lag, times, modeled_shift } = term.value;
  return group(
    term,
    `Term ${index + 1}`,
    "div.part",
    h(
      "div.heading",
      {},
      h("h3", {}, `Term ${index + 1}`),
      h("p.formula", { "data-formula": String(index) }),
      addTransform(term),
      list.items.length > 1 && removeButton(list, index, `term ${index + 1}`, (draft) => forgetTerm(draft, index)),
    ),
    row(
      text(term.at("marker"), "Marker", { size: "wide" }),
      unitField(term),
      scaleField(term),
      select(term.at("feature"), "Feature", features, { change: () => {}, size: "snug" }),
      timed && timeUnitField(term),
      windowField(term),
    ),
    transformFields(term),
    group(prior, "Prior", "div.prior", priorFields(prior, context), h("p.understood", { "data-prior": String(index) })),
    more(
      term,
      "Truncation, range, lag and more",
      hasExtras(prior) || lag || times || modeled_shift,
      priorExtras(prior, context),
      row(
        bound(term.at("range").at("lower"), "Lowest plausible", { blank: "not stated" }),
        bound(term.at("range").at("upper"), "Highest plausible", { blank: "not stated" }),
        number(term.at("reference_sd"), "SD of the feature", { blank: "not stated" }),
      ),
      row(lagField(term), !timed && timeUnitField(term), shiftField(term)),
      row(
        text(term.at("name"), "Name", { blank: "automatic" }),
        text(term.at("times"), "Multiplied by", { blank: "no term", list: "term-names" }),
        analyteFields(term),
      ),
    ),
  );
}

export function termsForm(root) {
  const list = root.at("terms");
  const another = ({ terms }) => ({
    marker: terms.at(-1).marker,
    unit: terms.at(-1).unit,
    prior: { family: "normal" },
  });
  return [
    h(
      "div.card",
      {},
      list.items.map((_, index) => termCard(list, index, Boolean(root.value.beliefs))),
    ),
    addButton(list, "Add a term", another),
  ];
}
