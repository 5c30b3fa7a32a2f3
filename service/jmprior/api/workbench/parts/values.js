// The values of a form. The draft also keeps what is out of use, such as another family's numbers, so a request is made
// from the fields that were drawn: nothing is sent that is not shown.

import { keysOf, setIn } from "../draft/place.js";
import { Problem } from "../service/problem.js";
import { readNumber, readNumbers } from "../text/numbers.js";

/** @param {Element} form */
export const controlsIn = (form) => [
  .../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-path]")),
];

/** @param {HTMLInputElement} control @returns {{ value?: unknown, message?: string, missing?: boolean }} */
function read(control) {
  const { type, exact, unknown } = control.dataset;
  const text = (exact ?? control.value).trim();
  if (unknown) return { message: unknown };
  if (!text) {
    const required = control.hasAttribute("aria-required");
    return required ? { message: type ? "Enter a number." : "Fill this in.", missing: true } : {};
  }
  if (type === "numbers") return readNumbers(text);
  return type ? readNumber(text, type === "unbounded") : { value: text };
}

/**
 * Nested by path, with numbers read and blanks left out. Throws a Problem for all that cannot be read.
 * @param {Element} form
 */
export function readValues(form) {
  /** @type {Fields} */
  const values = {};
  /** @type {Fault[]} */
  const errors = [];
  for (const control of controlsIn(form)) {
    const { path = "", unsent } = control.dataset;
    if (unsent !== undefined || (["radio", "checkbox"].includes(control.type) && !control.checked)) continue;
    const { value, message, missing } = read(control);
    if (message) errors.push({ path, message, missing });
    else if (value !== undefined) setIn(values, keysOf(path), value);
  }
  if (errors.length) throw new Problem(errors);
  return values;
}
