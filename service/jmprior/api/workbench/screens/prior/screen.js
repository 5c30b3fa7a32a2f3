// The opening screen: terms with priors or beliefs, contrasts, and the hazard ratios that they imply.

import { numbered } from "../../model/coefficients.js";
import { byPosition } from "../../model/names.js";
import { h, unchanged } from "../../parts/dom.js";
import { callTerms } from "../../text/wording.js";
import { followAnswer, liveAnswer } from "./answer.js";
import { exampleSlice, EXAMPLES } from "./examples.js";
import { FIGURES, settingsForm } from "./figure-settings.js";
import { levelField, modelForm } from "./form.js";
import { resultsView } from "./results.js";
import { reportForm, toolsView } from "./tools.js";

/** The fields of the model, the figures and the report, whichever are in view. @param {Place} root @returns {Child} */
export const everyField = (root) => [
  modelForm(root),
  levelField(root),
  h("input", { "data-path": "figure" }),
  FIGURES.map(([kind]) => settingsForm(root, kind)),
  reportForm(root),
];

/** The slice whose form was last made. That form holds `number`, unless it has errors marked in it. */
let drawn = { slice: undefined, number: 0 };

/**
 * Making the form is most of the work of drawing the page. When only an answer has come, the one on the page will do.
 * @param {Place} root
 */
function currentForm(root) {
  const onPage = document.querySelector(`#model[data-drawing="${drawn.number}"]`);
  if (onPage && root.value === drawn.slice && liveAnswer.state === "current") return onPage;
  const form = modelForm(root);
  drawn = { slice: root.value, number: drawn.number + 1 };
  if (!followAnswer(root, form).problem) form.dataset.drawing = String(drawn.number);
  return form;
}

/** @type {WorkbenchScreen} */
export const screen = {
  id: "prior",
  title: "Prior",
  stylesheet: new URL("style.css", import.meta.url),
  blank: () => ({ terms: numbered([{ prior: { family: "normal" } }]), contrasts: [{ moves: [{}] }] }),
  opening: () => exampleSlice(EXAMPLES[0]),
  labels: {
    p_below: "“Probability”",
    p_above: "“Probability”",
    robust_weight: "“Robust weight”",
    "The targets": "The packages",
    "send the column's own name as marker": "type the column’s own name as “Marker”",
    term_sds: "“SD of the feature”",
    "Leave discount out": "Leave “Share to keep” empty",
    ", or give the study's estimate and se in place of its draws": "",
    ", add the se,": ",",
    "paired draws or ": "",
    "Leave out robust_weight and vague": "Leave “Robust weight” empty",
    "Leave out those to be found": "Empty the fields of those that the beliefs are to set",
    "Leave the prior out, and they give a joint normal; or ask for a multivariate_student_t as joint_prior":
      "Choose the prior “Joint, with other terms”",
    "Give at, or a range with both ends, here or on the term": "Fill in “Lowest” and “Highest”",
    "Give its level in holding": "The workbench cannot draw that curve, but the API can",
    "use hazard-ratios for that": "use a contrast for that",
  },
  view(root) {
    callTerms(byPosition(root.value.terms));
    const form = currentForm(root);
    return h(
      "div.columns",
      { id: "prior-screen" },
      form.isConnected ? unchanged(form) : form,
      resultsView(root, form, liveAnswer),
      toolsView(root, liveAnswer),
    );
  },
};
