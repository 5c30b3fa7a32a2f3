// Stating beliefs about hazard ratios, in place of a prior's numbers.

import { change } from "../../draft/store.js";
import { contrastName, labelOf } from "../../model/contrasts.js";
import { causesOf, quantityName, termOf } from "../../model/quantities.js";
import { contrastRows, specification } from "../../model/requests.js";
import { h } from "../../parts/dom.js";
import { addButton, group, heading, more, number, removeButton, row, select } from "../../parts/fields.js";

const INTERVAL = { lower: "Lower", upper: "Upper", level: "Probability" };
const STANCE = { hazard_ratio: "Design effect", tail: "Tail probability" };
/**
 * Each kind's phrase, its fields, and its table in a request.
 * @type {Record<string, [string, Record<string, string>, string]>}
 */
const KINDS = {
  interval: ["lies between", INTERVAL, "beliefs"],
  below: ["is at most", { hazard_ratio: "Hazard ratio", p_below: "Probability" }, "beliefs"],
  above: ["is above", { hazard_ratio: "Hazard ratio", p_above: "Probability" }, "beliefs"],
  skeptical: ["as a skeptic sees it", STANCE, "stances"],
  enthusiastic: ["as an enthusiast sees it", STANCE, "stances"],
  study: ["was, in a study", { hazard_ratio: "Estimate", ...INTERVAL, level: "Level" }, "studies"],
};
const USUAL_ROBUST_WEIGHT = 0.2;

/** @param {Place} study */
function studyFields(study) {
  const vague = study.at("vague");
  const fields = row(
    number(vague.at("mean"), "Mean of the coefficient", { blank: "0" }),
    number(vague.at("sd"), "SD of the coefficient", { blank: "ten times the study’s" }),
  );
  return [
    row(
      number(study.at("discount"), "Share to keep", { blank: "1" }),
      number(study.at("robust_weight"), "Robust weight", { blank: "none" }),
    ),
    study.value.robust_weight &&
      more(vague, "The vague part, a normal", vague.value?.sd, group(vague, "Vague part", "div", fields)),
  ];
}

/** @param {Place} root */
export function beliefsForm(root) {
  const list = root.at("beliefs");
  const contrasts = root
    .at("contrasts")
    .items.map(({ value }, index) => [index, contrastName(labelOf(value, root.value.terms), index)]);
  const causes = causesOf(root.value).map((cause) => [cause, cause]);
  const kinds = Object.entries(KINDS).map(([kind, [phrase]]) => [kind, phrase]);
  const unknown = "Its contrast was removed. Choose another, or remove this belief too.";
  const beliefs = list.items.map((belief, index) => {
    const [, fields] = KINDS[belief.value.kind ?? "interval"];
    return group(
      belief,
      `Belief ${index + 1}`,
      "div.part",
      row(
        select(belief.at("contrast"), "The hazard ratio for", contrasts, { type: "number", size: "wide", unknown }),
        causes.length > 0 && select(belief.at("cause"), "Cause", [["", "every cause"], ...causes], { size: "snug" }),
        select(belief.at("kind"), "Statement", kinds, { size: "wide" }),
        list.items.length > 1 && removeButton(list, index, `belief ${index + 1}`),
      ),
      row(Object.entries(fields).map(([name, label]) => number(belief.at(name), label))),
      belief.value.kind === "study" && studyFields(belief),
    );
  });
  return h(
    "section",
    { id: "beliefs" },
    heading("Beliefs", h("p.hint", {}, "They set each parameter that is left at “solve”")),
    group(list, "Beliefs", "div.card", beliefs, h("div", { id: "fit" })),
    addButton(list, "Add a belief", () => ({ level: 0.95 })),
  );
}

/**
 * Choosing Mixture for a term with a study asks for the robust prior: the study beside a vague part. Fitting a whole
 * mixture to the study's interval would give another one. Returns whether the term has a study.
 * @param {Place} root @param {number} index
 */
export function makeRobust(root, index) {
  const { terms, contrasts } = root.value;
  const movesIt = (/** @type {Fields} */ move) => quantityName(termOf(move, terms)) === quantityName(terms[index]);
  const study = root
    .at("beliefs")
    .items.find(({ value }) => value.kind === "study" && contrasts[value.contrast ?? 0]?.moves.some(movesIt));
  if (!study) return false;
  const weight = study.at("robust_weight");
  const notice =
    "A study’s robust mixture comes from its “Robust weight”, which is now set. The family is that of the study’s part.";
  change((draft) => weight.set(draft, weight.value || USUAL_ROBUST_WEIGHT), { notice, focus: weight.path });
  return true;
}

/** @param {Fields} values @returns {Fields} */
export function elicitRequest(values) {
  /** @type {Fields} */
  const request = { ...specification(values), contrasts: contrastRows(values, true) };
  for (const { contrast, kind, vague, ...stated } of values.beliefs) {
    const [, , table] = KINDS[kind];
    (request[table] ??= []).push({
      label: contrastName(values.contrasts[contrast].label, contrast),
      ...stated,
      ...(table === "stances" && { stance: kind }),
      ...(vague && { vague: { family: "normal", mean: 0, ...vague } }),
    });
  }
  return request;
}

/** The path of the control for a path in the statements of a request. @param {string} path @param {Fields} values */
export function beliefPath(path, { beliefs = [] }) {
  const [, table, index, field] = path.match(/^(beliefs|stances|studies)(?:\[(\d+)\](.*))?$/) ?? [];
  if (!index) return table ? "beliefs" : path;
  const own = [...beliefs.keys()].filter((place) => KINDS[beliefs[place].kind][2] === table);
  return `beliefs[${own[Number(index)]}]${field === ".label" ? ".contrast" : field}`;
}
