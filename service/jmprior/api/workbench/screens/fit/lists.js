// Lists in the draft whose entries follow the fit. They only grow, so what was typed for an earlier fit is kept.

import { Place } from "../../draft/place.js";

/**
 * The place of each of `wanted` in `list`. One that is new is added to the list when something is typed in it.
 * @param {Place} list @param {string} key The field by which an entry is known. @param {Fields[]} wanted
 */
export function entries(list, key, wanted) {
  /** @type {Fields[]} */
  const held = [...(list.value ?? [])];
  const defaults = [...list.defaults];
  const positions = wanted.map((entry) => {
    const position = held.findIndex((each) => each[key] === entry[key]);
    if (position >= 0) return position;
    defaults.push([[...list.keys, held.length], entry]);
    return held.push(entry) - 1;
  });
  const whole = new Place(held, list.keys, defaults);
  return { whole, places: positions.map((position) => whole.at(position)) };
}
