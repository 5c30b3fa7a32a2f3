// The draft is what the controls hold, as one nested object. It is always read from the page itself, so nothing
// is sent that is not shown.

import { readNumber } from "./numbers.js";

const keysOf = (path) => (path.match(/[^.[\]]+/g) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key));

/** A value in a draft, with its path, such as terms[0].prior. */
export class Place {
  constructor(value, path = "") {
    Object.assign(this, { value, path });
  }

  at(key) {
    const path = typeof key === "number" ? `${this.path}[${key}]` : this.path ? `${this.path}.${key}` : key;
    return new Place(this.value?.[key], path);
  }

  get items() {
    return (this.value ?? []).map((_, index) => this.at(index));
  }

  /** What a later draft holds here. */
  in(draft) {
    return keysOf(this.path).reduce((holder, key) => holder?.[key], draft);
  }

  set(draft, value) {
    const keys = keysOf(this.path);
    const last = keys.pop();
    const make = (holder, key, index) => (holder[key] ??= typeof (keys[index + 1] ?? last) === "number" ? [] : {});
    keys.reduce(make, draft)[last] = value;
  }
}

function* controls(root) {
  for (const control of root.querySelectorAll("[data-path]")) {
    const off = control.type === "radio" && !control.checked;
    const text = control.type === "checkbox" && !control.checked ? "" : control.value;
    if (!off) yield [control.dataset, text];
  }
}

/** Every control's text, exactly as typed. */
export function readDraft(root) {
  const draft = {};
  for (const [{ path }, text] of controls(root)) new Place(null, path).set(draft, text);
  return draft;
}

/** The same with numbers read and blanks left out, and the errors of what cannot be read. */
export function readValues(root) {
  const values = {};
  const errors = [];
  for (const [{ path, type, required }, typed] of controls(root)) {
    const text = typed.trim();
    let read = { value: text };
    if (!text) read = required === undefined ? {} : { message: type ? "Enter a number." : "Fill this in." };
    else if (type) read = readNumber(text, type === "unbounded");
    if (read.message) errors.push({ path, message: read.message });
    if ("value" in read) new Place(null, path).set(values, read.value);
  }
  return { values, errors };
}

/** The path and text of each value that is not blank. */
export function leaves(place) {
  const { value } = place;
  if (value === undefined || value === null || value === "") return [];
  if (typeof value !== "object") return [[place.path, String(value)]];
  return (Array.isArray(value) ? place.items : Object.keys(value).map((key) => place.at(key))).flatMap(leaves);
}
