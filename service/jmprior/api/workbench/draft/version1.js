// Reading a version 1 link, which held the opening screen's fields and had no check value.

import { keyedJoint } from "../model/joint.js";
import { numbered } from "../model/coefficients.js";
import { h } from "../parts/dom.js";
import { controlsIn } from "../parts/values.js";
import { everyField } from "../screens/prior/screen.js";
import { Place, sliceOf } from "./place.js";
import { Unopened } from "./saved.js";

/**
 * The places of all values that are not blank. A list that one field shows is one value.
 * @param {Place} place @param {Set<string>} shown @returns {Place[]}
 */
function leaves(place, shown) {
  const { value } = place;
  if (value === undefined || value === null || value === "") return [];
  if (typeof value !== "object" || shown.has(place.path)) return [place];
  const inner = Array.isArray(value) ? place.items : Object.keys(value).map((key) => place.at(key));
  return inner.flatMap((each) => leaves(each, shown));
}

/** Throws unless a control shows every value that the link holds. @param {Fields} saved @returns {Draft} */
export function fromVersion1(saved) {
  const slice = { ...saved, terms: numbered(saved.terms), mode: saved.beliefs ? "belief" : "prior" };
  if (!saved.contrasts[0].moves[0]) throw new Unopened("holds no contrast");
  const draft = { screen: "prior", prior: { ...slice, joint_prior: keyedJoint(saved.joint_prior, slice.terms) } };

  const controls = controlsIn(h("div", {}, everyField(sliceOf("prior", draft))));
  const shown = new Set(controls.filter(({ dataset }) => !dataset.unknown).map(({ dataset }) => dataset.path ?? ""));
  const { mode, ...fields } = draft.prior;
  const lost = leaves(new Place(fields, ["prior"]), shown).find(({ path }) => !shown.has(path) && !/\.id$/.test(path));
  if (lost) {
    const name = lost.keys.slice(1).map((key) => (typeof key === "number" ? key + 1 : key));
    throw new Unopened(`holds a value that the workbench has no field for (${name.join(" ").replaceAll("_", " ")})`);
  }
  return draft;
}
