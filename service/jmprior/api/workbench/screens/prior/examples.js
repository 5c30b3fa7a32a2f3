// Worked examples, as drafts. Their priors are illustrations, not recommendations.
// Labels quote no numbers, since an edit would leave them wrong.

import { numbered } from "../../model/coefficients.js";
import { meaningOf } from "../../model/contrasts.js";
import { keyedJoint } from "../../model/joint.js";
import { h } from "../../parts/dom.js";

/** @typedef {{ name: string, story: string, draft: Fields }} Example */

/** @param {number} mean @param {number} sd */
const normal = (mean, sd) => ({ family: "normal", mean, sd });
/** @param {Fields} move @param {string} [label] */
const single = (move, label) => ({ label, moves: [move] });

const BILIRUBIN = { marker: "bilirubin", unit: "mg/dL" };
const PRESSURE = { marker: "systolic pressure", unit: "mmHg", range: { lower: 90, upper: 190 } };
const PER_20_FROM_130 = { kind: "standardize", center: 130, scale: 20 };
const KIDNEY = { marker: "eGFR", unit: "mL/min/1.73m2", prior: { family: "joint" } };

/** @type {Example[]} */
export const EXAMPLES = [
  {
    name: "Value and slope",
    story: "The hazard depends on bilirubin’s level and on its slope. Edit any number.",
    draft: {
      terms: [
        { ...BILIRUBIN, prior: normal(0, 0.25) },
        { ...BILIRUBIN, feature: "slope", time_unit: "year", prior: normal(0, 0.15) },
      ],
      contrasts: [
        {
          label: "Higher, but rising more slowly",
          moves: [
            { term: 0, by: 1.2 },
            { term: 1, by: -0.4 },
          ],
        },
        single({ term: 1, by: 1 }, "Rising faster"),
        single({ term: 0, by: 2 }, "Higher"),
      ],
      curve: { reference: 1, range: { lower: 0.3, upper: 5 } },
      trajectory: { a: [1, 0.1], b: [1, 0.5], follow_up: 8 },
    },
  },
  {
    name: "One marker, per 10 units",
    story:
      "An SD of 0.02 per mg/dL looks tight, until you ask about a difference that matters. Try Rescale with mmol/L.",
    draft: {
      terms: [{ marker: "glucose", unit: "mg/dL", reference_sd: 30, prior: normal(0, 0.02) }],
      contrasts: [single({ by: 10 }), single({ by: 50 })],
      curve: { reference: 100, range: { lower: 70, upper: 200 } },
      trajectory: { a: [100, 0], b: [100, 5], follow_up: 10 },
    },
  },
  {
    name: "A log link",
    story: "Under a log link every doubling has one hazard ratio, while that of 1 mg/dL more depends on the start.",
    draft: {
      terms: [{ ...BILIRUBIN, transform: [{ kind: "log" }], range: { lower: 0.3, upper: 20 }, prior: normal(1, 0.4) }],
      contrasts: [single({ ratio: 2 }), single({ from: 1, to: 2 }), single({ from: 10, to: 11 })],
      figure: "curve",
      curve: { reference: 1 },
      trajectory: { a: [1, 0.1], b: [1, 0.5], follow_up: 8 },
    },
  },
  {
    name: "A quadratic",
    story: "Both terms move with the marker, so neither coefficient can be read alone. The curve shows them together.",
    draft: {
      terms: [
        { ...PRESSURE, transform: [PER_20_FROM_130], prior: normal(0.1, 0.1) },
        { ...PRESSURE, transform: [PER_20_FROM_130, { kind: "square" }], prior: normal(0.08, 0.04) },
      ],
      contrasts: [single({ from: 130, to: 160 }), single({ from: 130, to: 100 })],
      figure: "curve",
      curve: { reference: 130 },
      trajectory: { a: [130, 0], b: [130, 3], follow_up: 10 },
    },
  },
  {
    name: "A robust mixture",
    story: "Most of the weight follows an earlier trial. The rest is vague, in case that trial does not carry over.",
    draft: {
      terms: [
        {
          marker: "tumor size",
          unit: "mm",
          prior: {
            family: "mixture",
            components: [
              { ...normal(0.012, 0.003), weight: 0.8 },
              { ...normal(0, 0.02), weight: 0.2 },
            ],
          },
        },
      ],
      contrasts: [single({ by: 20 })],
      curve: { reference: 60, range: { lower: 10, upper: 150 } },
      trajectory: { a: [60, 0], b: [60, -2], follow_up: 18, time_unit: "month" },
    },
  },
  {
    name: "A belief to elicit",
    story: "A clinician is 95% sure that doubling PSA multiplies the hazard by between 1.1 and 2. The prior follows.",
    draft: {
      terms: [{ marker: "PSA", unit: "ng/mL", modeled_as: "log", prior: { family: "normal" } }],
      contrasts: [single({ ratio: 2 }, "Higher PSA"), single({ from: 4, to: 20 })],
      beliefs: [{ contrast: 0, lower: 1.1, upper: 2, level: 0.95 }],
      curve: { reference: 4, range: { lower: 0.5, upper: 50 } },
      trajectory: { unit: "modeled", a: [1.4, 0], b: [1.4, 0.3], follow_up: 5 },
    },
  },
  {
    name: "Correlated coefficients",
    story: "If the level of kidney function matters more than expected, its slope probably does too.",
    draft: {
      terms: [KIDNEY, { ...KIDNEY, feature: "slope", time_unit: "year" }],
      joint_prior: { mean: [-0.03, -0.08], sd: [0.015, 0.05], correlation: [[1], [0.5, 1]] },
      contrasts: [
        {
          label: "Lower, and falling faster",
          moves: [
            { term: 0, by: -10 },
            { term: 1, by: -3 },
          ],
        },
        single({ term: 0, by: -10 }),
        single({ term: 1, by: -3 }),
      ],
      figure: "forest",
      curve: { reference: 60, range: { lower: 15, upper: 90 } },
      trajectory: { a: [60, -1], b: [60, -4], follow_up: 8 },
    },
  },
  {
    name: "A spline",
    story: "Both low and high potassium may be harmful. The spline has three coefficients, with one joint prior.",
    draft: {
      terms: [
        {
          marker: "potassium",
          unit: "mmol/L",
          basis: { kind: "natural_spline", knots: "4 4.6", boundary: "3 6" },
          prior: { family: "joint" },
        },
      ],
      joint_prior: { mean: [-0.6, -0.5, 0.9], sd: [0.2, 0.4, 0.3], correlation: [[1], [0, 1], [0, 0, 1]] },
      contrasts: [single({ from: 4.2, to: 3.1 }), single({ from: 4.2, to: 5.5 }), single({ from: 4.2, to: 4.6 })],
      figure: "curve",
      curve: { reference: 4.2, range: { lower: 3, upper: 6 } },
      trajectory: { a: [4.2, 0], b: [4.2, 0.3], follow_up: 5 },
    },
  },
  {
    name: "A vague prior that is not",
    story: "An SD of 2 per cell is often called uninformative. See what it says about 100 cells.",
    draft: {
      terms: [{ marker: "CD4", unit: "cells/uL", prior: normal(0, 2) }],
      contrasts: [single({ by: 1 }), single({ by: 100 })],
      figure: "forest",
      curve: { reference: 350, range: { lower: 300, upper: 400 } },
      trajectory: { a: [350, 0], b: [350, -10], follow_up: 5 },
    },
  },
];

