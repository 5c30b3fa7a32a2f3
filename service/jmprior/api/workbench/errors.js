// Showing an error beside the field that caused it.

import { h } from "./dom.js";

let count = 0;

/** The control or group at `path`, or else the nearest one that holds it. */
export function locate(root, path) {
  const parts = path.split(/(?=[.[])/);
  for (; parts.length; parts.pop()) {
    const quoted = CSS.escape(parts.join(""));
    const found = root.querySelector(`[data-path="${quoted}"], [data-group="${quoted}"]`);
    if (found) return found;
  }
  return null;
}

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

export function goTo(element) {
  unfold(element);
  (element.matches("[data-group]") ? (element.querySelector("[data-path]") ?? element) : element).focus();
}

const labelOf = (element) => element.closest("label")?.firstChild.textContent;

/** Such as "Term 2, SD". */
export function nameOf(element) {
  const part = element.closest(".part, .joint")?.getAttribute("aria-label");
  return [part, labelOf(element)].filter(Boolean).join(", ");
}

export function clearErrors(root) {
  for (const message of root.querySelectorAll(".error")) message.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}

/** Returns the errors that concern nothing under `root`. */
export function showErrors(root, errors) {
  clearErrors(root);
  return errors.filter(({ path, message }) => {
    const element = locate(root, path);
    if (!element) return true;
    const label = labelOf(element);
    const note = h("p.error", { id: `error-${++count}` }, label && h("b", {}, `${label}: `), message);
    if (element.matches("[data-path]")) {
      element.setAttribute("aria-invalid", "true");
      element.setAttribute("aria-describedby", note.id);
    }
    (element.closest(".row") ?? element).append(note);
    unfold(element);
    return false;
  });
}
