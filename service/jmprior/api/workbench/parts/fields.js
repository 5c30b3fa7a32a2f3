// Labeled controls, each bound to a place in the draft.

import { change } from "../draft/store.js";
import { fieldText } from "../text/numbers.js";
import { capitalized, words } from "../text/wording.js";
import { h } from "./dom.js";

/**
 * @typedef {object} TextOptions
 * @property {string} [blank] What an empty field means. Without it, the field is required.
 * @property {string} [size] A class for its width: snug, wide, title or inline.
 * @property {string} [list] The id of a list of suggestions in page/suggestions.js.
 * @property {string[]} [suggest] Suggestions of its own.
 * @property {string} [type] How its text is read: number, unbounded or numbers.
 * @property {string} [tag] "textarea" for several lines.
 * @property {(event: ClipboardEvent) => unknown} [paste]
 *
 * @typedef {object} ChoiceOptions
 * @property {(value: string) => unknown} [choose] Makes the change itself, where more is to do than to store the value.
 * @property {boolean} [sent] False for a choice that only shapes the form, and is left out of its values.
 * @property {boolean} [quiet] True for a choice of what to look at, which is no step to undo.
 * @property {string} [unknown] The error for a value that is no longer among the options.
 * @property {string} [type]
 * @property {string} [size]
 */

/** @param {Place} place @param {string} label @param {string | undefined} size @param {Child} control */
const labeled = (place, label, size, control) =>
  h(size ? `label.field.${size}` : "label.field", { "data-key": `field ${place.path}` }, h("span", {}, label), control);

/** Whether `longer` is `text` with something put in at one place. @param {string} longer @param {string} text */
function holds(longer, text) {
  let same = 0;
  while (same < text.length && longer[same] === text[same]) same++;
  return longer.length >= text.length && longer.endsWith(text.slice(same));
}

let run = 0;
let added = false;

/**
 * Numbers the runs of typing, each of which is one step to undo. Erasing what a run has added starts the next, or no
 * undo could bring that text back.
 * @param {string} before @param {string} after
 */
function runOf(before, after) {
  if (added && !holds(after, before)) run++;
  added = !holds(before, after);
  return run;
}

/**
 * A control without a visible label. The draft holds its text exactly as typed. A number that the service computed is
 * held as a number: the control shows it short, and it is sent whole.
 * @param {Place} place @param {string} label @param {TextOptions} [options]
 */
export function input(place, label, { blank, list, type, tag = "input", paste } = {}) {
  const computed = Boolean(type) && (typeof place.value === "number" || Array.isArray(place.value));
  const shown = computed ? [place.value].flat().map(fieldText).join(" ") : String(place.value ?? "");
  const control = h(tag, {
    "data-path": place.path,
    "data-type": type,
    "data-exact": computed && [place.value].flat().join(" "),
    "aria-label": label,
    "aria-required": blank === undefined && "true",
    placeholder: blank,
    list,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: String(tag === "textarea"),
    paste,
    input: ({ target: { value } }) => place.write(value, { merge: [...place.keys, runOf(shown, value)].join() }),
  });
  return Object.assign(control, { value: shown });
}

/** @param {string} id @param {string[]} values */
export const suggestionList = (id, values) =>
  h(
    "datalist",
    { id },
    [...new Set(values)].map((value) => h("option", { value })),
  );

/** @param {Place} place @param {string} label @param {TextOptions} [options] */
export function text(place, label, options = {}) {
  const own = options.suggest && suggestionList(`for-${place.path}`, options.suggest.filter(Boolean));
  return labeled(place, label, options.size, [input(place, label, { list: own?.id, ...options }), own]);
}

// Not type="number": browsers read "1,5" there as 15, 1.5 or nothing, by locale.
/** @type {typeof text} */
export const number = (place, label, options) => text(place, label, { type: "number", ...options });
/** A number that may be Inf. @type {typeof text} */
export const bound = (place, label, options) => text(place, label, { type: "unbounded", ...options });
/** Several numbers in one field. @type {typeof text} */
export const numbers = (place, label, options) => text(place, label, { type: "numbers", ...options });

/** @param {Place} place @param {ChoiceOptions} options @returns {import("./dom.js").Attributes} */
function choiceAttributes(place, { choose, sent = true, quiet, type }) {
  return {
    "data-path": place.path,
    "data-unsent": !sent,
    "data-type": type,
    input: ({ target: { value } }) => (choose ? choose(value) : place.write(value, { quiet })),
  };
}

