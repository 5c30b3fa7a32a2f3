// The one draft: everything that was typed, on any screen, with its undo and redo. It is never changed in place.

const MOST_STEPS = 500;

/**
 * @typedef {object} Step How a change is recorded.
 * @property {string} [notice] Tells what was removed or replaced, beside a button that undoes it.
 * @property {boolean} [milestone] Whether the browser's Back button undoes it too.
 * @property {boolean} [anew] It brings in other work, so the folds start again as that work needs them.
 * @property {string} [merge] Changes in a row with the same `merge` are one step, as the letters typed in a field are.
 * @property {boolean} [quiet] It only changes what is looked at, such as a tab, so it is no step at all.
 * @property {string} [focus] The path of the control that gets the cursor.
 */

/** @type {Draft} */
let present = {};
/**
 * A step holds the draft on both its sides, so that undo and redo each show the screen and the tab of the edit.
 * @typedef {{ before: Draft, after: Draft }[]} History
 */

/** @type {History} */
const past = [];
/** @type {History} */
const future = [];
/** @type {string | undefined} */
let merging;
/** @type {((step: Step, before: Draft) => void)[]} */
const listeners = [];

export const draft = () => present;
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

/** @param {(step: Step, before: Draft) => void} listener */
export const onChange = (listener) => void listeners.push(listener);

/**
 * A deep copy that shares strings and frozen objects, so that bulky data is held once however many steps there are.
 * @param {any} value @returns {any}
 */
export const copyOf = (value) => {
  if (Object.isFrozen(value)) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)]));
};

/** @param {Draft} next @param {Step} step */
function become(next, step) {
  const before = present;
  present = next;
  merging = step.merge;
  for (const listener of listeners) listener(step, before);
}

/** @param {Draft} next @param {Step} [step] */
export function replace(next, step = {}) {
  if (!step.quiet) {
    const merged = step.merge && step.merge === merging ? past.pop() : undefined;
    past.push({ before: merged?.before ?? present, after: next });
    if (past.length > MOST_STEPS) past.shift();
    future.length = 0;
  }
  become(next, step);
}

/**
 * Lets `edit` alter a copy of the draft, which then takes its place.
 * @param {(draft: Draft) => unknown} edit @param {Step} [step]
 */
export function change(edit, step) {
  const next = copyOf(present);
  edit(next);
  replace(next, step);
}

/** @param {History} from @param {History} to @param {"before" | "after"} side */
function travel(from, to, side) {
  const step = from.pop();
  if (!step) return;
  to.push(step);
  become(step[side], {});
}

export const undo = () => travel(past, future, "before");
export const redo = () => travel(future, past, "after");
