// The made-up studies and experts of a first visit.

import { numbered } from "../../model/coefficients.js";

const STUDIES = [
  { name: "Example A", hazard_ratio: "1.082", lower: "1.058", upper: "1.107", per: "10", unit: "mm" },
  { name: "Example B", hazard_ratio: "2.2", lower: "1.41", upper: "3.43", per: "5", unit: "cm" },
  { name: "Example C", hazard_ratio: "1.116", lower: "1.073", upper: "1.161", per: "1", unit: "cm" },
];

// Its scale is a number, where a typed one is text. So it is told from a user's own 0.05.
const HETEROGENEITY = { family: "half_normal", scale: 0.05 };

const EXPERTS = [
  { name: "Example 1", lower: "1.02", upper: "1.2" },
  {
    name: "Example 2",
    how: "chips",
    edges: "1 1.05 1.1 1.15 1.2 1.25",
    chips: { "1_1p05": "1", "1p05_1p1": "4", "1p1_1p15": "8", "1p15_1p2": "5", "1p2_1p25": "2" },
  },
];

/** @param {Fields[]} examples */
const isAmong = (examples) => (/** @type {Fields} */ item) =>
  examples.some((each) => JSON.stringify(each) === JSON.stringify(item));
export const isExampleStudy = isAmong(STUDIES);
export const isExampleHeterogeneity = isAmong([HETEROGENEITY]);
export const isExampleExpert = isAmong(EXPERTS);

export const blankSlice = () => ({
  terms: numbered([{}]),
  contrast: {},
  studies: [{}, {}, {}],
  heterogeneity: { prior: { family: "half_normal" } },
  experts: [{ name: "Expert 1" }],
});

export const exampleSlice = () =>
  structuredClone({
    terms: numbered([{ marker: "Tumor size", unit: "mm" }]),
    contrast: { by: "10" },
    studies: STUDIES,
    heterogeneity: { prior: HETEROGENEITY },
    experts: EXPERTS,
  });