/** @param {Choice[]} choices */
const spelled = (choices) => choices.map((each) => (Array.isArray(each) ? each.map(String) : [each, words(each)]));

/**
 * A value that is not among the choices is an error: another is never put in its place.
 * @param {Place} place @param {string} label @param {Choice[]} choices @param {ChoiceOptions} [options]
 */
export function select(place, label, choices, options = {}) {
  const known = spelled(choices);
  const current = String(place.value ?? known[0][0]);
  const unknown = !known.some(([value]) => value === current) && (options.unknown ?? "Choose one of the options.");
  const control = h(
    "select",
    { ...choiceAttributes(place, options), "aria-label": label, "data-unknown": unknown },
    unknown && h("option", { value: current, disabled: true }, "choose"),
    known.map(([value, shown, title]) => h("option", { value, title }, shown)),
  );
  return labeled(place, label, options.size, Object.assign(control, { value: current }));
}

/** @param {Place} place @param {string} label @param {Choice[]} choices @param {ChoiceOptions} [options] */
export function segments(place, label, choices, options = {}) {
  const current = String(place.value ?? spelled(choices)[0][0]);
  const segment = (/** @type {string[]} */ [value, shown]) => {
    const own = { type: "radio", name: place.path, value, checked: value === current };
    return h("label", {}, h("input", { ...own, ...choiceAttributes(place, options) }), h("span", {}, shown));
  };
  return h("div.segments", { role: "radiogroup", "aria-label": label }, spelled(choices).map(segment));
}

/** Its value is "yes", or is left out. @param {Place} place @param {string} label */
export function checkbox(place, label) {
  const control = h("input", {
    type: "checkbox",
    value: "yes",
    checked: place.value === "yes",
    "data-path": place.path,
    input: (event) => place.write(event.target.checked ? "yes" : ""),
  });
  return h("label.check", {}, control, label);
}

/** Fields side by side. Their errors appear below them. @param {Child[]} fields */
export function row(...fields) {
  const element = h("div.row", {}, fields);
  element.dataset.key = element.firstElementChild?.getAttribute("data-key") ?? "";
  return element;
}

/**
 * Takes the errors about `place` as a whole.
 * @param {Place} place @param {string} label @param {string} tag @param {Child[]} children
 */
export function group(place, label, tag, ...children) {
  return h(tag, { role: "group", "aria-label": label, "data-group": place.path, tabindex: "-1" }, children);
}

/**
 * A fold of rarely used fields. It opens when `inUse` comes true.
 * @param {Place} place @param {string} summary @param {unknown} inUse @param {Child[]} children
 */
export function more(place, summary, inUse, ...children) {
  const attributes = { open: Boolean(inUse), "data-reason": Boolean(inUse) && "in use", "data-fold": place.path };
  return h("details", attributes, h("summary", {}, summary), children);
}

/** A numbered heading. @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h("div.heading", {}, h("h2", {}, h("span.step"), title), beside);

/**
 * A click handler for what removes or replaces something. The rest of a double click is dropped, whatever has come
 * under the pointer by then.
 * @param {() => unknown} act
 */
export function once(act) {
  /** @param {MouseEvent} event */
  const drop = (event) => {
    if (event.detail < 2) return removeEventListener("click", drop, true);
    event.stopPropagation();
    event.preventDefault();
  };
  return () => {
    addEventListener("click", drop, true);
    act();
  };
}

/** @param {Place} list @param {string} label @param {() => unknown} item */
export function addButton(list, label, item) {
  const click = () => list.write([...(list.value ?? []), item()], { focus: list.at(list.items.length).path });
  return h("button.add", { type: "button", click }, label);
}

/**
 * `before` adjusts what refers to the item, and may return a sentence for the notice.
 * @param {Place} list @param {number} index @param {string} what @param {(draft: Draft) => string | void} [before]
 */
export function removeButton(list, index, what, before = () => {}) {
  const click = once(() => {
    const step = { notice: `${capitalized(what)} was removed.`, focus: list.at(Math.max(index - 1, 0)).path };
    change((draft) => {
      step.notice = [step.notice, before(draft)].join(" ").trim();
      list.in(draft).splice(index, 1);
    }, step);
  });
  return h("button.remove", { type: "button", "aria-label": `Remove ${what}`, title: `Remove ${what}`, click }, "×");
}