/** @param {Example} example @returns {Fields} */
export function exampleSlice({ draft }) {
  const terms = numbered(draft.terms);
  const contrasts = /** @type {Fields[]} */ (draft.contrasts).map(({ label, moves }) => ({
    moves,
    example: label && { label, meaning: meaningOf({ moves }, terms) },
  }));
  const mode = draft.beliefs ? "belief" : "prior";
  return { ...draft, terms, contrasts, mode, joint_prior: keyedJoint(draft.joint_prior, terms) };
}

/** @param {Fields} slice */
const modelText = ({ terms, joint_prior, contrasts, beliefs }) =>
  JSON.stringify([terms.map((/** @type {Fields} */ { to, ...term }) => term), joint_prior, contrasts, beliefs]);

/** Made on first use, since they need the catalog. @type {string[] | undefined} */
let exampleTexts;

/** The menu of examples, and the story of the one on screen for as long as it is unchanged. @param {Place} root */
export function exampleBar(root) {
  exampleTexts ??= EXAMPLES.map((example) => modelText(exampleSlice(example)));
  const current = exampleTexts.indexOf(modelText(root.value));
  const change = (/** @type {{ target: HTMLSelectElement }} */ { target }) => {
    const untouched = current >= 0 && JSON.stringify(root.value) === JSON.stringify(exampleSlice(EXAMPLES[current]));
    const notice = untouched ? undefined : "The example has replaced what was on this screen.";
    root.write(exampleSlice(EXAMPLES[Number(target.value)]), { milestone: true, anew: true, notice });
  };
  const menu = h(
    "select",
    { id: "example", "aria-label": "Example", change },
    h("option", { value: -1, disabled: true }, "Open an example…"),
    EXAMPLES.map(({ name }, value) => h("option", { value }, name)),
  );
  const story =
    current < 0
      ? "Your own work. The address keeps it as you type."
      : [h("b", {}, "Example. "), EXAMPLES[current].story];
  return h("div.examples", {}, h("p", { id: "story" }, story), Object.assign(menu, { value: String(current) }));
}
