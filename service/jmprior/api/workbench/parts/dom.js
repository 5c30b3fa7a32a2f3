// Building elements, and making the page match them. Strings become text nodes, so nothing typed is read as markup.

const EVENTS = /** @type {const} */ (["onclick", "oninput", "onchange", "onpaste", "onkeydown", "onsubmit"]);

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child} child @returns {(Node | string)[]} */
const flat = (child) => (Array.isArray(child) ? child.flatMap(flat) : child ? [child] : []);

/**
 * `tag` may carry classes, as in "p.hint". Attributes that are false or missing are left out. A function handles the
 * event of its name, as in `{ click }`. It may be moved to the element that is already on the page, so it must reach
 * its element through the event.
 * @param {string} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [`on${key}`]: value });
    else if (value || value === 0 || value === "") element.setAttribute(key, value === true ? "" : String(value));
  }
  element.append(...flat(children));
  return element;
}

/** @param {Element | null} element @param {Child[]} children */
export const fill = (element, ...children) => element?.replaceChildren(...flat(children));

/** Nodes with the same identity are the same part of the page, before and after a change. @param {Node} node */
function identity(node) {
  if (!(node instanceof HTMLElement)) return node.nodeName;
  const { key, path, group, fold } = node.dataset;
  return `${node.nodeName} ${node.id} ${node.className} ${key ?? path ?? group ?? fold}`;
}

/** @param {HTMLElement} old @param {HTMLElement} fresh */
function update(old, fresh) {
  // A fold stays as the user left it, until there is a new reason to open it.
  if (fresh.dataset.reason && fresh.dataset.reason !== old.dataset.reason) old.toggleAttribute("open", true);
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of EVENTS) Object.assign(old, { [name]: fresh[name] });
  const { value, checked } = /** @type {HTMLInputElement} */ (fresh);
  patch(old, [...fresh.childNodes]);
  if (!old.matches("input:not([type=file]), select, textarea")) return;
  const control = /** @type {HTMLInputElement} */ (old);
  if (control.value !== value) control.value = value;
  if (checked !== undefined) control.checked = checked;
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
    if (kept instanceof HTMLElement) update(kept, /** @type {HTMLElement} */ (fresh));
    else if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
  }
  for (const gone of old.slice(next)) gone.remove();
}
