// The numbers that the screen opens with, and a whole worked trial. They are illustrations, not recommendations.

import { change } from "../../draft/store.js";
import { h } from "../../parts/dom.js";
import { once } from "../../parts/fields.js";
import { EXAMPLES, exampleSlice } from "../prior/examples.js";
import { aboutCoefficient } from "./association.js";
import { keyOf } from "./kept.js";
import { markersOf } from "./markers.js";

const TRIAL = { time_unit: "year", accrual: 2, follow_up: 4, median_time: 9, visits: [0], every: 1 };

/** @param {[Fields, Fields][]} entries What each is about, and its numbers. */
const filed = (...entries) => Object.fromEntries(entries.map(([about, typed]) => [keyOf(about), { about, ...typed }]));

/** A trial for the opening screen's first example. */
export function openingSlice() {
  const [bilirubin] = markersOf(EXAMPLES[0].draft.terms);
  const model = { intercept: 3, slope: 0.4, intercept_sd: 1.2, slope_sd: 0.3, correlation: 0.4, residual_sd: 0.6 };
  return {
    trial: TRIAL,
    markers: filed([bilirubin, { ...model, time_unit: "year", shift: { slope: -0.2 } }]),
    claims: filed([aboutCoefficient({ formula: "bilirubin", unit: "per mg/dL" }), { effect_coefficient: 0.2 }]),
    association: { events: [100, 200, 400], power: 0.8 },
    arms: { events: [200, 400, 800] },
  };
}

const WORKED_PRIOR = {
  name: "",
  story: "",
  draft: {
    terms: [
      { marker: "bilirubin", unit: "mg/dL", modeled_as: "log", prior: { family: "normal", mean: 1.2, sd: 0.2 } },
      { marker: "treated", feature: "covariate", prior: { family: "fixed", value: -0.1 } },
    ],
    contrasts: [{ moves: [{ term: 0, ratio: 2 }] }],
  },
};

function workedSlice() {
  const [bilirubin, treated] = markersOf(WORKED_PRIOR.draft.terms);
  const model = {
    intercept: 0.5,
    slope: 0.2,
    intercept_sd: 0.997,
    slope_sd: 0.171,
    correlation: 0.419,
    residual_sd: 0.349,
  };
  const coefficient = aboutCoefficient({ formula: "log(bilirubin)", unit: "per log(mg/dL)" });
  return {
    trial: TRIAL,
    markers: filed([bilirubin, { ...model, time_unit: "year", shift: { slope: -0.1 } }], [treated, { kind: "arm" }]),
    claims: filed([coefficient, { effect_coefficient: 0.3 }]),
    association: { events: [40, 80, 120], power: 0.9 },
    arms: { events: [200, 350, 500], power: 0.9 },
  };
}

function openWorked() {
  const notice = "The example has replaced what was on this screen and on the Prior screen.";
  change(
    (draft) => {
      draft.prior = exampleSlice(WORKED_PRIOR);
      draft.design = { ...workedSlice(), question: draft.design.question };
    },
    { milestone: true, anew: true, notice },
  );
}

/** Says so for as long as the trial's numbers are an example's. @param {Place} root @param {Child} toPrior */
export function exampleBar(root, toPrior) {
  const same = (/** @type {Fields} */ example) =>
    ["trial", "markers"].every((key) => JSON.stringify(root.value[key]) === JSON.stringify(example[key]));
  const untouched = [openingSlice(), workedSlice()].some(same);
  return h(
    "div.examples",
    {},
    h(
      "p",
      {},
      untouched && [h("b", {}, "Example. "), "Put in your own trial. "],
      "The terms and priors are those of the ",
      toPrior,
      ".",
    ),
    h("button", { type: "button", click: once(openWorked) }, "Open a worked trial"),
  );
}
