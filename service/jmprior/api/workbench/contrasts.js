// The contrasts' fields. A contrast is a label with one or more moves.

import { h } from "./dom.js";
import { addButton, group, number, removeButton, row, select, text } from "./fields.js";
import { quantityField, timeUnitField, unitField } from "./quantities.js";

const MOVES = [
  ["by", "differs by"],
  ["ratio", "times"],
  ["to", "from, to"],
];
const AMOUNTS = { by: "Difference", ratio: "Ratio", to: "B’s level" };

export const contrastName = (contrast, index) => contrast.label?.trim() || `Contrast ${index + 1}`;

export function moveFields(move, term, terms) {
  const how = Object.keys(AMOUNTS).find((key) => key in move.value) ?? "by";
  const change = (draft, next) => {
    delete move.in(draft)[how];
    move.in(draft)[next] = "";
  };
  return [
    select(move.at("how"), "Move", MOVES, { value: how, stored: false, change, size: "snug" }),
    how === "to" && number(move.at("from"), "A’s level"),
    number(move.at(how), AMOUNTS[how]),
    how !== "to" && number(move.at("from"), "A’s level", { blank: "any" }),
    unitField(move.at("unit"), term),
    timeUnitField(move.at("time_unit"), term, terms),
  ];
}

/** Keeps each belief with its own contrast when the contrast at `index` is about to go. */
export function forgetContrast(draft, index) {
  if (!draft.beliefs) return;
  draft.beliefs = draft.beliefs.filter(({ contrast }) => Number(contrast) !== index);
  for (const belief of draft.beliefs) if (belief.contrast > index) belief.contrast -= 1;
  if (!draft.beliefs.length) draft.beliefs.push({});
}

function contrastCard(list, index, terms) {
  const contrast = list.at(index);
  const moves = contrast.at("moves");
  const several = moves.items.length > 1;
  const moveRow = (move, place) => {
    const term = terms[move.value.term ?? 0];
    const remove = several && removeButton(moves, place, `move ${place + 1}`);
    const fields = row(quantityField(move.at("term"), terms), moveFields(move, term, terms), remove);
    return group(move, `Move ${place + 1}`, several ? "div.move.several" : "div.move", fields);
  };
  const unmoved = (draft) =>
    draft.terms.findIndex((_, term) => !moves.in(draft).some((move) => Number(move.term) === term));
  return group(
    contrast,
    `Contrast ${index + 1}`,
    "div.part",
    row(
      text(contrast.at("label"), "Label", {
        blank: several ? contrastName({}, index) : "Label (optional)",
        size: "title",
      }),
      terms.length > 1 && addButton(moves, "Also move", (draft) => ({ term: Math.max(unmoved(draft), 0) })),
      list.items.length > 1 &&
        removeButton(list, index, `contrast ${index + 1}`, (draft) => forgetContrast(draft, index)),
    ),
    moves.items.map(moveRow),
  );
}

export function contrastsForm(root) {
  const list = root.at("contrasts");
  return [
    h(
      "div.card",
      {},
      list.items.map((_, index) => contrastCard(list, index, root.value.terms)),
    ),
    addButton(list, "Add a contrast", () => ({ moves: [{ by: 1 }] })),
  ];
}
