// The contrasts' fields. A contrast is a label with one or more moves.

import { addButton, group, number, removeButton, row, select, text } from "../parts/fields.js";
import { quantityField, quantityName, REMOVED, termOf, timeFields, unitField } from "./quantities.js";

const MOVES = [
  ["by", "differs by"],
  ["ratio", "times"],
  ["to", "from, to"],
];
/** @type {Record<string, string>} */
const AMOUNTS = { by: "Difference", ratio: "Ratio", to: "B’s level" };

/** @param {Fields} move @returns {string} */
const kindOf = (move) => move.how ?? Object.keys(AMOUNTS).find((key) => key in move) ?? "by";

/**
 * What a label in words is true of: the quantities, and which way each moves.
 * @param {Fields} contrast @param {Fields[]} terms
 */
export function meaningOf({ moves }, terms) {
  const described = moves.map((/** @type {Fields} */ move) => {
    const change = { by: move.by, ratio: move.ratio - 1, to: move.to - move.from }[kindOf(move)];
    return `${quantityName(termOf(move, terms))} ${change < 0 ? "down" : "up"}`;
  });
  return described.join();
}

/**
 * The user's label, or else an example's for as long as it is true.
 * @param {Fields} contrast @param {Fields[]} terms @returns {string | undefined}
 */
export function labelOf(contrast, terms) {
  const { label, example } = contrast;
  return label ?? (example && example.meaning === meaningOf(contrast, terms) ? example.label : undefined);
}

/** @param {string | undefined} label @param {number} index */
export const contrastName = (label, index) => label?.trim() || `Contrast ${index + 1}`;

/** @param {Place} move @param {Fields} term @param {Fields[]} terms */
export function moveFields(move, term, terms) {
  const how = kindOf(move.value);
  return [
    select(move.at("how").or(how), "Move", MOVES, { sent: false, size: "snug" }),
    how === "to" && number(move.at("from"), "A’s level"),
    number(move.at(how), AMOUNTS[how]),
    how !== "to" && number(move.at("from"), "A’s level", { blank: "any" }),
    unitField(move.at("unit"), term, terms),
    timeFields(move, term, terms),
  ];
}

/** Keeps each belief with its own contrast when the one at `index` goes. @param {Fields} model @param {number} index */
function forgetContrast({ beliefs = [] }, index) {
  let orphans = false;
  for (const belief of beliefs) {
    const own = Number(belief.contrast ?? 0);
    orphans ||= own === index;
    belief.contrast = own === index ? REMOVED : own - Number(own > index);
  }
  return orphans ? "The beliefs about it are kept: give them another contrast, or remove them." : "";
}

/** @param {Place} root @param {number} index @param {Fields[]} terms */
function contrastCard(root, index, terms) {
  const list = root.at("contrasts");
  const contrast = list.at(index);
  const moves = contrast.at("moves");
  const several = moves.items.length > 1;
  const moveRows = moves.items.map((move, place) => {
    const remove = several && removeButton(moves, place, `move ${place + 1}`);
    const fields = row(
      quantityField(move.at("term"), terms),
      moveFields(move, termOf(move.value, terms), terms),
      remove,
    );
    return group(move, `Move ${place + 1}`, "div.move", fields);
  });
  const moved = moves.items.map(({ value }) => quantityName(termOf(value, terms)));
  const unmoved = terms.findIndex((term) => !moved.includes(quantityName(term)));
  const label = contrast.at("label").or(labelOf(contrast.value, terms));
  return group(
    contrast,
    `Contrast ${index + 1}`,
    "div.part",
    row(
      text(label, "Label", { blank: several ? contrastName("", index) : "Label (optional)", size: "title" }),
      terms.length > 1 && addButton(moves, "Also move", () => ({ term: Math.max(unmoved, 0) })),
      list.items.length > 1 &&
        removeButton(list, index, `contrast ${index + 1}`, (draft) => forgetContrast(root.in(draft), index)),
    ),
    moveRows,
  );
}

/** @param {Place} root A slice with `contrasts`. @param {Fields[]} terms Those that the contrasts move. */
export function contrastsForm(root, terms = root.value.terms) {
  const list = root.at("contrasts");
  return [
    group(
      list,
      "Contrasts",
      "div.card.contrasts",
      list.items.map((_, index) => contrastCard(root, index, terms)),
    ),
    addButton(list, "Add a contrast", () => ({ moves: [{ by: 1 }] })),
  ];
}
