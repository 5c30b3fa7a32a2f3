// Labeled controls, each tied to a place in the draft.

import { h } from "./dom.js";

export const words = (name) => name.replaceAll("_", " ");
export const capitalized = (name) => name[0].toUpperCase() + words(name.slice(1));

/** Asks the page to apply `change` to the draft, draw itself again, and put the cursor at the path `focus`. */
function reshape(element, change, focus) {
  element.dispatchEvent(new CustomEvent("reshape", { bubbles: true, detail: { change, focus } }));
}

const labeled = (label, control, size) =>
  h(size ? `label.field.${size}` : "label.field", {}, h("span", {}, label), control);

/** `blank` says what an empty field means. Without it, the field is required. */
export function text(place, label, { blank, size, list, type, tag = "input", fixed } = {}) {
  const control = h(tag, {
    "data-path": place.path,
    "data-type": type,
    "data-required": blank === undefined,
    "aria-required": blank === undefined && "true",
    placeholder: blank,
    readonly: fixed !== undefined,
    list,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: String(tag === "textarea"),
  });
  control.value = fixed ?? place.value ?? "";
  return labeled(label, control, size);
}

// Not type="number": browsers read "1,5" there as 15, 1.5 or nothing, by locale.
export const number = (place, label, options) => text(place, label, { type: "number", ...options });
export const bound = (place, label, options) => text(place, label, { type: "unbounded", ...options });

/** A control with `change` alters the form's shape. One that is not `stored` leaves no value in the draft. */
function choiceAttributes(place, { change, stored = true, type }) {
  const input = (event) => {
    event.stopPropagation();
    reshape(event.target, (draft) => change(draft, event.target.value));
  };
  return { [stored ? "data-path" : "data-key"]: place.path, "data-type": type, input: change && input };
}

/** An option is a name, or [value, text, explanation]. */
const spelled = (options) => options.map((option) => (Array.isArray(option) ? option : [option, words(option)]));

export function select(place, label, options, settings = {}) {
  const items = spelled(options).map(([value, shown, title]) => h("option", { value: String(value), title }, shown));
  const control = h("select", choiceAttributes(place, settings), items);
  control.value = String(settings.value ?? place.value ?? items[0].value);
  return labeled(label, control, settings.size);
}

export function segments(place, label, options, settings = {}) {
  const current = String(settings.value ?? place.value ?? spelled(options)[0][0]);
  const segment = ([value, shown]) => {
    const own = { type: "radio", name: place.path, value, checked: value === current };
    return h("label", {}, h("input", { ...own, ...choiceAttributes(place, settings) }), h("span", {}, shown));
  };
  return h("div.segments", { role: "radiogroup", "aria-label": label }, spelled(options).map(segment));
}

export function checkbox(place, label) {
  const control = h("input", {
    type: "checkbox",
    value: "yes",
    checked: place.value === "yes",
    "data-path": place.path,
  });
  return h("label.check", {}, control, label);
}

export const row = (...fields) => h("div.row", {}, fields);

export function group(place, label, tag, ...children) {
  return h(tag, { role: "group", "aria-label": label, "data-group": place.path, tabindex: "-1" }, children);
}

/** Rarely used fields. They start `open` when one of them changes what the numbers mean. */
export function more(place, summary, open, ...children) {
  return h("details", { open: Boolean(open), "data-fold": place.path }, h("summary", {}, summary), children);
}

export function addButton(list, label, item) {
  const change = (draft) => list.set(draft, [...(list.in(draft) ?? []), item(draft)]);
  const click = (event) => reshape(event.target, change, list.at(list.items.length).path);
  return h("button.add", { type: "button", click }, label);
}

export function removeButton(list, index, what, before = () => {}) {
  const change = (draft) => {
    before(draft);
    list.in(draft).splice(index, 1);
  };
  const click = (event) => reshape(event.target, change, list.at(Math.max(index - 1, 0)).path);
  return h("button.remove", { type: "button", "aria-label": `Remove ${what}`, title: `Remove ${what}`, click }, "×");
}
