// Stating beliefs about hazard ratios, in place of a prior's numbers.

import { contrastName } from "./contrasts.js";
import { h } from "./dom.js";
import { addButton, group, number, removeButton, row, select } from "./fields.js";
import { JOINT, VECTORS } from "./joint.js";
import { familyOf } from "./priors.js";

const INTERVAL = { lower: "Lower", upper: "Upper", level: "Probability" };
const STANCE = { hazard_ratio: "Design effect", tail: "Tail probability" };
const KINDS = {
  interval: ["lies between", INTERVAL],
  below: ["is at most", { hazard_ratio: "Hazard ratio", p_below: "Probability" }],
  above: ["is above", { hazard_ratio: "Hazard ratio", p_above: "Probability" }],
  skeptical: ["as a skeptic sees it", STANCE],
  enthusiastic: ["as an enthusiast sees it", STANCE],
  study: ["was, in a study", { hazard_ratio: "Estimate", ...INTERVAL, level: "Level" }],
};

/** Leaves each prior's center and spread to be solved, and starts from the intervals in `rows`, if there are any. */
export function startBeliefs(draft, rows = []) {
  for (const { prior } of draft.terms.filter((term) => ![JOINT, "mixture"].includes(term.prior.family))) {
    for (const name of familyOf(prior).parameters) if (name !== "df") prior[name] = "";
  }
  for (const name of Object.keys(VECTORS)) delete draft.joint_prior?.[name];
  const simplestFirst = [...draft.contrasts.keys()].sort(
    (a, b) => draft.contrasts[a].moves.length - draft.contrasts[b].moves.length,
  );
  const brief = (ratio) => ratio && Number(ratio.toPrecision(4));
  draft.beliefs = simplestFirst.slice(0, draft.terms.length).map((contrast) => {
    const { lower, upper } = rows[contrast] ?? {};
    return { contrast, lower: brief(lower), upper: brief(upper), level: draft.level };
  });
}

export function beliefsForm(root) {
  const list = root.at("beliefs");
  if (!list.value) return null;
  const contrasts = root.value.contrasts.map((contrast, index) => [index, contrastName(contrast, index)]);
  const kinds = Object.entries(KINDS).map(([kind, [phrase]]) => [kind, phrase]);
  const beliefRow = (belief, index) => {
    const [, fields] = KINDS[belief.value.kind ?? "interval"];
    return group(
      belief,
      `Belief ${index + 1}`,
      "div.part",
      row(
        select(belief.at("contrast"), "The hazard ratio for", contrasts, { type: "number", size: "wide" }),
        select(belief.at("kind"), "Statement", kinds, { change: () => {}, size: "wide" }),
        list.items.length > 1 && removeButton(list, index, `belief ${index + 1}`),
      ),
      row(
        Object.entries(fields).map(([name, label]) => number(belief.at(name), label)),
        belief.value.kind === "study" && number(belief.at("discount"), "Share to keep", { blank: "1" }),
      ),
    );
  };
  return [
    h(
      "div.heading",
      {},
      h("h2", {}, h("span.step"), "Beliefs"),
      h("p.hint", {}, "They set each parameter that is left at “solve”"),
    ),
    group(list, "Beliefs", "div.card", list.items.map(beliefRow), h("div", { id: "fit" })),
    addButton(list, "Add a belief", () => ({ level: 0.95 })),
  ];
}
