// Showing an error beside the control that caused it, and pointing to that control from elsewhere.

import { retryAll } from "../service/live.js";
import { plain } from "../text/wording.js";
import { h } from "./dom.js";

const MOST_LISTED = 3;

/**
 * The control or group at `path`, or else the nearest one that holds it.
 * @param {ParentNode} form @param {string} path @returns {HTMLElement | null}
 */
export function locate(form, path) {
  for (const parts = path.split(/(?=[.[])/); parts[0]; parts.pop()) {
    const quoted = CSS.escape(parts.join(""));
    const found = form.querySelector(`[data-path="${quoted}"], [data-group="${quoted}"]`);
    if (found instanceof HTMLElement) return found;
  }
  return null;
}

/** @param {Element} element @param {string} [reason] */
function unfold(element, reason) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
    if (reason) fold.dataset.reason = reason;
  }
}

/** Puts the cursor in the control at `path`, or in the first one of the group there. @param {string} path */
export function goTo(path) {
  const element = locate(document, path);
  const control = element?.querySelector("[data-path]") ?? element;
  if (!(control instanceof HTMLElement)) return;
  unfold(control);
  control.focus();
}

/** Such as "Term 2, SD". @param {Element} element */
function nameOf(element) {
  const names = [element.closest(".part, .joint"), element].map((each) => each?.getAttribute("aria-label"));
  return [...new Set(names)].filter(Boolean).join(", ");
}

/**
 * A button that leads to the control at `path`, if `form` has one.
 * @param {Element | undefined} form @param {string} path
 */
export function pointer(form, path) {
  const element = form && locate(form, path);
  return element && h("button.link", { type: "button", click: () => goTo(path) }, nameOf(element));
}

/** @param {Element} form @param {Fault} error */
function mark(form, { path, message, missing }) {
  const element = locate(form, path);
  if (!element) return;
  const label = element.matches("[data-path]") && element.getAttribute("aria-label");
  const attributes = { id: `error-${path}`, "data-missing": missing };
  const note = h("p.error", attributes, label && h("b", {}, `${label}: `), plain(message));
  if (label) {
    element.setAttribute("aria-invalid", "true");
    element.setAttribute("aria-describedby", note.id);
    element.toggleAttribute("data-missing", Boolean(missing));
  }
  (element.closest(".row, .grid") ?? element).append(note);
  unfold(element, `${path} ${message}`);
}

/**
 * Marks a problem's errors in `form`, which must be newly drawn, and returns a box that lists them.
 * @param {import("../service/problem.js").Problem | undefined} problem @param {Element} [form]
 */
export function trouble(problem, form) {
  if (!problem) return null;
  const { errors, passing } = problem;
  if (form) for (const error of errors) mark(form, error);
  const others = errors.length - MOST_LISTED;
  return h(
    "div.trouble",
    { "data-missing": errors.every(({ missing }) => missing) },
    errors.slice(0, MOST_LISTED).map(({ path, message }) => h("p", {}, pointer(form, path), " ", plain(message))),
    others > 0 && h("p", {}, `And ${others} more, marked in the form.`),
    passing && h("button", { type: "button", click: retryAll }, "Try again"),
  );
}
