// Numbers that hold only for one marker or coefficient, in one unit. They are filed under what they are `about`. So when
// the opening screen changes, they are neither lost nor read as if they were about something else.

import { checkValue } from "../../draft/saved.js";
import { h } from "../../parts/dom.js";
import { once } from "../../parts/fields.js";

/** @param {unknown} about */
export const keyOf = (about) => `k${checkValue(JSON.stringify(about))}`;

/** @param {Place} holder @param {Fields} about It has a `title`. */
export const entryFor = (holder, about) => holder.at(keyOf(about)).or({ about });

/**
 * For an entry that is still empty: tells of the numbers that are out of use, and offers those that could serve.
 * @param {Place} entry
 * @param {Place} holder
 * @param {Fields[]} current What the opening screen has now.
 * @param {(old: Fields) => Fields | false} carried An old entry as it would stand here, or false if it cannot.
 */
export function setAside(entry, holder, current, carried) {
  const { about, ...typed } = entry.value;
  const inUse = current.map(keyOf);
  const unused = Object.entries(holder.value ?? {}).filter(([key]) => !inUse.includes(key));
  if (Object.keys(typed).length || !unused.length) return null;
  const offer = (/** @type {Fields} */ old) => {
    const numbers = carried(old);
    const notice = `The numbers for ${old.about.title} are now used for ${about.title}.`;
    const click = once(() => entry.write({ ...numbers, about }, { notice, focus: entry.path }));
    return h(
      "p",
      {},
      `The numbers for ${old.about.title} are kept, and return if the Prior screen has it again. `,
      numbers && h("button.link", { type: "button", click }, "Use them here"),
    );
  };
  return h(
    "div.set-aside",
    {},
    unused.map(([, old]) => offer(old)),
  );
}
