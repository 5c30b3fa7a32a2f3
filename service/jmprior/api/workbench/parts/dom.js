// Building elements, and making the page match them. Strings become text nodes, so nothing typed is read as markup.

/** The handlers of each element that has any, by property, such as onclick. @type {WeakMap<Element, Fields>} */
const handlers = new WeakMap();
const CONTROLS = ["INPUT", "SELECT", "TEXTAREA"];
const INTERACTIVE = "input, select, textarea, [data-handles]";

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child} child @param {(Node | string)[]} into */
function flat(child, into = []) {
  if (Array.isArray(child)) for (const each of child) flat(each, into);
  else if (child) into.push(child);
  return into;
}

/**
 * `tag` may carry classes, as in "p.hint". Attributes that are false or missing are left out. A function handles the
 * event of its name, as in `{ click }`. It may be moved to the element that is already on the page, so it must reach
 * its element through the event.
 * @param {string} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const dot = tag.indexOf(".");
  const element = document.createElement(dot < 0 ? tag : tag.slice(0, dot));
  if (dot >= 0) element.className = tag.slice(dot + 1).replaceAll(".", " ");
  /** @type {Fields | undefined} */
  let own;
  for (const key in attributes) {
    const value = attributes[key];
    if (typeof value === "function") (own ??= {})[`on${key}`] = value;
    else if (value || value === 0 || value === "") element.setAttribute(key, value === true ? "" : String(value));
  }
  if (own) {
    handlers.set(Object.assign(element, own), own);
    element.toggleAttribute("data-handles");
  }
  if (children.length) element.append(...flat(children));
  return element;
}

/** @param {Element | null} element @param {Child[]} children */
export const fill = (element, ...children) => element && patch(element, children);

/** Stands for `element`, which is on the page and is to stay as it is. @param {Element} element */
export function unchanged(element) {
  const standIn = /** @type {Element} */ (element.cloneNode());
  standIn.toggleAttribute("data-unchanged");
  return standIn;
}

/** Nodes with the same identity are the same part of the page, before and after a change. @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const key = node.getAttribute("data-key") ?? node.getAttribute("data-group") ?? node.getAttribute("data-path");
  return `${node.nodeName} ${node.id} ${node.className} ${key ?? node.getAttribute("data-fold")}`;
}

/** @param {Element} old @param {Element} fresh */
function updateAttributes(old, fresh) {
  // A fold stays as the user left it, until there is a new reason to open it.
  const reason = fresh.getAttribute("data-reason");
  if (reason && reason !== old.getAttribute("data-reason")) old.toggleAttribute("open", true);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/** What markup does not hold: the handlers, and what a control shows. @param {Element} old @param {Element} fresh */
function updateState(old, fresh, value = /** @type {HTMLInputElement} */ (fresh).value) {
  const [before, after] = [handlers.get(old), handlers.get(fresh)];
  for (const name in { ...before, ...after }) Object.assign(old, { [name]: after?.[name] ?? null });
  if (after) handlers.set(old, after);
  const control = /** @type {HTMLInputElement} */ (old);
  if (!CONTROLS.includes(old.nodeName) || control.type === "file") return;
  if (control.value !== value) control.value = value;
  if (fresh instanceof HTMLInputElement && control.checked !== fresh.checked) control.checked = fresh.checked;
}

/** @param {Element} old @param {Element} fresh */
function update(old, fresh) {
  if (fresh.hasAttribute("data-unchanged")) return;
  // A select forgets its value when its options are taken.
  const { value } = /** @type {HTMLInputElement} */ (fresh);
  // Most of the page is as it was, and the browser tells so far more quickly than a walk through it would.
  if (old.isEqualNode(fresh)) {
    const counterparts = fresh.querySelectorAll(INTERACTIVE);
    old.querySelectorAll(INTERACTIVE).forEach((each, index) => updateState(each, counterparts[index]));
  } else {
    updateAttributes(old, fresh);
    patch(old, [...fresh.childNodes]);
  }
  updateState(old, fresh, value);
}

/**
 * Makes the children of `parent` match `children`. Elements that stay are not moved or made anew, so the cursor, a
 * selection and the scroll position stay too.
 * @param {Element} parent @param {Child} children
 */
export function patch(parent, children) {
  const old = [...parent.childNodes];
  const identities = old.map(identity);
  let next = 0;
  for (const child of flat(children)) {
    const fresh = typeof child === "string" ? document.createTextNode(child) : child;
    const found = identities.indexOf(identity(fresh), next);
    if (found < 0) {
      parent.insertBefore(fresh, old[next] ?? null);
      continue;
    }
    while (next < found) old[next++].remove();
    const kept = old[next++];
    if (kept instanceof Element) update(kept, /** @type {Element} */ (fresh));
    else if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
  }
  for (const gone of old.slice(next)) gone.remove();
}
