// A worked example. Its numbers are an illustration, and come from no study.

import { h } from "../../parts/dom.js";
import { once } from "../../parts/fields.js";

const EXAMPLE = {
  kind: "summary",
  summary: `Event Process: Weibull relative risk model

Event Process
              Value Std.Err
(Intercept) -4.4000  0.2700
Assoct       0.3100  0.1700
`,
  method: "weibull-PH-aGH",
  responses: [{ response: "log(bilirubin)", link: "identity" }],
  units: [{ marker: "bilirubin", unit: "mg/dL" }],
  priors: [{ term: "bilirubin", prior: { family: "normal", mean: "0.5", sd: "0.2" } }],
  alternatives: [
    { name: "skeptical", changes: [{ term: "bilirubin", prior: { family: "normal", mean: "0", sd: "0.2" } }] },
  ],
  curve: { reference: "1", range: { lower: "0.3", upper: "10" } },
  tipping: { wanted: "yes" },
};

/** @param {Place} root */
export function exampleButton(root) {
  const notice = "An example, with made-up numbers, has replaced what was on this screen.";
  const click = once(() => root.write(structuredClone(EXAMPLE), { notice, milestone: true }));
  return h("button", { type: "button", click }, "Show an example");
}
